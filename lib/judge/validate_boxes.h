/* Judging the claims of uncore events. A claim is about the sum of one socket's boxes. */
#pragma once

#include "lib/judge/report.h"

/*
 * Measures and reports `validation->subjects->of_boxes`, from a CPU of each socket or only from the
 * target's, and adds each verdict to the tally. False if an error was reported.
 */
bool validate_boxes(const struct validation *validation, bool every_socket, size_t tally[VERDICTS]);
