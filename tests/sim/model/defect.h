/* Faults that can be planted in the silicon; docs/simulator.md describes them. */
#pragma once

#include "model/util.h"

enum defect {
    DEFECT_DEAD_COUNTER,
    DEFECT_NARROW_COUNTER,
    DEFECT_DROPPED_WRITES,
    DEFECT_DTLB_1G_UNCOUNTED,
    DEFECT_BRANCHES_TAKEN_ONLY,
    DEFECT_NOISY,
    DEFECT_SMI_NOISE,
    DEFECT_FIRMWARE_OWNS_COUNTER,
    DEFECT_UPI_STRIDE_4,
    DEFECT_HIDDEN_BOX,
    DEFECT_UNKNOWN_MODEL,
    DEFECT_SMCLEAR_BIT_3,
    DEFECT_MOVED_EVENTS,
    DEFECT_HIDDEN_GEOMETRY,
    DEFECT_FMA_COUNTED_ONCE,
    DEFECT_SPLIT_STORES_AS_LOADS,
    DEFECT_TOPDOWN_LEAK,
    DEFECT_SUB_NUMA,
    DEFECT_MARK_0_IGNORED,
    DEFECT_WAIT_IGNORED,
    DEFECT_INVERTED_MARK,
    DEFECT_CROSSED_FREEZE,
    DEFECT_SWAPPED_MISSES,
    DEFECT_MISPLACED_DTLB,
    DEFECT_ITLB_UNWIRED,
    DEFECT_DIRECT_MISSES_ONLY,
    DEFECT_STREAMER,
    DEFECT_DOUBLED_FETCHES,
    DEFECTS
};

#define DEAD_COUNTER   1
#define NARROW_COUNTER 2
#define NARROW_WIDTH   40
#define DEAF_COUNTER   0 /* its event select drops writes */

/* Plants the defect of this name in the whole machine, or dies. */
void defect_plant(const char *name);
bool defect_planted(enum defect defect);
