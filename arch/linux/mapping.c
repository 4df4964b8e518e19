/* arch_map() for a process. Transparent huge pages are only ever a hint, so they are verified. */
#include <linux/mman.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/hw/arch.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS  (MAP_PRIVATE | MAP_ANONYMOUS)

static const char no_memory[] = "there is not enough free memory";

static unsigned shift_of(const struct region *region)
{
    return page_kinds[region->page].shift;
}

static size_t span_of(const struct region *region)
{
    return region->pages << shift_of(region);
}

/* Aligned address space, with nothing behind it yet. */
static uint8_t *reserve(struct arena *arena, const struct region *region)
{
    size_t page = BIT(shift_of(region)), bytes = span_of(region) + page;
    uint8_t *space = mmap(NULL, bytes, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (space == MAP_FAILED)
        return NULL;
    arena_adopt(arena, space, bytes);
    return space + (-(uintptr_t)space & (page - 1));
}

static bool map_anonymous(const struct region *region)
{
    return mmap(region->base, span_of(region), READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) !=
           MAP_FAILED;
}

/* In a shuffled order, so that neighbours get no neighbouring frames for a core to merge. */
static void touch(const struct region *region)
{
    for (uint32_t i = 0; i < region->pages; i++) {
        size_t page = shuffled(i, (uint32_t)region->pages, 0);

        *(volatile uint8_t *)(region->base + (page << shift_of(region))) = 0;
    }
}

/* Whether the kernel says that it has mapped the whole region with transparent huge pages. */
static bool is_huge(const struct region *region)
{
    FILE *maps = fopen("/proc/self/smaps", "re");
    char *line = NULL;
    size_t capacity = 0;
    u64 huge = 0;
    bool inside = false;

    if (!maps)
        return false;
    while (getline(&line, &capacity, maps) > 0) {
        char *end;
        u64 start = strtoull(line, &end, 16);

        if (*end == '-')
            inside = start - (uintptr_t)region->base < span_of(region);
        else if (inside &&
                 (text_after(line, "AnonHugePages:") || text_after(line, "ShmemPmdMapped:")))
            huge += strtoull(strchr(line, ':') + 1, NULL, 10) * KIB;
    }
    free(line);
    (void)fclose(maps);
    return huge == span_of(region);
}

static bool map_small(const struct region *region)
{
    if (!map_anonymous(region))
        return false;
    /* This fails only in a kernel that has no transparent huge pages. */
    madvise(region->base, span_of(region), MADV_NOHUGEPAGE);
    touch(region);
    return true;
}

/* Maps a new file in memory over the region or, if pages share frames, over each page. */
static bool map_file(const struct region *region, unsigned flags)
{
    size_t size = region->window ? BIT(shift_of(region)) : span_of(region);
    size_t frames = region->window > size ? align_up(region->window, size) / size : 1;
    int file = memfd_create("pmukit", MFD_CLOEXEC | flags);
    bool good = file >= 0 && !ftruncate(file, (off_t)(frames * size));

    for (size_t i = 0; good && i < span_of(region) / size; i++)
        good = mmap(region->base + i * size, size, READ_WRITE, MAP_SHARED | MAP_FIXED, file,
                    (off_t)(i * sizeof(void *) / size * size)) != MAP_FAILED;
    if (file >= 0)
        close(file);
    return good;
}

static bool map_from_pool(const struct region *region)
{
    if (!map_file(region, MFD_HUGETLB | shift_of(region) << MAP_HUGE_SHIFT))
        return false;
    /* Past a control group's limit this fails, where touching would raise SIGBUS. */
    return !madvise(region->base, span_of(region), MADV_POPULATE_WRITE);
}

static bool map_transparent(const struct region *region)
{
    if (!(region->window ? map_file(region, 0) : map_anonymous(region)))
        return false;
    madvise(region->base, span_of(region), MADV_HUGEPAGE);
    if (region->window)
        *(volatile uint8_t *)region->base = 0; /* an empty file cannot be collapsed */
    else
        touch(region);
    madvise(region->base, span_of(region), MADV_COLLAPSE);
    touch(region);
    return is_huge(region);
}

static const char *map(struct arena *arena, struct region *region)
{
    u64 free_bytes = (u64)sysconf(_SC_AVPHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);

    if (region->spacing > 1)
        return arch_page_tables_hidden();
    if (!region->window && region->page == PAGE_4K && span_of(region) > free_bytes)
        return no_memory;
    region->base = reserve(arena, region);
    if (!region->base)
        return "the process has too little address space for so many pages";
    if (region->page == PAGE_4K)
        return (region->window ? map_file(region, 0) : map_small(region)) ? NULL : no_memory;
    if (map_from_pool(region))
        return NULL;
    if (region->page != PAGE_2M)
        return "Linux has no free 1G page; reserve one in "
               "/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages";
    return map_transparent(region)
               ? NULL
               : "Linux gave no 2M pages; enable transparent huge pages, or set vm.nr_hugepages";
}

const char *arch_map(struct arena *arena, struct region *region)
{
    const char *obstacle = map(arena, region);

    if (!obstacle && region->executable &&
        mprotect(region->base, span_of(region), READ_WRITE | PROT_EXEC))
        return "this process may not make memory executable";
    return obstacle;
}

const char *arch_page_tables_hidden(void)
{
    return "a process cannot reach its page tables";
}

void arch_flush_translations(const struct region *region, size_t pages)
{
    (void)region, (void)pages;
}
