#include "lib/base/index.h"

#include "lib/base/text.h"

/* The slot that holds the name, or the empty one where it would go. */
static inline struct index_slot *slot_of(const struct index *index, const char *name, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct index_slot *slot = &index->slots[i & (index->size - 1)];

        if (!slot->name || (slot->hash == hash && text_equal(slot->name, name)))
            return slot;
    }
}

size_t index_find(const struct index *index, const char *name)
{
    const struct index_slot *slot = index->size ? slot_of(index, name, text_hash(name)) : NULL;

    return slot && slot->name ? slot->position : NOT_FOUND;
}

static COLD void grow(struct arena *arena, struct index *index)
{
    struct index old = *index;

    index->size = MAX(2 * old.size, 256);
    index->slots = ARENA_NEW(arena, struct index_slot, index->size);
    for (const struct index_slot *slot = old.slots; old.size--; slot++) {
        if (slot->name)
            *slot_of(index, slot->name, slot->hash) = *slot;
    }
}

void index_add(struct arena *arena, struct index *index, const char *name, size_t position)
{
    uint32_t hash = text_hash(name);

    if (2 * index->count >= index->size)
        grow(arena, index);
    *slot_of(index, name, hash) = (struct index_slot){name, hash, (uint32_t)position};
    index->count++;
}

void index_unshare(struct arena *arena, struct index *index)
{
    index->slots = arena_copy(arena, index->slots, index->size, sizeof(*index->slots));
}
