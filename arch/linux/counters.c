/* The counters that Linux offers: CPUID says what there are, and trial groups which are free. */
#include "arch/linux/perf.h"
#include "arch/x86/pmu/amd.h"
#include "arch/x86/pmu/intel.h"
#include "lib/hw/arch.h"

/* Returns 0 if these counters can all run at once. A group is checked only when it is scheduled. */
static int try_counters(const struct pmu *pmu, unsigned type, u64 counters)
{
    /* Retired branches on Intel, and a harmless event on AMD. No fixed counter can take it. */
    static const u64 general_event = 0x00c4;
    struct perf_group group = {0};
    int error = 0;

    for_each_bit (bit, counters) {
        unsigned counter = (unsigned)bit;
        u64 code = counter < FIXED_BASE ? general_event : pmu->backend->test_event(counter).code;

        if (!error)
            error =
                perf_add(&group, type, (struct perf_event){.config = perf_config(counter, code)});
    }
    if (!error)
        error = perf_start(&group);
    perf_close(&group);
    return error;
}

const char *arch_probe(const struct cpu *cpu, struct pmu *pmu)
{
    unsigned type = perf_type(cpu->hybrid && cpu->core_type ? cpu->core_type : "cpu");

    if (pmu->backend != &intel_backend && pmu->backend != &amd_backend)
        return "pmukit cannot drive this kind of PMU through Linux; boot pmukit.img";

    int error = try_counters(pmu, type, BIT(0));
    if (error)
        return perf_explain(error);

    const char *lack = (pmu->backend == &intel_backend ? intel_describe : amd_describe)(cpu, pmu);
    if (lack)
        return lack;

    /* The NMI watchdog, for one, keeps a counter. */
    u64 available = 0;
    for_each_bit (counter, pmu->counters) {
        if (!try_counters(pmu, type, available | BIT(counter)))
            available |= BIT(counter);
    }
    pmu->held = pmu->counters & ~available;
    pmu->borrowed = true;
    /* The tables' features need MSRs, or watch for SMIs, which this executor does not do. */
    pmu->ruled_out = pmu->backend->table_features;
    return NULL;
}
