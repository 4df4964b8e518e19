#include "lib/firmware/devicetree.h"

#include "lib/base/text.h"

#define CELL           sizeof(uint32_t)
#define MOST_REG_CELLS 64

u64 big_endian(const void *bytes, size_t count)
{
    u64 value = 0;

    for (size_t i = 0; i < count; i++)
        value = value << 8 | ((const uint8_t *)bytes)[i];
    return value;
}

bool tree_text(const struct tree *tree, node_t node, const char *name, char *text, size_t size)
{
    size_t length = tree->property(tree, node, name, text, size);

    if (length == NO_PROPERTY)
        length = 0;

    bool whole = length < size || !text[size - 1];
    text[MIN(length, size - 1)] = 0;
    return whole;
}

bool tree_text_is(const struct tree *tree, node_t node, const char *property, const char *value)
{
    char text[64];

    tree_text(tree, node, property, text, sizeof(text));
    return text_equal(text, value);
}

node_t tree_child_with(const struct tree *tree, node_t parent, const char *property,
                       const char *value)
{
    for_each_child (child, tree, parent) {
        if (tree_text_is(tree, child, property, value))
            return child;
    }
    return 0;
}

bool tree_has(const struct tree *tree, node_t node, const char *name)
{
    char unused;

    return tree->property(tree, node, name, &unused, 0) != NO_PROPERTY;
}

bool tree_is_enabled(const struct tree *tree, node_t node)
{
    char status[16];

    tree_text(tree, node, "status", status, sizeof(status));
    return !*status || text_after(status, "ok");
}

u64 tree_number(const struct tree *tree, node_t node, const char *name)
{
    uint8_t value[2 * CELL];
    size_t length = tree->property(tree, node, name, value, sizeof(value));

    return length == CELL || length == 2 * CELL ? big_endian(value, length) : 0;
}

size_t tree_cells(const struct tree *tree, node_t node, const char *name, uint32_t *cells,
                  size_t most)
{
    size_t length = tree->property(tree, node, name, cells, most * CELL);
    size_t count = length == NO_PROPERTY ? 0 : MIN(length / CELL, most);

    for (size_t i = 0; i < count; i++)
        cells[i] = (uint32_t)big_endian(&cells[i], CELL);
    return count;
}

bool tree_reg(const struct tree *tree, node_t parent, node_t node, size_t index, struct span *span)
{
    uint8_t reg[MOST_REG_CELLS * CELL];
    size_t length = tree->property(tree, node, "reg", reg, sizeof(reg));
    u64 address_cells = tree_number(tree, parent, "#address-cells");
    u64 size_cells = tree_number(tree, parent, "#size-cells");

    if (length == NO_PROPERTY || !address_cells || address_cells > 2 || size_cells > 2)
        return false;

    size_t address = (size_t)address_cells * CELL, size = (size_t)size_cells * CELL;
    if (index >= MIN(length, sizeof(reg)) / (address + size))
        return false;

    const uint8_t *entry = reg + index * (address + size);
    span->start = big_endian(entry, address);
    return !__builtin_add_overflow(span->start, big_endian(entry + address, size), &span->end);
}
