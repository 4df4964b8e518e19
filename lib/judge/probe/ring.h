/* Rings of pointers for the chase kernel, laid out to fill caches and TLBs in chosen ways. */
#pragma once

#include "lib/judge/probe/sweep.h"

/* Nodes come in chunks, which start `stride` apart. Set `base`, `nodes` and what else is needed. */
struct ring {
    uint8_t *base;
    size_t nodes;
    size_t stride;       /* a power of two */
    unsigned chunk_bits; /* a chunk has 2^this nodes, NODE_SPACING apart */
    size_t creep;        /* each chunk starts this much further into its stride, and wraps */
    size_t skew;         /* the second half of the nodes lie this much further on */
};

/* Longer lines get two nodes each, half a lap apart, and shorter ones leave sets empty. Neither
 * changes the size at which a cache overflows. */
#define NODE_SPACING 64

static inline u64 region_bytes(const struct region *region)
{
    return (u64)region->pages << page_kinds[region->page].shift;
}

/* Inside a job: links the nodes in a seeded order. A unit of the work is one load. */
struct work ring_link(const struct ring *ring, const struct gauge *gauge);
