/* An x86 machine as data: its cores, their events, and what CPUID says. */
#pragma once

#include "model/core.h"
#include "model/counter.h"
#include "qemu/trace.h"

/* An event counts a row's source when its unit mask, under `mask`, equals `umask`. */
struct event {
    uint16_t select;
    uint8_t umask, mask;
    struct source source;
};

/* Unit masks whose bits select and add, whether set or clear, and those that enumerate. */
#define WITH(bits)     bits, bits
#define WITHOUT(bits)  0, bits
#define EXACTLY(umask) umask, 0xff
#define ANY_UMASK      0, 0

#define OFFCORE_REQUEST_BITS 16

/* Codes (unit mask and event) that lie in the range, under `mask`, need one of these counters. */
struct restriction {
    uint16_t first, last, mask, counters;
};

/* Ordinary registers. A write that changes any other bit than those of `writable` faults. */
struct plain_msr {
    uint32_t address;
    uint64_t reset, writable;
};

/* Each list ends with a zeroed element. */
struct core_type {
    struct core_shape shape;
    unsigned general_counters, fixed_counters;
    const struct event *events[4];
    const struct restriction *restrictions; /* the first match applies */
    struct plain_msr msrs[8];

    /* Intel only */
    uint16_t offcore_codes[2];
    const cell_set *offcore_agents; /* for each request bit */
    uint16_t slots_per_cycle;
    uint32_t hybrid_id; /* leaf 0x1A */
};

enum feature {
    FEATURE_TSX_FORCE_ABORT = 1 << 0,
    FEATURE_HYBRID = 1 << 1,
    FEATURE_TLB_LEAF = 1 << 2, /* leaf 0x18 describes the TLBs, and leaf 2 does not */
    FEATURE_PREFETCH_CONTROL = 1 << 3,
    FEATURE_UNCORE = 1 << 4,
};

struct machine {
    const char *name, *brand;
    const struct vendor *vendor;
    uint32_t signature, microcode;
    uint32_t last_leaf, last_extended_leaf;
    unsigned perfmon_version;
    unsigned features;
    unsigned cpus_per_socket, threads_per_core; /* as QEMU is told in scripts/kit/boot */
    const struct core_type *cpus[MAX_CPUS];
};

extern const struct machine p4; /* in netburst/ */

/* Dies if there is none. */
const struct machine *machine_named(const char *name);

/*
 * Adds the sources of an event code, or empties `selection` if that counter may not count it.
 * Reports a code that no row matches, or whose unit mask has a bit that no row looks at.
 */
void select_event(struct selection *selection, const struct core_type *type, unsigned counter,
                  unsigned select, unsigned umask);

/* Readies the defect moved-events. */
void move_events(const struct machine *machine, uint64_t seed);

extern const struct event intel_events[], big_core_events[], skylake_events[], server_events[],
    sunny_cove_events[], golden_cove_events[], gracemont_events[], zen_events[], zen3_events[],
    zen4_events[];
extern const cell_set skylake_offcore[], sunny_cove_offcore[], golden_cove_offcore[],
    gracemont_offcore[];
extern const struct restriction skylake_restrictions[], sunny_cove_restrictions[],
    golden_cove_restrictions[];

/* What the silicon is built with. CPUID always describes `type->shape`. */
const struct core_shape *true_shape(const struct core_type *type);
