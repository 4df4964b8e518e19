/*
 * Seeded properties of the scheduler. The checker knows the hardware's rules by itself: it shares
 * no code with the scheduler, and never looks at its variants.
 */
#include "tests/unit/fake.h"

#include "lib/base/format.h"
#include "lib/base/random.h"
#include "lib/pmu/schedule.h"

#define MOST_EVENTS 10
#define CASES       1500

enum kind {
    PLAIN,
    RESTRICTED,
    ALONE,
    OFFCORE,
    FRONT_END,
    INSTRUCTIONS,
    REF_CYCLES,
    PAIR
};

struct wish {
    enum kind kind;
    u64 counters; /* general ones */
    u64 value;    /* of the extra MSR */
    unsigned group;
};

struct problem {
    struct wish wishes[MOST_EVENTS];
    size_t count;
    u64 usable;
};

static u64 legal_counters(const struct problem *problem, const struct wish *wish)
{
    u64 counters = wish->counters;

    if (wish->kind == INSTRUCTIONS)
        counters |= BIT(FIXED_BASE);
    if (wish->kind == REF_CYCLES)
        counters = BIT(FIXED_BASE + 2);
    if (wish->kind == PAIR)
        counters &= 0x15 & problem->usable >> 1;
    return counters & problem->usable;
}

/* Whether these events, on these counters, break no rule between them. */
static bool compatible(const struct problem *problem, u64 members, const unsigned *counter)
{
    u64 taken = 0, offcore_values = 0, front_end_values = 0;
    unsigned general = 0;
    bool alone = false;

    for_each_bit (i, members) {
        const struct wish *wish = &problem->wishes[i];
        u64 takes = (wish->kind == PAIR ? 3ULL : 1ULL) << counter[i];

        if (!(legal_counters(problem, wish) & BIT(counter[i])) || (taken & takes))
            return false;
        taken |= takes;
        general += counter[i] < FIXED_BASE;
        alone |= wish->kind == ALONE;
        offcore_values |= wish->kind == OFFCORE ? BIT(wish->value) : 0;
        front_end_values |= wish->kind == FRONT_END ? BIT(wish->value) : 0;
    }
    return !(alone && general > 1) && bit_count(offcore_values) <= 2 &&
           bit_count(front_end_values) <= 1;
}

static bool can_place(const struct problem *problem, u64 placed, u64 rest, unsigned *counter)
{
    if (!rest)
        return true;

    unsigned next = lowest_bit(rest);
    for_each_bit (choice, legal_counters(problem, &problem->wishes[next])) {
        counter[next] = (unsigned)choice;
        if (compatible(problem, placed | BIT(next), counter) &&
            can_place(problem, placed | BIT(next), rest & (rest - 1), counter))
            return true;
    }
    return false;
}

/* Tries every way to deal the events from `next` on into at most `limit` passes. */
static bool can_deal(const struct problem *problem, size_t next, u64 *passes, size_t limit,
                     size_t previous, int8_t *known)
{
    if (next == problem->count)
        return true;

    const struct wish *wish = &problem->wishes[next];
    for (size_t pass = 0; pass < limit; pass++) {
        unsigned counter[MOST_EVENTS];
        u64 before = passes[pass], after = before | BIT(next);

        if (next && wish->group && wish->group == wish[-1].group && pass != previous)
            continue;
        if (!known[after])
            known[after] = can_place(problem, 0, after, counter) ? 1 : -1;
        passes[pass] = after;
        if (known[after] > 0 && can_deal(problem, next + 1, passes, limit, pass, known))
            return true;
        passes[pass] = before;
        if (!before)
            break;
    }
    return false;
}

/* 0 if there is no schedule. */
static size_t fewest_passes(const struct problem *problem)
{
    int8_t known[1 << MOST_EVENTS] = {0};

    for (size_t limit = 1; limit <= problem->count; limit++) {
        if (can_deal(problem, 0, (u64[MOST_EVENTS]){0}, limit, 0, known))
            return limit;
    }
    return 0;
}

static struct problem invent(u64 *random, const struct pmu *pmu, bool amd)
{
    static const enum kind intel_kinds[] = {PLAIN,        RESTRICTED, RESTRICTED, RESTRICTED,
                                            ALONE,        OFFCORE,    OFFCORE,    FRONT_END,
                                            INSTRUCTIONS, REF_CYCLES};
    static const enum kind amd_kinds[] = {PLAIN, RESTRICTED, RESTRICTED, PAIR};
    struct problem problem = {.count = 1 + random_below(random, MOST_EVENTS),
                              .usable = pmu_usable(pmu)};
    unsigned general = bit_count(pmu->counters & GENERAL_COUNTERS), group = 0;

    for (size_t i = 0; i < problem.count; i++) {
        struct wish *wish = &problem.wishes[i];

        wish->kind = amd ? amd_kinds[random_below(random, ARRAY_SIZE(amd_kinds))]
                         : intel_kinds[random_below(random, ARRAY_SIZE(intel_kinds))];
        wish->counters = low_bits(general);
        if (wish->kind == RESTRICTED) {
            wish->counters = BIT(random_below(random, general));
            wish->counters |= BIT(random_below(random, general));
        }
        wish->value = 1 + random_below(random, 4);
        if (random_below(random, 3) == 0)
            group = random_below(random, 3) ? 0 : (unsigned)i + 1;
        wish->group = group;
    }
    return problem;
}

static struct request request_of(const struct wish *wish)
{
    static const u64 codes[] = {
        [PLAIN] = 0x11,      [RESTRICTED] = 0x12,   [ALONE] = 0x13,       [OFFCORE] = 0x1b7,
        [FRONT_END] = 0x1c6, [INSTRUCTIONS] = 0xc0, [REF_CYCLES] = 0x300, [PAIR] = 0x03};
    struct request request = request_for("an event", raw_event(codes[wish->kind]));

    request.event.counters = wish->counters;
    request.event.alone = wish->kind == ALONE;
    request.event.config1 = wish->kind == OFFCORE || wish->kind == FRONT_END ? wish->value : 0;
    request.group = wish->group;
    return request;
}

/* The program must give each extra MSR one value, and each offcore event the MSR with its own. */
static void check_extra_msrs(const struct schedule *schedule, size_t pass)
{
    struct program program = {.arena = &arena};
    const struct pass *each = &schedule->passes[pass];

    schedule_encode(schedule, pass, &program);
    for (const struct slot *slot = each->slots; slot < each->slots + each->count; slot++) {
        u64 value = slot->demand->request->event.config1, select = 0;

        vec_for_each (write, &program.writes[PHASE_SETUP])
            select = write->reg.address == 0x186 + slot->counter ? write->value : select;
        u64 address = (uint8_t)select == 0xb7 ? 0x1a6 : (uint8_t)select == 0xbb ? 0x1a7 : 0x3f7;
        unsigned found = 0;
        vec_for_each (write, &program.writes[PHASE_SETUP]) {
            if (value && write->reg.address == address) {
                assert_int_equal(write->value, value);
                found++;
            }
        }
        assert_true(found || !value);
    }
}

static void check_legal(const struct problem *problem, const struct schedule *schedule)
{
    size_t pass_of[MOST_EVENTS] = {0};
    u64 seen = 0;

    for (size_t pass = 0; pass < schedule->count; pass++) {
        unsigned counter[MOST_EVENTS];
        u64 members = 0;

        for (size_t i = 0; i < schedule->passes[pass].count; i++) {
            const struct slot *slot = &schedule->passes[pass].slots[i];
            size_t index = slot->demand->index;

            if (index == SMI_WATCH)
                continue;
            assert_false((seen | members) & BIT(index));
            members |= BIT(index);
            counter[index] = slot->counter;
            pass_of[index] = pass;
        }
        assert_true(compatible(problem, members, counter));
        check_extra_msrs(schedule, pass);
        seen |= members;
    }
    assert_int_equal(seen, low_bits((unsigned)problem->count));
    for (size_t i = 1; i < problem->count; i++) {
        if (problem->wishes[i].group && problem->wishes[i].group == problem->wishes[i - 1].group)
            assert_int_equal(pass_of[i], pass_of[i - 1]);
    }
}

static void check_model(const char *model, const char *rules, bool amd)
{
    const struct table *table = fake_table(model, rules);
    unsigned impossible = 0, long_ones = 0;

    for (u64 seed = 0; seed < CASES; seed++) {
        u64 random = seed;
        struct pmu pmu = table->pmu;
        struct arena scratch = {0};
        request_list requests = {0};
        struct schedule schedule;

        pmu.held = seed % 4 ? 0 : BIT(random_below(&random, 4));
        struct problem problem = invent(&random, &pmu, amd);
        for (size_t i = 0; i < problem.count; i++)
            vec_push(&scratch, &requests, request_of(&problem.wishes[i]));

        size_t fewest = fewest_passes(&problem);
        bool built = schedule_build(&scratch, table, &pmu, &requests, SMI_IF_ROOM, &schedule);
        if (built != (fewest > 0) || (built && schedule.count != fewest))
            fail_msg("seed %llu: the fewest is %zu passes", seed, fewest);
        if (built)
            check_legal(&problem, &schedule);
        impossible += !built;
        long_ones += fewest > 2;
        arena_release(&scratch);
    }
    assert_in_range(impossible, CASES / 50, CASES / 2);
    assert_in_range(long_ones, CASES / 20, CASES);
}

static void intel_schedules_are_legal_and_shortest(void **state)
{
    (void)state;
    check_model("skylake", "extra 0x01c6 msr=0x3f7", false);
}

static void amd_schedules_are_legal_and_shortest(void **state)
{
    (void)state;
    check_model("amdzen3", NULL, true);
}

static void an_impossible_group_is_explained(void **state)
{
    static const struct {
        const char *events, *reason;
    } cases[] = {
        {"{r11,r12,r13,r14,r15}",
         "r11, r12, r13, r14 and r15 need 5 counters but can use only counter 0, counter 1"},
        {"{r11,r01c0,branches,r01c0:k}",
         "r01c0 and r01c0:k need 2 counters but can use only counter 1"},
        {"{cycles,cpu/r01b7,config1=1/,cpu/r01b7,config1=2/,cpu/r01b7,config1=3/}",
         "each need their own value in MSR 0x1a6 or MSR 0x1a7"},
        {"{branches,cpu/event=0xc6,umask=1,frontend=0x11/}",
         "must be alone on the general counters"},
    };
    const struct table *table = fake_table("skylake", NULL);

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        request_list requests = fake_requests(table, cases[i].events);
        struct schedule schedule;

        assert_false(schedule_build(&arena, table, &table->pmu, &requests, SMI_IF_ROOM, &schedule));
        assert_contains(fake_console(), cases[i].reason);
    }
}

static void watching_for_smis_costs_a_pass_only_when_asked_to(void **state)
{
    const struct table *table = fake_table("amdzen3", NULL);
    request_list requests = fake_requests(table, "rc0,rc1,rc2,rc3,rc4,rc5");
    struct schedule schedule;

    (void)state;
    assert_true(schedule_build(&arena, table, &table->pmu, &requests, SMI_IF_ROOM, &schedule));
    assert_int_equal(schedule.count, 1);
    assert_true(schedule_build(&arena, table, &table->pmu, &requests, SMI_ALWAYS, &schedule));
    assert_int_equal(schedule.count, 2);
    for (const struct pass *pass = schedule.passes; pass < schedule.passes + 2; pass++)
        assert_int_equal(pass->slots[pass->count - 1].variant->config, 0x2b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(intel_schedules_are_legal_and_shortest),
        TEST(amd_schedules_are_legal_and_shortest),
        TEST(an_impossible_group_is_explained),
        TEST(watching_for_smis_costs_a_pass_only_when_asked_to),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
