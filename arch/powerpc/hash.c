/*
 * The hash MMU: a segment of 1T each for the kit, the runner and the region. In hypervisor state
 * the table is the kit's; in a partition it is the hypervisor's, and each entry takes a call.
 */
#include "arch/powerpc/firmware.h"
#include "arch/powerpc/mmu.h"
#include "arch/powerpc/processor.h"

#define H_REMOVE 0x04
#define H_ENTER  0x08

#define SEGMENT_1T BIT(62) /* in a segment's entry and in a page's */
#define SLB_VSID   BITS(61, 24)
#define SLB_KP     BIT(10)
#define SLB_VALID  BIT(27)

#define AVA_SHIFT     23 /* an entry holds the virtual address from this bit up */
#define ENTRY_AVA     BITS(61, 7)
#define ENTRY_BOLTED  BIT(4)
#define ENTRY_LARGE   BIT(2)
#define ENTRY_VALID   BIT(0)
#define ENTRY_SIZE_AT 12
#define ENTRY_3_0_1T  BIT(58) /* ISA 3.0 moved it to the second word, but not for H_ENTER */
#define ENTRY_RIGHTS  0x192   /* referenced, changed, coherent, readable and writable */

/* Added to those, these take a right away. */
#define ENTRY_READ_ONLY  BIT(0)
#define ENTRY_NO_EXECUTE BIT(2)

#define NO_SLOT UINT8_MAX

#define GROUP_ENTRIES     8
#define GROUP_SHIFT       7
#define LEAST_TABLE_SHIFT 18
#define OWN_TABLE_SHIFT   22

struct entry {
    be64 tag, frame;
};

struct segment {
    u64 base, vsid;
    enum page_size page;
};

static struct entry *own_table; /* NULL in a partition */
static u64 group_mask;
static struct segment kit_segment;

/* The mappings whose entries are in the table. Each stays until another needs its segment. */
static struct resident {
    u64 serial;
    struct segment segment;
    size_t pages, spacing;
    uint8_t slots[MAX_MAPPED_PAGES]; /* where each page is in its group */
} resident_sections, resident_region;
static bool region_selected;

static u64 group_of(struct segment segment, u64 page)
{
    return ((segment.vsid ^ segment.vsid << 25 ^ page) & group_mask) * GROUP_ENTRIES;
}

static bool insert(struct segment segment, u64 page, u64 frame, uint8_t *slot)
{
    u64 address = segment.vsid << SEGMENT_SHIFT | page << page_kinds[segment.page].shift;
    u64 tag = SEGMENT_1T | field_put(ENTRY_AVA, address >> AVA_SHIFT) | ENTRY_BOLTED |
              (segment.page == PAGE_4K ? 0 : ENTRY_LARGE) | ENTRY_VALID;
    u64 group = group_of(segment, page);

    frame |= (u64)board.hash_encodings[segment.page].page << ENTRY_SIZE_AT | ENTRY_RIGHTS;
    if (!own_table) {
        struct hcall call = {H_ENTER, {0, group, tag, frame}};
        bool entered = !hcall(&call);

        *slot = call.words[0] % GROUP_ENTRIES;
        return entered;
    }
    if (processor()->isa >= ISA_3_0) {
        tag &= ~SEGMENT_1T;
        frame |= ENTRY_3_0_1T;
    }
    /* Translation is off, so no search can see half an entry. */
    for (*slot = 0; *slot < GROUP_ENTRIES; ++*slot) {
        if (!own_table[group + *slot].tag) {
            own_table[group + *slot] = (struct entry){swap64(tag), swap64(frame)};
            return true;
        }
    }
    return false;
}

/* The hypervisor invalidates the TLB for each entry that it removes. */
static void evict(struct resident *resident)
{
    for (size_t page = 0; page < resident->pages; page++) {
        u64 index = group_of(resident->segment, page * resident->spacing) + resident->slots[page];

        if (resident->slots[page] == NO_SLOT)
            continue;
        if (own_table)
            own_table[index].tag = 0;
        else
            HCALL(H_REMOVE, 0, index);
    }
    if (own_table)
        ppc_flush_hash_tlb(processor()->tlb_sets);
    resident->serial = resident->pages = 0;
}

static const char *install(const struct mapping *mapping)
{
    struct resident *resident = mapping->sections ? &resident_sections : &resident_region;

    if (resident->serial == mapping->serial)
        return NULL;
    evict(resident);
    /* A virtual segment keeps to one page size. */
    resident->segment = (struct segment){
        mapping_address(mapping, 0),
        kit_segment.vsid + 1 + (mapping->sections ? PAGE_SIZES : mapping->page), mapping->page};
    resident->spacing = mapping->spacing;
    for (size_t page = 0; page < mapping->pages; resident->pages = ++page) {
        struct translation to = mapping_translation(mapping, page);
        u64 frame =
            to.frame | (to.writable ? 0 : ENTRY_READ_ONLY) | (to.executable ? 0 : ENTRY_NO_EXECUTE);

        resident->slots[page] = NO_SLOT;
        if (to.present &&
            !insert(resident->segment, page * mapping->spacing, frame, &resident->slots[page]))
            return "the hash table has no room for its pages";
    }
    resident->serial = mapping->serial;
    return NULL;
}

static const char *map(struct arena *arena, struct mapping *mapping)
{
    (void)arena;
    return install(mapping);
}

static void load_segment(struct segment segment, u64 slot)
{
    ppc_slbmte(SEGMENT_1T | field_put(SLB_VSID, segment.vsid) | SLB_KP |
                   board.hash_encodings[segment.page].segment,
               segment.base | SLB_VALID | slot);
}

static const char *select(const struct mapping *sections, const struct mapping *region)
{
    const char *obstacle = install(sections);

    if (!obstacle && region)
        obstacle = install(region);
    region_selected = region;
    ppc_ptesync();
    return obstacle;
}

static void include_kit(bool included)
{
    ppc_clear_slb();
    if (included)
        load_segment(kit_segment, 0);
    load_segment(resident_sections.segment, 1);
    if (region_selected)
        load_segment(resident_region.segment, 2);
}

static void flush(const struct mapping *region, size_t pages)
{
    for (size_t page = 0; page < pages; page++)
        arch_flush_lines(&own_table[group_of(resident_region.segment, page * region->spacing)], 1,
                         0);
    ppc_flush_hash_tlb(processor()->tlb_sets);
}

/* A small memory gives a sixteenth of itself. */
static unsigned own_table_shift(void)
{
    return MIN(MAX(bit_length(board.memory_end / 16) - 1, LEAST_TABLE_SHIFT), OWN_TABLE_SHIFT);
}

static const char *find_table(void)
{
    unsigned shift = hypervisor_state() ? own_table_shift() : board.hash_table_shift;

    if (shift < LEAST_TABLE_SHIFT)
        return "the device tree does not give the size of the hash table";
    group_mask = low_bits(shift - GROUP_SHIFT);
    if (!hypervisor_state()) {
        if (processor()->isa >= ISA_3_0 && !pseries_register_process_table(NULL, 0))
            return "the hypervisor refused to use a hash table";
        return NULL;
    }

    own_table = mmu_lasting_table(BIT(shift), BIT(shift));
    if (!own_table)
        return mmu_no_memory;
    ppc_ptesync();

    u64 descriptor = (uintptr_t)own_table | (shift - LEAST_TABLE_SHIFT);
    const char *obstacle = NULL;

    if (processor()->isa >= ISA_3_0)
        obstacle = mmu_set_partition(descriptor, 0);
    else
        ppc_mtspr(SPR_SDR1, descriptor);
    if (!obstacle)
        ppc_flush_hash_tlb(processor()->tlb_sets);
    return obstacle;
}

static const char *open(void)
{
    const char *obstacle = find_table();
    uint8_t slot;

    kit_segment = (struct segment){.vsid = 1, .page = mmu_kit_page()};

    unsigned shift = page_kinds[kit_segment.page].shift;
    for (u64 page = 0; !obstacle && page < board.memory_end >> shift; page++) {
        if (!insert(kit_segment, page, page << shift, &slot))
            obstacle = "the hash table has no room for the kit's own memory";
    }
    return obstacle;
}

const struct mmu hash_mmu = {
    "hash", BIT(PAGE_4K) | BIT(PAGE_64K) | BIT(PAGE_16M), open, map, select, include_kit, flush};
