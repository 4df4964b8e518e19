#include "lib/judge/probe/finding.h"

#include "lib/base/record.h"

static const struct view point_view = {.type = "point"};
static const struct view finding_view = {"finding", "{name<22} {result<14} {claim<14} {remark}",
                                         .table = true};

static const char *const unit_names[] = {
    [UNIT_BYTES] = "bytes",       [UNIT_WAYS] = "ways",     [UNIT_ENTRIES] = "entries",
    [UNIT_BRANCHES] = "branches", [UNIT_CYCLES] = "cycles",
};

void probe_conclude(struct probe *probe, const char *name, struct finding finding, enum unit unit,
                    u64 claimed)
{
    vec_push(probe->gauge.arena, &probe->findings,
             (struct named_finding){name, finding, unit, claimed});
}

static const char *amount(struct arena *arena, u64 value, enum unit unit)
{
    return unit == UNIT_BYTES ? format_size(arena, value)
                              : format(arena, "%llu %s", value, unit_names[unit]);
}

static const char *verdict_of(const struct named_finding *named)
{
    if (!is_known(named->finding))
        return named->finding.state == FINDING_SKIPPED ? "skip" : "inconclusive";
    if (!named->claimed)
        return "measured";
    return named->finding.value == named->claimed ? "agrees" : "differs";
}

static const char *remark_on(const struct probe *probe, const struct named_finding *named)
{
    const struct finding *finding = &named->finding;
    struct arena *arena = probe->gauge.arena;

    if (finding->low)
        return format(arena, "%s, from %s to %s", finding->reason,
                      amount(arena, finding->low, named->unit),
                      amount(arena, finding->high, named->unit));
    if (finding->reason)
        return finding->reason == probe->obstacle.reason ? "" : finding->reason;
    if (named->unit == UNIT_CYCLES && !probe->gauge.counted)
        return "an estimate, from the timer";
    return named->claimed ? verdict_of(named) : "";
}

void finding_emit(const struct probe *probe, const struct named_finding *named)
{
    const struct finding *finding = &named->finding;
    struct arena *arena = probe->gauge.arena;
    bool known = is_known(*finding);

    EMIT(&finding_view, TEXT("name", named->name),
         null_unless(known, NUMBER("value", finding->value)),
         null_unless(named->claimed, NUMBER("claimed", named->claimed)),
         TEXT("unit", unit_names[named->unit]), TEXT("verdict", verdict_of(named)),
         TEXT("reason", finding->reason), null_unless(finding->low, NUMBER("low", finding->low)),
         null_unless(finding->low, NUMBER("high", finding->high)),
         NUMBER("cpu", probe->gauge.target->cpu.index),
         TEXT("result", known ? amount(arena, finding->value, named->unit) : verdict_of(named)),
         TEXT("claim", named->claimed ? amount(arena, named->claimed, named->unit) : "-"),
         TEXT("remark", remark_on(probe, named)));
}

void sweep_emit(const struct sweep *sweep)
{
    if (sweep->gauge->failed)
        return;
    vec_for_each (point, &sweep->points)
        EMIT(&point_view, TEXT("sweep", sweep->name), NUMBER("x", point->x),
             RATE("cycles", point->lowest[0]), RATES("lowest", point->lowest, LOWEST_KEPT),
             NUMBER("samples", point->samples), NUMBER("clean", point->clean),
             NUMBER("cpu", sweep->gauge->target->cpu.index));
}
