/* lib/bench/harness.h for x86-64 with no operating system. Routines run in ring 0. */
#include "arch/x86/cpuid.h"
#include "arch/x86/exec/space.h"
#include "arch/x86/exec/templates.h"
#include "arch/x86/exec/timer.h"
#include "arch/x86/exec/traps.h"
#include "arch/x86/exec/vector_state.h"
#include "lib/base/format.h"

#define IA32_EFER 0xc0000080
#define EFER_NXE  BIT(11)
#define CPUID_NX  BIT(20)

#define CR0_MP  BIT(1)
#define CR0_EM  BIT(2)
#define CR0_TS  BIT(3)
#define CR0_NE  BIT(5)
#define CR0_WP  BIT(16)
#define CR4_PGE BIT(7)

#define VECTOR_BP 3
#define VECTOR_PF 14

/* Well inside the time after which firmware resets another CPU. */
#define LONGEST_TIMEOUT_MS 60000

struct port_state {
    struct space_tables *space;
    struct vector_state vectors;
    struct timer timer;
    struct traps traps;
    const char *names[IDT_VECTORS];
};

static const char *open(struct harness *harness)
{
    struct arena *arena = harness->arena;
    struct port_state *state = harness->state = ARENA_NEW(arena, struct port_state, 1);

    for (unsigned vector = 0; vector < EXCEPTION_VECTORS; vector++)
        state->names[vector] = format(arena, "%s (vector %u)", arch_fault_name(vector + 1), vector);
    timer_prepare();
    state->space = space_allocate(harness);
    return state->space && vector_state_allocate(arena, &state->vectors)
               ? NULL
               : "there is not enough free memory";
}

struct work {
    void (*function)(void *);
    void *argument;
};

static ASM void call_work(void *argument)
{
    const struct work *work = argument;

    work->function(work->argument);
}

/* Clearing PGE drops firmware's global translations, which would outlive the change of CR3. */
static struct controls controls_for_routines(const struct controls *found)
{
    return (struct controls){
        .cr0 = (found->cr0 & ~(CR0_EM | CR0_TS)) | CR0_MP | CR0_NE | CR0_WP,
        .cr4 = (found->cr4 & ~CR4_PGE) | vector_state_cr4(),
    };
}

static const char *enter(struct harness *harness, void (*work)(void *), void *argument)
{
    struct port_state *state = harness->state;
    uintptr_t firmware_cr3 = x86_read_cr3();
    struct controls found;
    u64 efer;

    if (!(cpuid(0x80000001, 0).edx & CPUID_NX) || x86_rdmsr(IA32_EFER, &efer))
        return "no page can be kept from execution; enable XD or NX in the firmware's set-up";

    const char *obstacle = timer_open(&state->timer, harness->timeout_ms);
    if (obstacle)
        return obstacle;

    x86_store_controls(&found);
    struct controls controls = controls_for_routines(&found);
    traps_open(&state->traps);
    x86_load_controls(&controls);
    vector_state_open(&state->vectors);
    x86_wrmsr(IA32_EFER, efer | EFER_NXE);
    x86_write_cr3(space_build(state->space, harness, firmware_cr3));

    fault_t fault = x86_try(call_work, &(struct work){work, argument});

    x86_write_cr3(firmware_cr3);
    x86_wrmsr(IA32_EFER, efer);
    x86_load_controls(&controls);
    vector_state_close(&state->vectors);
    x86_load_controls(&found);
    traps_close(&state->traps);
    timer_close(&state->timer);
    return fault ? "the kit's own code faulted; registers may be left changed" : NULL;
}

/* The code was written at another address, which only a serialising instruction makes safe. */
static void publish(struct harness *harness, size_t size)
{
    (void)harness;
    (void)size;
    cpuid(0, 0);
}

/* Returns the vector that ended it plus one, or 0. */
static unsigned call(const struct timer *timer, u64 entry)
{
    x86_routine_stop = 0;
    x86_routine_call_interruptible(entry);
    if (x86_routine_stop > EXCEPTION_VECTORS)
        timer_acknowledge(timer);
    return x86_routine_stop;
}

static struct stop describe(const struct port_state *state, unsigned vector)
{
    return (struct stop){
        .kind = vector == VECTOR_DEADLINE ? STOP_DEADLINE : STOP_FAULT,
        .name = state->names[vector] ? state->names[vector] : "an interrupt",
        .vector = vector,
        .instruction = traps_instruction() - (vector == VECTOR_BP),
        .has_address = vector == VECTOR_PF,
        .address = x86_read_cr2(),
    };
}

static struct stop run(struct harness *harness, const struct routine *routine)
{
    const struct timer *timer = &harness->state->timer;
    struct stop stop = {.kind = STOP_RETURNED};

    timer_start(timer);

    unsigned ending = call(timer, harness->code_address + routine->entry);
    if (ending)
        stop = describe(harness->state, ending - 1);
    /* A deadline that came just too late must not end the next run, or reach firmware. */
    if (timer_stop(timer))
        call(timer, (uintptr_t)x86_routine_return);
    return stop;
}

const struct exec_port exec_port = {
    .templates = &x86_templates,
    .longest_timeout_ms = LONGEST_TIMEOUT_MS,
    .open = open,
    .enter = enter,
    .publish = publish,
    .run = run,
};
