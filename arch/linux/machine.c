/* lib/hw/arch.h for a process, which reaches no register. See also counters.c and mapping.c. */
#include <setjmp.h>
#include <signal.h>

#include "arch/x86/cpuid.h"
#include "arch/x86/runner/vector_state.h"
#include "lib/hw/arch.h"

/* Here a fault is the number of a signal. */
#define OUT_OF_REACH SIGSYS

static const struct {
    int number;
    const char *name;
} signals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},
    {SIGFPE, "SIGFPE"},   {SIGTRAP, "SIGTRAP"},
};

static sigjmp_buf *catcher;

const char *arch_fault_name(fault_t fault)
{
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        if ((fault_t)signals[i].number == fault)
            return signals[i].name;
    }
    return "a privilege fault";
}

static void on_signal(int number)
{
    siglongjmp(*catcher, number);
}

/* The signal mask is not saved, since that would put a system call into every job. */
fault_t arch_try(void (*work)(void *), void *argument)
{
    sigjmp_buf here, *outer = catcher;
    fault_t fault = (fault_t)sigsetjmp(here, false);

    if (!fault) {
        catcher = &here;
        work(argument);
    }
    catcher = outer;
    return fault;
}

fault_t arch_enter(void (*work)(void *), void *argument)
{
    /* The code that faults may have lost its stack. */
    static char stack[64 * KIB];
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
    struct sigaction before[ARRAY_SIZE(signals)];

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i].number, &action, &before[i]);

    fault_t fault = arch_try(work, argument);

    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i].number, &before[i], NULL);
    return fault;
}

void arch_identify(struct cpu *cpu)
{
    cpuid_identify(cpu);
    cpu->features = cpuid_features(vector_state_enabled());
}

bool arch_has_space(enum space space)
{
    (void)space;
    return false;
}

fault_t arch_read(struct reg reg, u64 *value)
{
    (void)reg;
    *value = 0;
    return OUT_OF_REACH;
}

fault_t arch_write(struct reg reg, u64 value)
{
    (void)reg;
    (void)value;
    return OUT_OF_REACH;
}
