/* What must hold of a layout before any of its registers is touched. */
#include "lib/hw/pci.h"
#include "lib/tables/box_type.h"

#define PCI_HEADER 0x40 /* below it lie the command register and the BARs */

bool box_check_pci_offsets(const struct box_layout *layout)
{
    u64 last = layout->counters ? layout->counters - 1 : 0;
    const u64 offsets[] = {
        layout->control,
        layout->control + (layout->control ? last : 0) * layout->control_stride,
        layout->counter,
        layout->counter + (layout->counter ? last : 0) * layout->counter_stride,
        layout->fixed_control,
        layout->fixed_counter,
        layout->filters[0],
        layout->filters[1],
        layout->box_control,
        layout->ready,
    };

    for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
        if (offsets[i] &&
            (offsets[i] % 4 || offsets[i] < PCI_HEADER || offsets[i] > PCI_SPACE_SIZE - 8))
            return bad_input("a register would be at 0x%llx; a PCI box's are at multiples of 4 "
                             "from 0x%x to 0x%x",
                             offsets[i], PCI_HEADER, PCI_SPACE_SIZE - 8);
    }
    return (layout->control_stride | layout->counter_stride) % 4 == 0 ||
           bad_input("a PCI box's strides are multiples of 4");
}

const char *box_type_obstacle(const struct box_type *type)
{
    const struct box_layout *layout = &type->layout;

    if (layout->unsupported && *layout->unsupported)
        return layout->unsupported;
    if (!box_type_instances(type))
        return "its 'box' line needs 'devices', 'offsets' or 'boxes'";
    vec_for_each (range, &type->free) {
        if (layout->space != SPACE_MSR || layout->counters)
            return "free-running counters need a type of MSR box to themselves";
        if (range->offsets.count && range->offsets.count != layout->offsets.count)
            return "a 'free' line needs an offset for each box";
    }
    if (!type->free.count && (!layout->counters || !layout->control || !layout->counter))
        return "its 'box' line needs 'counters', 'control' and 'counter'";
    if (layout->space == SPACE_PCI && (!layout->control_stride || !layout->counter_stride))
        return "its 'box' line needs 'control-stride' and 'counter-stride'";
    if (!layout->fixed_control != !layout->fixed_counter)
        return "its 'box' line needs both 'fixed-control' and 'fixed-counter'";
    return NULL;
}
