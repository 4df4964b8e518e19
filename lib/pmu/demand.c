#include "lib/pmu/demand.h"

#include "lib/base/format.h"

void demand_add(struct demand *demand, struct variant variant)
{
    demand->blocked |= variant.counters;
    variant.counters &= demand->usable & demand->request->only;
    if (variant.counters)
        vec_push(demand->arena, &demand->variants, variant);
}

u64 demand_counters(const struct demand *demand)
{
    u64 counters = 0;

    vec_for_each (variant, &demand->variants)
        counters |= variant->counters;
    return counters;
}

static const char *add_code(const struct table *table, const struct pmu *pmu, u64 config,
                            struct demand *demand)
{
    const struct event *event = &demand->request->event;
    const struct rule *limit = table_rule(table, RULE_LIMIT, config);
    const struct rule *extra = table_rule(table, RULE_EXTRA, config);
    u64 general = pmu->counters & GENERAL_COUNTERS;
    bool smt_off = event->counters_smt_off && bit_count(general) > pmu->backend->smt_counters;
    struct variant variant = {
        .config = config,
        .counters = general & (smt_off ? event->counters_smt_off : event->counters) &
                    (limit ? limit->counters : ALL_COUNTERS),
        .excludes = event->alone || (extra && extra->alone) ? GENERAL_COUNTERS : 0,
        .paired = table_rule(table, RULE_PAIR, config),
    };

    if (extra && (event->config1 & ~extra->bits))
        return format(demand->arena, "0x%llx is too wide for MSR 0x%llx, which has the bits 0x%llx",
                      event->config1, extra->address, extra->bits);
    if (extra)
        variant.shares[variant.share_count++] =
            (struct share){msr(extra->address), .value = event->config1};
    return pmu->backend->constrain(pmu, demand->request, &variant, demand);
}

const char *demand_build(struct arena *arena, const struct table *table, const struct pmu *pmu,
                         const struct request *request, struct demand *demand)
{
    u64 config = request->event.config;
    const struct rule *same = request->event.literal ? NULL : table_rule(table, RULE_SAME, config);

    *demand = (struct demand){arena, request, .usable = pmu_usable(pmu)};

    if (request->box != table->box)
        return "it is an event of the uncore, and only the core's will do here";

    const struct rule *refusal = table_refusal(table, config);
    if (refusal)
        return refusal->reason;

    const char *obstacle = add_code(table, pmu, config, demand);
    for (size_t i = 0; same && i < same->code_count; i++) {
        u64 twin = (config & ~same->mask) | same->codes[i];

        if (twin != config && !table_refusal(table, twin))
            add_code(table, pmu, twin, demand);
    }

    if (demand->variants.count)
        return NULL;
    if (obstacle)
        return obstacle;
    if (demand->blocked & pmu->held)
        return format(arena, "it needs %s, which %s is using",
                      counter_names(arena, pmu->backend, demand->blocked & pmu->held),
                      pmu_holder(pmu));
    if (demand->blocked & pmu->dead)
        return format(arena, "it needs %s, which is dead; see 'selftest'",
                      counter_names(arena, pmu->backend, demand->blocked & pmu->dead));
    if (demand->blocked & ~pmu->counters)
        return format(arena, "it needs %s, which this PMU lacks",
                      counter_names(arena, pmu->backend, demand->blocked & ~pmu->counters));
    return "none of this PMU's counters can count it";
}
