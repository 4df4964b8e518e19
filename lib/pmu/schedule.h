/* Packs requests into as few passes as it can. It serves every back-end. */
#pragma once

#include "lib/pmu/pass.h"

/* Up to this many events or groups, no schedule has fewer passes. Beyond, it packs greedily. */
#define EXACT_UP_TO 12

/* Matters only where watching for SMIs takes a counter. */
enum smi_policy {
    SMI_IF_ROOM,
    SMI_ALWAYS, /* even if that costs passes */
};

struct schedule {
    const struct pmu *pmu;
    struct pass *passes; /* in the order of their first requests */
    size_t count;
};

/* Reports a request or a group that no pass can hold. */
bool schedule_build(struct arena *arena, const struct table *table, const struct pmu *pmu,
                    const request_list *requests, enum smi_policy policy,
                    struct schedule *schedule);

/* What watching for SMIs needs of a pass, or NULL if it takes no counter. */
const struct demand *schedule_smi_watch(struct arena *arena, const struct table *table,
                                        const struct pmu *pmu);

/* Appends the program that counts one pass. */
void schedule_encode(const struct schedule *schedule, size_t pass, struct program *program);
