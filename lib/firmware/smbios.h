#pragma once

#include "lib/base/platform.h"

/* The manufacturer and product in an SMBIOS structure table, or NULL. */
const char *smbios_host(struct arena *arena, struct bytes table);
