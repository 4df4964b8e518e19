/* A 16550 serial port, as ACPI or a device tree describes it. */
#pragma once

#include "lib/base/base.h"

struct serial_port {
    bool in_memory;  /* and not among the I/O ports */
    unsigned stride; /* of its registers */
    u64 address;
    unsigned baud;     /* 0 for the speed that is set */
    uint32_t clock_hz; /* 0 if it is not known */
    unsigned width;    /* of an access to memory: 1, 2 or 4 bytes */
    bool big_endian;
};
