#include "qemu/frames.h"

#include "qemu/guest.h"

#define FRAME_BITS 12
#define FRAMES     BIT(GUEST_ADDRESS_BITS - FRAME_BITS)

enum {
    UNTOUCHED,
    WRITTEN,
    HOLDS_CODE
};

static uint8_t states[FRAMES];

/*
 * For each store to a frame, QEMU goes through all of the frame's blocks, so overwriting dense code
 * takes quadratic time. Dropping them all at a store to its start changes nothing else.
 */
HOT void frames_note_store(uint64_t physical, bool running)
{
    uint8_t *state = &states[physical >> FRAME_BITS];

    if (*state == UNTOUCHED) {
        *state = WRITTEN;
    } else if (*state == HOLDS_CODE && !running && !(physical & LOW_BITS(FRAME_BITS))) {
        guest_forget_code(physical);
        *state = WRITTEN;
    }
}

bool frames_were_written(uint64_t physical)
{
    return states[physical >> FRAME_BITS] != UNTOUCHED;
}

void frames_note_code(uint64_t physical)
{
    states[physical >> FRAME_BITS] = HOLDS_CODE;
}
