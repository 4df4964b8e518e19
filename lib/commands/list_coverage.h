/* `list coverage`: how many of each PMU's events can get each grade. */
#pragma once

#include "lib/commands/shell/command.h"

void list_coverage(struct context *context);
