/* lib/bench/harness.h for a Linux process. A signal handler ends a routine by moving its RIP. */
#include "arch/linux/exec.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "arch/x86/exec/templates.h"

#define AREA_STRIDE        (2 * AREA_SIZE)
#define LONGEST_TIMEOUT_MS 3600000

/* A timer ticks throughout, since setting one for each run would put system calls in the sample. */
#define TICKS_IN_TIMEOUT 4

/* Trap, direction and alignment check: the way back must not run under these. */
#define HAZARDOUS_FLAGS (BIT(8) | BIT(10) | BIT(18))

static const struct {
    int number;
    const char *name;
} signals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},
    {SIGFPE, "SIGFPE"},   {SIGTRAP, "SIGTRAP"}, {SIGALRM, "SIGALRM"},
};

/* The caller's stack pointer while a routine runs, and otherwise 0. */
extern volatile uintptr_t x86_routine_caller;

static struct sigaction found[ARRAY_SIZE(signals)];
static volatile struct stop ending;
static volatile unsigned ticks; /* since the run began */

static size_t mapping_size(const struct harness *harness)
{
    return AREAS * AREA_STRIDE + AREA_SIZE + harness->capacity + PLATFORM_PAGE;
}

static uint8_t *mapping_start(const struct harness *harness)
{
    return harness->code - AREAS * AREA_STRIDE - AREA_SIZE;
}

/* The areas, then the code, with an inaccessible gap around each. */
static const char *open_harness(struct harness *harness)
{
    static const char no_memory[] = "there is not enough free memory";
    uint8_t *next =
        mmap(NULL, mapping_size(harness), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (next == MAP_FAILED)
        return no_memory;
    next += AREA_SIZE;
    harness->code = next + AREAS * AREA_STRIDE;
    harness->code_address = (uintptr_t)harness->code;
    for (size_t i = 0; i < AREAS; i++, next += AREA_STRIDE) {
        if (mprotect(next, AREA_SIZE, PROT_READ | PROT_WRITE))
            return no_memory;
        memset(next, 0, AREA_SIZE); /* so that no run takes a page fault */
        harness->areas[i] = (uintptr_t)next + AREA_SIZE / 2;
    }
    if (mprotect(harness->code, harness->capacity, PROT_READ | PROT_EXEC))
        return "this process may not make memory executable";
    return NULL;
}

static void close_harness(struct harness *harness)
{
    if (harness->code)
        munmap(mapping_start(harness), mapping_size(harness));
}

static void on_signal(int number, siginfo_t *info, void *argument)
{
    greg_t *registers = ((ucontext_t *)argument)->uc_mcontext.gregs;
    size_t index = 0;

    while (signals[index].number != number)
        index++;
    if (number == SIGALRM &&
        (!x86_routine_caller || ending.kind != STOP_RETURNED || ++ticks <= TICKS_IN_TIMEOUT))
        return;
    /* The fault is the kit's own. It will come again, for the handler that was there before. */
    if (!x86_routine_caller) {
        sigaction(number, &found[index], NULL);
        return;
    }

    ending.name = signals[index].name;
    ending.kind = number == SIGALRM ? STOP_DEADLINE : STOP_FAULT;
    ending.vector = (unsigned)number;
    ending.instruction =
        (u64)registers[REG_RIP] - (number == SIGTRAP && info->si_code == SI_KERNEL);
    ending.has_address = number == SIGSEGV && info->si_code != SI_KERNEL;
    ending.address = (uintptr_t)info->si_addr;
    registers[REG_RIP] = (greg_t)x86_routine_return;
    registers[REG_EFL] &= ~HAZARDOUS_FLAGS;
}

static void set_ticks(u64 microseconds)
{
    struct timeval period = {(time_t)(microseconds / 1000000),
                             (suseconds_t)(microseconds % 1000000)};

    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static const char *enter(struct harness *harness, void (*work)(void *), void *argument)
{
    static char stack[64 * KIB];
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigset_t found_mask;
    stack_t found_stack;

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, &found_stack);
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, &found_mask);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i].number, &action, &found[i]);

    set_ticks(harness->timeout_ms * 1000 / TICKS_IN_TIMEOUT);
    work(argument);
    set_ticks(0);

    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i].number, &found[i], NULL);
    sigprocmask(SIG_SETMASK, &found_mask, NULL);
    sigaltstack(&found_stack, NULL);
    return NULL;
}

static void unlock(struct harness *harness)
{
    mprotect(harness->code, harness->capacity, PROT_READ | PROT_WRITE);
}

static void publish(struct harness *harness, size_t size)
{
    (void)size;
    mprotect(harness->code, harness->capacity, PROT_READ | PROT_EXEC);
}

static struct stop run(struct harness *harness, const struct routine *routine)
{
    ending.kind = STOP_RETURNED;
    ticks = 0;
    x86_routine_call(harness->code_address + routine->entry);
    return ending;
}

const struct exec_port exec_port = {
    .templates = &x86_templates,
    .longest_timeout_ms = LONGEST_TIMEOUT_MS,
    .assemble = assemble,
    .open = open_harness,
    .close = close_harness,
    .enter = enter,
    .unlock = unlock,
    .publish = publish,
    .run = run,
};
