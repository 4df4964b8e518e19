/* From all that was measured of a subject to its final verdict. */
#pragma once

#include "lib/judge/subjects.h"

/* Completes its findings. With `diagnosed`, a failure gets a diagnosis. */
void subject_conclude(struct arena *arena, const struct survey *survey, struct subject *subject,
                      bool diagnosed);
