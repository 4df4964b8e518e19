#include "arch/x86/pmu/probe.h"

#include "arch/x86/pmu/evtsel.h"
#include "lib/hw/job.h"

#define TEST_PATTERN 0x5a5aULL

static bool keeps_a_value(struct reg_read counter)
{
    u64 before, after, mask = low_bits(counter.preset_bits);

    if (reg_read(counter.reg, &before) || reg_write(counter.preset, (before ^ TEST_PATTERN) & mask))
        return false;
    reg_read(counter.reg, &after);
    reg_write(counter.preset, before & mask);
    return (uint16_t)after == (uint16_t)(before ^ TEST_PATTERN);
}

const char *probe_idle_counters(const struct pmu *pmu,
                                struct reg_read (*counter_read)(const struct pmu *, unsigned))
{
    u64 general = pmu->counters & GENERAL_COUNTERS;

    for_each_bit (counter, general & ~pmu->held) {
        if (keeps_a_value(counter_read(pmu, (unsigned)counter)))
            return NULL;
    }
    return general & ~pmu->held ? "the counters do not keep what is written, as in an emulator"
                                : "firmware is using every general counter";
}

const char *probe_general_counters(struct pmu *pmu,
                                   struct reg (*event_select)(const struct pmu *, unsigned),
                                   struct reg_read (*counter_read)(const struct pmu *, unsigned))
{
    u64 general = pmu->counters & GENERAL_COUNTERS;

    for_each_bit (counter, general) {
        u64 select;

        if (reg_read(event_select(pmu, (unsigned)counter), &select))
            return "reading an event select faults, as under a hypervisor that hides the PMU";
        if (select & EVTSEL_EN)
            pmu->held |= BIT(counter);
    }
    return probe_idle_counters(pmu, counter_read);
}
