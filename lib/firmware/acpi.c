#include "lib/firmware/acpi.h"

#define HEADER_SIZE  36
#define LARGEST_SIZE (16 * MIB)
#define MCFG_ENTRIES 44
#define SRAT_ENTRIES 48

_Static_assert(sizeof(struct ecam_window) == 16, "it is an entry of MCFG");

static struct bytes root;
static size_t root_entry_size;

/* Fields are little-endian and need not be aligned. */
static u64 number_at(const uint8_t *field, size_t size)
{
    u64 value = 0;

    while (size--)
        value = value << 8 | field[size];
    return value;
}

/* With no bytes unless there is a sound table with this signature at the address. */
static struct bytes table_at(u64 address, const char signature[4])
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const uint8_t *table = (const uint8_t *)(uintptr_t)address;
    uint8_t sum = 0;

    if (!table || (uintptr_t)table != address || memcmp(table, signature, 4) != 0)
        return (struct bytes){0};

    size_t size = (size_t)number_at(table + 4, 4);
    if (size < HEADER_SIZE || size > LARGEST_SIZE)
        return (struct bytes){0};
    for (size_t i = 0; i < size; i++)
        sum += table[i];
    return sum ? (struct bytes){0} : (struct bytes){table, size};
}

void acpi_attach(const void *rsdp)
{
    enum {
        REVISION = 15,
        RSDT_ADDRESS = 16,
        XSDT_ADDRESS = 24
    };
    const uint8_t *pointer = rsdp;

    root = (struct bytes){0};
    root_entry_size = 8;
    if (pointer && pointer[REVISION] >= 2)
        root = table_at(number_at(pointer + XSDT_ADDRESS, 8), "XSDT");
    if (pointer && !root.data) {
        root = table_at(number_at(pointer + RSDT_ADDRESS, 4), "RSDT");
        root_entry_size = 4;
    }
}

struct bytes acpi_table(const char signature[4])
{
    struct bytes table = {0};

    for (size_t at = HEADER_SIZE; !table.data && at + root_entry_size <= root.size;
         at += root_entry_size)
        table = table_at(number_at(root.data + at, root_entry_size), signature);
    return table;
}

bool mcfg_window(struct bytes mcfg, size_t index, struct ecam_window *window)
{
    size_t at = MCFG_ENTRIES + index * sizeof(*window);

    if (at + sizeof(*window) > mcfg.size)
        return false;
    memcpy(window, mcfg.data + at, sizeof(*window));
    return true;
}

/* A kind of SRAT entry: its type, its size and where its flags are. Bit 0 of those enables it. */
struct affinity {
    uint8_t type, size, flags;
};

static const struct affinity apic = {0, 16, 4}, memory = {1, 40, 28}, x2apic = {2, 24, 12};

/* The next enabled entry of that kind, or NULL. `previous` starts as NULL. */
static const uint8_t *srat_next(struct bytes srat, struct affinity kind, const uint8_t *previous)
{
    size_t at = previous ? (size_t)(previous - srat.data) + previous[1] : SRAT_ENTRIES;

    for (; at + kind.size <= srat.size && srat.data[at + 1]; at += srat.data[at + 1]) {
        const uint8_t *entry = srat.data + at;

        if (entry[0] == kind.type && entry[1] >= kind.size && (entry[kind.flags] & 1))
            return entry;
    }
    return NULL;
}

static s64 domain_of_cpu(struct bytes srat, uint32_t apic_id)
{
    for (const uint8_t *entry = NULL; (entry = srat_next(srat, apic, entry));) {
        if (entry[3] == apic_id)
            return (s64)(entry[2] | number_at(entry + 9, 3) << 8);
    }
    for (const uint8_t *entry = NULL; (entry = srat_next(srat, x2apic, entry));) {
        if (number_at(entry + 8, 4) == apic_id)
            return (s64)number_at(entry + 4, 4);
    }
    return -1;
}

bool srat_is_local(struct bytes srat, uint32_t apic_id, u64 start, u64 size)
{
    s64 domain = domain_of_cpu(srat, apic_id);

    for (const uint8_t *entry = NULL; (entry = srat_next(srat, memory, entry));) {
        u64 base = number_at(entry + 8, 8), length = number_at(entry + 16, 8);

        if ((s64)number_at(entry + 2, 4) == domain && start >= base && size <= length &&
            start - base <= length - size)
            return true;
    }
    return false;
}

unsigned srat_count_domains(struct bytes srat, uint32_t first_id, uint32_t ids)
{
    s64 domains[16];
    unsigned count = 0;

    for (uint32_t i = 0; i < ids && count < ARRAY_SIZE(domains); i++) {
        unsigned seen = 0;

        domains[count] = domain_of_cpu(srat, first_id + i);
        while (domains[seen] != domains[count])
            seen++;
        count += seen == count && domains[count] >= 0;
    }
    return count;
}

bool spcr_port(struct bytes spcr, struct serial_port *port)
{
    enum {
        INTERFACE = 36,
        SPACE = 40,
        ACCESS_SIZE = 43,
        ADDRESS = 44,
        BAUD = 58
    };
    const uint8_t full_16550 = 0, subset_16550 = 1, sized_16550 = 0x12;
    const uint8_t in_memory = 0, in_ports = 1, dword_access = 3;
    static const unsigned bauds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};

    if (spcr.size <= BAUD)
        return false;

    uint8_t kind = spcr.data[INTERFACE], space = spcr.data[SPACE], access = spcr.data[ACCESS_SIZE];
    u64 address = number_at(spcr.data + ADDRESS, 8);

    /* An address of 0 says that redirection is switched off. */
    if ((kind != full_16550 && kind != subset_16550 && kind != sized_16550) || space > in_ports ||
        !address || address > (space == in_memory ? UINT32_MAX : UINT16_MAX) ||
        (space == in_memory && access > dword_access))
        return false;
    *port = (struct serial_port){
        .in_memory = space == in_memory,
        .stride = space == in_memory && access ? 1U << (access - 1) : 1,
        .address = address,
        .baud = spcr.data[BAUD] < ARRAY_SIZE(bauds) ? bauds[spcr.data[BAUD]] : 0,
    };
    port->width = port->stride;
    return true;
}
