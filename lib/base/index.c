#include "lib/base/index.h"

#include "lib/base/text.h"

/* The slot that holds the name, or the empty one where it would go. */
static struct index_slot *slot_of(const struct index *index, const char *name)
{
    size_t mask = index->size - 1, i = text_hash(name) & mask;

    while (index->slots[i].name && !text_equal(index->slots[i].name, name))
        i = (i + 1) & mask;
    return &index->slots[i];
}

size_t index_find(const struct index *index, const char *name)
{
    const struct index_slot *slot = index->size ? slot_of(index, name) : NULL;

    return slot && slot->name ? slot->position : NOT_FOUND;
}

void index_add(struct arena *arena, struct index *index, const char *name, size_t position)
{
    struct index old = *index;

    if (2 * index->count >= index->size) {
        index->size = MAX(2 * old.size, 256);
        index->slots = ARENA_NEW(arena, struct index_slot, index->size);
        for (size_t i = 0; i < old.size; i++) {
            if (old.slots[i].name)
                *slot_of(index, old.slots[i].name) = old.slots[i];
        }
    }
    *slot_of(index, name) = (struct index_slot){name, position};
    index->count++;
}

void index_unshare(struct arena *arena, struct index *index)
{
    index->slots = arena_copy(arena, index->slots, index->size, sizeof(*index->slots));
}
