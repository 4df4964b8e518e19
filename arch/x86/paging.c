#include "arch/x86/paging.h"

#include "arch/x86/mtrr.h"
#include "arch/x86/privileged.h"
#include "lib/base/random.h"
#include "lib/hw/frontend.h"

#define CR4_LA57 BIT(12)

#define LEVELS ((TOP_SHIFT - TABLE_SHIFT) / INDEX_BITS + 1)

static const char no_memory[] = "there is not enough free memory";
static const char not_write_back[] = "the memory that was free is not all write-back";

unsigned paging_levels(void)
{
    return x86_control(X86_CR4) & CR4_LA57 ? LEVELS + 1 : LEVELS;
}

bool tree_allocate(struct arena *arena, struct tree *tree, u64 span, unsigned shift, size_t extra)
{
    size_t count = 1 + extra;

    for (shift += INDEX_BITS; shift <= TOP_SHIFT; shift += INDEX_BITS)
        count += (size_t)(span >> shift) + 1;
    *tree = (struct tree){.tables = arena_try_pages(arena, count * TABLE_SIZE, TABLE_SIZE)};
    return tree->tables && tree_new_table(tree);
}

u64 *tree_new_table(struct tree *tree)
{
    return memset(tree->tables[tree->used++], 0, TABLE_SIZE);
}

u64 *tree_entry(struct tree *tree, u64 address, unsigned shift)
{
    u64 *table = tree->tables[0], flags = TOP_FLAGS;

    for (unsigned level = TOP_SHIFT; level > shift; level -= INDEX_BITS) {
        u64 *entry = &table[(address >> level) % ENTRIES];

        if (!*entry)
            *entry = (uintptr_t)tree_new_table(tree) | flags;
        flags = DIRECTORY;
        table = table_at(*entry);
    }
    return &table[(address >> shift) % ENTRIES];
}

/* Some cores merge the translations of neighbouring frames, so no two neighbours map to those. */
static u64 scattered(size_t page, size_t pages)
{
    return shuffled((uint32_t)page, (uint32_t)pages, 0);
}

const char *arch_map(struct arena *arena, struct region *region)
{
    unsigned shift = page_kinds[region->page].shift;
    u64 size = BIT(shift), span = region_offset(region, region->pages);

    /* The CPU may well have what this mode lacks, so these benchmarks are lost, not absent. */
    if (region->page > LARGEST_PAGE)
        return "32-bit mode has no pages of this size";
    if (span > REGION_SIZE)
        return "32-bit mode has too little address space for so many pages";

    size_t bytes = region->window ? region->window : region->pages << shift;
    bool one_frame = region->window && region->window < size;
    uint8_t *memory = one_frame ? frontend_alloc_in_frame(bytes, size, mtrr_all_write_back)
                                : arena_try_pages(arena, bytes, (size_t)size);

    if (!memory && one_frame)
        return "no page of this size is wholly write-back RAM with room in it; the first is not "
               "used";
    if (one_frame)
        arena_adopt(arena, memory, bytes);

    struct tree *tree = ARENA_NEW(arena, struct tree, 1);
    u64 first = (uintptr_t)memory & ~(size - 1);
    if (!memory || !tree_allocate(arena, tree, span, shift, 0))
        return no_memory;
    for (size_t page = 0; page < region->pages; page++) {
        u64 frame = first;

        if (region->window)
            frame += page * sizeof(void *) & ~(size - 1);
        else
            frame += (region->page == PAGE_4K ? scattered(page, region->pages) : page) << shift;
        if (!one_frame && !mtrr_all_write_back(frame, size))
            return not_write_back;
        *tree_entry(tree, REGION_BASE + region_offset(region, page), shift) =
            frame | LEAF | (shift > TABLE_SHIFT ? ENTRY_LARGE : 0);
    }
    region->address_space = tree;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    region->base = (uint8_t *)(uintptr_t)(REGION_BASE + ((uintptr_t)memory - first));
    return NULL;
}

const char *arch_page_tables_hidden(void)
{
    return NULL;
}

void arch_flush_translations(const struct region *region, size_t pages)
{
    size_t spacing = MAX(region->spacing, 1), in_table = ENTRIES / spacing;

    for (size_t page = 0; page < pages; page += in_table)
        arch_flush_lines(tree_entry(region->address_space,
                                    REGION_BASE + region_offset(region, page),
                                    page_kinds[region->page].shift),
                         MIN(in_table, pages - page), spacing * sizeof(u64));
    x86_write_control(X86_CR3, x86_control(X86_CR3));
}
