#pragma once

#include "lib/commands/shell/command.h"

/* Runs the command where --cpu says. With "all" it ends by showing any CPU that differs. */
void run_on_chosen_cpus(struct context *context);
