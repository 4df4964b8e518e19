/* What table lines do to a CPU's geometry and to the kept tables, and what large tables cost. */
#include "tests/unit/fake_survey.h"

#include "lib/base/format.h"
#include "lib/commands/lint_tests.h"

static struct cpu geometry_after(struct cpu cpu, const char *lines)
{
    table_apply_geometry(fake_table("skylake", lines), &cpu);
    return cpu;
}

static void a_line_corrects_only_what_it_gives(void **state)
{
    struct cpu cpu = geometry_after(fake_skylake, "cache l2 size=2M\ncache l3 size=0 victim\n"
                                                  "tlb all loads=96\ntlb 1g second=0\n");

    (void)state;
    assert_int_equal(cpu.caches[LEVEL_2].size, 2 * MIB);
    assert_int_equal(cpu.caches[LEVEL_2].ways, fake_skylake.caches[LEVEL_2].ways);
    assert_int_equal(cpu.caches[LEVEL_3].size, 0);
    assert_true(cpu.victim_l3);
    assert_int_equal(cpu.tlbs[PAGE_2M].loads, 96);
    assert_int_equal(cpu.tlbs[PAGE_2M].second, fake_skylake.tlbs[PAGE_2M].second);
    assert_int_equal(cpu.tlbs[PAGE_1G].second, 0);
    assert_int_equal(cpu.tlbs[PAGE_64K].loads, 0);
}

static void a_default_gives_way_to_the_cpu(void **state)
{
    struct cpu silent = fake_skylake;
    const char *line = "cache l1 size=48K default\n";

    (void)state;
    silent.caches[LEVEL_1].size = 0;
    assert_int_equal(geometry_after(fake_skylake, line).caches[LEVEL_1].size, 32 * KIB);
    assert_int_equal(geometry_after(silent, line).caches[LEVEL_1].size, 48 * KIB);
}

static void a_commands_table_leaves_the_kept_ones_alone(void **state)
{
    const struct table before = *fake_table("skylake", NULL);
    size_t statements = benchmark_find(&before.benchmarks, "loop")->statements.count;

    (void)state;
    fake_table("skylake", "quantity mine\nquantity returns desc=changed\nexpect loop mine=1\n"
                          "benchmark extra hex=90\nbenchmark cache-l1 hex=90\n"
                          "relation r 'cycles >= 1'\ncache l1 size=1K\nevent MINE event=1\n");

    const struct table *after = fake_table("skylake", NULL);
    assert_null(quantity_find(&after->quantities, "mine"));
    assert_string_equal(quantity_find(&after->quantities, "returns")->desc, "returns");
    assert_int_equal(benchmark_find(&after->benchmarks, "loop")->statements.count, statements);
    assert_null(benchmark_find(&after->benchmarks, "extra"));
    assert_true(benchmark_find(&after->benchmarks, "cache-l1")->builtin);
    assert_int_equal(index_find(&after->relation_index, "r"), NOT_FOUND);
    assert_int_equal(after->geometry.count, before.geometry.count);
    assert_null(table_find(after, "MINE"));
    assert_int_equal(after->hash, before.hash);
}

/* Work is counted and not timed. */
static struct cost {
    u64 bounds, bytes;
} cost;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
__typeof__(expectation_bounds) __real_expectation_bounds, __wrap_expectation_bounds;
__typeof__(platform_alloc) __real_platform_alloc, __wrap_platform_alloc;

bool __wrap_expectation_bounds(const struct expectation *expectation, struct sum sum,
                               struct bounds *bounds)
{
    cost.bounds++;
    return __real_expectation_bounds(expectation, sum, bounds);
}

void *__wrap_platform_alloc(size_t bytes)
{
    cost.bytes += bytes;
    return __real_platform_alloc(bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Each quantity has a benchmark of its own, or a count of its own in one that they share. */
static const char *many_quantities(unsigned count, bool shared)
{
    struct buffer lines = {.arena = &arena};

    buffer_puts(&lines, "benchmark shared hex=90\n");
    for (unsigned i = 1; i <= count; i++) {
        buffer_printf(&lines, "quantity q%u exact default=0\n", i);
        if (shared)
            buffer_printf(&lines, "expect shared q%u=%u\n", i, i);
        else
            buffer_printf(&lines, "benchmark b%u hex=90\nexpect b%u q%u=1\n", i, i, i);
    }
    return lines.text;
}

static void load_and_lint(const char *lines)
{
    struct target *target = ARENA_NEW(&arena, struct target, 1);

    target->table = *fake_table("skylake", lines);
    target->pmu = target->table.pmu;
    lint_tests(&arena, target, target->table.sources);
    assert_string_equal(fake_console(), "");
}

static void load_and_judge(const char *lines)
{
    const struct survey *survey = fake_survey_of(lines);

    assert_verdict(judge_row(&arena, survey, fake_row_named(survey, "q7", "q7")), VERDICT_PASS);
}

static struct cost cost_of(void (*work)(const char *lines), unsigned count, bool shared)
{
    const char *lines = many_quantities(count, shared);

    cost = (struct cost){0};
    work(lines);
    return cost;
}

static void check_linear(void (*work)(const char *lines), bool shared)
{
    struct cost small = cost_of(work, 1000, shared), large = cost_of(work, 8000, shared);

    assert_in_range(large.bounds, 8000, 8 * small.bounds);
    assert_in_range(large.bytes, 1, 8 * small.bytes);
}

static void work_grows_no_faster_than_the_table(void **state)
{
    (void)state;
    fake_table("skylake", NULL);
    check_linear(load_and_lint, false);
    check_linear(load_and_lint, true);
    check_linear(load_and_judge, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_line_corrects_only_what_it_gives),
        TEST(a_default_gives_way_to_the_cpu),
        TEST(a_commands_table_leaves_the_kept_ones_alone),
        TEST(work_grows_no_faster_than_the_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
