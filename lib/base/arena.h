/* Memory that is given back all at once, and arrays that grow in it. */
#pragma once

#include "lib/base/base.h"

/* What an arena usually asks the platform for. */
#define ARENA_CHUNK ((size_t)(64 * KIB))

/* All zero is an empty arena. */
struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    size_t room;
};

/*
 * Cleared memory. It never fails: the limits on input keep these requests small, so running out
 * ends the session through out_of_memory().
 */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* The same, but not cleared. */
void *arena_take(struct arena *arena, size_t bytes);

void *arena_copy(struct arena *arena, const void *elements, size_t count, size_t size);

/* Aligned memory that is not cleared, or NULL: for working sets, whose size the CPU dictates. */
void *arena_try_pages(struct arena *arena, size_t bytes, size_t alignment);

/* Has arena_release() pass this memory to platform_free(). */
void arena_adopt(struct arena *arena, void *memory, size_t bytes);

void arena_release(struct arena *arena);

_Noreturn void out_of_memory(void);

/* All zero is an empty vector. Pushing moves the elements. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

#define vec_push(arena, vec, ...)                                                                  \
    do {                                                                                           \
        if ((vec)->count >= (vec)->capacity)                                                       \
            (vec)->at = vec_grow(arena, (vec)->at, (vec)->count + 1, &(vec)->capacity,             \
                                 sizeof(__typeof__(*(vec)->at)));                                  \
        (vec)->at[(vec)->count] = (__VA_ARGS__);                                                   \
        (vec)->count++;                                                                            \
    } while (0)

/* Gives a copy of a vector storage of its own. */
#define vec_unshare(arena, vec)                                                                    \
    do {                                                                                           \
        (vec)->at = arena_copy(arena, (vec)->at, (vec)->count, sizeof(__typeof__(*(vec)->at)));    \
        (vec)->capacity = (vec)->count;                                                            \
    } while (0)

#define vec_for_each(item, vec)                                                                    \
    for (__typeof__(*(vec)->at) *item = (vec)->at; item && item < (vec)->at + (vec)->count; item++)

/* Moves the elements to where there is room for at least `count`. */
void *vec_grow(struct arena *arena, void *elements, size_t count, size_t *capacity, size_t size);
