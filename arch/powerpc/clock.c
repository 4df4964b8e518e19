#include "lib/hw/clock.h"

#include "arch/powerpc/firmware.h"

u64 clock_rate(void)
{
    return ticks_in(1000);
}
