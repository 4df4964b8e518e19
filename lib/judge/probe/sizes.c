#include "lib/base/record.h"
#include "lib/judge/probe/probe.h"

bool probe_sizes(const struct target *target, u64 seed, bool caches, unsigned pages,
                 struct cpu *measured)
{
    struct arena arena = {0};
    struct probe *probe = ARENA_NEW(&arena, struct probe, 1);

    probe->gauge = (struct gauge){target, &arena, .seed = seed};
    probe->skipped_pages = ~pages;
    records_mute(true);
    probe_calibrate(probe);
    if (caches)
        probe_caches(probe);
    probe_tlbs(probe);
    records_mute(false);

    bool good = !probe->gauge.failed;
    *measured = probe->measured;
    arena_release(&arena);
    return good;
}
