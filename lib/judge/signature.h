/* A signature is an event's slope on every benchmark, with what moves it put in words. */
#pragma once

#include "lib/judge/verdict.h"

/* A figure for each of some benchmarks. */
struct figures {
    VEC(const char *) benchmarks;
    VEC(rate_t) values;
};

struct signature {
    struct figures slopes;  /* where there were enough undisturbed samples */
    struct figures spreads; /* how far the samples lie apart or off a line, where they do */
    size_t moves;           /* on how many benchmarks */
    struct sum follows;     /* quantities that explain every slope, or none */
    const char *text;
};

/* Only the first three members. */
struct signature signature_figures(struct arena *arena, const struct survey *survey,
                                   const struct row *row);

struct signature signature_of(struct arena *arena, const struct survey *survey,
                              const struct row *row);
