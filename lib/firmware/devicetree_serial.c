/* The console of a flattened tree: its node, and the 16550 that the node describes. */
#include "lib/base/text.h"
#include "lib/firmware/devicetree.h"

#define MOST_PATH        256
#define MOST_RANGE_CELLS 128
#define MOST_REG_SHIFT   12

/* The specification's, for a bus that states none. */
#define USUAL_ADDRESS_CELLS 2
#define USUAL_SIZE_CELLS    1

/* One step of a path: a name, with a unit address unless the first of that name is meant. */
static node_t child_at(const struct tree *tree, node_t parent, const char *step)
{
    for_each_child (child, tree, parent) {
        const char *rest = text_after(flat_name(tree, child), step);

        if (rest && (!*rest || *rest == '@'))
            return child;
    }
    return 0;
}

/* Fills in `path`, and returns the options that follow it, such as "115200n8", or NULL. */
static char *stdout_path(const struct tree *tree, char path[MOST_PATH])
{
    node_t chosen = child_at(tree, tree->root, "chosen");

    tree_text(tree, chosen, "stdout-path", path, MOST_PATH);
    if (!*path) /* the older name, which skiboot still uses */
        tree_text(tree, chosen, "linux,stdout-path", path, MOST_PATH);
    text_split(&path, ':');
    return path;
}

static node_t follow(const struct tree *tree, node_t node, char *steps)
{
    while (steps && *steps)
        node = child_at(tree, node, text_split(&steps, '/'));
    return node;
}

node_t tree_console(const struct tree *tree)
{
    char stated[MOST_PATH], aliased[MOST_PATH], *rest = stated;

    stdout_path(tree, stated);
    if (*stated == '/')
        return follow(tree, tree->root, stated + 1);
    tree_text(tree, child_at(tree, tree->root, "aliases"), text_split(&rest, '/'), aliased,
              sizeof(aliased));
    return *aliased == '/' ? follow(tree, follow(tree, tree->root, aliased + 1), rest) : 0;
}

static bool is_16550(const struct tree *tree, node_t node)
{
    static const char *const kinds[] = {"ns16550", "ns16550a", "ns16450",         "ns16750",
                                        "ns16850", "ns8250",   "snps,dw-apb-uart"};
    char list[MOST_PATH + 1] = {0};

    tree->property(tree, node, "compatible", list, MOST_PATH - 1);
    for (const char *each = list; *each; each += strlen(each) + 1) {
        for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
            if (text_equal(each, kinds[i]))
                return true;
        }
    }
    return false;
}

node_t tree_next_serial(const struct tree *tree, node_t node)
{
    do
        node = flat_next_node(tree, node);
    while (node && !(is_16550(tree, node) && tree_is_enabled(tree, node)));
    return node;
}

/* The third cell of a PCI address has flags, of which these say what space it lies in. */
#define PCI_SPACE BITS(25, 24)

struct bus {
    node_t node;
    size_t address_cells, size_cells;
};

struct bus_address {
    u64 space, offset;
};

/* False if its addresses or sizes are too wide. */
static bool bus_above(const struct tree *tree, node_t node, struct bus *bus)
{
    node_t parent = flat_parent(tree, node);
    uint32_t address_cells = USUAL_ADDRESS_CELLS, size_cells = USUAL_SIZE_CELLS;

    tree_cells(tree, parent, "#address-cells", &address_cells, 1);
    tree_cells(tree, parent, "#size-cells", &size_cells, 1);
    *bus = (struct bus){parent, address_cells, size_cells};
    return parent && address_cells && address_cells <= 3 && size_cells <= 2;
}

static u64 joined(const uint32_t *cells, size_t count)
{
    return count ? (count > 1 ? (u64)cells[count - 2] << 32 : 0) | cells[count - 1] : 0;
}

static struct bus_address address_on(const struct bus *bus, const uint32_t *cells)
{
    return (struct bus_address){bus->address_cells == 3 ? cells[0] & PCI_SPACE : 0,
                                joined(cells, bus->address_cells)};
}

/* Takes an address from one bus to the one above it. An empty "ranges" leaves it as it is. */
static bool cross(const struct tree *tree, const struct bus *bus, const struct bus *above,
                  struct bus_address *address)
{
    uint32_t cells[MOST_RANGE_CELLS];
    size_t count = tree_cells(tree, bus->node, "ranges", cells, ARRAY_SIZE(cells));
    size_t step = bus->address_cells + above->address_cells + bus->size_cells;

    for (const uint32_t *range = cells; (size_t)(range - cells) + step <= count; range += step) {
        struct bus_address from = address_on(bus, range);
        struct bus_address to = address_on(above, range + bus->address_cells);
        u64 offset = address->offset - from.offset;

        if (from.space == address->space && address->offset >= from.offset &&
            offset < joined(range + step - bus->size_cells, bus->size_cells)) {
            *address = (struct bus_address){to.space, to.offset + offset};
            return true;
        }
    }
    return !tree->property(tree, bus->node, "ranges", cells, 0);
}

/* Where the processor finds the first entry of a node's "reg". */
static const char *translate(const struct tree *tree, node_t node, u64 *real)
{
    static const char too_wide[] = "lies on a bus whose #address-cells or #size-cells is wrong";
    struct bus bus, above;
    uint32_t reg[3];

    if (!bus_above(tree, node, &bus))
        return too_wide;
    if (tree_cells(tree, node, "reg", reg, ARRAY_SIZE(reg)) < bus.address_cells)
        return "has no reg";

    struct bus_address address = address_on(&bus, reg);
    for (; bus.node != tree->root; bus = above) {
        if (!bus_above(tree, bus.node, &above))
            return too_wide;
        if (!cross(tree, &bus, &above, &address))
            return "lies outside the ranges of its bus";
    }
    *real = address.offset;
    return NULL;
}

/* The options of the console's path come before the node's own property. */
static unsigned speed_of(const struct tree *tree, node_t node)
{
    char path[MOST_PATH];
    const char *options = stdout_path(tree, path);
    unsigned baud = 0;

    for (; options && *options >= '0' && *options <= '9'; options++)
        baud = baud * 10 + (unsigned)(*options - '0');
    return baud ? baud : (unsigned)tree_number(tree, node, "current-speed");
}

static uint32_t clock_of(const struct tree *tree, node_t node)
{
    uint32_t phandle = 0;
    u64 hz = tree_number(tree, node, "clock-frequency");

    if (!hz && tree_cells(tree, node, "clocks", &phandle, 1))
        hz = tree_number(tree, tree->with_phandle(tree, phandle), "clock-frequency");
    return (uint32_t)hz;
}

const char *tree_serial_port(const struct tree *tree, node_t node, struct serial_port *port)
{
    if (!node)
        return "is not in the tree";
    if (!is_16550(tree, node))
        return "is not compatible with ns16550";

    u64 shift = tree_number(tree, node, "reg-shift"), address = 0;
    u64 width = tree_number(tree, node, "reg-io-width");
    const char *wrong = translate(tree, node, &address);

    width = MAX(width, 1);
    address += tree_number(tree, node, "reg-offset");
    if (wrong)
        return wrong;
    if (shift > MOST_REG_SHIFT || (width != 1 && width != 2 && width != 4) || width > BIT(shift) ||
        address % width)
        return "has a reg-io-width that is not 1, 2 or 4, or does not fit its reg and reg-shift";
    *port = (struct serial_port){
        .in_memory = true,
        .stride = 1U << shift,
        .address = address,
        .baud = speed_of(tree, node),
        .clock_hz = clock_of(tree, node),
        .width = (unsigned)width,
        .big_endian = tree_has(tree, node, "big-endian"),
    };
    return NULL;
}
