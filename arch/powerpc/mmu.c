/* What the two MMUs have in common: the frame and the rights of each page. */
#include "arch/powerpc/mmu.h"

#include "arch/powerpc/firmware.h"
#include "arch/powerpc/processor.h"
#include "lib/base/random.h"

const char mmu_no_memory[] = "there is not enough free memory";
static const char too_many_pages[] = "it needs more pages than the 65536 that pmukit maps on POWER";

static const struct mmu *mmu;
static const char *obstacle;
static unsigned page_sizes;

void mmu_open(bool radix)
{
    mmu = radix ? &radix_mmu : &hash_mmu;
    page_sizes = mmu->page_sizes;
    if (!processor()->generation)
        obstacle = "pmukit does not know this processor's MMU";
    else if ((uintptr_t)image_end > board.memory_end)
        obstacle = "the image was loaded above the memory that it maps";
    else
        obstacle = mmu->open(&page_sizes);

    /* An earlier kernel may have left its protection keys locked. */
    ppc_mtspr(SPR_AMR, 0);
    ppc_mtspr(SPR_IAMR, 0);
}

const char *mmu_name(void)
{
    return mmu->name;
}

unsigned mmu_page_sizes(void)
{
    return page_sizes;
}

unsigned arch_page_sizes(void)
{
    return mmu->page_sizes;
}

const char *mmu_obstacle(void)
{
    return obstacle;
}

static struct translation in_sections(const struct section *sections, size_t offset)
{
    for (const struct section *each = sections; each < sections + SECTIONS; each++) {
        if (offset - each->offset < each->bytes)
            return (struct translation){(uintptr_t)each->memory + offset - each->offset, true,
                                        each->writable, each->executable};
    }
    return (struct translation){0};
}

struct translation mapping_translation(const struct mapping *mapping, size_t page)
{
    unsigned shift = page_kinds[mapping->page].shift;
    u64 index = page;

    if (mapping->sections)
        return in_sections(mapping->sections, page << shift);
    if (mapping->shared)
        index = page * sizeof(void *) >> shift;
    else if (mapping->page == PAGE_4K) /* so that no two neighbours map to neighbouring frames */
        index = shuffled((uint32_t)page, (uint32_t)mapping->pages, 0);
    return (struct translation){mapping->first_frame + (index << shift), true, true,
                                mapping->executable};
}

const char *mmu_map(struct arena *arena, struct mapping *mapping)
{
    static u64 serial;

    mapping->serial = ++serial;
    return mapping->pages > MAX_MAPPED_PAGES ? too_many_pages : mmu->map(arena, mapping);
}

const char *mmu_select(const struct mapping *sections, const struct mapping *region)
{
    return mmu->select(sections, region);
}

void mmu_include_kit(bool included)
{
    mmu->include_kit(included);
}

const char *arch_map(struct arena *arena, struct region *region)
{
    unsigned shift = page_kinds[region->page].shift;
    u64 size = BIT(shift);

    if (obstacle)
        return obstacle;
    if (region->pages > MAX_MAPPED_PAGES)
        return too_many_pages;
    if (region->spacing > 1 && region_offset(region, region->pages) > SEGMENT_SIZE)
        return "its pages do not fit a segment of 1T";

    /* Aligned to its own size, a window that fits in one frame cannot straddle two. */
    size_t bytes = region->window ? region->window : region->pages << shift;
    uint8_t *memory = arena_try_pages(arena, bytes, MIN(BIT(bit_length(bytes - 1)), size));
    if (!memory)
        return mmu_no_memory;

    struct mapping *mapping = ARENA_NEW(arena, struct mapping, 1);
    *mapping = (struct mapping){region->page,
                                region->pages,
                                MAX(region->spacing, 1),
                                .first_frame = (uintptr_t)memory & ~(size - 1),
                                .shared = region->window,
                                .executable = region->executable};
    region->address_space = mapping;
    region->base = pointer_to(REGION_BASE + (uintptr_t)memory % size);
    return mmu_map(arena, mapping);
}

const char *arch_page_tables_hidden(void)
{
    return mmu == &hash_mmu && !hypervisor_state() ? "the hypervisor keeps the hash table"
                                                   : obstacle;
}

void arch_flush_translations(const struct region *region, size_t pages)
{
    if (!arch_page_tables_hidden())
        mmu->flush(region->address_space, pages);
}
