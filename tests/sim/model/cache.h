/* Physically addressed L1D and L1I, a unified L2 and L3, and a stride prefetcher. */
#pragma once

#include "model/lru.h"
#include "model/tally.h"

/* Each architecture's plugin is compiled apart, and may define its own. */
#ifndef LINE_BYTES
#define LINE_BYTES 64
#endif

#define CACHE_LEVELS LEVEL_MEMORY

struct cache_shape {
    unsigned bytes, ways;
};

struct stream {
    uint64_t address, stride;
};

enum transfer {
    TRANSFER_READ,
    TRANSFER_WRITE,
    TRANSFER_PARTIAL_WRITE
};

struct caches {
    struct lru *level[CACHE_LEVELS], *code;
    struct caches *peer;       /* a ring of all the machine's cores */
    struct stream streams[64]; /* by the load's address in the program */
    bool l1_prefetch, l2_prefetch;
    bool walker_skips_l1;

    /* The line that non-temporal stores are filling, and how much of it they have written. */
    uint64_t combining;
    unsigned combined_bytes;

    /* If set, it sees each line that moves to or from memory, and says whether that is remote. */
    bool (*on_memory)(void *context, uint64_t address, enum transfer transfer);
    void *memory_context;
};

/* NULL for a level that the part lacks. */
struct lru *cache_new(struct cache_shape shape);

/* The caller supplies the last level, since cores share it. */
void caches_init(struct caches *caches, const struct cache_shape *shapes, struct cache_shape code,
                 struct lru *l3);
void caches_flush(struct caches *caches);

/* From now on, a line that either core evicts leaves the other's caches too. */
void caches_join(struct caches *caches, struct caches *other);

/* Moves a line to or from memory, past the caches. Returns whose memory it is. */
enum level caches_transfer(struct caches *caches, uint64_t address, enum transfer transfer);

/* Brings a line into every level that `agent` fills, and returns where it was. */
enum level caches_fetch(struct caches *caches, enum agent agent, uint64_t address);

/* Removes a line from every cache of every core, or only from this core's L1I. */
void caches_evict(struct caches *caches, uint64_t address);
void caches_evict_code(struct caches *caches, uint64_t address);

/* A non-temporal store. A line is written once it is full, or in part when another one starts. */
void caches_stream(struct caches *caches, struct tallies *tallies, uint64_t address,
                   unsigned bytes);

/* Shows the prefetcher a load. After two equal strides it runs ahead, within the 4 KiB frame. */
void caches_prefetch(struct caches *caches, struct tallies *tallies, uint64_t pc, uint64_t address);
