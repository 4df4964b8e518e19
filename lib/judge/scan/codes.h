/* Trying codes on the hardware. Nothing is written there before it is on record. */
#pragma once

#include "lib/judge/scan/scan.h"

/* Brackets a stage, for its progress line and its record. */
void stage_begin(struct scan *scan, const char *name, const char *title);
void stage_end(struct scan *scan);

/* Appends a request for the code on these counters, or notes why the scan must leave it out. */
void scan_request(struct scan *scan, struct arena *arena, request_list *requests, u64 code,
                  u64 counters);

/* Puts the requests' events on the medium, with the command that goes on without them. */
void scan_announce(struct scan *scan, const request_list *requests);

/* Brings a step's benchmark into `scan->loaded`, where it may come back skipped. */
bool scan_load(struct scan *scan, unsigned step);

/* Announces and measures. Returns a slope for each request, or NULL if the scan must end. */
const struct slope *scan_measure(struct scan *scan, struct arena *arena, unsigned step,
                                 const request_list *requests);

/* Measures the candidates on a step, and marks each as having passed or failed it. */
bool scan_step(struct scan *scan, unsigned step, const candidate_list *candidates);

/* Whether every sample lies on the same side of the bounds. Any doubt keeps a code in. */
bool slope_misses(const struct slope *slope, struct range allowed);

/* Whether the code may have counted. */
bool slope_moves(const struct slope *slope);

/* Whether the samples of two slopes lie clearly apart. */
bool slopes_differ(const struct slope *a, const struct slope *b);

void candidate_mark(const struct scan *scan, struct candidate *candidate, unsigned step,
                    const struct slope *slope);

/* The command that scans what is still of interest, apart from `without`, or NULL if nothing is. */
const char *scan_resume(const struct scan *scan, struct arena *arena, const event_list *without);
