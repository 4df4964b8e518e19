/*
 * The order is random, to defeat prefetchers, but only within a group of nearby nodes: a ring that
 * is far larger than the TLBs reach then misses them on one load in sixteen, and their steps do not
 * pass for a cache's. A lap is four tours, each over every fourth node, so that a line fetched for
 * its neighbour's sake waits half a lap to be used.
 */
#include "lib/judge/probe/ring.h"

#include "lib/base/random.h"

#define TOURS 4
#define GROUP 256

/* Enough laps to dwarf the one that the gauge's own accesses may spoil. */
#define LAPS          32
#define LEAST_LOADS   8192
#define CROWDED_LOADS 2048 /* fewer, to fit in a sibling's quiet moments */
#define MOST_LOADS    32768

/*
 * A ring this large dwarfs them anyway, and its loads are slow: a run must fit between interrupts.
 */
#define LARGE_RING   8192
#define BRIEF_LOADS  4096
#define MOST_WARMING (1U << 20)

static void **node_at(const struct ring *ring, size_t node)
{
    size_t chunk = node >> ring->chunk_bits;
    size_t offset = (node - (chunk << ring->chunk_bits)) * NODE_SPACING +
                    (chunk * ring->creep & (ring->stride - 1));

    return (void **)(ring->base + chunk * ring->stride + offset +
                     (2 * node >= ring->nodes ? ring->skew : 0));
}

/* Appends the group that starts at this node to the chain, and returns its new end. */
static void **link_group(const struct ring *ring, size_t first, void **link, u64 *random)
{
    uint8_t order[GROUP];
    uint32_t count = 0;

    for (; count < GROUP && first + (size_t)TOURS * count < ring->nodes; count++) {
        uint32_t other = random_below(random, count + 1);

        order[count] = (uint8_t)count;
        order[count] = order[other];
        order[other] = (uint8_t)count;
    }
    for (uint32_t i = 0; i < count; i++) {
        *link = node_at(ring, first + (size_t)TOURS * order[i]);
        link = *link;
    }
    return link;
}

struct work ring_link(const struct ring *ring, const struct gauge *gauge)
{
    static const uint8_t tours[TOURS] = {0, 2, 1, 3};
    size_t span = (size_t)TOURS * GROUP;
    size_t least = gauge->crowded ? CROWDED_LOADS : LEAST_LOADS;
    size_t loads =
        ring->nodes > LARGE_RING ? BRIEF_LOADS : MIN(MAX(LAPS * ring->nodes, least), MOST_LOADS);
    uint32_t groups = (uint32_t)((ring->nodes + span - 1) / span);
    void *start = NULL, **link = &start;
    u64 seed = gauge->seed, random = seed;

    for (size_t tour = 0; tour < TOURS; tour++) {
        for (uint32_t group = 0; group < groups; group++)
            link =
                link_group(ring, shuffled(group, groups, seed) * span + tours[tour], link, &random);
    }
    *link = start;
    return (struct work){{KERNEL_CHASE, loads, (uintptr_t)start},
                         .warm_up = MIN(2 * ring->nodes, MOST_WARMING),
                         .units = loads};
}
