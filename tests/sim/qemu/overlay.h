/*
 * Lays simulated registers over part of a QEMU device. Like guest.c, it calls QEMU's own functions.
 */
#pragma once

#include "model/util.h"

struct overlay {
    const char *region; /* the path of the device's memory region among QEMU's objects */
    uint64_t offset, size;
    /* Addresses are offsets in that region. */
    uint64_t (*read)(uint64_t address, unsigned bytes);
    void (*write)(uint64_t address, uint64_t value, unsigned bytes);
};

/* Call while the plugin is installed. It takes effect once QEMU has built the machine. */
void overlay_add(struct overlay overlay);
