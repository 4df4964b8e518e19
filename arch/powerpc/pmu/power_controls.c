/* What Book III of the Power ISA says that each control of MMCR0 and MMCR2 freezes. */
#include "arch/powerpc/pmu/power_controls.h"

#include "arch/powerpc/pmu/power.h"
#include "arch/powerpc/pmu/power_code.h"
#include "arch/powerpc/pmu/power_registers.h"
#include "lib/base/format.h"

#define PMC1_4 BITS(PMC4, 0)
#define PMC5_6 BITS(PMC6, PMC5)
#define PMC2_6 BITS(PMC6, 1)
#define EVERY  POWER_COUNTERS

/* With this alone, every counter counts in every state. */
#define PLAIN MMCR0_C56RUN

/* PMCC's values 1 and 2 change only what problem state may read and write. */
#define PMCC_1        BIT(18)
#define PMCC_2        BIT(19)
#define PMCC_DETACHES MMCR0_PMCC

#define MMCR2_PMC5_6                                                                               \
    (MMCR2_FC1_ALL >> (MMCR2_STRIDE * PMC5) | MMCR2_FC1_ALL >> (MMCR2_STRIDE * PMC6))

/*
 * The ISA names privilege states by MSR[HV,PR], and the kit leaves MSR[HV] as it found it. So a
 * machine has two of the four, and a bit for one of the others must freeze nothing. Here the states
 * with MSR[HV] = 1 are a second set, above the first.
 */
#define HV0(states)  (states)
#define HV1(states)  ((states) << THREAD_STATES)
#define BOTH(states) (HV0(states) | HV1(states))

#define CONDITION(enables) (PLAIN | MMCR0_FCECE | (enables))

/* clang-format off */
static const struct control_setting mmcr0_settings[] = {
    {"baseline",  "MMCR0[CC5-6RUN] alone", .values = {PLAIN}},
    {"CC5-6RUN",  "MMCR0[CC5-6RUN]=0", {0},                       PMC5_6, .states = BOTH(WHEN_IDLE)},
    {"FC",        "MMCR0[FC]",         {PLAIN | MMCR0_FC},        EVERY,  .states = BOTH(ALWAYS)},
    {"FCS",       "MMCR0[FCS]",        {PLAIN | MMCR0_FCS},       EVERY,  .states = HV0(WHEN_KERNEL)},
    {"FCH",       "MMCR0[FCH]",        {PLAIN | MMCR0_FCHV},      EVERY,  .states = HV1(WHEN_KERNEL)},
    {"FCP",       "MMCR0[FCP]",        {PLAIN | MMCR0_FCP},       EVERY,  .states = BOTH(WHEN_USER)},
    /* FCPC makes FCP choose between the two problem states. */
    {"FCPC",      "MMCR0[FCPC]",       {PLAIN | MMCR0_FCPC},      EVERY,  .states = HV0(WHEN_USER)},
    {"FCPC",      "MMCR0[FCPC,FCP]",   {PLAIN | MMCR0_FCPC | MMCR0_FCP}, EVERY, .states = HV1(WHEN_USER)},
    {"FCM1",      "MMCR0[FCM1]",       {PLAIN | MMCR0_FCM1},      EVERY,  .states = BOTH(WHEN_MARKED)},
    {"FCM0",      "MMCR0[FCM0]",       {PLAIN | MMCR0_FCM0},      EVERY,  .states = BOTH(WHEN_UNMARKED)},
    {"FC1-4",     "MMCR0[FC1-4]",      {PLAIN | MMCR0_FC14},      PMC1_4, .states = BOTH(ALWAYS)},
    {"FC5-6",     "MMCR0[FC5-6]",      {PLAIN | MMCR0_FC56},      PMC5_6, .states = BOTH(ALWAYS)},
    {"FC1-4WAIT", "MMCR0[FC1-4WAIT]",  {PLAIN | MMCR0_FC14WAIT},  PMC1_4, .states = BOTH(WHEN_IDLE)},

    /* With 3, PMC5 and PMC6 are no part of the monitor. The ISA does not say that they then count. */
    {"PMCC", "MMCR0[PMCC]=1", .values = {PLAIN | PMCC_1}},
    {"PMCC", "MMCR0[PMCC]=2", .values = {PLAIN | PMCC_2}},
    {"PMCC", "MMCR0[PMCC]=3", {PLAIN | PMCC_DETACHES}, .detached = PMC5_6},
    {"PMCC", "MMCR0[PMCC]=3 with FC, FC5-6 and MMCR2's C5 and C6",
     {PLAIN | PMCC_DETACHES | MMCR0_FC | MMCR0_FC56, MMCR2_PMC5_6}, PMC1_4, BOTH(ALWAYS), .detached = PMC5_6},

    /* None of these raises an interrupt, since MMCR0[PMAE] stays 0. */
    {"TRIGGER", "MMCR0[TRIGGER]", {PLAIN | MMCR0_TRIGGER}, PMC2_6, BOTH(ALWAYS), .needs = BIT(0)},
    {"TRIGGER", "MMCR0[TRIGGER] with PMC1 negative", {PLAIN | MMCR0_TRIGGER},
     .negative = BIT(0), .needs = BIT(0)},
    {"FCECE", "MMCR0[PMC1CE] alone with PMC1 negative", {PLAIN | MMCR0_PMC1CE},
     .negative = BIT(0), .needs = BIT(0)},
    {"FCECE", "MMCR0[FCECE,PMCjCE] with PMC1 negative", {CONDITION(MMCR0_PMCJCE)},
     .negative = BIT(0), .needs = EVERY},
    {"FCECE", "MMCR0[FCECE,PMC1CE] with PMC2 negative", {CONDITION(MMCR0_PMC1CE)},
     .negative = BIT(1), .needs = BITS(1, 0)},
};

/* `name` follows the counter's number. */
static const struct mmcr2_field {
    const char *control, *name;
    u64 bit;
    unsigned states, open_states;
} mmcr2_fields[] = {
    {"FCnS",    "S",    MMCR2_FC1S,    .states = HV0(WHEN_KERNEL)},
    {"FCnH",    "H",    MMCR2_FC1H,    .states = HV1(WHEN_KERNEL)},
    /* Linux sets only this bit to leave out problem state, even where that has MSR[HV] = 1. */
    {"FCnP0",   "P0",   MMCR2_FC1P0,   .states = HV0(WHEN_USER), .open_states = HV1(WHEN_USER)},
    {"FCnP1",   "P1",   MMCR2_FC1P1,   .states = HV1(WHEN_USER)},
    {"FCnM1",   "M1",   MMCR2_FC1M1,   .states = BOTH(WHEN_MARKED)},
    {"FCnM0",   "M0",   MMCR2_FC1M0,   .states = BOTH(WHEN_UNMARKED)},
    {"FCnWAIT", "WAIT", MMCR2_FC1WAIT, .states = BOTH(WHEN_IDLE)},
};
/* clang-format on */

/* Run cycles and run instructions give way to dispatched instructions and cycles of dispatch. */
static u64 idle_event(u64 code)
{
    if (code == 0x200f4)
        return 0x200f2;
    return code == 0x400fa ? 0x400f2 : 0;
}

static void add(struct arena *arena, const struct pmu *pmu, struct control_set *set,
                struct control_setting setting)
{
    unsigned shift = pmu_has(pmu, POWER_HYPERVISOR) ? THREAD_STATES : 0;

    setting.states = setting.states >> shift & ALWAYS;
    setting.open_states = setting.open_states >> shift & ALWAYS;
    vec_push(arena, &set->settings, setting);
}

static struct control_setting freeze_if_negative(struct arena *arena, unsigned counter)
{
    return (struct control_setting){
        "FCECE",
        format(arena, "MMCR0[FCECE,PMC%sCE] with PMC%u negative", counter ? "j" : "1", counter + 1),
        {CONDITION(counter ? MMCR0_PMCJCE : MMCR0_PMC1CE)},
        EVERY,
        BOTH(ALWAYS),
        .negative = BIT(counter),
        .needs = counter ? PMC2_6 : BIT(0),
    };
}

static struct control_setting freeze_one(struct arena *arena, const struct mmcr2_field *field,
                                         unsigned counter)
{
    return (struct control_setting){
        field->control,
        format(arena, "MMCR2[FC%u%s]", counter + 1, field->name),
        {PLAIN, field->bit >> (MMCR2_STRIDE * counter)},
        BIT(counter),
        field->states,
        .open_states = field->open_states,
    };
}

void power_list_controls(struct arena *arena, const struct pmu *pmu, struct control_set *set)
{
    *set = (struct control_set){
        {power_spr(SPR_MMCR0, 64), power_spr(SPR_MMCR2, 64)},
        power_spr(SPR_CTRL_WRITE, 32),
        .phrases = {{pmu_has(pmu, POWER_HYPERVISOR) ? "in hypervisor state" : "in supervisor state",
                     "in problem state"},
                    {"with MSR[PMM]=0", "with MSR[PMM]=1"},
                    {"while CTRL[RUN]=1", "while CTRL[RUN]=0"}},
        .idle_event = idle_event,
    };
    for (size_t i = 0; i < ARRAY_SIZE(mmcr0_settings); i++)
        add(arena, pmu, set, mmcr0_settings[i]);
    for_each_bit (counter, pmu->counters)
        add(arena, pmu, set, freeze_if_negative(arena, (unsigned)counter));
    for (size_t i = 0; i < ARRAY_SIZE(mmcr2_fields); i++) {
        for_each_bit (counter, pmu->counters)
            add(arena, pmu, set, freeze_one(arena, &mmcr2_fields[i], (unsigned)counter));
    }
}
