#include "lib/hw/clock.h"

#include <time.h>

#define NANOSECONDS 1000000000ULL
#define INTERVAL    (NANOSECONDS / 200)
#define TRIES       5

struct instant {
    u64 ticks, nanoseconds;
};

/* Of several tries, the one that was least interrupted. All zero if the kernel has no clock. */
static struct instant now(void)
{
    struct instant best = {0};
    u64 closest = ~0ULL;

    for (unsigned i = 0; i < TRIES; i++) {
        struct timespec time;
        u64 before = __builtin_readcyclecounter();

        if (clock_gettime(CLOCK_MONOTONIC_RAW, &time))
            break;

        u64 spread = __builtin_readcyclecounter() - before;
        if (spread < closest)
            best = (struct instant){before + spread / 2,
                                    (u64)time.tv_sec * NANOSECONDS + (u64)time.tv_nsec};
        closest = MIN(closest, spread);
    }
    return best;
}

u64 clock_rate(void)
{
    static u64 rate;

    if (rate)
        return rate;

    struct instant start = now();
    nanosleep(&(struct timespec){.tv_nsec = INTERVAL}, NULL);

    struct instant end = now();
    u64 microseconds = (end.nanoseconds - start.nanoseconds) / 1000;
    return rate = microseconds ? (end.ticks - start.ticks) * 1000000 / microseconds : 0;
}
