/* Which frames of RAM the kit has written, and which of those hold code that QEMU has translated.
 */
#pragma once

#include "model/util.h"

/* `running` tells whether the store comes from the page that it writes. */
void frames_note_store(uint64_t physical, bool running);
bool frames_were_written(uint64_t physical);

/* A block of generated code starts in this frame. */
void frames_note_code(uint64_t physical);
