/* What every probe says on its console: a prompt, and a record for each answer. Numbers are hex. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOB_VALUES 4

struct job {
    const struct operation *operation;
    uint64_t values[JOB_VALUES]; /* the arguments, and then the results */
    bool faulted;
};

/* The machine's own. */
char console_get(void);
void console_put(char character);

void print(const char *text);
void print_answer(const struct job *job);

/* Prompts, and echoes the keys. */
void read_line(char *line, size_t size);

/* If the line is that command, stores its arguments. */
bool parse(const char *line, const char *command, struct job *job);
