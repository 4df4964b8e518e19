/* The CPU, PMU and tables that a command works with. */
#pragma once

#include "lib/tables/model.h"

struct target {
    struct cpu cpu;
    const struct model *model; /* NULL if no table knows this CPU */
    const char *no_pmu;        /* why nothing can be counted here, or NULL */
    /* As probed. Where there is none, or for another model, it is as the tables describe it. */
    struct pmu pmu;
    struct table table; /* with no events if there is no back-end for this CPU */
};

struct target_choice {
    unsigned cpu;
    const char *model, *pmu; /* NULL for the CPU's own */
    bool probe;              /* else no register is touched, and what start-up found is used */
};

/* Reports what goes wrong. Having no PMU is not an error here. */
bool target_open(struct arena *arena, const struct target_choice *choice, struct target *target);

/* Adds a user's table file. */
bool target_load_file(struct target *target, const char *path);

/* Call once all tables are loaded: it brings what they say into `pmu` and `cpu`. */
void target_settle(struct target *target);

static inline const char *target_model_name(const struct target *target)
{
    return target->model ? target->model->name : "unknown";
}
