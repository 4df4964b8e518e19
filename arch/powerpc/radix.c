/*
 * The radix MMU of ISA 3.0 and later. Two processes have a tree of 52 bits each, and differ only
 * in whether it maps the kit's memory, so changing between them needs no invalidation.
 */
#include "arch/powerpc/firmware.h"
#include "arch/powerpc/mmu.h"
#include "arch/powerpc/processor.h"

#define ROOT_BITS  13
#define ROOT_BYTES (sizeof(be64) << ROOT_BITS)
#define ROOT_SHIFT 39
#define LEVEL_BITS 9
/* The last level above 64K pages, since hardware knows only these two shapes. */
#define SMALL_BITS 5

/* The entries of a root that the largest region reaches. */
#define USED_ROOT_ENTRIES ((REGION_BASE + MAX_MAPPED_PAGES * GIB) >> ROOT_SHIFT)

#define TREE_OF_52_BITS 0x40000000000000a0ULL
#define HOST_RADIX      BIT(63) /* in both words of a partition's entry */

#define ENTRY_VALID BIT(63)
#define ENTRY_LEAF  BIT(62)
#define ENTRY_TABLE BITS(59, 8)
#define REFERENCED  BIT(8)
#define CHANGED     BIT(7)
#define PRIVILEGED  BIT(3)
#define READ        BIT(2)
#define WRITE       BIT(1)
#define EXECUTE     BIT(0)

/* Referenced and changed are set beforehand, since setting them takes an interrupt or a walk. */
#define LEAF (ENTRY_VALID | ENTRY_LEAF | REFERENCED | CHANGED | READ)

enum process {
    WITH_KIT,
    WITHOUT_KIT,
    PROCESSES,
};

static struct arena permanent;
static be64 *roots[PROCESSES];

/* A table is aligned to its size. */
static be64 *new_table(struct arena *arena, unsigned index_bits)
{
    size_t bytes = sizeof(be64) << index_bits;
    be64 *table = arena_try_pages(arena, bytes, bytes);

    return table ? memset(table, 0, bytes) : NULL;
}

/* Adds any table that is missing on the way. NULL if there is no memory for one. */
static be64 *leaf_entry(struct arena *arena, be64 *root, u64 address, unsigned page_shift)
{
    be64 *entry = &root[address >> ROOT_SHIFT];

    for (unsigned shift = ROOT_SHIFT; shift > page_shift;) {
        unsigned bits = shift - page_shift == SMALL_BITS ? SMALL_BITS : LEVEL_BITS;

        if (!*entry) {
            be64 *lower = new_table(arena, bits);

            if (!lower)
                return NULL;
            *entry = swap64(ENTRY_VALID | (uintptr_t)lower | bits);
        }
        shift -= bits;
        entry =
            (be64 *)pointer_to(swap64(*entry) & ENTRY_TABLE) + (address >> shift & low_bits(bits));
    }
    return entry;
}

static bool map_page(struct arena *arena, be64 *root, u64 address, unsigned page_shift, u64 leaf)
{
    be64 *entry = leaf_entry(arena, root, address, page_shift);

    if (entry)
        *entry = swap64(leaf);
    return entry;
}

static u64 tree_at(const be64 *root)
{
    return TREE_OF_52_BITS | (uintptr_t)root | ROOT_BITS;
}

/* Freed tables are reused, so nothing that the MMU remembers of an earlier tree may stay. */
static const char *select(const struct mapping *sections, const struct mapping *region)
{
    static u64 selected[2];
    u64 serials[2] = {sections ? sections->serial : 0, region ? region->serial : 0};
    bool same = serials[0] == selected[0] && serials[1] == selected[1];

    selected[0] = serials[0];
    selected[1] = serials[1];
    for (size_t i = RUNNER_BASE >> ROOT_SHIFT; !same && i < USED_ROOT_ENTRIES; i++) {
        const struct mapping *owner = i < REGION_BASE >> ROOT_SHIFT ? sections : region;

        roots[WITH_KIT][i] = roots[WITHOUT_KIT][i] = owner ? ((be64 *)owner->radix_root)[i] : 0;
    }
    ppc_flush_process_scoped(processor()->tlb_sets);
    return NULL;
}

static void include_kit(bool included)
{
    ppc_set_pid(included ? WITH_KIT : WITHOUT_KIT);
}

static void flush(const struct mapping *region, size_t pages)
{
    for (size_t page = 0; page < pages; page++)
        arch_flush_lines(leaf_entry(NULL, region->radix_root, mapping_address(region, page),
                                    page_kinds[region->page].shift),
                         1, 0);
    ppc_flush_process_scoped(processor()->tlb_sets);
}

static const char *own_partition_table(const be64 *process_table)
{
    const char *obstacle =
        mmu_set_partition(HOST_RADIX | tree_at(roots[WITH_KIT]),
                          HOST_RADIX | (uintptr_t)process_table | (TABLE_SHIFT - 12));

    if (!obstacle)
        ppc_flush_partition_scoped(processor()->tlb_sets);
    return obstacle;
}

static const char *open(void)
{
    unsigned shift = page_kinds[mmu_kit_page()].shift;
    be64 *process_table = mmu_lasting_table(BIT(TABLE_SHIFT), TABLE_ALIGNMENT);

    for (enum process process = 0; process < PROCESSES; process++) {
        roots[process] = mmu_lasting_table(ROOT_BYTES, ROOT_BYTES);
        if (!roots[process] || !process_table)
            return mmu_no_memory;
        process_table[(size_t)process * 2] = swap64(tree_at(roots[process]));
    }
    for (u64 address = 0; address < board.memory_end; address += BIT(shift)) {
        if (!map_page(&permanent, roots[WITH_KIT], address, shift,
                      address | LEAF | PRIVILEGED | WRITE | EXECUTE))
            return mmu_no_memory;
    }
    include_kit(true);
    if (hypervisor_state())
        return own_partition_table(process_table);
    return pseries_register_process_table(process_table, TABLE_SHIFT)
               ? NULL
               : "the hypervisor refused the process table";
}

/* Only select() reads a mapping's own root, so that need not have the full size. */
static const char *map(struct arena *arena, struct mapping *mapping)
{
    unsigned shift = page_kinds[mapping->page].shift;
    be64 *entry = NULL;
    u64 last = 0; /* the number of the page that it maps */

    mapping->radix_root = ARENA_NEW(arena, be64, USED_ROOT_ENTRIES);
    for (size_t page = 0; page < mapping->pages; page++) {
        struct translation to = mapping_translation(mapping, page);
        u64 address = mapping_address(mapping, page), number = address >> shift;

        if (!to.present)
            continue;
        /* Even the smallest table holds so many entries side by side. */
        if (entry && number >> SMALL_BITS == last >> SMALL_BITS)
            entry += number - last;
        else if (!(entry = leaf_entry(arena, mapping->radix_root, address, shift)))
            return mmu_no_memory;
        last = number;
        *entry =
            swap64(to.frame | LEAF | (to.writable ? WRITE : 0) | (to.executable ? EXECUTE : 0));
    }
    return NULL;
}

const struct mmu radix_mmu = {"radix", BIT(PAGE_4K) | BIT(PAGE_64K) | BIT(PAGE_2M) | BIT(PAGE_1G),
                              open,    map,
                              select,  include_kit,
                              flush};
