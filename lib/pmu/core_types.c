#include "lib/pmu/core_types.h"

#include "lib/base/status.h"
#include "lib/hw/job.h"

#define LIMIT_CORE_TYPES 16

struct description {
    const cpuid_leaves *leaves;
    struct hardware hardware;
    struct cpu_location where;
};

static void describe(void *argument)
{
    struct description *found = argument;
    struct hardware *hardware = &found->hardware;

    arch_describer->identify(found->leaves, &hardware->cpu, &found->where);
    if (hardware_choose_backend(hardware))
        hardware->no_pmu = arch_describer->probe(found->leaves, &hardware->cpu, &hardware->pmu);
}

static bool alike(const struct cpu *a, const struct cpu *b)
{
    return a->signature == b->signature && a->core_type == b->core_type &&
           a->native_model == b->native_model && !memcmp(a->caches, b->caches, sizeof(a->caches)) &&
           !memcmp(a->tlbs, b->tlbs, sizeof(a->tlbs));
}

static bool add_cpu(struct arena *arena, core_type_list *types, const struct hardware *hardware)
{
    size_t i = 0;

    while (i < types->count && !alike(&types->at[i].hardware.cpu, &hardware->cpu))
        i++;
    if (i == LIMIT_CORE_TYPES)
        return bad_input("there are more than the limit of %d kinds of core", LIMIT_CORE_TYPES);
    if (i == types->count)
        vec_push(arena, types, (struct core_type){.hardware = *hardware});
    vec_push(arena, &types->at[i].cpus, hardware->cpu.index);
    return true;
}

/* Start-up probed the boot CPU. What CPUID cannot tell is taken to hold for the others too. */
static void add_probed(struct core_type *type, const struct hardware *boot)
{
    struct hardware *hardware = &type->hardware;
    unsigned first = hardware->cpu.index;

    vec_for_each (cpu, &type->cpus) {
        if (*cpu == boot->cpu.index)
            *hardware = *boot;
    }
    hardware->cpu.index = first;
    hardware->no_pmu = boot->no_pmu ? boot->no_pmu : hardware->no_pmu;
    hardware->pmu.ruled_out |= boot->pmu.ruled_out;
    hardware->pmu.borrowed = boot->pmu.borrowed;
}

bool core_types_find(struct arena *arena, const cpuid_dump *dump, core_type_list *types)
{
    const struct hardware *boot = dump ? NULL : hardware_of_boot_cpu();
    unsigned count = dump ? (unsigned)dump->count : platform_cpu_count();
    struct cpu_location *locations = ARENA_NEW(arena, struct cpu_location, count);

    if (!models_open())
        return false;
    if (!arch_describer)
        return boot ? add_cpu(arena, types, boot) : cannot_measure("the CPU could not be probed");
    for (unsigned cpu = 0; cpu < count; cpu++) {
        struct description found = {dump ? &dump->at[cpu] : NULL, .hardware.cpu.index = cpu};

        if (dump)
            describe(&found);
        else if (!job_run(cpu, describe, &found))
            return false;
        locations[cpu] = found.where;
        if (!add_cpu(arena, types, &found.hardware))
            return false;
    }
    vec_for_each (type, types) {
        for (unsigned cpu = 0; cpu < count && (dump || partner_services); cpu++)
            type->partners |= BIT(partner_kind_of(&locations[type->cpus.at[0]], &locations[cpu]));
        if (boot)
            add_probed(type, boot);
    }
    return true;
}
