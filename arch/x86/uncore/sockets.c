#include "arch/x86/uncore/sockets.h"

#include "arch/x86/cpuid.h"
#include "arch/x86/frontend.h"
#include "arch/x86/mtrr.h"
#include "lib/firmware/acpi.h"

#define LEAF_TOPOLOGY 0xb
#define LEAST_FRAME   (2 * MIB)

/* What the search for memory is after. Its callback takes no argument. */
static struct {
    struct bytes srat;
    uint32_t apic_id;
} wanted;

static void locate(struct whereabouts *cpu)
{
    struct cpuid threads = cpuid(LEAF_TOPOLOGY, 0), cores = cpuid(LEAF_TOPOLOGY, 1);
    unsigned in_core = (uint16_t)threads.ebx, in_socket = (uint16_t)cores.ebx;

    /* Every part that has boxes has this leaf. */
    *cpu = (struct whereabouts){.id = cpuid(1, 0).ebx >> 24};
    if (in_core)
        *cpu = (struct whereabouts){threads.edx, threads.edx >> field_get(BITS(4, 0), cores.eax),
                                    in_socket / in_core};
}

static bool is_local(u64 start, u64 size)
{
    return srat_is_local(wanted.srat, wanted.apic_id, start, size) &&
           mtrr_all_write_back(start, size);
}

static void *alloc_local(const struct whereabouts *cpu, size_t bytes)
{
    wanted.srat = acpi_table("SRAT");
    wanted.apic_id = cpu->id;
    return wanted.srat.data ? frontend_alloc_in_frame(
                                  bytes, MAX(BIT(bit_length(bytes - 1)), LEAST_FRAME), is_local)
                            : NULL;
}

const struct socket_services x86_socket_services = {locate, alloc_local};
