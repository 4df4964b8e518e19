/* From all that was measured of a subject to its final verdict. */
#pragma once

#include "lib/judge/subjects.h"

typedef VEC(struct subject *) subject_list;

/* Completes their findings. With `diagnosed`, each failure gets a diagnosis. */
void subjects_conclude(const struct survey *survey, const subject_list *subjects, bool diagnosed);
