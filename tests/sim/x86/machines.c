/*
 * The TLBs have the real parts' sizes. L2 and L3 are far smaller than real ones, so that a working
 * set that overflows them is quick to simulate; CPUID says what they are.
 */
#include "model/moved.h"
#include "qemu/options.h"
#include "x86/cpu.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define CACHES(l1_kib, l1_ways, l2_ways) \
    {{(l1_kib) * KIB, l1_ways}, {256 * KIB, l2_ways}, {2048 * KIB, 16}}

#define EXTRA_MSRS(offcore_bits) \
    {MSR_OFFCORE_RSP_0, 0, offcore_bits}, \
    {MSR_OFFCORE_RSP_0 + 1, 0, offcore_bits}, \
    {MSR_PEBS_LD_LAT, 0, 0xffff}

/* These TLBs are also spelt out in leaf 2. */
#define SKYLAKE \
    .shape = { \
        .caches = CACHES(32, 8, 4), \
        .code_cache = {32 * KIB, 8}, \
        .tlbs = { \
            {1, DEMAND, SIZE_4K, 64, 4}, \
            {1, DEMAND, SIZE_2M, 32, 4}, \
            {1, DEMAND, SIZE_1G, 4, 4}, \
            {2, DEMAND, SIZE_4K | SIZE_2M, 1536, 12}, \
            {2, DEMAND, SIZE_1G, 16, 4}, \
        }, \
        .return_depth = 16, \
    }, \
    .general_counters = 4, \
    .fixed_counters = 3, \
    .restrictions = skylake_restrictions, \
    .msrs = {EXTRA_MSRS(0x3fffff8fff), {MSR_PEBS_FRONTEND, 0, 0x7fff17}}, \
    .offcore_codes = {0x01b7, 0x01bb}, \
    .offcore_agents = skylake_offcore

#define COVE_SHAPE(small_load_entries, small_load_ways) { \
    .caches = CACHES(48, 12, 8), \
    .code_cache = {32 * KIB, 8}, \
    .tlbs = { \
        {1, STORES, ANY_SIZE, 16, 16}, \
        {1, LOADS, SIZE_4K, small_load_entries, small_load_ways}, \
        {1, LOADS, SIZE_2M, 32, 4}, \
        {1, LOADS, SIZE_1G, 8, 8}, \
        {2, DEMAND, SIZE_4K | SIZE_2M, 1024, 8}, \
        {2, DEMAND, SIZE_4K | SIZE_1G, 1024, 8}, \
    }, \
    .return_depth = 32, \
}

#define ZEN_SHAPE(first_entries, second_entries, second_ways) { \
    .caches = CACHES(32, 8, 8), \
    .code_cache = {32 * KIB, 8}, \
    .tlbs = { \
        {1, DEMAND, ANY_SIZE, first_entries, first_entries}, \
        {2, DEMAND, SIZE_4K | SIZE_2M, second_entries, second_ways}, \
        {2, DEMAND, SIZE_1G, 64, 64}, \
    }, \
    .return_depth = 32, \
}

static const struct core_type skylake = {
    SKYLAKE,
    .events = {intel_events, big_core_events, skylake_events},
};

static const struct core_type skylake_server = {
    SKYLAKE,
    .events = {intel_events, big_core_events, skylake_events, server_events},
};

static const struct core_type sunny_cove = {
    .shape = COVE_SHAPE(64, 4),
    .general_counters = 8,
    .fixed_counters = 4,
    .events = {intel_events, big_core_events, sunny_cove_events, server_events},
    .restrictions = sunny_cove_restrictions,
    .msrs = {EXTRA_MSRS(0x3fffffbfff), {MSR_PEBS_FRONTEND, 0, 0x7fff17}},
    .offcore_codes = {0x01b7, 0x01bb},
    .offcore_agents = sunny_cove_offcore,
    .slots_per_cycle = 5,
};

static const struct core_type golden_cove = {
    .shape = COVE_SHAPE(96, 6),
    .general_counters = 8,
    .fixed_counters = 4,
    .events = {intel_events, big_core_events, golden_cove_events},
    .restrictions = golden_cove_restrictions,
    .msrs = {EXTRA_MSRS(0x3fffffffff), {MSR_PEBS_FRONTEND, 0, 0x7fff1f}},
    .offcore_codes = {0x012a, 0x012b},
    .offcore_agents = golden_cove_offcore,
    .slots_per_cycle = 6,
    .hybrid_id = 0x40000001,
};

static const struct core_type gracemont = {
    .shape = {
        .caches = CACHES(32, 8, 16),
        .code_cache = {64 * KIB, 8},
        .tlbs = {
            {1, DEMAND, SIZE_4K | SIZE_2M, 32, 32},
            {2, DEMAND, SIZE_4K | SIZE_2M, 2048, 4},
            {2, DEMAND, SIZE_1G, 8, 8},
        },
        .return_depth = 32,
    },
    .general_counters = 6,
    .fixed_counters = 3,
    .events = {intel_events, gracemont_events},
    .msrs = {EXTRA_MSRS(0x3fffffffff)},
    .offcore_codes = {0x01b7, 0x02b7},
    .offcore_agents = gracemont_offcore,
    .hybrid_id = 0x20000001,
};
/* clang-format on */

static const struct core_type zen3 = {
    .shape = ZEN_SHAPE(64, 2048, 8),
    .general_counters = 6,
    .events = {zen_events, zen3_events},
};

static const struct core_type zen4 = {
    .shape = ZEN_SHAPE(72, 3072, 12),
    .general_counters = 6,
    .events = {zen_events, zen4_events},
};

static const struct machine machines[] = {
    {
        .name = "skl",
        .brand = "Simulated Intel Skylake",
        .vendor = &intel,
        .signature = 0x506e3,
        .microcode = 0xcc,
        .last_leaf = 0x16,
        .last_extended_leaf = 0x80000008,
        .perfmon_version = 4,
        .features = FEATURE_TSX_FORCE_ABORT,
        .cpus_per_socket = 2,
        .threads_per_core = 2,
        .cpus = {&skylake, &skylake},
    },
    {
        .name = "skx",
        .brand = "Simulated Intel Skylake-SP",
        .vendor = &intel,
        .signature = 0x50654,
        .microcode = 0x2000065,
        .last_leaf = 0x16,
        .last_extended_leaf = 0x80000008,
        .perfmon_version = 4,
        .features = FEATURE_TSX_FORCE_ABORT | FEATURE_UNCORE,
        .cpus_per_socket = 1,
        .threads_per_core = 1,
        .cpus = {&skylake_server, &skylake_server},
    },
    {
        .name = "icx",
        .brand = "Simulated Intel Ice Lake-SP",
        .vendor = &intel,
        .signature = 0x606a6,
        .microcode = 0xd0003a5,
        .last_leaf = 0x1b,
        .last_extended_leaf = 0x80000008,
        .perfmon_version = 5,
        .features = FEATURE_TLB_LEAF,
        .cpus_per_socket = 2,
        .threads_per_core = 1,
        .cpus = {&sunny_cove, &sunny_cove},
    },
    {
        .name = "adl",
        .brand = "Simulated Intel Alder Lake",
        .vendor = &intel,
        .signature = 0x90672,
        .microcode = 0x2c,
        .last_leaf = 0x20,
        .last_extended_leaf = 0x80000008,
        .perfmon_version = 5,
        .features = FEATURE_TLB_LEAF | FEATURE_HYBRID,
        .cpus_per_socket = 2,
        .threads_per_core = 1,
        .cpus = {&golden_cove, &gracemont},
    },
    {
        .name = "zen3",
        .brand = "Simulated AMD Zen 3",
        .vendor = &amd,
        .signature = 0xa00f11,
        .microcode = 0xa0011d1,
        .last_leaf = 0x10,
        .last_extended_leaf = 0x80000021,
        .perfmon_version = 1,
        .cpus_per_socket = 2,
        .threads_per_core = 1,
        .cpus = {&zen3, &zen3},
    },
    {
        .name = "zen4",
        .brand = "Simulated AMD Zen 4",
        .vendor = &amd,
        .signature = 0xa10f11,
        .microcode = 0xa10113e,
        .last_leaf = 0x10,
        .last_extended_leaf = 0x80000022,
        .perfmon_version = 2,
        .features = FEATURE_PREFETCH_CONTROL,
        .cpus_per_socket = 2,
        .threads_per_core = 1,
        .cpus = {&zen4, &zen4},
    },
};

const struct machine *machine_named(const char *name)
{
    for (size_t i = 0; i < COUNT(machines); i++)
        if (strcmp(machines[i].name, name) == 0)
            return &machines[i];
    if (strcmp(p4.name, name) == 0)
        return &p4;
    die("no machine is named %s", name);
}

static bool allowed(const struct restriction *rule, unsigned code, unsigned counter)
{
    for (; rule && rule->mask; rule++)
        if ((code & rule->mask) >= rule->first && (code & rule->mask) <= rule->last)
            return rule->counters & BIT(counter);
    return true;
}

static struct event as_wired(struct event event)
{
    return source_moves(&event.source)
               ? (struct event){moved_place(event.select), moved_mask(event.umask),
                                moved_mask(event.mask), event.source}
               : event;
}

void select_event(struct selection *selection, const struct core_type *type, unsigned counter,
                  unsigned select, unsigned umask)
{
    unsigned known_bits = 0;
    bool matched = false;

    if (!allowed(type->restrictions, umask << 8 | select, counter)) {
        *selection = (struct selection){0};
        return;
    }
    for (size_t i = 0; i < COUNT(type->events) && type->events[i]; i++)
        for (const struct event *row = type->events[i]; row->select; row++) {
            struct event event = as_wired(*row);
            bool matches = (umask & event.mask) == event.umask;

            if (event.select != select)
                continue;
            if (matches)
                selection_add(selection, event.source);
            if (matches || event.mask != 0xff)
                known_bits |= event.mask;
            matched |= matches;
        }
    if (!matched || (umask & ~known_bits))
        report_unmodelled("r%" PRIx64,
                          (uint64_t)(select >> 8) << 32 | umask << 8 | (select & 0xff));
}

void move_events(const struct machine *machine, uint64_t seed)
{
    /* Intel's events that take a second register, and AMD's Merge. */
    static const uint16_t special[] = {0x2a, 0x2b, 0xad, 0xb7, 0xbb, 0xc2, 0xc6, 0xcd, 0xfff};

    moved_start(seed, machine->vendor == &intel ? 0x100 : 0x1000);
    for (size_t i = 0; i < COUNT(special); i++)
        moved_avoid(special[i]);
    for (size_t cpu = 0; cpu < MAX_CPUS && machine->cpus[cpu]; cpu++) {
        const struct core_type *type = machine->cpus[cpu];

        for (size_t i = 0; i < COUNT(type->events) && type->events[i]; i++)
            for (const struct event *event = type->events[i]; event->select; event++)
                moved_avoid(event->select);
    }
}
