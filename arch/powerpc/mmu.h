/*
 * The kit lives in real mode. A benchmark runs translated: the kit's memory is mapped at its real
 * address in large pages, and the benchmark's region at REGION_BASE.
 */
#pragma once

#include "lib/hw/arch.h"

#define REGION_BASE       BIT(40)
#define MOST_REGION_PAGES 65536

enum rights {
    RIGHTS_NONE,
    RIGHTS_DATA, /* read and write */
    RIGHTS_CODE, /* read and execute */
};

/* A region's `address_space`. */
struct mapping {
    enum page_size page;
    size_t pages;
    u64 first_frame;
    bool shared; /* the pages share frames */
    u64 serial;  /* no two mappings have the same */
    void *radix_root;
    /* If not NULL, each page's enum rights. Frames are then in order, and the kit is left out. */
    const uint8_t *rights;
};

static inline enum rights mapping_rights(const struct mapping *mapping, size_t page)
{
    return mapping->rights ? mapping->rights[page] : RIGHTS_DATA;
}

u64 mapping_frame(const struct mapping *mapping, size_t page);

/* Functions that return text return NULL, or why they could not. */
struct mmu {
    const char *name;
    unsigned page_sizes; /* that it has by design */
    /* Maps the kit's memory, and says which page sizes this machine allows. */
    const char *(*open)(unsigned *page_sizes);
    const char *(*map)(struct arena *arena, struct mapping *mapping);
    /* Has translation use this mapping, or none. */
    const char *(*select)(const struct mapping *mapping);
};

extern const struct mmu radix_mmu, hash_mmu;
extern const char mmu_no_memory[];

void mmu_open(bool radix);
const char *mmu_name(void);
unsigned mmu_page_sizes(void);

/* For a mapping that is no region's. The first is for before a job, and the second for inside. */
const char *mmu_map(struct arena *arena, struct mapping *mapping);
const char *mmu_select(const struct mapping *mapping);

/* Turns translation on, if there is an MMU to use. False if the region could not be put in place.
 */
bool mmu_translate(const struct region *region);
