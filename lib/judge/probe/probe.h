/* The parts of `probe`. Each adds its findings, all of them, whatever it could measure. */
#pragma once

#include "lib/judge/probe/finding.h"

/* Chooses a gauge and calibrates it. If none can be trusted, it sets the obstacle. */
void probe_calibrate(struct probe *probe);

void probe_caches(struct probe *probe);
void probe_tlbs(struct probe *probe);
void probe_branches(struct probe *probe);

/*
 * Silently measures the caches if asked, and the TLBs for these page sizes. A size that it cannot
 * find is 0. False if an error was reported.
 */
bool probe_sizes(const struct target *target, u64 seed, bool caches, unsigned pages,
                 struct cpu *measured);
