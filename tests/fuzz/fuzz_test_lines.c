/*
 * A table on top of a model's: its sums are spelled, and its benchmarks planned for its geometry.
 */
#include "tests/fuzz/harness.h"

#include "lib/bench/workload.h"

static void plan(struct arena *arena, const struct table *table, const struct benchmark *benchmark)
{
    struct workload workload = {benchmark, .most_iterations = 2048};
    struct cpu cpu = {.page_sizes = arch_page_sizes()};

    table_apply_geometry(table, &cpu);
    workload_plan(arena, &workload, &table->quantities, &cpu);
    vec_for_each (quantity, &table->quantities.list) {
        if (quantity->source == table->sources)
            expectation_forces(&workload.expectation, quantity->sum);
    }
    vec_for_each (stated, &workload.expectation.sums)
        expectation_forces(&workload.expectation, stated->sum);
}

void fuzz(struct arena *arena, struct bytes input)
{
    struct table table = *fuzz_table(&input);

    table.arena = arena;
    table_load(&table, "fuzz.tbl", input);
    vec_for_each (benchmark, &table.benchmarks.list) {
        if (benchmark->source == table.sources)
            plan(arena, &table, benchmark);
    }
    vec_for_each (event, &table.events) {
        if (event->source != table.sources)
            continue;
        sum_name(arena, &table.quantities, event->claim);
        sum_phrase(arena, &table.quantities, event->claim);
        sum_overlap(arena, &table.quantities, event->claim);
    }
}
