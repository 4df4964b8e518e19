/* Which CPU is which, and the tables that go with it. */
#pragma once

#include "lib/hw/cpu.h"
#include "lib/tables/table.h"

/* One `model` line. A name has several when it covers several ranges of CPUs or core types. */
struct model {
    const char *name, *backend;
    const char *vendor;
    u64 family, models[256 / 64], steppings, native;
    const char *pmu;
    const char *tables;
    const char *catalogue; /* the model whose catalogue it reads, if not its own */
    bool builtin;
    char *unread; /* the fields of a built-in line, until something needs them */
};

typedef VEC(struct model) model_list;

/* The built-in models, then the catalogue's, which are read once. NULL if an error was reported. */
const model_list *models_get(void);

/* The same list at a fraction of the cost, but only for model_of() and model_named(). */
const model_list *models_open(void);

/* NULL for a CPU that no line covers. */
const struct model *model_of(const model_list *models, const struct cpu *cpu);

/* Reports that, and returns false. */
bool model_lacks_pmu(const char *name, const char *pmu);

/*
 * `pmu` may be NULL for the first core type. A line with no `pmu` serves any that no other line
 * has. An unknown name or core type is reported.
 */
const struct model *model_named(struct arena *arena, const model_list *models, const char *name,
                                const char *pmu);
