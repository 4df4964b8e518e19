/*
 * lib/bench/harness.h for POWER. The kit stays in real mode. A routine runs translated, with
 * nothing mapped but itself and its areas, and every way out of it is an interrupt.
 */
#include "arch/powerpc/exec/privileged.h"
#include "arch/powerpc/exec/templates.h"
#include "arch/powerpc/firmware.h"
#include "arch/powerpc/mmu.h"

#define SPR_DAR   19
#define SPR_HDAR  307
#define SPR_HSRR0 314

#define MSR_VEC BIT(25)
#define MSR_VSX BIT(23)
#define MSR_EE  BIT(15)
#define MSR_FP  BIT(13)

enum {
    VECTOR_DATA_STORAGE = 0x300,
    VECTOR_DATA_SEGMENT = 0x380,
    VECTOR_ALIGNMENT = 0x600,
    VECTOR_DECREMENTER = 0x900,
    VECTOR_SYSTEM_CALL = 0xc00,
    VECTOR_HYPERVISOR_FIRST = 0xe00,
    VECTOR_HYPERVISOR_LAST = 0xea0,
    VECTOR_HYPERVISOR_FACILITY = 0xf80,
};

#define GAP (64 * KIB)

/* The decrementer has 31 bits, at 512 MHz. */
#define LONGEST_TIMEOUT_MS 4000

/* A counter has 32 bits, and may add eight in each cycle of 4 GHz. */
#define NO_WRAP_MS 125

struct port_state {
    struct mapping mapping;
};

static u64 grant(uint8_t *rights, size_t offset, size_t bytes, enum rights granted)
{
    memset(rights + offset / PLATFORM_PAGE, granted, bytes / PLATFORM_PAGE);
    return REGION_BASE + offset;
}

static const char *open(struct harness *harness)
{
    size_t code_offset = AREAS * (AREA_SIZE + GAP), bytes = code_offset + harness->capacity;
    uint8_t *memory = arena_try_pages(harness->arena, bytes, PLATFORM_PAGE);
    uint8_t *rights = ARENA_NEW(harness->arena, uint8_t, bytes / PLATFORM_PAGE);

    if (!memory)
        return mmu_no_memory;
    memset(memory, 0, bytes);
    for (size_t i = 0; i < AREAS; i++)
        harness->areas[i] =
            grant(rights, i * (AREA_SIZE + GAP), AREA_SIZE, RIGHTS_DATA) + AREA_SIZE / 2;
    harness->code = memory + code_offset;
    harness->code_address = grant(rights, code_offset, harness->capacity, RIGHTS_CODE);
    harness->state = ARENA_NEW(harness->arena, struct port_state, 1);
    harness->state->mapping =
        (struct mapping){PAGE_4K, bytes / PLATFORM_PAGE, (uintptr_t)memory, .rights = rights};
    return mmu_map(harness->arena, &harness->state->mapping);
}

static const char *enter(struct harness *harness, void (*work)(void *), void *argument)
{
    const char *obstacle = mmu_select(&harness->state->mapping);

    if (!obstacle)
        work(argument);
    mmu_select(NULL);
    return obstacle;
}

static void publish(struct harness *harness, size_t size)
{
    ppc_publish_code(harness->code, size);
}

static u64 read_spr(u64 number)
{
    u64 value = 0;

    ppc_mfspr(number, &value);
    return value;
}

static struct stop describe(unsigned vector)
{
    bool hypervisors = (vector >= VECTOR_HYPERVISOR_FIRST && vector <= VECTOR_HYPERVISOR_LAST) ||
                       vector == VECTOR_HYPERVISOR_FACILITY;
    u64 instruction = hypervisors ? read_spr(SPR_HSRR0) : ppc_interrupted_at();

    return (struct stop){
        .kind = vector == VECTOR_DECREMENTER ? STOP_DEADLINE : STOP_FAULT,
        .name =
            vector == VECTOR_SYSTEM_CALL ? "a system call (0xc00)" : arch_fault_name(vector + 1),
        .vector = vector,
        .instruction = instruction - (vector == VECTOR_SYSTEM_CALL ? INSTRUCTION_SIZE : 0),
        .has_address = vector == VECTOR_DATA_STORAGE || vector == VECTOR_DATA_SEGMENT ||
                       vector == VECTOR_ALIGNMENT || vector == VECTOR_HYPERVISOR_FIRST,
        .address = read_spr(hypervisors ? SPR_HDAR : SPR_DAR),
    };
}

static struct stop run(struct harness *harness, const struct routine *routine)
{
    u64 deadline = deadline_in(harness->timeout_ms), may_wrap = deadline_in(NO_WRAP_MS);
    struct departure_state state = {
        harness->code_address + routine->entry,
        ppc_mfmsr() | MSR_IR | MSR_DR | MSR_EE | MSR_FP | MSR_VEC | MSR_VSX,
        deadline - ppc_timebase(),
    };

    state.ticks = MIN(state.ticks, INT32_MAX);

    unsigned vector = ppc_try(ppc_depart, &state) - 1;
    if (vector != VECTOR_SYSTEM_CALL ||
        ppc_interrupted_at() != harness->code_address + routine->end)
        return describe(vector);
    harness->counter_may_wrap |= (s64)(ppc_timebase() - may_wrap) > 0;
    return (struct stop){.kind = STOP_RETURNED};
}

const struct exec_port exec_port = {
    .templates = &power_templates,
    .longest_timeout_ms = LONGEST_TIMEOUT_MS,
    .open = open,
    .enter = enter,
    .publish = publish,
    .run = run,
};
