/* QEMU's device tree states only L1. This adds what real firmware says of the other structures. */
#include "power/machine.h"
#include "qemu/guest.h"

#include <libfdt.h>
#include <stdio.h>

static uint64_t hash_groups;

static int checked(int result)
{
    if (result < 0)
        die("cannot edit the device tree: %s", fdt_strerror(result));
    return result;
}

/* Offsets move with every edit, so nodes are looked up afresh. */
static int cpu_node(const void *tree)
{
    return checked(fdt_node_offset_by_prop_value(tree, -1, "device_type", "cpu", sizeof("cpu")));
}

static void describe_cache(void *tree, int node, struct cache_shape shape, uint32_t next)
{
    checked(fdt_setprop_u32(tree, node, "d-cache-size", shape.bytes));
    checked(fdt_setprop_u32(tree, node, "d-cache-sets", shape.bytes / LINE_BYTES / shape.ways));
    checked(fdt_setprop_u32(tree, node, "d-cache-line-size", LINE_BYTES));
    checked(fdt_setprop_u32(tree, node, "d-cache-block-size", LINE_BYTES));
    if (next)
        checked(fdt_setprop_u32(tree, node, "l2-cache", next));
}

/* Returns the new node's phandle, or 0 if there is no such cache. */
static uint32_t add_cache(void *tree, const char *name, struct cache_shape shape, uint32_t next)
{
    if (!shape.bytes)
        return 0;

    int node = checked(fdt_add_subnode(tree, checked(fdt_path_offset(tree, "/cpus")), name));
    uint32_t phandle = 0;

    checked(fdt_generate_phandle(tree, &phandle));
    checked(fdt_setprop_u32(tree, node, "phandle", phandle));
    checked(fdt_setprop_string(tree, node, "device_type", "cache"));
    checked(fdt_setprop_empty(tree, node, "cache-unified"));
    describe_cache(tree, node, shape, next);
    return phandle;
}

static void describe_cpu(void *tree, const struct machine *machine, uint32_t l2)
{
    const struct tlb_shape *tlb = &machine->shape.tlbs[SHARED_TLB];
    /* IBM's firmware states no ERAT, and repeats the TLB in its place. */
    const struct tlb_shape *data = machine->part == ISA ? &machine->shape.tlbs[DATA_ERAT] : tlb;
    struct cache_shape code = machine->shape.code_cache;
    int node = cpu_node(tree), length;
    char name[32];

    describe_cache(tree, node, machine->shape.caches[LEVEL_L1], l2);
    checked(fdt_setprop_u32(tree, node, "i-cache-size", code.bytes));
    checked(fdt_setprop_u32(tree, node, "i-cache-sets", code.bytes / LINE_BYTES / code.ways));
    checked(fdt_setprop_u32(tree, node, "tlb-size", tlb->entries));
    checked(fdt_setprop_u32(tree, node, "tlb-sets", tlb->entries / tlb->ways));
    checked(fdt_setprop_u32(tree, node, "d-tlb-size", data->entries));
    checked(fdt_setprop_u32(tree, node, "d-tlb-sets", data->entries / data->ways));
    if (data != tlb)
        checked(fdt_setprop_u32(tree, node, "i-tlb-size", machine->shape.tlbs[CODE_ERAT].entries));
    (void)snprintf(name, sizeof(name), "Simulated,%s@0", machine->processor);
    checked(fdt_set_name(tree, node, name));

    /* The second cell is the logarithm of the table's bytes, and a group has 128. */
    const fdt32_t *size = fdt_getprop(tree, node, "ibm,pft-size", &length);

    if (!size || length != 2 * sizeof(*size))
        die("the device tree does not give the size of the hash table");
    hash_groups = fdt32_ld(&size[1]) ? BIT(fdt32_ld(&size[1]) - 7) : 0;
}

void tree_describe(const struct machine *machine)
{
    static const void *described;
    void *tree = guest_ppc_device_tree();

    /* QEMU builds a new tree when the guest negotiates its options. */
    if (tree == described)
        return;
    if (!tree || fdt_check_header(tree))
        die("cannot find QEMU's device tree");
    described = tree;

    uint32_t l3 = add_cache(tree, "l3-cache", machine->shape.caches[LEVEL_L3], 0);

    describe_cpu(tree, machine, add_cache(tree, "l2-cache", machine->shape.caches[LEVEL_L2], l3));
    checked(fdt_setprop_string(tree, 0, "model", "Simulated partition"));
}

uint64_t tree_hash_groups(void)
{
    return hash_groups;
}
