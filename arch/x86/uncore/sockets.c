/* The memory of each socket, by ACPI's SRAT table. */
#include "lib/hw/sockets.h"

#include "arch/x86/mtrr.h"
#include "lib/firmware/acpi.h"
#include "lib/hw/frontend.h"

#define LEAST_FRAME (2 * MIB)

/* The argument of is_local(), which as a callback can take none. */
static struct {
    struct bytes srat;
    uint32_t apic_id;
} wanted;

static bool is_local(u64 start, u64 size)
{
    return srat_is_local(wanted.srat, wanted.apic_id, start, size) &&
           mtrr_all_write_back(start, size);
}

static void *alloc_local(const struct cpu_location *cpu, size_t bytes)
{
    wanted.srat = acpi_table("SRAT");
    wanted.apic_id = cpu->id;
    return wanted.srat.data ? frontend_alloc_in_frame(
                                  bytes, MAX(BIT(bit_length(bytes - 1)), LEAST_FRAME), is_local)
                            : NULL;
}

const struct socket_services arch_socket_services = {arch_locate, alloc_local};
