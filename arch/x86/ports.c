#include "arch/x86/ports.h"

#include "lib/hw/uart.h"

const struct port_access arch_port_access = {.in = in8, .out = out8};
