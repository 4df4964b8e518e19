/* selftest's judge of the freeze controls, on a fake POWER PMU that can lose or invert any bit. */
#include "tests/unit/fake.h"

#include "arch/powerpc/pmu/power.h"
#include "lib/judge/selftest/counters.h"
#include "lib/measure/counters.h"

#define IBM_BIT(number) BIT(63 - (number))

enum {
    CTRL_READ = 136,
    CTRL = 152,
    MMCR2 = 785,
    MMCRA,
    PMC1,
    MMCR0 = 795,
    MMCR1 = 798,
    PMCS = 6
};

enum {
    FC = 32,
    FCS,
    FCP,
    FCM1,
    FCM0,
    PMAE,
    FCECE,
    PMCC = 44,
    PMC1CE = 48,
    PMCJCE,
    TRIGGER,
    FCPC
};
enum {
    C56RUN = 55,
    FC14 = 58,
    FC56,
    FC14WAIT = 62,
    FCH
};
enum {
    S,
    P0,
    P1,
    M1,
    M0,
    WAIT,
    H,
    FIELD_BITS = 9
};

#define LOOP_EVENTS  8
#define ENTRY_EVENTS 3   /* inside the gate, in the loop's own state */
#define CALL_EVENTS  150 /* on the way back from problem state, unmarked and privileged */

static struct chip {
    bool hypervisor;
    u64 lost[2], inverted[2]; /* bits of MMCR0 and MMCR2 */
    bool p0_in_both;          /* FCnP0 freezes in problem state whatever MSR[HV] is */
    bool hv_ignored;          /* the freezes take MSR[HV] for 0 */
    enum {
        DETACHED_RUN,
        DETACHED_REST
    } detached;
    unsigned leak;       /* eighths of its count that a frozen counter still gains */
    unsigned interrupts; /* one hits every so many runs */
    bool no_user_mode;
    u64 dead;

    unsigned runs;
} chip;

static report_list reports;

static bool any_negative(unsigned first, unsigned last)
{
    bool negative = false;

    for (unsigned pmc = first; pmc <= last; pmc++)
        negative |= fake_msr(PMC1 + pmc)->value & BIT(31);
    return negative;
}

static bool frozen(unsigned pmc, bool problem, bool marked)
{
    u64 mmcr0 = (fake_msr(MMCR0)->value & ~chip.lost[0]) ^ chip.inverted[0];
    u64 own = ((fake_msr(MMCR2)->value & ~chip.lost[1]) ^ chip.inverted[1]) << (FIELD_BITS * pmc);
    bool idle = !fake_msr(CTRL)->value, hypervisor = chip.hypervisor && !chip.hv_ignored;
    bool condition = ((mmcr0 & IBM_BIT(PMC1CE)) && any_negative(0, 0)) ||
                     ((mmcr0 & IBM_BIT(PMCJCE)) && any_negative(1, PMCS - 1));
    u64 all = IBM_BIT(FC) | IBM_BIT(marked ? FCM1 : FCM0) | IBM_BIT(pmc < 4 ? FC14 : FC56);
    u64 one = IBM_BIT(marked ? M1 : M0) | (idle ? IBM_BIT(WAIT) : 0);

    assert_false(mmcr0 & IBM_BIT(PMAE));
    if (pmc >= 4 && (mmcr0 >> (62 - PMCC) & 3) == 3)
        return chip.detached == DETACHED_REST || idle;
    all |= (condition ? IBM_BIT(FCECE) : 0) | (pmc && !any_negative(0, 0) ? IBM_BIT(TRIGGER) : 0);
    if (idle && (pmc < 4 ? mmcr0 & IBM_BIT(FC14WAIT) : ~mmcr0 & IBM_BIT(C56RUN)))
        return true;
    if (!problem)
        return (mmcr0 & (all | IBM_BIT(hypervisor ? FCH : FCS))) ||
               (own & (one | IBM_BIT(hypervisor ? H : S)));

    bool fcp = mmcr0 & IBM_BIT(FCP);
    one |= IBM_BIT(hypervisor ? P1 : P0) | (chip.p0_in_both ? IBM_BIT(P0) : 0);
    return (mmcr0 & all) || (own & one) || (mmcr0 & IBM_BIT(FCPC) ? fcp == hypervisor : fcp);
}

static void run_loop(const struct run_registers *registers)
{
    bool interrupted = chip.interrupts && ++chip.runs % chip.interrupts == 0;
    u64 events = ENTRY_EVENTS + LOOP_EVENTS * registers->count, gains[PMCS];

    assert_false(chip.no_user_mode && fake_running->user);
    for (unsigned pmc = 0; pmc < PMCS; pmc++) {
        gains[pmc] =
            frozen(pmc, fake_running->user, fake_running->marked) ? events * chip.leak / 8 : events;
        gains[pmc] += fake_running->user && !frozen(pmc, false, false) ? CALL_EVENTS : 0;
    }
    for (unsigned pmc = 0; pmc < PMCS; pmc++)
        fake_msr(PMC1 + pmc)->value += gains[pmc] + (interrupted ? 9000 : 0);
}

/* Returns what it printed. */
static const char *selftest_on(struct chip given)
{
    static const unsigned registers[] = {CTRL, MMCR0, MMCR1, MMCR2, MMCRA};
    static const struct benchmark benchmark = {.name = "loop", .loops = true};
    struct target *target = ARENA_NEW(&arena, struct target, 1);
    struct runner runner = {&arena, .slot_sizes = {routine_size(&benchmark.snippet, 1)}};
    struct workload loop = {&benchmark, .runner = &runner};
    struct sampler sampler = {.target = target};
    struct selftest test = {&arena, &sampler, .loop = &loop};

    fake_set_up(NULL);
    chip = given;
    fake_routine = run_loop;
    fake_msr_add(CTRL_READ, 1);
    for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
        fake_msr_add(registers[i], 1);
    target->table = *fake_table("power9", NULL);
    target->pmu = target->table.pmu;
    target->pmu.features &= chip.hypervisor ? ~0ULL : ~POWER_HYPERVISOR;
    assert_null(runner_open(&runner));
    runner.no_user_mode = chip.no_user_mode;

    reports = (report_list){0};
    for (unsigned pmc = 0; pmc < PMCS; pmc++) {
        enum verdict verdict = chip.dead & BIT(pmc) ? VERDICT_FAIL : VERDICT_PASS;

        fake_msr_add(PMC1 + pmc, 0xdeadbeef);
        vec_push(&arena, &reports,
                 (struct counter_report){
                     counter_test_request(target, NULL, pmc),
                     pmc,
                     {.instructions = pmc < PMCS - 1},
                     {[TEST_COUNTS].verdict = verdict, [TEST_WIDTH].verdict = VERDICT_PASS}});
    }

    const struct control_findings *findings = test_controls(&test, &reports);
    assert_non_null(findings);
    report_controls(findings);
    for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
        assert_int_equal(fake_msr(registers[i])->value, 1);
    return fake_console();
}

static u64 counters_with(enum verdict verdict)
{
    u64 counters = 0;

    vec_for_each (report, &reports)
        counters |= report->checks[TEST_CONTROLS].verdict == verdict ? BIT(report->counter) : 0;
    return counters;
}

static void a_sound_pmu_passes_and_says_what_its_states_cannot_show(void **state)
{
    (void)state;
    assert_contains(selftest_on((struct chip){0}), "these states: FCH, FCnH, FCnP1\n");
    assert_int_equal(counters_with(VERDICT_PASS), POWER_COUNTERS);
    assert_contains(selftest_on((struct chip){.hypervisor = true}),
                    "these states: FCS, FCnS, FCnP0\n");
    assert_int_equal(counters_with(VERDICT_PASS), POWER_COUNTERS);
}

static void what_is_left_open_fails_nothing(void **state)
{
    (void)state;
    selftest_on((struct chip){.hypervisor = true, .p0_in_both = true, .detached = DETACHED_REST});
    assert_int_equal(counters_with(VERDICT_PASS), POWER_COUNTERS);
}

static void freezes_that_ignore_hypervisor_state_are_named(void **state)
{
    (void)state;
    assert_contains(selftest_on((struct chip){.hypervisor = true, .hv_ignored = true}),
                    "fail: FCS, FCH, FCPC, FCnS, FCnH, FCnP1\n");
}

static void interrupts_fail_nothing_and_hide_nothing(void **state)
{
    (void)state;
    for (unsigned period = 2; period < 8; period++) {
        selftest_on((struct chip){.interrupts = period});
        assert_int_equal(counters_with(VERDICT_PASS), POWER_COUNTERS);
        assert_contains(selftest_on((struct chip){.interrupts = period, .lost = {IBM_BIT(FCM1)}}),
                        "fail: FCM1\n");
    }
}

static void each_lost_bit_of_mmcr0_is_named(void **state)
{
    static const struct {
        unsigned bit;
        bool hypervisor;
        const char *finding;
    } cases[] = {
        {FC, false, "MMCR0[FC] fails to freeze all counters in every state"},
        {FCS, false, "MMCR0[FCS] fails to freeze all counters in supervisor state"},
        {FCH, true, "MMCR0[FCH] fails to freeze all counters in hypervisor state"},
        {FCP, true, "MMCR0[FCP] fails to freeze all counters in problem state"},
        {FCPC, false, "MMCR0[FCPC,FCP] wrongly freezes all counters in problem state"},
        {FCM1, false, "MMCR0[FCM1] fails to freeze all counters with MSR[PMM]=1"},
        {FCM0, true, "MMCR0[FCM0] fails to freeze all counters with MSR[PMM]=0"},
        {FC14, false, "MMCR0[FC1-4] fails to freeze PMC1, PMC2, PMC3, PMC4 in every state"},
        {FC56, false, "MMCR0[FC5-6] fails to freeze PMC5, PMC6 in every state"},
        {FC14WAIT, true, "WAIT] fails to freeze PMC1, PMC2, PMC3, PMC4 while CTRL[RUN]=0"},
        {C56RUN, false, "MMCR0[CC5-6RUN] alone wrongly freezes PMC5, PMC6 while CTRL[RUN]=0"},
        {PMCC, false, "MMCR2's C5 and C6 wrongly freezes PMC5, PMC6 in every state"},
        {TRIGGER, false, "MMCR0[TRIGGER] fails to freeze PMC2, PMC3, PMC4, PMC5, PMC6 in every"},
        {FCECE, false, "MMCR0[FCECE,PMCjCE] with PMC6 negative fails to freeze all counters"},
        {PMC1CE, true, "MMCR0[FCECE,PMC1CE] with PMC1 negative fails to freeze all counters"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_contains(
            selftest_on((struct chip){cases[i].hypervisor, .lost = {IBM_BIT(cases[i].bit)}}),
            cases[i].finding);
        assert_true(counters_with(VERDICT_FAIL));
    }
}

static void each_lost_bit_of_mmcr2_fails_its_own_counter_alone(void **state)
{
    static const char *const findings[] = {
        [S] = "S] fails to freeze it in supervisor state",
        [P0] = "P0] fails to freeze it in problem state",
        [P1] = "P1] fails to freeze it in problem state",
        [M1] = "M1] fails to freeze it with MSR[PMM]=1",
        [M0] = "M0] fails to freeze it with MSR[PMM]=0",
        [WAIT] = "WAIT] fails to freeze it while CTRL[RUN]=0",
        [H] = "H] fails to freeze it in hypervisor state",
    };

    (void)state;
    for (unsigned pmc = 0; pmc < PMCS; pmc++) {
        for (unsigned bit = S; bit <= H; bit++) {
            selftest_on(
                (struct chip){bit == P1 || bit == H, .lost = {0, IBM_BIT(FIELD_BITS * pmc + bit)}});
            assert_int_equal(counters_with(VERDICT_FAIL), BIT(pmc));
            assert_string_equal(reports.at[pmc].checks[TEST_CONTROLS].reason,
                                format(&arena, "MMCR2[FC%u%s", pmc + 1, findings[bit]));
        }
    }
}

static void an_inverted_bit_is_not_blamed_on_every_other(void **state)
{
    const char *text = selftest_on((struct chip){.inverted = {0, IBM_BIT(FIELD_BITS * 2 + M1)}});

    (void)state;
    assert_contains(text, "alone wrongly freezes PMC3 with MSR[PMM]=1\n");
    assert_contains(text, "MMCR2[FC3M1] fails to freeze PMC3 with MSR[PMM]=1\n");
    assert_contains(text, "fail: baseline, FCnM1\n");
    assert_int_equal(counters_with(VERDICT_FAIL), BIT(2));
}

static void a_freeze_that_only_slows_a_counter_fails(void **state)
{
    (void)state;
    selftest_on((struct chip){.leak = 1});
    assert_int_equal(counters_with(VERDICT_FAIL) & BITS(4, 0), BITS(4, 0));
}

static void what_could_not_be_tried_is_no_pass(void **state)
{
    (void)state;
    assert_contains(selftest_on((struct chip){.dead = BIT(0)}), "skip: TRIGGER, FCECE, FCnS, ");
    assert_int_equal(counters_with(VERDICT_PASS), POWER_COUNTERS & ~BIT(0));

    const char *text = selftest_on((struct chip){.no_user_mode = true});
    assert_contains(text, "Controls, in 4 states");
    assert_contains(text, "these states: FCH, FCP, FCPC, FCnH, FCnP0, FCnP1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sound_pmu_passes_and_says_what_its_states_cannot_show),
        TEST(what_is_left_open_fails_nothing),
        TEST(freezes_that_ignore_hypervisor_state_are_named),
        TEST(interrupts_fail_nothing_and_hide_nothing),
        TEST(each_lost_bit_of_mmcr0_is_named),
        TEST(each_lost_bit_of_mmcr2_fails_its_own_counter_alone),
        TEST(an_inverted_bit_is_not_blamed_on_every_other),
        TEST(a_freeze_that_only_slows_a_counter_fails),
        TEST(what_could_not_be_tried_is_no_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
