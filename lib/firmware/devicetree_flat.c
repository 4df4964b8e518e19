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

struct token {
    enum {
        FDT_BEGIN_NODE = 1,
        FDT_END_NODE = 2,
        FDT_PROP = 3,
        FDT_NOP = 4,
        FDT_END = 9, /* also stands for anything malformed */
    } kind;
    size_t next;
    node_t node;
    struct bytes name, value;
};

static uint32_t cell_at(const void *bytes, size_t index)
{
    return (uint32_t)big_endian((const uint8_t *)bytes + index * CELL, CELL);
}

/* With no data if it is not terminated inside the block. */
static struct bytes text_at(struct bytes block, size_t offset)
{
    for (size_t end = offset; end < block.size; end++) {
        if (!block.data[end])
            return (struct bytes){block.data + offset, end - offset};
    }
    return (struct bytes){0};
}

static struct token token_at(const struct tree *tree, size_t offset)
{
    static const struct token end = {.kind = FDT_END};
    struct bytes block = tree->structure;

    if (offset > block.size || block.size - offset < CELL)
        return end;

    const uint8_t *at = block.data + offset;
    size_t room = block.size - offset;
    struct token token = {cell_at(at, 0), .next = offset + CELL};

    switch (token.kind) {
    case FDT_BEGIN_NODE:
        token.node = (node_t)token.next;
        token.name = text_at(block, token.next);
        token.next += (size_t)align_up(token.name.size + 1, CELL);
        return token.name.data ? token : end;
    case FDT_PROP:
        if (room < 3 * CELL || cell_at(at, 1) > room - 3 * CELL)
            return end;
        token.value = (struct bytes){at + 3 * CELL, cell_at(at, 1)};
        token.name = text_at(tree->strings, cell_at(at, 2));
        token.next += 2 * CELL + (size_t)align_up(token.value.size, CELL);
        return token.name.data ? token : end;
    case FDT_END_NODE:
    case FDT_NOP:
        return token;
    default:
        return end;
    }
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
    return token.node;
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

static bool spells(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
}

static size_t property(const struct tree *tree, node_t node, const char *name, void *value,
                       size_t size)
{
    struct token token = opening(tree, node);
    struct bytes own_name = token.name;

    if (token.kind != FDT_BEGIN_NODE)
        return NO_PROPERTY;
    do {
        token = token_at(tree, token.next);
        if (token.kind == FDT_PROP && spells(token.name, name)) {
            memcpy(value, token.value.data, MIN(size, token.value.size));
            return token.value.size;
        }
    } while (token.kind == FDT_PROP || token.kind == FDT_NOP);

    /* Open Firmware has this property on every node; a flattened tree may leave it out. */
    if (!spells((struct bytes){(const uint8_t *)name, strlen(name)}, "name"))
        return NO_PROPERTY;

    size_t length = 0;
    while (length < own_name.size && own_name.data[length] != '@')
        length++;
    memcpy(value, own_name.data, MIN(size, length));
    return length;
}

static node_t with_phandle(const struct tree *tree, uint32_t phandle)
{
    for (struct token token = opening(tree, tree->root); phandle && token.kind != FDT_END;
         token = token_at(tree, token.next)) {
        if (tree_number(tree, token.node, "phandle") == phandle ||
            tree_number(tree, token.node, "linux,phandle") == phandle)
            return token.node;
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
        cell_at(header, HEADER_VERSION) < VERSION ||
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
