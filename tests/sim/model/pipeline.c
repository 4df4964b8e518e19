/* Stalls. cost.c works out what code costs without them. */
#include "model/pipeline.h"

#define WRONG_PATH_CYCLES 2

const struct pipeline plain_pipeline = {
    .width = 1, .retire_width = 4, .usual = {.uops = 1, .ports = BIT(0)}};

static enum slot_cell slots_of(enum cycle_cell cause)
{
    if (BIT(cause) & STARVED)
        return SLOT_FETCH_LATENCY;
    if (BIT(cause) & RECOVERING)
        return cause == CYCLE_CLEAR_RECOVERY ? SLOT_CLEAR_RECOVERY : SLOT_MISPREDICT_RECOVERY;
    return BIT(cause) & (ON_LOADS | CYCLE(STORE)) ? SLOT_MEMORY_BOUND : SLOT_CORE_BOUND;
}

static void spend(const struct pipeline *pipeline, struct tallies *tallies, enum cycle_cell cause,
                  enum slot_cell slots, uint64_t cycles)
{
    tallies->cell[GROUP_CORE][CELL_CYCLES] += cycles;
    if (!(BIT(cause) & (STARVED | RECOVERING)))
        tallies->cell[GROUP_CORE][CELL_INCOMPLETE_CYCLES] += cycles;
    tallies->cell[GROUP_CYCLE][cause] += cycles;
    tallies->cell[GROUP_CYCLE][SPELL_CELL(cause)]++;
    tallies->cell[GROUP_SLOT][slots] += cycles * pipeline->width;
}

static void fill_cycles(const struct pipeline *pipeline, struct tallies *tallies,
                        enum rank_class class, unsigned cycles)
{
    for (unsigned rank = 0; rank < pipeline->width; rank++)
        tallies->cell[GROUP_RANK][RANK_CELL(class, rank)] += cycles;
}

void pipeline_stall(const struct pipeline *pipeline, struct tallies *tallies, enum cycle_cell cause,
                    unsigned cycles)
{
    spend(pipeline, tallies, cause, slots_of(cause), cycles);
    if (BIT(cause) & STARVED)
        fill_cycles(pipeline, tallies, RANK_UNDELIVERED, cycles);
}

void pipeline_restart(const struct pipeline *pipeline, struct tallies *tallies,
                      enum cycle_cell recovery)
{
    if (recovery == CYCLE_MISPREDICT_RECOVERY) {
        spend(pipeline, tallies, CYCLE_NO_WORK, SLOT_WRONG_PATH, WRONG_PATH_CYCLES);
        fill_cycles(pipeline, tallies, RANK_ISSUED, WRONG_PATH_CYCLES);
        tallies->cell[GROUP_UOP][UOP_WRONG_PATH] += (uint64_t)WRONG_PATH_CYCLES * pipeline->width;
    }
    pipeline_stall(pipeline, tallies, recovery, RECOVERY_CYCLES);
    pipeline_stall(pipeline, tallies, CYCLE_REFETCH, REFETCH_CYCLES);
}

void cost_tally(const struct cost *cost, struct tallies *tallies, int64_t passes)
{
    for (const struct term *term = cost->terms; term < cost->terms + cost->term_count; term++)
        tallies->cell[term->group][term->cell] += term->count * (uint64_t)passes;
}
