/* Long runs on 32-bit counters: POWER9's, with PMC6 made to gain what each test asks. */
#include "tests/unit/fake.h"

#include "lib/measure/slope.h"

#define CTRL_READ 136
#define PMC6      792
#define MMCR0     795
#define MMCR0_FC  BIT(31)
#define OVERHEAD  77

static u64 cycles_each;

static void count_cycles(const struct run_registers *registers)
{
    struct fake_msr *counter = fake_msr(PMC6);

    if (!(fake_msr(MMCR0)->value & MMCR0_FC))
        counter->value = (uint32_t)(counter->value + OVERHEAD + cycles_each * registers->count);
}

static bool measure(size_t iterations, u64 cycles, struct slope *slope)
{
    static const u64 others[] = {152, 785, 786, PMC6, MMCR0, 798};
    struct target *target = ARENA_NEW(&arena, struct target, 1);
    struct sampler sampler = {.target = target};
    struct method method = {iterations, .rounds = 2};

    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        fake_msr_add(others[i], 0);
    fake_msr_add(CTRL_READ, 1);
    fake_routine = count_cycles;
    cycles_each = cycles;
    target->table = *fake_table("power9", NULL);
    target->pmu = target->table.pmu;

    request_list requests = fake_requests(&target->table, "r600f4");
    struct plan plan = {&arena, target, .requests = &requests};
    requests.at[0].only = BIT(5);
    assert_true(plan_build(&plan));

    struct workload *loop = slopes_load_own(&sampler, &arena, "loop", method);
    assert_non_null(loop);
    return slopes_measure(&sampler, &plan, loop, method, slope);
}

static void a_run_of_many_wraps_keeps_its_exact_slope(void **state)
{
    struct slope slope;

    (void)state;
    assert_true(measure(10000019, 1000, &slope));
    assert_int_equal(slope.value, 1000 * RATE_ONE);
    assert_true(slope.straight);
}

static void a_piece_that_nears_a_wrap_is_an_error(void **state)
{
    struct slope slope;

    (void)state;
    assert_false(measure(512, 1500000, &slope));
    assert_contains(fake_console(), "PMC6 ran through over half of its 32 bits");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_of_many_wraps_keeps_its_exact_slope),
        TEST(a_piece_that_nears_a_wrap_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
