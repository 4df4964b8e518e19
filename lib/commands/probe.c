#include "lib/judge/probe/probe.h"
#include "lib/base/text.h"
#include "lib/commands/shell/command.h"
#include "lib/measure/counters.h"

static const struct {
    const char *name;
    void (*run)(struct probe *probe);
} parts[] = {{"cache", probe_caches}, {"tlb", probe_tlbs}, {"branch", probe_branches}};

/* Adds the part's bit to the set, or reports that there is none of that name. */
static bool choose_part(struct arena *arena, const char *name, u64 *chosen)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (text_equal(parts[i].name, name)) {
            *chosen |= BIT(i);
            return true;
        }
        suggestion_offer(&suggestion, parts[i].name);
    }
    return bad_input("cannot probe '%s'%s", name,
                     suggestion_text(arena, &suggestion, "; there are cache, tlb and branch"));
}

/* Returns how many are known. */
static size_t emit_findings(struct context *context, const struct probe *probe)
{
    size_t known = 0;

    say("\n");
    vec_for_each (named, &probe->findings) {
        finding_emit(probe, named);
        known += is_known(named->finding);
        /* Costs differ a little from run to run, which is no difference between CPUs. */
        if (is_known(named->finding) && named->unit != UNIT_CYCLES)
            context_note_trait(context, named->name,
                               format(context->arena, "%llu", named->finding.value));
    }
    return known;
}

static void run(struct context *context)
{
    struct probe *probe = ARENA_NEW(context->arena, struct probe, 1);
    u64 chosen = context->operands.count ? 0 : low_bits(ARRAY_SIZE(parts));
    size_t known = 0;

    vec_for_each (name, &context->operands) {
        if (!choose_part(context->arena, *name, &chosen))
            return;
    }
    if (!counters_ready_core(&context->target))
        return;
    probe->gauge = (struct gauge){&context->target, context->arena, .seed = context->seed};
    probe_calibrate(probe);
    for_each_bit (part, chosen) {
        probe->findings.count = 0;
        if (!probe->gauge.failed)
            parts[part].run(probe);
        if (probe->gauge.failed)
            return;
        known += emit_findings(context, probe);
    }
    if (!known)
        cannot_measure(
            "nothing was found%s",
            probe->obstacle.reason ? format(context->arena, ": %s", probe->obstacle.reason) : "");
}

const struct command probe_command = {
    .name = "probe",
    .operands = "[cache|tlb|branch]...",
    .summary = "measures the sizes and latencies of caches, TLBs and branch predictors",
    .example = "probe cache tlb",
    .most_operands = SIZE_MAX,
    .need = NEED_HARDWARE,
    .run = run,
};
