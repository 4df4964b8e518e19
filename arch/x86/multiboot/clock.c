#include "lib/hw/clock.h"

/* With no firmware services, there is nothing to time the TSC against. */
u64 clock_rate(void)
{
    return 0;
}
