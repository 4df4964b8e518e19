#include "lib/commands/lint_metrics.h"

#include "lib/judge/formula.h"

void lint_metrics(struct arena *arena, const struct target *target, unsigned first_source)
{
    bool any = !first_source || target->table.metrics.list.count;
    struct formula_book *book = any ? formula_book_open(arena, target) : NULL;

    if (!book)
        return;
    vec_for_each (metric, &formula_book_metrics(book)->list) {
        const struct formula *formula = metric->source >= first_source && !metric->unsupported
                                            ? formula_of(book, metric)
                                            : NULL;

        place_enter(metric->place);
        /* The catalogue has metrics of events that the kit does not count, which is no mistake. */
        if (formula && formula->obstacle && (formula->faulty || metric->source))
            formula_report(book, formula);
    }
}
