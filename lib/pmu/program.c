#include "lib/pmu/program.h"

const char *const phase_names[PHASES] = {
    [PHASE_SETUP] = "setup",
    [PHASE_START] = "start",
    [PHASE_STOP] = "stop",
    [PHASE_TIDY] = "tidy",
};

void program_write(struct program *program, enum phase phase, struct reg_write write)
{
    vec_push(program->arena, &program->writes[phase], write);
}

void program_read(struct program *program, struct reg_read read)
{
    vec_push(program->arena, &program->reads, read);
}
