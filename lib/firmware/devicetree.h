/* A device tree, whether it is a flattened one in memory or lies behind Open Firmware's calls. */
#pragma once

#include "lib/base/platform.h"
#include "lib/firmware/serial_port.h"

/* 0 is no node. Every function accepts it, and finds nothing there. */
typedef uint32_t node_t;

#define NO_PROPERTY SIZE_MAX

struct tree {
    node_t root;
    node_t (*first_child)(const struct tree *tree, node_t node);
    node_t (*next_sibling)(const struct tree *tree, node_t node);
    node_t (*with_phandle)(const struct tree *tree, uint32_t phandle);
    /* Copies at most `size` bytes, and returns the whole length or NO_PROPERTY. */
    size_t (*property)(const struct tree *tree, node_t node, const char *name, void *value,
                       size_t size);
    struct bytes structure, strings, reservations; /* the blocks of a flattened tree */
};

#define for_each_child(child, tree, parent)                                                        \
    for (node_t child = (tree)->first_child(tree, parent); child;                                  \
         child = (tree)->next_sibling(tree, child))

struct span {
    u64 start, end;
};

u64 big_endian(const void *bytes, size_t count);

/* The first child whose text property has this value. "name" leaves out the unit address. */
node_t tree_child_with(const struct tree *tree, node_t parent, const char *property,
                       const char *value);
bool tree_text_is(const struct tree *tree, node_t node, const char *property, const char *value);

/* Always terminates `text`. A missing property is empty; one that is too long is cut, and false. */
bool tree_text(const struct tree *tree, node_t node, const char *name, char *text, size_t size);

bool tree_has(const struct tree *tree, node_t node, const char *name);

/* By its "status". */
bool tree_is_enabled(const struct tree *tree, node_t node);

/* A property of one or two cells, or 0. */
u64 tree_number(const struct tree *tree, node_t node, const char *name);

/* Reads at most `most` cells, and returns how many. */
size_t tree_cells(const struct tree *tree, node_t node, const char *name, uint32_t *cells,
                  size_t most);

/* Entry `index` of a node's "reg". False if there is none, or its end overflows. */
bool tree_reg(const struct tree *tree, node_t parent, node_t node, size_t index, struct span *span);

/* Flattened trees. Nothing is read beyond `blob`, whatever it holds. */

#define FLAT_HEADER_SIZE 40

/* From the header: the size of the whole, or 0 if it is no tree; and the CPU that was booted. */
size_t flat_size(const void *header);
uint32_t flat_boot_cpu(const void *header);

bool flat_open(struct bytes blob, struct tree *tree);

/* Entry `index` of the memory reservation block. False at its end. */
bool flat_reservation(const struct tree *tree, size_t index, struct span *span);

/* With its unit address. */
const char *flat_name(const struct tree *tree, node_t node);

node_t flat_parent(const struct tree *tree, node_t node);

/* Through the whole tree, in the order of its source. */
node_t flat_next_node(const struct tree *tree, node_t node);

/* The node that /chosen names as the console, by its path or by an alias. 0 if there is none. */
node_t tree_console(const struct tree *tree);

/* The first 16550 after `node` that is not disabled. */
node_t tree_next_serial(const struct tree *tree, node_t node);

/* Returns NULL, or what is wrong with the node, as the rest of a sentence about it. */
const char *tree_serial_port(const struct tree *tree, node_t node, struct serial_port *port);
