#include "arch/x86/multiboot/multiboot.h"
#include "lib/base/freestanding/pages.h"
#include "lib/hw/frontend.h"

#define LARGE_PAGE (2 * MIB)
#define RAM_LIMIT  GIB /* while a routine runs, it and its region are mapped above this */
#define TYPE_RAM   1

struct map_entry {
    uint32_t size; /* of the rest */
    u64 base, length;
    uint32_t type;
} __attribute__((packed));

extern const uint8_t image_start[], image_end[];

/* Only large pages that are RAM throughout, since that is how the kit's own memory is mapped. */
static void add_ram(u64 start, u64 end)
{
    if (start < RAM_LIMIT)
        pages_add(align_up(MAX(start, 1), LARGE_PAGE), MIN(end, RAM_LIMIT) & ~(LARGE_PAGE - 1));
}

static void reserve_frames(u64 start, u64 end)
{
    pages_reserve(start & ~(LARGE_PAGE - 1), align_up(MIN(end, RAM_LIMIT), LARGE_PAGE));
}

static void read_map(const struct multiboot_info *info, bool ram, void (*take)(u64 start, u64 end))
{
    for (u64 offset = 0; offset + sizeof(struct map_entry) <= info->mmap_length;) {
        const struct map_entry *entry = (const void *)(info->mmap + offset);

        if ((entry->type == TYPE_RAM) == ram)
            take(entry->base, entry->base + entry->length);
        offset += sizeof(entry->size) + (u64)entry->size;
    }
}

static void reserve(const void *start, size_t bytes)
{
    pages_reserve((uintptr_t)start, (u64)(uintptr_t)start + bytes);
}

static void reserve_text(const char *text)
{
    if (text)
        reserve(text, strlen(text) + 1);
}

void memory_start(const struct multiboot_info *info)
{
    if (info->flags & HAS_MEMORY_MAP) {
        /* Where a BIOS lists memory twice, the reservation wins. */
        read_map(info, true, add_ram);
        read_map(info, false, reserve_frames);
    } else {
        add_ram(MIB, MIB + info->mem_upper * KIB);
    }

    pages_reserve((uintptr_t)image_start, (uintptr_t)image_end);
    reserve(info, sizeof(*info));
    if (info->flags & HAS_COMMAND_LINE)
        reserve_text(info->cmdline);
    for (uint32_t i = 0; (info->flags & HAS_MODULES) && i < info->mods_count; i++) {
        const struct module *module = &info->mods[i];

        reserve(module, sizeof(*module));
        reserve(module->start, (size_t)(module->end - module->start));
        reserve_text(module->string);
    }
}

void *frontend_alloc_in_frame(size_t bytes, u64 frame_size, bool (*acceptable)(u64 start, u64 size))
{
    void *memory = NULL;

    for (u64 frame = frame_size; !memory && frame < RAM_LIMIT; frame += frame_size) {
        if (frame_size <= LARGE_PAGE && acceptable(frame, frame_size))
            memory = pages_alloc_within(bytes, PLATFORM_PAGE, frame, frame + frame_size);
    }
    return memory;
}
