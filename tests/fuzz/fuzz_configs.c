#include "tests/fuzz/harness.h"

#include "lib/pmu/config.h"

void fuzz(struct arena *arena, struct bytes input)
{
    struct table table = *fuzz_table(&input);

    /* A file may add rules, which must go into this copy alone. */
    table.arena = arena;
    table.rules.capacity = table.rules.count;
    config_lint(&table, &table.pmu, "fuzz.txt", input);
}
