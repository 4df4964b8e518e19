#include "lib/commands/exec_result.h"

#include "lib/base/format.h"
#include "lib/base/sort.h"

#define LARGEST_COUNT ((s64)BIT(41))
#define HUNDREDTH     (RATE_ONE / 100)

static s64 divide_rounding(s64 dividend, s64 divisor)
{
    return (dividend + (dividend < 0 ? -divisor : divisor) / 2) / divisor;
}

static rate_t trimmed_mean(const s64 *sorted, size_t count)
{
    size_t trim = count / 5;
    s64 kept = (s64)(count - 2 * trim), sum = 0;

    for (size_t i = trim; i < count - trim; i++)
        sum += sorted[i];
    return sum / kept * RATE_ONE + divide_rounding(sum % kept * RATE_ONE, kept);
}

bool result_add(struct arena *arena, const struct series *series, enum aggregate aggregate,
                u64 divisor, struct result *result)
{
    size_t measurements = series->rounds;
    rate_t figures[LENGTHS][AGGREGATES];
    s64 *counts = ARENA_NEW(arena, s64, measurements);

    for (enum length length = 0; length < LENGTHS; length++) {
        memcpy(counts, series->counts[length], measurements * sizeof(*counts));

        s64 middle = median(counts, measurements);
        if (counts[0] < -LARGEST_COUNT || counts[measurements - 1] > LARGEST_COUNT)
            return false;
        figures[length][AGGREGATE_AVG] = trimmed_mean(counts, measurements);
        figures[length][AGGREGATE_MEDIAN] = middle * RATE_ONE;
        figures[length][AGGREGATE_MIN] = counts[0] * RATE_ONE;
        figures[length][AGGREGATE_MAX] = counts[measurements - 1] * RATE_ONE;
        result->totals[length] += figures[length][aggregate];
    }

    const rate_t *shorter = figures[SHORTER], *longer = figures[LONGER];
    result->value += divide_rounding(longer[aggregate] - shorter[aggregate], (s64)divisor);
    result->low += divide_rounding(longer[AGGREGATE_MIN] - shorter[AGGREGATE_MAX], (s64)divisor);
    result->high += divide_rounding(longer[AGGREGATE_MAX] - shorter[AGGREGATE_MIN], (s64)divisor);
    return true;
}

const char *result_text(struct arena *arena, rate_t value)
{
    s64 hundredths = divide_rounding(value, HUNDREDTH);

    return format(arena, "%s%lld.%02lld", hundredths < 0 ? "-" : "", magnitude(hundredths) / 100,
                  magnitude(hundredths) % 100);
}
