/* The flattened form, version 17. A node is the offset of its name in the structure block. */
#include "lib/firmware/devicetree.h"

#define MAGIC   0xd00dfeed
#define VERSION 17
#define CELL    sizeof(uint32_t)

enum header_field {
    HEADER_MAGIC,
    HEADER_TOTAL_SIZE,
    HEADER_STRUCTURE,
    HEADER_STRINGS,
    HEADER_RESERVATIONS,
    HEADER_VERSION,
    HEADER_LAST_COMPATIBLE,
    HEADER_BOOT_CPU,
    HEADER_STRINGS_SIZE,
    HEADER_STRUCTURE_SIZE,
};

enum token_kind {
    FDT_BEGIN_NODE = 1,
    FDT_END_NODE = 2,
    FDT_PROP = 3,
    FDT_NOP = 4,
    FDT_END = 9, /* also stands for anything malformed */
};

/* It is small enough to stay in registers, since every lookup walks over many. */
struct token {
    enum token_kind kind;
    uint32_t start, next;
};

/* The cells of a property, before its value. */
enum {
    PROPERTY_SIZE = 1,
    PROPERTY_NAME,
    PROPERTY_CELLS,
};

static uint32_t cell_at(const void *bytes, size_t index)
{
    const uint8_t *at = (const uint8_t *)bytes + index * CELL;

    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static struct token token_at(const struct tree *tree, size_t offset)
{
    const struct token end = {.kind = FDT_END};
    struct bytes block = tree->structure;

    if (offset > block.size || block.size - offset < CELL)
        return end;

    const uint8_t *at = block.data + offset;
    size_t room = block.size - offset, size = CELL;
    uint32_t kind = cell_at(at, 0);

    if (kind == FDT_PROP) {
        size = PROPERTY_CELLS * CELL;
        if (room < size || cell_at(at, PROPERTY_SIZE) > room - size ||
            cell_at(at, PROPERTY_NAME) >= tree->strings.size)
            return end;
        size += cell_at(at, PROPERTY_SIZE);
    } else if (kind == FDT_BEGIN_NODE) {
        while (size < room && at[size])
            size++;
        if (size++ == room)
            return end;
    } else if (kind != FDT_END_NODE && kind != FDT_NOP) {
        return end;
    }
    return (struct token){kind, (uint32_t)offset, (uint32_t)align_up(offset + size, CELL)};
}

static node_t node_of(struct token token)
{
    return token.kind == FDT_BEGIN_NODE ? token.start + (node_t)CELL : 0;
}

static struct token opening(const struct tree *tree, node_t node)
{
    return token_at(tree, node ? node - CELL : SIZE_MAX);
}

/* The node that begins at the next token that is not a property, if one does. */
static node_t node_after(const struct tree *tree, struct token token)
{
    if (token.kind == FDT_END)
        return 0;
    do
        token = token_at(tree, token.next);
    while (token.kind == FDT_PROP || token.kind == FDT_NOP);
    return node_of(token);
}

static node_t first_child(const struct tree *tree, node_t node)
{
    return node_after(tree, opening(tree, node));
}

static node_t next_sibling(const struct tree *tree, node_t node)
{
    struct token token = opening(tree, node);

    for (size_t depth = 1; depth && token.kind != FDT_END;) {
        token = token_at(tree, token.next);
        depth += (token.kind == FDT_BEGIN_NODE) - (token.kind == FDT_END_NODE);
    }
    return node_after(tree, token);
}

static bool spells(const char *stored, const char *name)
{
    while (*name && *stored == *name) {
        stored++;
        name++;
    }
    return *stored == *name;
}

const char *flat_name(const struct tree *tree, node_t node)
{
    return node_of(opening(tree, node)) ? (const char *)tree->structure.data + node : "";
}

static size_t property(const struct tree *tree, node_t node, const char *name, void *value,
                       size_t size)
{
    struct token token = opening(tree, node);

    if (token.kind != FDT_BEGIN_NODE)
        return NO_PROPERTY;
    do {
        token = token_at(tree, token.next);

        const uint8_t *at = tree->structure.data + token.start;
        if (token.kind == FDT_PROP &&
            spells((const char *)tree->strings.data + cell_at(at, PROPERTY_NAME), name)) {
            memcpy(value, at + PROPERTY_CELLS * CELL, MIN(size, cell_at(at, PROPERTY_SIZE)));
            return cell_at(at, PROPERTY_SIZE);
        }
    } while (token.kind == FDT_PROP || token.kind == FDT_NOP);

    /* Open Firmware has this property on every node; a flattened tree may leave it out. */
    if (!spells("name", name))
        return NO_PROPERTY;

    const char *own_name = flat_name(tree, node), *unit = strchr(own_name, '@');
    size_t length = unit ? (size_t)(unit - own_name) : strlen(own_name);

    memcpy(value, own_name, MIN(size, length));
    return length;
}

node_t flat_next_node(const struct tree *tree, node_t node)
{
    struct token token = opening(tree, node);

    while (token.kind != FDT_END) {
        token = token_at(tree, token.next);
        if (node_of(token))
            break;
    }
    return node_of(token);
}

/* A node lies within the last child that begins before it. */
node_t flat_parent(const struct tree *tree, node_t node)
{
    for (node_t parent = tree->root, within; parent; parent = within) {
        within = 0;
        for_each_child (child, tree, parent) {
            if (child == node)
                return parent;
            if (child > node)
                break;
            within = child;
        }
    }
    return 0;
}

static node_t with_phandle(const struct tree *tree, uint32_t phandle)
{
    for (node_t node = tree->root; phandle && node; node = flat_next_node(tree, node)) {
        if (tree_number(tree, node, "phandle") == phandle ||
            tree_number(tree, node, "linux,phandle") == phandle)
            return node;
    }
    return 0;
}

size_t flat_size(const void *header)
{
    return cell_at(header, HEADER_MAGIC) == MAGIC ? cell_at(header, HEADER_TOTAL_SIZE) : 0;
}

uint32_t flat_boot_cpu(const void *header)
{
    return cell_at(header, HEADER_BOOT_CPU);
}

/* A block that does not lie wholly in the blob is empty. */
static struct bytes block_of(struct bytes blob, size_t offset, size_t size)
{
    return offset <= blob.size && size <= blob.size - offset
               ? (struct bytes){blob.data + offset, size}
               : (struct bytes){0};
}

bool flat_open(struct bytes blob, struct tree *tree)
{
    const uint8_t *header = blob.data;

    if (blob.size < FLAT_HEADER_SIZE || !flat_size(header) || flat_size(header) > blob.size ||
        blob.size > INT32_MAX || cell_at(header, HEADER_VERSION) < VERSION ||
        cell_at(header, HEADER_LAST_COMPATIBLE) > VERSION)
        return false;

    size_t reservations = cell_at(header, HEADER_RESERVATIONS);
    *tree = (struct tree){
        .first_child = first_child,
        .next_sibling = next_sibling,
        .with_phandle = with_phandle,
        .property = property,
        .structure = block_of(blob, cell_at(header, HEADER_STRUCTURE),
                              cell_at(header, HEADER_STRUCTURE_SIZE)),
        .strings =
            block_of(blob, cell_at(header, HEADER_STRINGS), cell_at(header, HEADER_STRINGS_SIZE)),
        .reservations = block_of(blob, reservations, blob.size - reservations),
    };
    /* So that every name which starts in the block also ends there. */
    while (tree->strings.size && tree->strings.data[tree->strings.size - 1])
        tree->strings.size--;
    tree->root = node_after(tree, (struct token){.kind = FDT_NOP});
    return tree->root;
}

bool flat_reservation(const struct tree *tree, size_t index, struct span *span)
{
    if (index >= tree->reservations.size / (2 * sizeof(u64)))
        return false;

    const uint8_t *entry = tree->reservations.data + index * 2 * sizeof(u64);
    u64 size = big_endian(entry + sizeof(u64), sizeof(u64));

    span->start = big_endian(entry, sizeof(u64));
    span->end = span->start + MIN(size, ~span->start);
    return size;
}
