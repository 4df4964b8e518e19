#include "lib/judge/probe/sets.h"

#include "lib/base/format.h"
#include "lib/judge/probe/ring.h"

#define MOST_WAYS    32
#define LONGEST_LINE 256

/* In percent of the way from a hit to a miss. */
#define FITS      15
#define OVERFLOWS 35

static rate_t between(rate_t low, rate_t high, rate_t percent)
{
    return low + (high - low) / 100 * percent;
}

static struct work prepare_chunks(const struct sweep *sweep, u64 chunks)
{
    struct ring ring = *(const struct ring *)sweep->subject;

    ring.nodes = (size_t)chunks << ring.chunk_bits;
    return ring_link(&ring, sweep->gauge);
}

/* How many chunks fit in the cache at this stride. `*sharp` says whether one more overflows it. */
static u64 chunks_that_fit(const struct level_outline *level, u64 chunk, u64 stride, bool *sharp)
{
    struct ring ring = {level->region->base, .stride = (size_t)stride,
                        .chunk_bits = lowest_bit(chunk / NODE_SPACING)};
    const char *name =
        format(level->gauge->arena, "%s-chunks-of-%llu-every-%llu", level->name, chunk, stride);
    struct sweep sweep = {level->gauge, name, level->region, prepare_chunks, .subject = &ring};
    u64 most = MIN(2 * MOST_WAYS + 1, region_bytes(level->region) / stride - 1);
    rate_t fitting = between(level->hit, level->miss, FITS);
    rate_t overflowing = between(level->hit, level->miss, OVERFLOWS);
    u64 fit = sweep_bisect(&sweep, 1, most, (fitting + overflowing) / 2);

    SWEEP_VISIT(&sweep, EFFORT_MEDIUM, fit, fit + 1);
    *sharp = proven_cost(&sweep, fit) <= fitting && best_cost(&sweep, fit + 1) >= overflowing;
    sweep_emit(&sweep);
    return fit;
}

/*
 * Each doubling of the stride halves the sets that the chunks fall in, and so the number that fit,
 * until the stride is the span of one way. From there on as many fit as there are ways.
 */
static u64 ways_for_chunk(const struct level_outline *level, u64 chunk, u64 *size)
{
    u64 fit[3] = {0}; /* at a quarter of the stride, half of it, and all of it */
    bool sharp[3] = {0};

    for (u64 stride = MAX(power_of_two_in(level->least) / MOST_WAYS, chunk);
         stride <= 2 * level->most && 4 * stride <= region_bytes(level->region); stride *= 2) {
        memmove(fit, fit + 1, 2 * sizeof(*fit));
        memmove(sharp, sharp + 1, 2 * sizeof(*sharp));
        fit[2] = chunks_that_fit(level, chunk, stride, &sharp[2]);
        if (fit[1] != fit[2] || !sharp[1] || !sharp[2])
            continue;
        *size = fit[1] * stride / 2;
        return 2 * fit[0] > 3 * fit[1] && fit[0] <= 2 * fit[1] + 1 ? fit[1] : 0;
    }
    return 0;
}

struct finding find_ways(const struct level_outline *level, u64 *size)
{
    /* A few chunks must overflow the inner level, yet two must fit in one way of this one. */
    u64 largest = level->inner ? power_of_two_in(level->inner) / 2 : NODE_SPACING;

    for (u64 chunk = largest; chunk >= MAX(largest / 4, NODE_SPACING); chunk /= 2) {
        u64 product = 0, ways = ways_for_chunk(level, chunk, &product);

        if (ways && ways * chunk > level->inner) {
            *size = product;
            return found(ways);
        }
        if (!product)
            break;
    }
    return inconclusive("no stride makes the lines conflict cleanly");
}

static struct work prepare_skew(const struct sweep *sweep, u64 skew)
{
    struct ring ring = *(const struct ring *)sweep->subject;

    ring.skew = (size_t)skew;
    return ring_link(&ring, sweep->gauge);
}

/*
 * Sparse nodes over one and a half times the size overfill the sets that they fall in. Moving half
 * of them along relieves that as soon as they reach the next line, and so the next set.
 */
struct finding find_line(const struct level_outline *level, u64 size)
{
    static const u64 skews[] = {8, 16, 32, 64, 128, LONGEST_LINE};
    struct ring ring = {level->region->base, (size_t)(size / 2 * 3 / (2ULL * LONGEST_LINE)),
                        .stride = (size_t)2 * LONGEST_LINE};
    struct sweep sweep = {level->gauge, format(level->gauge->arena, "%s-skew", level->name),
                          level->region, prepare_skew, .subject = &ring};
    u64 line = 0;

    if (size / 2 * 3 > region_bytes(level->region))
        return inconclusive("there is too little memory to overfill it");
    sweep_visit(&sweep, skews, ARRAY_SIZE(skews), EFFORT_HIGH);
    sweep_emit(&sweep);

    rate_t low = best_cost(&sweep, LONGEST_LINE), high = best_cost(&sweep, skews[0]);
    bool clean = high - low >= between(0, level->miss - level->hit, OVERFLOWS);
    for (size_t i = 0; i < ARRAY_SIZE(skews); i++) {
        if (proven_cost(&sweep, skews[i]) <= between(low, high, 25))
            line = line ? line : skews[i];
        else if (line || best_cost(&sweep, skews[i]) < between(low, high, 75))
            clean = false;
    }
    return clean && line ? found(line)
                         : inconclusive("no offset moves lines cleanly to other sets");
}
