/* A table on top of a model's: its metrics are looked up, worked out and printed. */
#include "tests/fuzz/harness.h"

#include <stdlib.h>

#include "lib/judge/formula.h"

static void work_out(struct arena *arena, const struct formula *formula)
{
    struct real again;

    vec_for_each (input, &formula->inputs) {
        (*input)->outcome = (struct outcome){.value = real_of((s64)(*input)->number)};
        (*input)->sources = 1;
    }

    struct outcome outcome = formula_evaluate(formula);
    if (outcome.missing)
        return;

    const char *text = format_real(arena, outcome.value, 12);
    const char *rest = real_scan(text + (*text == '-'), &again);
    if (outcome.value.undefined || !rest || *rest)
        abort();
}

void fuzz(struct arena *arena, struct bytes input)
{
    struct target *target = ARENA_NEW(arena, struct target, 1);

    target->table = *fuzz_table(&input);
    target->table.arena = arena;
    target->pmu = target->table.pmu;
    expression_parse(arena, fuzz_text(arena, input), (struct name_test){0}, &(node_list){0});
    table_load(&target->table, "fuzz.tbl", input);
    if (!target->table.metrics.list.count)
        return;

    /* Reading and grading by these for each input would only slow the search. */
    target->table.metrics.catalogue = NULL;
    target->table.benchmarks.list.count = target->table.relations.count = 0;

    struct formula_book *book = formula_book_open(arena, target);
    vec_for_each (metric, &formula_book_metrics(book)->list) {
        const struct formula *formula = formula_of(book, metric);

        metric_matches(metric, "g*");
        if (formula->obstacle)
            formula_report(book, formula);
        else
            work_out(arena, formula);
    }
}
