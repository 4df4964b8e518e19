#include "lib/commands/lint_tests.h"

#include "lib/bench/workload.h"
#include "lib/judge/relation.h"

/* Benchmarks are planned for a CPU that has everything, so that the findings hold for any host. */
static struct cpu ample_cpu(void)
{
    struct cpu cpu = {
        .features = ~0ULL,
        .page_sizes = arch_page_sizes(),
        .caches = {{32 * KIB, .line = 64}, {MIB, .line = 64}, {32 * MIB, .line = 64}}};

    for (enum page_size page = 0; page < PAGE_SIZES; page++)
        cpu.tlbs[page] = (struct tlb){64, 64, 2048};
    return cpu;
}

struct reviewer {
    struct arena *arena;
    const struct quantities *quantities;
    unsigned first_source;
    VEC(struct workload) workloads;
    VEC(size_t) * causes; /* by quantity: the workloads that force it */
};

static void check_benchmark(struct reviewer *reviewer, const struct workload *workload)
{
    const struct benchmark *benchmark = workload->benchmark;
    const struct expectation *expectation = &workload->expectation;

    place_enter(benchmark->place);
    for (enum part part = 0; part < PARTS; part++) {
        const char *wrong = code_check(benchmark->snippet.parts[part]);

        if (wrong)
            bad_input("'%s' cannot run: %s", benchmark->name, wrong);
    }
    vec_for_each (stated, &expectation->sums) {
        struct bounds bounds;

        expectation_bounds(expectation, stated->sum, &bounds);
        if (bounds.ideal.low > bounds.ideal.high)
            bad_input("what '%s' expects of %s contradicts what it expects of the parts",
                      benchmark->name,
                      sum_name(reviewer->arena, reviewer->quantities, stated->sum));
    }
}

static bool tells_apart(const struct workload *workload, const struct quantity *a,
                        const struct quantity *b)
{
    struct bounds first, second;
    bool first_closed = expectation_bounds(&workload->expectation, a->sum, &first);
    bool second_closed = expectation_bounds(&workload->expectation, b->sum, &second);

    return (first_closed && !in_range(second.allowed, first.nominal)) ||
           (second_closed && !in_range(first.allowed, second.nominal));
}

/* Only a benchmark that forces one of the two can. */
static bool any_tells_apart(const struct reviewer *reviewer, size_t a, size_t b)
{
    const size_t pair[] = {a, b};

    for (size_t i = 0; i < ARRAY_SIZE(pair); i++) {
        vec_for_each (cause, &reviewer->causes[pair[i]]) {
            if (tells_apart(&reviewer->workloads.at[*cause], &reviewer->quantities->list.at[a],
                            &reviewer->quantities->list.at[b]))
                return true;
        }
    }
    return false;
}

static bool is_forceable(const struct quantity *quantity)
{
    return quantity->basic && !quantity->absent && !quantity->by_product;
}

/* It is compared with all earlier ones, and the first twin is named. */
static void check_quantity(const struct reviewer *reviewer, size_t position)
{
    const struct quantity *all = reviewer->quantities->list.at, *quantity = &all[position];

    place_enter(quantity->place);
    if (!reviewer->causes[position].count) {
        if (!quantity->builtin)
            warn("%s:%u: no benchmark causes '%s', so no claim of it can pass",
                 quantity->place.file, quantity->place.line, quantity->name);
        return;
    }
    for (size_t other = 0; other < position; other++) {
        if (is_forceable(&all[other]) && reviewer->causes[other].count &&
            !any_tells_apart(reviewer, position, other)) {
            bad_input(
                "no benchmark tells '%s' from '%s'; one must expect different counts of the two",
                quantity->name, all[other].name);
            return;
        }
    }
}

static void plan_benchmarks(struct reviewer *reviewer, const struct benchmarks *benchmarks)
{
    struct cpu cpu = ample_cpu();

    vec_for_each (benchmark, &benchmarks->list) {
        struct workload workload = {benchmark, .most_iterations = 1, .prefetchers_off = true};

        if (!benchmark_is_listed(benchmark))
            continue;
        workload_plan(reviewer->arena, &workload, reviewer->quantities, &cpu);
        vec_for_each (stated, &workload.expectation.singles) {
            if (stated->range.low > 0)
                vec_push(reviewer->arena, &reviewer->causes[stated->sum.at->quantity],
                         reviewer->workloads.count);
        }
        vec_push(reviewer->arena, &reviewer->workloads, workload);
        if (benchmark->source >= reviewer->first_source)
            check_benchmark(reviewer, &workload);
    }
}

void lint_tests(struct arena *arena, const struct target *target, unsigned first_source)
{
    const struct table *table = &target->table;
    struct reviewer reviewer = {arena, &table->quantities, .first_source = first_source};

    reviewer.causes = arena_alloc(arena, table->quantities.list.count, sizeof(*reviewer.causes));
    plan_benchmarks(&reviewer, &table->benchmarks);
    for (size_t i = 0; i < table->quantities.list.count; i++) {
        if (is_forceable(&table->quantities.list.at[i]) &&
            table->quantities.list.at[i].source >= first_source)
            check_quantity(&reviewer, i);
    }
    vec_for_each (relation, &table->relations) {
        const char *obstacle = relation->source >= first_source
                                   ? relation_prepare(arena, target, relation).obstacle
                                   : NULL;

        place_enter(relation->place);
        if (obstacle)
            bad_input("the relation '%s' cannot be judged: %s", relation->name, obstacle);
    }
}
