#include "lib/judge/selftest_boxes.h"

#include "lib/base/record.h"
#include "lib/hw/job.h"
#include "lib/judge/selftest_box_registers.h"
#include "lib/pmu/topology.h"

enum box_test {
    BOX_DRIVES,
    BOX_WRAPS,
    BOX_FREEZES,
    BOX_CLOCK,
    BOX_TESTS,
};

static const char *const test_names[BOX_TESTS] = {"drives", "wraps", "freezes", "clock"};

static const struct view box_view = {
    "box",
    "{pmu<26} {socket>6}  {address<13} {drives<6} {wraps<6} {freezes<7} {clock<5}[ ({skipped})]",
    .table = true};
static const struct view quiet_check_view = {.type = "check"};
static const struct view check_view = {
    "check", .layout = "  {verdict}: {event} of socket {socket}: {reason}"};
static const struct view diagnosis_view = {.type = "diagnosis"};

static const char no_ticks[] = "it has no clock ticks, as when nothing is attached to it";

struct finding {
    enum verdict verdict;
    const char *reason; /* NULL if the box has no such thing to test */
};

static struct finding finding(bool good, const char *if_good, const char *if_not)
{
    return good ? (struct finding){VERDICT_PASS, if_good} : (struct finding){VERDICT_FAIL, if_not};
}

static bool anything_moved(const struct exercise *test)
{
    u64 moved = test->clock_ticks;

    for (unsigned i = 0; i < test->tried; i++)
        moved |= test->drives[i];
    return moved;
}

/* Our control i is the silicon's control j, so i strides of ours are j of its. */
static const char *describe_crossing(struct arena *arena, const struct exercise *test, unsigned i)
{
    u64 moved = test->drives[i], stride = MAX(test->box->type->layout.control_stride, 1);
    unsigned j = lowest_bit(moved);

    if (bit_count(moved) > 1)
        return format(arena, "with only control %u enabled, counters %s move", i,
                      format_set(arena, moved));
    if (!i || !j || i * stride % j)
        return format(arena, "control %u drives counter %u: the table's offsets look wrong", i, j);
    return format(
        arena, "control %u drives counter %u: the stride looks like %llu, where the table has %llu",
        i, j, i * stride / j, stride);
}

static struct finding judge_drives(struct arena *arena, const struct exercise *test)
{
    struct finding found = {VERDICT_PASS, "each control drives its own counter and no other"};

    /* From the last, since a crossing explains whatever came before it. */
    for (unsigned i = test->tried; i-- > 0;) {
        const char *where = reg_text(arena, box_control_of(test->box, i));

        if (test->drives[i] & ~BIT(i))
            return (struct finding){VERDICT_FAIL, describe_crossing(arena, test, i)};
        if (test->dropped & BIT(i))
            found = (struct finding){
                VERDICT_FAIL,
                format(arena, "control %u (%s) does not keep what is written", i, where)};
        else if (!test->drives[i])
            found = (struct finding){VERDICT_FAIL,
                                     format(arena, "control %u (%s) drives no counter", i, where)};
    }
    return found;
}

/* `kin_tick` says whether any box of the type did: if none, the table is as likely to be wrong. */
static void judge(struct arena *arena, const struct exercise *test, bool kin_tick,
                  struct finding *findings)
{
    const struct box_layout *layout = &test->box->type->layout;
    enum box_test first = layout->counters ? BOX_DRIVES : BOX_CLOCK;

    if (test->box->skip) {
        findings[first] = (struct finding){VERDICT_SKIP, test->box->skip};
    } else if (test->fault) {
        findings[first] = (struct finding){VERDICT_FAIL, format(arena, "%s raised %s",
                                                                reg_text(arena, test->faulted),
                                                                arch_fault_name(test->fault))};
    } else if (layout->may_rest && !anything_moved(test)) {
        findings[first] =
            kin_tick ? (struct finding){VERDICT_SKIP, no_ticks}
                     : (struct finding){VERDICT_INCONCLUSIVE,
                                        "no box of its type has clock ticks: either nothing is "
                                        "attached to any, or the table is wrong"};
    } else {
        if (layout->counters)
            findings[BOX_DRIVES] = judge_drives(arena, test);
        if (layout->counters && test->proven)
            findings[BOX_WRAPS] = finding(
                !test->bad_carry.bit, "each counter carries, and wraps at its width",
                format(arena,
                       "counter %u fails to carry into bit %u: it went from 0x%llx to 0x%llx",
                       test->bad_carry.counter, test->bad_carry.bit, test->bad_carry.from,
                       test->bad_carry.to));
        if (layout->box_control && test->proven)
            findings[BOX_FREEZES] = finding(!test->moved_while_frozen, "the box control stops it",
                                            "the box control does not stop counter 0");
        if (layout->fixed_counter || !layout->counters)
            findings[BOX_CLOCK] = finding(test->clock_ticks, "its clock counter advances",
                                          "its clock counter never moves");
    }
}

static void emit_check(struct arena *arena, const struct box *box, unsigned cpu, enum box_test test,
                       struct finding found)
{
    EMIT(found.verdict > VERDICT_PASS ? &check_view : &quiet_check_view, TEXT("event", box->name),
         HEX("code", box->type->layout.clock),
         TEXT("benchmark", format(arena, "selftest-%s", test_names[test])), TEXT("expected", NULL),
         TEXT("measured", NULL), TEXT("verdict", verdict_names[found.verdict]),
         TEXT("reason", found.reason), TEXT("claim", box->name), NUMBER("cpu", cpu),
         TEXT("counter", NULL), RATES("samples", NULL, 0), TEXT("pmu", box->name),
         NUMBER("socket", box->socket), TEXT("address", box->address));
    if (found.verdict == VERDICT_FAIL)
        EMIT(&diagnosis_view, TEXT("event", box->name),
             TEXT("text", format(arena, "%s: %s", box->name, found.reason)), NUMBER("cpu", cpu),
             NUMBER("socket", box->socket));
}

static enum verdict emit_box(struct arena *arena, const struct box *box, unsigned cpu,
                             const struct finding *findings)
{
    struct field fields[4 + BOX_TESTS] = {TEXT("pmu", box->name), NUMBER("socket", box->socket),
                                          TEXT("address", box->address), TEXT("skipped", NULL)};
    enum verdict gravest = VERDICT_SKIP;

    for (size_t i = 0; i < BOX_TESTS; i++) {
        fields[4 + i] =
            TEXT(test_names[i], findings[i].reason ? verdict_names[findings[i].verdict] : NULL);
        if (findings[i].reason && findings[i].verdict == VERDICT_SKIP)
            fields[3].text = findings[i].reason;
        gravest = MAX(gravest, findings[i].verdict);
    }
    record_emit(&(struct record){&box_view, fields, ARRAY_SIZE(fields)});
    for (enum box_test test = 0; test < BOX_TESTS; test++) {
        if (findings[test].reason)
            emit_check(arena, box, cpu, test, findings[test]);
    }
    return gravest;
}

static void report(struct topology *topology, const struct exercise *tests, unsigned cpu,
                   enum verdict *gravest)
{
    const struct exercise *end = tests + topology->boxes.count;

    for (const struct exercise *test = tests; test < end; test++) {
        struct finding findings[BOX_TESTS] = {0};
        bool kin_tick = false;

        for (const struct exercise *kin = tests; kin < end; kin++)
            kin_tick |= kin->box->type == test->box->type && anything_moved(kin);
        judge(topology->arena, test, kin_tick, findings);

        enum verdict verdict = emit_box(topology->arena, test->box, cpu, findings);
        *gravest = MAX(*gravest, verdict);
    }
}

void selftest_boxes(struct arena *arena, const struct target *target, enum verdict *gravest)
{
    struct topology topology;

    if (!target->table.uncore || !topology_find(arena, target, &topology))
        return;
    if (topology.none) {
        note("the uncore was not tested: %s", topology.none);
        return;
    }
    vec_for_each (type, &target->table.uncore->types) {
        if (box_type_obstacle(*type))
            note("%s was not tested: %s", box_type_name(*type), box_type_obstacle(*type));
    }

    struct exercise *tests = ARENA_NEW(arena, struct exercise, topology.boxes.count);
    vec_for_each (box, &topology.boxes) {
        struct exercise *test = &tests[box - topology.boxes.at];

        test->box = box;
        if (!topology_claim(&topology, box) ||
            (!box->skip && !job_run(topology_cpu_for(&topology, box), NULL, exercise_box, test)))
            return;
    }
    report(&topology, tests, target->cpu.index, gravest);
}
