/* The ACPI tables that the kit reads. Memory is mapped 1:1. An absent table has no bytes. */
#pragma once

#include "lib/base/platform.h"
#include "lib/firmware/serial_port.h"

/* Where firmware's root pointer (RSDP) is. A front end that never calls this has no tables. */
void acpi_attach(const void *rsdp);

/* The table with this signature, if its checksum is right. */
struct bytes acpi_table(const char signature[4]);

/* A range of buses whose configuration space is mapped into memory (ECAM). */
struct ecam_window {
    u64 base; /* of bus 0, even if the first bus is higher */
    uint16_t segment;
    uint8_t first_bus, last_bus;
    uint32_t reserved;
};

/* False past the last window. */
bool mcfg_window(struct bytes mcfg, size_t index, struct ecam_window *window);

/* Whether the memory lies wholly in one range of the proximity domain of the CPU with this id. */
bool srat_is_local(struct bytes srat, uint32_t apic_id, u64 start, u64 size);

/* How many proximity domains the CPUs with these ids lie in. It stops counting at 16. */
unsigned srat_count_domains(struct bytes srat, uint32_t first_id, uint32_t ids);

/* The console's port. False if there is none, it is no 16550, or it lies above 4 GiB. */
bool spcr_port(struct bytes spcr, struct serial_port *port);
