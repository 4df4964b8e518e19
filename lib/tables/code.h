/* Machine code as users give it, to `exec` and on a `benchmark` line. */
#pragma once

#include "lib/hw/snippet.h"

/* A part of the code in one form is named by a form and a suffix, as in "hex_init". */
enum code_form {
    CODE_ASM,
    CODE_FILE,
    CODE_HEX,
    CODE_FORMS,
};

extern const char *const code_forms[CODE_FORMS];
extern const char *const part_suffixes[PARTS];

/* Reports what is wrong. Code that was read has `data`, even if it is empty. */
bool code_read(struct arena *arena, enum code_form form, const char *value, struct bytes *code);

/* The file of that name in the table's own folder, if one is there and not empty; else `path`. */
const char *code_beside(struct arena *arena, const char *table, const char *path);
