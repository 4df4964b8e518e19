/* The boxes of two Skylake-SP sockets, and where they are. */
#pragma once

#include "uncore/box.h"

#define SOCKETS    2
#define CHAS       6
#define IIO_STACKS 6
#define MOST_BOXES 48 /* in one socket */

#define ECAM(bus, device, function) ((uint32_t)(bus) << 20 | (device) << 15 | (function) << 12)

enum bus {
    BUS_UBOX,
    BUS_PCU,
    BUS_MEMORY,
    BUS_LINKS,
    BUSES
};

struct socket {
    uint8_t buses[BUSES];
    unsigned node;
    struct box boxes[MOST_BOXES];
    unsigned box_count;

    /* Those that traffic passes through: channels that have memory, and links that are up. */
    struct box *chas[CHAS], *m2ms[2], *channels[4], *links[2];
};

void skx_build(struct socket sockets[SOCKETS], uint64_t seed);

/*
 * A read-only register that is no part of a PMU, such as an id or a fuse. False if there is none.
 */
bool skx_config_constant(const struct socket *socket, uint32_t address, uint64_t *value);
bool skx_msr_constant(uint64_t now, uint32_t address, uint64_t *value);
