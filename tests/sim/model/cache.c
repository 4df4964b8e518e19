#include "model/cache.h"

#define FRAME_BYTES 4096

struct lru *cache_new(struct cache_shape shape)
{
    if (!shape.bytes)
        return NULL;

    struct lru *cache = allocate(1, sizeof(*cache));

    lru_init(cache, shape.bytes / LINE_BYTES, shape.ways);
    return cache;
}

void caches_init(struct caches *caches, const struct cache_shape *shapes, struct cache_shape code,
                 struct lru *l3)
{
    *caches = (struct caches){
        .level = {cache_new(shapes[LEVEL_L1]), cache_new(shapes[LEVEL_L2]), l3},
        .code = cache_new(code),
        .peer = caches,
        .l1_prefetch = true,
        .l2_prefetch = true,
    };
}

void caches_flush(struct caches *caches)
{
    for (unsigned level = 0; level < CACHE_LEVELS && caches->level[level]; level++)
        lru_flush(caches->level[level]);
    lru_flush(caches->code);
}

void caches_join(struct caches *caches, struct caches *other)
{
    caches->peer = other->peer;
    other->peer = caches;
}

enum level caches_transfer(struct caches *caches, uint64_t address, enum transfer transfer)
{
    return caches->on_memory && caches->on_memory(caches->memory_context, address, transfer)
               ? LEVEL_REMOTE
               : LEVEL_MEMORY;
}

/* NULL for an agent that starts at L2. */
static struct lru *first_level(struct caches *caches, enum agent agent)
{
    if (agent == AGENT_L2_PREFETCH || agent == AGENT_SW_L2_PREFETCH ||
        (agent == AGENT_WALKER && caches->walker_skips_l1))
        return NULL;
    return agent == AGENT_CODE ? caches->code : caches->level[LEVEL_L1];
}

/* Out of line, so that hits stay cheap. */
__attribute__((noinline)) static enum level fetch_past_l1(struct caches *caches, enum agent agent,
                                                          uint64_t address)
{
    if (first_level(caches, agent) == caches->level[LEVEL_L1]) {
        caches->all_due = caches->instruction + FILL_WINDOW + 1;
        caches->latest_fill = (caches->latest_fill + 1) % FILL_BUFFERS;
        caches->fills[caches->latest_fill] =
            (struct fill){address / LINE_BYTES, caches->all_due, agent};
    }
    for (enum level level = LEVEL_L2; level < CACHE_LEVELS && caches->level[level]; level++)
        if (lru_touch(caches->level[level], address / LINE_BYTES))
            return level;
    return caches_transfer(caches, address, TRANSFER_READ);
}

enum level caches_fetch(struct caches *caches, enum agent agent, uint64_t address)
{
    struct lru *first = first_level(caches, agent);

    if (first && lru_touch(first, address / LINE_BYTES))
        return LEVEL_L1;
    return fetch_past_l1(caches, agent, address);
}

/* Misses complete in order, so the search goes back only to the first that is complete. */
const struct fill *caches_outstanding(const struct caches *caches, uint64_t address)
{
    if (caches->all_due <= caches->instruction)
        return NULL;
    for (unsigned age = 0; age < FILL_BUFFERS; age++) {
        const struct fill *fill =
            &caches->fills[(caches->latest_fill + FILL_BUFFERS - age) % FILL_BUFFERS];

        if (fill->due <= caches->instruction)
            break;
        if (fill->line == address / LINE_BYTES)
            return fill;
    }
    return NULL;
}

void caches_drain(struct caches *caches)
{
    caches->fills[caches->latest_fill].due = caches->all_due = 0;
}

void caches_evict_code(struct caches *caches, uint64_t address)
{
    lru_remove(caches->code, address / LINE_BYTES);
}

void caches_evict(struct caches *caches, uint64_t address)
{
    struct caches *each = caches;

    do {
        for (unsigned level = 0; level < CACHE_LEVELS && each->level[level]; level++)
            lru_remove(each->level[level], address / LINE_BYTES);
        caches_evict_code(each, address);
        each = each->peer;
    } while (each != caches);
}

static void write_combined(struct caches *caches, struct tallies *tallies, enum transfer transfer)
{
    enum level level = caches_transfer(caches, caches->combining * LINE_BYTES, transfer);

    tallies->cell[GROUP_REQUEST][LINE_CELL(AGENT_STREAM, level)]++;
    caches->combined_bytes = 0;
}

void caches_stream(struct caches *caches, struct tallies *tallies, uint64_t address, unsigned bytes)
{
    if (caches->combined_bytes && caches->combining != address / LINE_BYTES)
        write_combined(caches, tallies, TRANSFER_PARTIAL_WRITE);
    if (!caches->combined_bytes)
        caches_evict(caches, address);
    caches->combining = address / LINE_BYTES;
    caches->combined_bytes += bytes;
    if (caches->combined_bytes >= LINE_BYTES)
        write_combined(caches, tallies, TRANSFER_WRITE);
}

/* Prefetches `next` if the step from `previous` enters a new line of the same frame. */
static void run_ahead(struct caches *caches, struct tallies *tallies, enum agent agent,
                      uint64_t previous, uint64_t next)
{
    if ((previous ^ next) >= LINE_BYTES && (previous ^ next) < FRAME_BYTES)
        tallies->cell[GROUP_REQUEST][LINE_CELL(agent, caches_fetch(caches, agent, next))]++;
}

void caches_prefetch(struct caches *caches, struct tallies *tallies, uint64_t pc, uint64_t address)
{
    struct stream *stream = &caches->streams[pc % COUNT(caches->streams)];
    uint64_t stride = address - stream->address;
    uint64_t next = address + stride;

    if (stride == stream->stride && (address ^ next) < FRAME_BYTES) {
        if (caches->l1_prefetch)
            run_ahead(caches, tallies, AGENT_L1_PREFETCH, address, next);
        if (caches->l2_prefetch)
            run_ahead(caches, tallies, AGENT_L2_PREFETCH, next, next + stride);
    }
    *stream = (struct stream){address, stride};
}
