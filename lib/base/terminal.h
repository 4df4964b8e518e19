#pragma once

#include "lib/base/platform.h"

/*
 * platform_read_key() for a raw serial line: it turns UTF-8 and a terminal's escape sequences into
 * keys. `poll` returns the next byte, or KEY_NONE at once if there is none. `pause` waits about a
 * millisecond; it tells the Esc key from the start of a sequence.
 */
int terminal_read_key(int (*poll)(void), void (*pause)(void), bool wait);
