/*
 * L1, the ERAT and the TLB have the real parts' sizes. L2 and L3 are far smaller than real ones,
 * so that a working set that overflows them is quick to simulate; the device tree says so.
 */
#include "power/machine.h"

#include <string.h>

/* clang-format off */
#define PIPELINE(multiply_latency) { \
    .width = 1, \
    .retire_width = 4, \
    .load_ports = BIT(0), \
    .store_address_ports = BIT(0), \
    .usual = QUICK(1), \
    .kinds = {[KIND_MULTIPLY] = QUICK(multiply_latency), [KIND_SYSTEM] = SLOW}, \
    .divides = EVERY_FORMAT(SLOW), \
    .roots = EVERY_FORMAT(SLOW), \
}

#define QUICK(cycles) {.uops = 1, .latency = (cycles), .ports = BIT(0)}
#define SLOW          {.uops = 1, .latency = 1, .ports = BIT(0), .serial = SLOW_CYCLES}
#define EVERY_FORMAT(timing) { \
    [FORMAT_SCALAR_SINGLE] = timing, [FORMAT_SCALAR_DOUBLE] = timing, [FORMAT_EXTENDED] = timing, \
    [FORMAT_128_SINGLE] = timing, [FORMAT_128_DOUBLE] = timing, \
}

#define SHAPE(l1_kib, code_kib, code_ways, erat_entries, tlb_entries, its_pipeline, ...) { \
    .caches = {{(l1_kib) * KIB, 8}, {256 * KIB, 8}, {2048 * KIB, 16}}, \
    .code_cache = {(code_kib) * KIB, code_ways}, \
    .walker_skips_l1 = true, \
    .tlbs = { \
        {1, DEMAND, ANY_POWER_SIZE, erat_entries, erat_entries}, \
        [SHARED_TLB] = {2, DEMAND | CODE_READS, ANY_POWER_SIZE, tlb_entries, 4}, \
        {1, CODE_READS, ANY_POWER_SIZE, 64, 64}, \
        __VA_ARGS__ \
    }, \
    .return_depth = 32, \
    .pipeline = &(its_pipeline), \
}
/* clang-format on */

/* The latencies from one multiply to the next are those of GCC's scheduling descriptions. */
static const struct pipeline power8 = PIPELINE(4), power9 = PIPELINE(5), power10 = PIPELINE(4);

static const struct machine machines[] = {
    {
        .name = "power8",
        .processor = "POWER8",
        .shape = SHAPE(64, 32, 8, 48, 2048, power8, {TLB_BETWEEN, DEMAND, ANY_POWER_SIZE, 256, 1}),
        .part = P8,
    },
    {
        .name = "power9",
        .processor = "POWER9",
        .shape = SHAPE(32, 32, 8, 64, 1024, power9, {0}),
        .radix_tlb_entries = 512,
        .part = P9_DD2,
        .wide_combine = true,
    },
    {
        .name = "power9-dd1",
        .processor = "POWER9",
        .shape = SHAPE(32, 32, 8, 64, 1024, power9, {0}),
        .radix_tlb_entries = 512,
        .part = P9_DD1,
        .dead_pmc5 = true,
    },
    {
        .name = "power10",
        .processor = "POWER10",
        .shape = SHAPE(32, 48, 6, 64, 4096, power10, {0}),
        .part = P10,
        .wide_combine = true,
        .has_mmcr3 = true,
    },
    {
        .name = "power-isa",
        .processor = "Soft",
        .pvr = 0x0f000100,
        .shape =
            {
                .caches = {{8 * KIB, 2}},
                .code_cache = {8 * KIB, 2},
                .tlbs =
                    {
                        [DATA_ERAT] = {1, DEMAND, ANY_POWER_SIZE, 32, 32},
                        [SHARED_TLB] = {2, DEMAND | CODE_READS, ANY_POWER_SIZE, 256, 4},
                        [CODE_ERAT] = {1, CODE_READS, ANY_POWER_SIZE, 32, 32},
                    },
                .return_depth = 32,
                .pipeline = &power9,
            },
        .part = ISA,
    },
};

const struct machine *machine_named(const char *name)
{
    for (size_t i = 0; i < COUNT(machines); i++)
        if (strcmp(machines[i].name, name) == 0)
            return &machines[i];
    die("no machine is named %s", name);
}
