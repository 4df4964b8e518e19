#include "tests/unit/fake.h"

#include "lib/pmu/executor.h"

#define CONTROL 0x10
#define SELECT  0x11
#define COUNTER 0x12
#define SMIS    0x13
#define UNUSED  0x189 /* IA32_PERFEVTSEL3 */

#define OURS   BIT(0)
#define THEIRS BIT(4)

static struct executor executor;

/* One run of a routine that has a WRMSR. */
static bool sample(bool counting)
{
    const struct snippet snippet = {.parts[PART_BODY] = bytes_of("\x0f\x30")};
    struct routine routine = {&snippet, 1, .window.gate = counting ? &executor.gate : NULL};
    struct runner runner = {&arena, {routine_size(&snippet, 1)}, .guarded = executor.guarded};

    assert_null(runner_open(&runner));
    routine_build(&runner, 0, &routine);
    return executor_start(&executor, counting) &&
           runner_run(&runner, &routine, NULL).kind == STOP_RETURNED && executor_stop(&executor);
}

static void count_100(const struct run_registers *registers)
{
    (void)registers;
    assert_true(fake_msr(CONTROL)->value & THEIRS);
    if (fake_msr(CONTROL)->value & OURS)
        fake_msr(COUNTER)->value = (fake_msr(COUNTER)->value + 100) & low_bits(48);
}

static void prepare(void)
{
    struct program *program = ARENA_NEW(&arena, struct program, 1);
    struct reg_write control = {"CONTROL", msr(CONTROL), .keep = THEIRS, .verify = ~0ULL};

    program->arena = &arena;
    program_write(program, PHASE_SETUP, control);
    program_write(program, PHASE_SETUP,
                  (struct reg_write){"SELECT", msr(SELECT), 0xc0, .verify = ~0ULL});
    program_write(program, PHASE_SETUP,
                  (struct reg_write){"COUNTER", msr(COUNTER), .value = low_bits(48) - 30});
    control.gate = true;
    program_write(program, PHASE_STOP, control);
    control.value = OURS;
    program_write(program, PHASE_START, control);
    program_read(program, (struct reg_read){0, .reg = msr(COUNTER), .bits = 48,
                                            .preset = msr(COUNTER), .preset_bits = 48});
    program_read(program, (struct reg_read){SMI_WATCH, .reg = msr(SMIS), .bits = 32});
    executor_init(&arena, &executor, program);

    fake_msr_add(CONTROL, THEIRS | BIT(1));
    fake_msr_add(COUNTER, 0);
    fake_msr_add(SMIS, 7);
    fake_routine = count_100;
}

static void counts_across_a_wrap_and_restores(void **state)
{
    (void)state;
    prepare();
    fake_msr_add(SELECT, 0x55);
    assert_true(executor_open(&executor));
    assert_int_equal(fake_msr(CONTROL)->value, THEIRS);
    assert_true(sample(true));
    assert_int_equal(executor.counts[0], 100);
    assert_false(executor.disturbed);
    assert_true(sample(false));
    assert_int_equal(executor.counts[0], 0);
    executor_close(&executor);

    assert_true(executor_report(&arena, &executor));
    assert_int_equal(fake_msr(CONTROL)->value, THEIRS | BIT(1));
    assert_int_equal(fake_msr(SELECT)->value, 0x55);
}

static void take_an_smi(const struct run_registers *registers)
{
    (void)registers;
    fake_msr(SMIS)->value++;
}

static void sees_an_smi(void **state)
{
    (void)state;
    prepare();
    fake_msr_add(SELECT, 0);
    fake_routine = take_an_smi;
    assert_true(executor_open(&executor) && sample(true));
    assert_true(executor.disturbed);
}

static void check_refused(const char *message)
{
    assert_false(executor_open(&executor));
    assert_false(sample(true));
    executor_close(&executor);
    assert_int_equal(fake_msr(CONTROL)->value, THEIRS | BIT(1));
    assert_false(executor_report(&arena, &executor));
    assert_contains(fake_console(), message);
}

static void an_absent_register_is_an_error(void **state)
{
    (void)state;
    prepare();
    check_refused("reading MSR 0x11 (SELECT) raised #GP");
}

static void a_stuck_bit_is_an_error(void **state)
{
    (void)state;
    prepare();
    fake_msr_add(SELECT, 0)->stuck = BIT(7);
    check_refused("MSR 0x11 (SELECT) was given 0xc0 but reads back 0x40");
}

static void a_gate_that_never_opens_is_an_error(void **state)
{
    (void)state;
    prepare();
    fake_msr_add(SELECT, 0);
    fake_msr(CONTROL)->stuck = OURS;
    check_refused("MSR 0x10 (CONTROL) was given 0x11 but reads back 0x10");
}

static u64 overwritten;

static void write_a_register(const struct run_registers *registers)
{
    (void)registers;
    fake_msr(overwritten)->value = 0x10;
}

/* Returns whether the run was accepted. */
static bool run_guarded_code_that_writes(u64 address)
{
    const struct table *table = fake_table("skylakex", NULL);
    struct pmu pmu = {table->pmu.backend, .version = 4, .counters = BITS(3, 0)};

    prepare();
    fake_msr_add(SELECT, 0x55);
    fake_msr_add(UNUSED, 0x66);
    fake_routine = write_a_register;
    overwritten = address;
    executor_guard(&arena, &executor, table, &pmu);
    assert_true(executor_open(&executor));

    bool accepted = sample(true);
    executor_close(&executor);
    assert_int_equal(fake_msr(CONTROL)->value, THEIRS | BIT(1));
    assert_int_equal(fake_msr(SELECT)->value, 0x55);
    assert_int_equal(fake_msr(UNUSED)->value, 0x66);
    assert_int_equal(executor_report(&arena, &executor), accepted);
    return accepted;
}

static void a_write_to_an_unused_register_is_undone(void **state)
{
    (void)state;
    assert_true(run_guarded_code_that_writes(UNUSED));
}

static void a_write_to_the_select_is_an_error(void **state)
{
    (void)state;
    assert_false(run_guarded_code_that_writes(SELECT));
    assert_contains(fake_console(), "changed MSR 0x11 (SELECT) from 0xc0 to 0x10");
}

static void a_write_to_the_gate_is_an_error(void **state)
{
    (void)state;
    assert_false(run_guarded_code_that_writes(CONTROL));
    assert_contains(fake_console(), "changed MSR 0x10 (CONTROL) from 0x11 to 0x10");
}

static void a_write_to_the_counter_is_an_error(void **state)
{
    (void)state;
    assert_false(run_guarded_code_that_writes(COUNTER));
    assert_contains(fake_console(), "changed MSR 0x12, the counter");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(counts_across_a_wrap_and_restores),   TEST(sees_an_smi),
        TEST(an_absent_register_is_an_error),      TEST(a_stuck_bit_is_an_error),
        TEST(a_gate_that_never_opens_is_an_error), TEST(a_write_to_an_unused_register_is_undone),
        TEST(a_write_to_the_select_is_an_error),   TEST(a_write_to_the_gate_is_an_error),
        TEST(a_write_to_the_counter_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
