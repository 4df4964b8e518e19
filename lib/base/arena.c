#include "lib/base/arena.h"

#include "lib/base/platform.h"

#define ALIGNMENT 16

struct arena_block {
    struct arena_block *older;
    void *memory;
    size_t bytes;
};

#define HEADER_SIZE ((size_t)align_up(sizeof(struct arena_block), ALIGNMENT))

static uint8_t *add_block(struct arena *arena, size_t bytes)
{
    struct arena_block *block = platform_alloc(HEADER_SIZE + bytes);

    if (!block)
        out_of_memory();
    *block = (struct arena_block){arena->blocks, block, HEADER_SIZE + bytes};
    arena->blocks = block;
    return (uint8_t *)block + HEADER_SIZE;
}

static size_t rounded(size_t bytes)
{
    return (size_t)align_up(MAX(bytes, 1), ALIGNMENT);
}

static COLD void *take_from_new_block(struct arena *arena, size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        out_of_memory();
    if (bytes > ARENA_CHUNK / 4)
        return add_block(arena, rounded(bytes));
    arena->room = ARENA_CHUNK - HEADER_SIZE;
    arena->next = add_block(arena, arena->room);
    return arena_take(arena, bytes);
}

void *arena_take(struct arena *arena, size_t bytes)
{
    uint8_t *memory = arena->next;

    /* The room is a multiple of the alignment, so what fits also fits once it is rounded up. */
    if (bytes >= arena->room)
        return take_from_new_block(arena, bytes);
    bytes = rounded(bytes);
    arena->next += bytes;
    arena->room -= bytes;
    return memory;
}

static size_t array_bytes(size_t count, size_t size)
{
    size_t bytes;

    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = array_bytes(count, size);

    return memset(arena_take(arena, bytes), 0, rounded(bytes));
}

void *arena_copy(struct arena *arena, const void *elements, size_t count, size_t size)
{
    size_t bytes = array_bytes(count, size);

    return count ? memcpy(arena_take(arena, bytes), elements, bytes) : NULL;
}

void arena_adopt(struct arena *arena, void *memory, size_t bytes)
{
    struct arena_block *block = ARENA_NEW(arena, struct arena_block, 1);

    *block = (struct arena_block){arena->blocks, memory, bytes};
    arena->blocks = block;
}

void *arena_try_pages(struct arena *arena, size_t bytes, size_t alignment)
{
    size_t slack = alignment > PLATFORM_PAGE ? alignment - PLATFORM_PAGE : 0;
    uint8_t *memory = bytes <= SIZE_MAX - slack ? platform_alloc(bytes + slack) : NULL;

    if (!memory)
        return NULL;
    arena_adopt(arena, memory, bytes + slack);
    return memory + (-(uintptr_t)memory & (alignment - 1));
}

void arena_release(struct arena *arena)
{
    /* Newest first: the record of an adopted block lives in an older one. */
    while (arena->blocks) {
        struct arena_block block = *arena->blocks;

        platform_free(block.memory, block.bytes);
        arena->blocks = block.older;
    }
    *arena = (struct arena){0};
}

void *vec_grow(struct arena *arena, void *elements, size_t count, size_t *capacity, size_t size)
{
    size_t larger = MAX(MAX(count, 2 * *capacity), 4);
    void *moved = arena_take(arena, array_bytes(larger, size));

    if (elements)
        memcpy(moved, elements, *capacity * size);
    *capacity = larger;
    return moved;
}
