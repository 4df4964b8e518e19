/* Inside the kit all text is UTF-8. */
#pragma once

#include "lib/base/platform.h"

#define REPLACEMENT_CHARACTER 0xfffdU

/* Takes one code point from text that ends at `end`. A malformed byte gives the replacement. */
uint32_t utf8_next(const char **text, const char *end);

/* A terminated copy of UTF-16 as UTF-8. `*length` is set if it is not NULL. */
char *text_from_utf16(struct arena *arena, struct bytes bytes, bool big_endian, size_t *length);

/* A file's bytes as terminated text. Only a byte-order mark makes them anything but UTF-8. */
char *text_from_bytes(struct arena *arena, struct bytes bytes, size_t *length);
