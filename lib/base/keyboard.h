/* The prompt's line editor, and the keys that stop a command. */
#pragma once

#include "lib/base/arena.h"

/* Shows the prompt and returns the edited line, or NULL when there is no keyboard. */
char *keyboard_read_line(struct arena *arena, const char *prompt);

/* Whether Esc or Ctrl-C was pressed since it was forgotten. Other keys wait for the next prompt. */
bool keyboard_interrupted(void);
void keyboard_forget_interruption(void);
