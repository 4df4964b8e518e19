/* The store buffer: what recent stores mean for a load. */
#pragma once

#include "model/tally.h"

/* A store waits for so many instructions after its own, and so many can. */
#define STORE_WINDOW  16
#define STORE_BUFFERS 8

struct stores {
    struct store {
        uint64_t physical;
        uint64_t due; /* the first instruction that finds it in the cache */
        unsigned bytes;
    } ring[STORE_BUFFERS];
    unsigned latest;
};

void stores_add(struct stores *stores, uint64_t instruction, uint64_t physical, unsigned bytes);

/* The latest store goes on for `bytes` more. */
void stores_widen(struct stores *stores, unsigned bytes);
void stores_drain(struct stores *stores);

/* OP_FORWARDED_LOAD, OP_BLOCKED_LOAD or OP_ALIASED_LOAD, or OP_LOAD if no store is in the way. */
enum operation stores_match(const struct stores *stores, uint64_t instruction, uint64_t physical,
                            unsigned bytes);

/* Whether every store in the buffer went to one block of `bytes`, which holds `physical`. */
bool stores_all_within(const struct stores *stores, uint64_t physical, unsigned bytes);
