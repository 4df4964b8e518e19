#pragma once

#include "lib/bench/harness.h"

/* Says where and why a routine did not return: a `fault` record, and a failed check. */
void stop_report(const struct stop *stop, const struct harness *harness,
                 const struct snippet *snippet, const struct routine *routine);
