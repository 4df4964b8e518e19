#include "monitor.h"

void print(const char *text)
{
    while (*text)
        console_put(*text++);
}

void read_line(char *line, size_t size)
{
    size_t length = 0;

    print("pmukit> ");
    for (;;) {
        char key = console_get();

        if (key == '\r')
            break;
        if (length < size - 1)
            console_put(line[length++] = key);
    }
    line[length] = '\0';
    print("\r\n");
}

void print_answer(const struct job *job)
{
    print(job->faulted ? "{\"type\":\"fault\",\"values\":[" : "{\"type\":\"answer\",\"values\":[");
    for (size_t i = 0; i < JOB_VALUES; i++) {
        print(i ? ",\"" : "\"");
        for (int shift = 60; shift >= 0; shift -= 4)
            console_put("0123456789abcdef"[job->values[i] >> shift & 15]);
        console_put('"');
    }
    print("]}\r\n");
}

bool parse(const char *line, const char *command, struct job *job)
{
    while (*command)
        if (*line++ != *command++)
            return false;
    for (size_t i = 0; i < JOB_VALUES && *line == ' '; i++)
        for (line++; *line > ' '; line++)
            job->values[i] = job->values[i] << 4 | (*line <= '9' ? *line - '0' : *line - 'a' + 10);
    return !*line;
}
