#include "lib/pmu/program.h"

/* Room for so many writes from the start spares most programs any copying. */
#define USUAL_SETUP 16

const char *const phase_names[PHASES] = {
    [PHASE_SETUP] = "setup",
    [PHASE_START] = "start",
    [PHASE_STOP] = "stop",
    [PHASE_TIDY] = "tidy",
};

void program_write(struct program *program, enum phase phase, struct reg_write write)
{
    __typeof__(*program->writes) *writes = &program->writes[phase];

    if (phase == PHASE_SETUP && !writes->capacity)
        writes->at = vec_grow(program->arena, NULL, USUAL_SETUP, &writes->capacity, sizeof(write));
    vec_push(program->arena, writes, write);
}

void program_read(struct program *program, struct reg_read read)
{
    vec_push(program->arena, &program->reads, read);
}
