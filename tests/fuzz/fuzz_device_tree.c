#include "tests/fuzz/harness.h"

#include "lib/firmware/devicetree.h"

#define DEEPEST 8

static void visit(const struct tree *tree, node_t parent, unsigned depth)
{
    for_each_child (node, tree, parent) {
        struct span span;
        uint32_t cells[4];
        char text[16];

        tree_text(tree, node, "bootargs", text, sizeof(text));
        tree_cells(tree, node, "reg", cells, ARRAY_SIZE(cells));
        for (size_t i = 0; tree_reg(tree, parent, node, i, &span); i++)
            continue;
        tree->with_phandle(tree, (uint32_t)tree_number(tree, node, "l2-cache"));
        if (depth < DEEPEST)
            visit(tree, node, depth + 1);
    }
}

void fuzz(struct arena *arena, struct bytes input)
{
    struct tree tree;
    struct serial_port port;
    struct span span;

    (void)arena;
    if (!flat_open(input, &tree))
        return;
    for (size_t i = 0; flat_reservation(&tree, i, &span); i++)
        continue;
    tree_child_with(&tree, tree.root, "name", "chosen");
    tree_serial_port(&tree, tree_console(&tree), &port);
    tree_serial_port(&tree, tree_next_serial(&tree, tree.root), &port);
    visit(&tree, tree.root, 0);
}
