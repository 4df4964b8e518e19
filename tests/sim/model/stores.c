#include "model/stores.h"

/* Loads are first compared with stores by the bits that translation does not change. */
#define ALIAS_BYTES 4096

void stores_add(struct stores *stores, uint64_t instruction, uint64_t physical, unsigned bytes)
{
    stores->latest = (stores->latest + 1) % STORE_BUFFERS;
    stores->ring[stores->latest] = (struct store){physical, instruction + STORE_WINDOW + 1, bytes};
}

void stores_widen(struct stores *stores, unsigned bytes)
{
    stores->ring[stores->latest].bytes += bytes;
}

/* Stores leave in order, so a search goes back only to the first that has left. */
void stores_drain(struct stores *stores)
{
    stores->ring[stores->latest].due = 0;
}

enum operation stores_match(const struct stores *stores, uint64_t instruction, uint64_t physical,
                            unsigned bytes)
{
    for (unsigned age = 0; age < STORE_BUFFERS; age++) {
        const struct store *store = &stores->ring[(stores->latest - age) % STORE_BUFFERS];

        if (store->due <= instruction)
            break;

        uint64_t last_byte = physical + bytes - 1 - store->physical;
        unsigned overlaps = store->bytes + bytes - 1;

        if (last_byte % ALIAS_BYTES >= overlaps)
            continue;
        if (last_byte >= overlaps)
            return OP_ALIASED_LOAD;
        return physical >= store->physical && last_byte < store->bytes ? OP_FORWARDED_LOAD
                                                                       : OP_BLOCKED_LOAD;
    }
    return OP_LOAD;
}

bool stores_all_within(const struct stores *stores, uint64_t physical, unsigned bytes)
{
    for (unsigned i = 0; i < STORE_BUFFERS; i++)
        if ((stores->ring[i].physical ^ physical) >= bytes || !stores->ring[i].bytes)
            return false;
    return true;
}
