#pragma once

#include "lib/hw/sockets.h"

/* Sockets by CPUID, and their memory by ACPI's SRAT table. */
extern const struct socket_services x86_socket_services;
