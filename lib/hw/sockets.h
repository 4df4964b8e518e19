/* What the uncore needs from a machine with sockets. Only a front end that has them offers it. */
#pragma once

#include "lib/base/arena.h"

struct whereabouts {
    uint32_t id; /* by which firmware's tables know the CPU */
    unsigned socket;
    unsigned cores; /* in that socket */
};

struct socket_services {
    /* Inside a job: where this CPU is. */
    void (*locate)(struct whereabouts *cpu);
    /* Write-back memory of that CPU's own socket, for platform_free(). NULL if none is known. */
    void *(*alloc_local)(const struct whereabouts *cpu, size_t bytes);
};

/* NULL unless the front end has set it. */
extern const struct socket_services *socket_services;

/* Asks the CPU. False if an error was reported. */
bool cpu_locate(unsigned cpu, struct whereabouts *where);
