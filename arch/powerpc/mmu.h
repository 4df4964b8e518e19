/*
 * The kit lives in real mode, and routines run translated. The address space has the kit's memory
 * at its real address in large pages, a runner's sections at RUNNER_BASE, and a region above them.
 */
#pragma once

#include "lib/bench/runner.h"
#include "lib/tables/core.h"

#define SEGMENT_SHIFT 40
#define SEGMENT_SIZE  BIT(SEGMENT_SHIFT)
#define RUNNER_BASE   SEGMENT_SIZE
#define REGION_BASE   (2 * SEGMENT_SIZE)

#define MAX_MAPPED_PAGES 65536

/* The process and partition tables are as small as can be, but aligned as if they had 64K. */
#define TABLE_SHIFT     12
#define TABLE_ALIGNMENT (64 * KIB)

/* A region's `address_space`, or a runner's sections with the gaps between them. */
struct mapping {
    enum page_size page;
    size_t pages, spacing;
    const struct section *sections; /* NULL for a region, which has the next three instead */
    u64 first_frame;
    bool shared; /* the pages share frames */
    bool executable;

    u64 serial; /* no two mappings have the same */
    void *radix_root;
};

struct translation {
    u64 frame;
    bool present, writable, executable;
};

static inline u64 mapping_address(const struct mapping *mapping, size_t page)
{
    return (mapping->sections ? RUNNER_BASE : REGION_BASE) +
           (page * mapping->spacing << page_kinds[mapping->page].shift);
}

struct translation mapping_translation(const struct mapping *mapping, size_t page);

/* Functions that return text return NULL, or why they could not. */
struct mmu {
    const char *name;
    unsigned page_sizes; /* that it has by design */
    /* Maps the kit's memory. */
    const char *(*open)(void);
    /* The rest serve the functions below, and arch_flush_translations(). */
    const char *(*map)(struct arena *arena, struct mapping *mapping);
    const char *(*select)(const struct mapping *sections, const struct mapping *region);
    void (*include_kit)(bool included);
    void (*flush)(const struct mapping *region, size_t pages);
};

extern const struct mmu radix_mmu, hash_mmu;
extern const char mmu_no_memory[];

/* For the two: the largest page in which the kit's memory can be mapped. */
enum page_size mmu_kit_page(void);

/* For the two: cleared memory that is never freed, or NULL. */
void *mmu_lasting_table(size_t bytes, size_t alignment);

/* For the two, from ISA 3.0 on: makes a partition table whose first entry is this. */
const char *mmu_set_partition(u64 first_word, u64 second_word);

/* `kind` is firmware's choice, or CORE_MMU_UNKNOWN for that of the core's description. */
void mmu_choose(enum core_mmu kind);
const char *mmu_name(void);
unsigned mmu_page_sizes(void);

/* Why nothing can be translated, or NULL. The first call, outside a job, sets the MMU up. */
const char *mmu_obstacle(void);

/* Before the job: builds the tables. */
const char *mmu_map(struct arena *arena, struct mapping *mapping);

/*
 * Inside a job, in real mode, and in this order, these set the address space. `region` may be NULL.
 */
const char *mmu_select(const struct mapping *sections, const struct mapping *region);
void mmu_include_kit(bool included);
