#include "lib/hw/sockets.h"

#include "lib/hw/job.h"

const struct socket_services *socket_services;

static void locate(void *argument)
{
    socket_services->locate(argument);
}

bool cpu_locate(unsigned cpu, struct cpu_location *where)
{
    return job_run(cpu, locate, where);
}
