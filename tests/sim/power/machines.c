/*
 * L1, the ERAT and the TLB have the real parts' sizes. L2 and L3 are far smaller than real ones,
 * so that a working set that overflows them is quick to simulate; the device tree says so.
 */
#include "power/machine.h"

#include <string.h>

/* clang-format off */
#define SHAPE(l1_kib, code_kib, code_ways, erat_entries, tlb_entries) { \
    .caches = {{(l1_kib) * KIB, 8}, {256 * KIB, 8}, {2048 * KIB, 16}}, \
    .code_cache = {(code_kib) * KIB, code_ways}, \
    .walker_skips_l1 = true, \
    .tlbs = { \
        {1, DEMAND, ANY_POWER_SIZE, erat_entries, erat_entries}, \
        {2, DEMAND, ANY_POWER_SIZE, tlb_entries, 4}, \
    }, \
    .return_depth = 32, \
}
/* clang-format on */

static const struct machine machines[] = {
    {
        .name = "power8",
        .processor = "POWER8",
        .shape = SHAPE(64, 32, 8, 48, 2048),
        .events = {power8_and_9_events, power8_events},
    },
    {
        .name = "power9",
        .processor = "POWER9",
        .shape = SHAPE(32, 32, 8, 64, 1024),
        .events = {power8_and_9_events, power9_and_10_events, power9_events, power9_dd2_events},
        .wide_combine = true,
    },
    {
        .name = "power9-dd1",
        .processor = "POWER9",
        .shape = SHAPE(32, 32, 8, 64, 1024),
        .events = {power8_and_9_events, power9_and_10_events, power9_events, power9_dd1_events},
        .dead_pmc5 = true,
    },
    {
        .name = "power10",
        .processor = "POWER10",
        .shape = SHAPE(32, 48, 6, 64, 4096),
        .events = {power9_and_10_events, power10_events},
        .wide_combine = true,
        .has_mmcr3 = true,
    },
};

const struct machine *machine_named(const char *name)
{
    for (size_t i = 0; i < COUNT(machines); i++)
        if (strcmp(machines[i].name, name) == 0)
            return &machines[i];
    die("no machine is named %s", name);
}
