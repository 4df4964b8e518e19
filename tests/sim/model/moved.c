#include "model/moved.h"

#include "model/defect.h"

static struct {
    uint64_t seed;
    unsigned places;
    bool taken[MOST_PLACES];
    uint16_t new_place[MOST_PLACES]; /* 0 until it is chosen */
} moves;

void moved_start(uint64_t seed, unsigned places)
{
    moves.seed = random_next(&seed);
    moves.places = places;
    moved_avoid(0);
}

void moved_avoid(unsigned place)
{
    moves.taken[place] = true;
}

bool source_moves(const struct source *source)
{
    return defect_planted(DEFECT_MOVED_EVENTS) &&
           (source->group == GROUP_BRANCH || source->group == GROUP_LOAD_TLB ||
            source->group == GROUP_STORE_TLB || source->group == GROUP_PREFETCH_TLB);
}

unsigned moved_place(unsigned place)
{
    for (uint64_t random = moves.seed + place; !moves.new_place[place];) {
        unsigned choice = random_next(&random) % moves.places;

        if (!moves.taken[choice])
            moves.new_place[place] = choice;
        moves.taken[choice] = true;
    }
    return moves.new_place[place];
}

uint8_t moved_mask(uint8_t mask)
{
    unsigned turn = moves.seed % 8;

    return (uint8_t)(mask << turn | mask >> (8 - turn));
}
