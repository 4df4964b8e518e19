/* What the two MMUs have in common: the frame and the rights of each page. */
#include "arch/powerpc/mmu.h"

#include "arch/powerpc/firmware.h"
#include "arch/powerpc/processor.h"
#include "lib/base/freestanding/pages.h"
#include "lib/base/random.h"

#define HEADROOM MIB

const char mmu_no_memory[] = "there is not enough free memory";
static const char too_many_pages[] = "it needs more pages than the 65536 that pmukit maps on POWER";

static const struct mmu *mmu;
static unsigned page_sizes;

/* Firmware or the reset may have left anything in these. */
static void set_up_host(void)
{
    u64 lpcr = 0, radix = LPCR_UPRT | LPCR_HR;
    u64 unwanted = LPCR_ISL | LPCR_AIL | LPCR_HDICE;

    unwanted |= processor()->isa >= ISA_3_0 ? radix : 0;
    unwanted |= processor()->isa >= ISA_3_1 ? LPCR_HAIL : 0;
    ppc_mtspr(SPR_LPIDR, 0);
    ppc_mfspr(SPR_LPCR, &lpcr);
    ppc_mtspr(SPR_LPCR, (lpcr & ~unwanted) | (mmu == &radix_mmu ? radix : 0));
}

void *mmu_lasting_table(size_t bytes, size_t alignment)
{
    void *table = pages_alloc_within(bytes, alignment, 0, board.memory_end);

    return table ? memset(table, 0, bytes) : NULL;
}

const char *mmu_set_partition(u64 first_word, u64 second_word)
{
    be64 *table = mmu_lasting_table(BIT(TABLE_SHIFT), TABLE_ALIGNMENT);
    u64 found = 0;

    if (!table)
        return mmu_no_memory;
    table[0] = swap64(first_word);
    table[1] = swap64(second_word);
    ppc_ptesync();
    ppc_mtspr(SPR_PTCR, (uintptr_t)table | (TABLE_SHIFT - 12));
    ppc_mfspr(SPR_PTCR, &found);
    return (found & ~low_bits(TABLE_SHIFT)) == (uintptr_t)table
               ? NULL
               : "the core has no partition table: PTCR does not keep a value";
}

static const char *find_obstacle(void)
{
    if (processor()->mmu == CORE_MMU_NONE)
        return "the core is described as having no MMU";
    if (firmware == &bare_firmware && !hypervisor_state())
        return "the core has no hypervisor state, in which to set its MMU up";
    if ((uintptr_t)image_end > board.memory_end)
        return "the image was loaded above the memory that it maps";
    return mmu->open();
}

void mmu_choose(enum core_mmu kind)
{
    const struct core *core = processor();

    kind = kind ? kind : core->mmu;
    mmu = kind == CORE_MMU_HASH || (kind != CORE_MMU_RADIX && core->isa < ISA_3_0) ? &hash_mmu
                                                                                   : &radix_mmu;
    page_sizes = mmu->page_sizes & (mmu == &hash_mmu ? board.hash_page_sizes : ~0U);
    if (core->pages)
        page_sizes &= core->pages;
    else if (mmu == &radix_mmu && board.radix_page_sizes && firmware == &bare_firmware)
        page_sizes &= board.radix_page_sizes | BIT(PAGE_4K);
    if (hypervisor_state())
        set_up_host();

    /* An earlier kernel may have left its protection keys locked. */
    ppc_mtspr(SPR_AMR, 0);
    ppc_mtspr(SPR_IAMR, 0);
}

const char *mmu_name(void)
{
    return processor()->mmu == CORE_MMU_NONE ? "no" : mmu->name;
}

unsigned mmu_page_sizes(void)
{
    return page_sizes;
}

enum page_size mmu_kit_page(void)
{
    enum page_size largest = PAGE_4K;

    for_each_bit (page, page_sizes & ~BIT(PAGE_1G)) {
        if (!(board.memory_end & low_bits(page_kinds[page].shift)))
            largest = (enum page_size)page;
    }
    return largest;
}

unsigned arch_page_sizes(void)
{
    return mmu->page_sizes;
}

/* Clearing the tables takes long on a slow model, and many commands need none. */
const char *mmu_obstacle(void)
{
    static const char *obstacle;
    static bool opened;

    if (!opened)
        obstacle = find_obstacle();
    opened = true;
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

/* A benchmark that does not fit is skipped, but one that left nothing would end the run. */
static bool has_room(size_t bytes)
{
    void *trial = platform_alloc(bytes + HEADROOM);

    if (trial)
        platform_free(trial, bytes + HEADROOM);
    return trial;
}

const char *arch_map(struct arena *arena, struct region *region)
{
    unsigned shift = page_kinds[region->page].shift;
    u64 size = BIT(shift);

    if (mmu_obstacle())
        return mmu_obstacle();
    if (region->pages > MAX_MAPPED_PAGES)
        return too_many_pages;
    if (region->spacing > 1 && region_offset(region, region->pages) > SEGMENT_SIZE)
        return "its pages do not fit a segment of 1T";

    /* Aligned to its own size, a window that fits in one frame cannot straddle two. */
    size_t bytes = region->window ? region->window : region->pages << shift;
    size_t alignment = MIN(BIT(bit_length(bytes - 1)), size);
    uint8_t *memory = has_room(bytes + alignment) ? arena_try_pages(arena, bytes, alignment) : NULL;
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
                                                   : mmu_obstacle();
}

void arch_flush_translations(const struct region *region, size_t pages)
{
    if (!arch_page_tables_hidden())
        mmu->flush(region->address_space, pages);
}
