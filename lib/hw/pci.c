#include "lib/hw/pci.h"

#include "lib/base/format.h"
#include "lib/base/text.h"

static struct bytes mcfg;

const char *pci_name(struct arena *arena, u64 address)
{
    return format(arena, "%04llx:%02llx:%02llx.%llx", field_get(PCI_SEGMENT, address),
                  field_get(PCI_BUS, address), field_get(PCI_DEVICE, address),
                  field_get(PCI_FUNCTION, address));
}

static bool parse_part(const char *digits, u64 field, u64 *address)
{
    u64 value;

    if (!digits || !parse_hex(digits, &value) || value > field_get(field, field))
        return false;
    *address |= field_put(field, value);
    return true;
}

bool pci_parse(struct arena *arena, const char *text, u64 *address)
{
    char *rest = text_copy(arena, text);
    const char *segment = "0", *bus = text_split(&rest, ':');

    if (rest && strchr(rest, ':')) {
        segment = bus;
        bus = text_split(&rest, ':');
    }

    const char *device = rest ? text_split(&rest, '.') : NULL;
    *address = 0;
    return parse_part(segment, PCI_SEGMENT, address) && parse_part(bus, PCI_BUS, address) &&
           parse_part(device, PCI_DEVICE, address) && parse_part(rest, PCI_FUNCTION, address);
}

void pci_find_windows(void)
{
    mcfg = acpi_table("MCFG");
}

bool pci_window(size_t index, struct ecam_window *window)
{
    if (!mcfg_window(mcfg, index, window))
        return false;

    u64 last = window->base + field_put(PCI_BUS, window->last_bus) + MIB - 1;
    if (!window->base || (uintptr_t)last != last)
        *window = (struct ecam_window){.first_bus = 1};
    return true;
}

uintptr_t pci_mapped_at(u64 address)
{
    u64 bus = field_get(PCI_BUS, address);
    struct ecam_window window;

    for (size_t i = 0; pci_window(i, &window); i++) {
        if (window.segment == field_get(PCI_SEGMENT, address) && bus >= window.first_bus &&
            bus <= window.last_bus)
            return (uintptr_t)(window.base + (address & ~PCI_SEGMENT));
    }
    return 0;
}

const char *pci_obstacle(u64 address)
{
    if (pci_mapped_at(address))
        return NULL;
    if (address & PCI_SEGMENT)
        return "ACPI's MCFG table maps no such bus, and ports 0xcf8/0xcfc reach only segment 0";
    return (address & PCI_OFFSET) < PCI_PORTS_REACH
               ? NULL
               : "no ACPI MCFG table maps its bus, and ports 0xcf8/0xcfc cannot reach offsets "
                 "above 0xff";
}
