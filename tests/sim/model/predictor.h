/* Branch prediction: direction, target buffer, indirect targets and the return stack. */
#pragma once

#include "model/lru.h"
#include "model/tally.h"

#define HISTORY_BITS     16
#define PREDICTOR_SLOTS  4096
#define MAX_RETURN_DEPTH 64

struct branch {
    enum branch_kind kind;
    uint64_t pc, fall_through, target;
};

struct predictor {
    /* A tournament of two-bit counters: by address alone, and by address and history. */
    uint8_t local[PREDICTOR_SLOTS], global[1 << HISTORY_BITS], prefer_global[PREDICTOR_SLOTS];
    uint64_t history;
    uint64_t steady_pc; /* of a loop's branch, when taking it again would change nothing here */

    struct lru target_buffer;
    bool plain_index; /* its set is chosen by the fetch block's address, not by a hash */
    uint64_t last_target[PREDICTOR_SLOTS];
    struct {
        uint64_t context, target;
    } by_path[PREDICTOR_SLOTS];
    uint64_t path; /* the last few indirect targets */

    uint64_t returns[MAX_RETURN_DEPTH]; /* a ring: deep calls overwrite the oldest */
    unsigned return_depth, return_top;
};

enum prediction {
    PREDICTED,
    RESTEERED, /* the target buffer missed, and the decoder put it right */
    MISPREDICTED
};

/* `predictor` must be zeroed. */
void predictor_init(struct predictor *predictor, unsigned return_depth, unsigned plain_targets);

/* A barrier: no earlier branch predicts where an indirect jump or call goes. */
void predictor_forget_targets(struct predictor *predictor);

/* Predicts a branch, then learns from what it did. */
enum prediction predictor_resolve(struct predictor *predictor, const struct branch *branch);
