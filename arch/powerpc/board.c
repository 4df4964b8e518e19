#include "arch/powerpc/board.h"

#include "arch/powerpc/firmware.h"
#include "lib/base/freestanding/pages.h"
#include "lib/base/text.h"

/* Real addresses up to here also serve 32-bit firmware, and take few entries to map. */
#define MOST_MEMORY (4 * GIB)

/* Memory is mapped in the large pages of either MMU, unless that would waste much of it. */
#define MEMORY_GRAIN (16 * MIB)
#define SMALL_GRAIN  (2 * MIB)
#define SMALL_MEMORY (128 * MIB)

/* Of "ibm,powerpc-cpu-features". */
#define TREE_ISA_3_0 3000
#define TREE_ISA_3_1 3100

/* A cell of "ibm,processor-radix-AP-encodings" has a page's shift below its encoding. */
#define RADIX_PAGE_SHIFT BITS(28, 0)

struct board board;

node_t board_node(const struct tree *tree, const char *name)
{
    return tree_child_with(tree, tree->root, "name", name);
}

/*
 * Only the range at 0 is used: in a partition with a hash table, real mode reaches no other.
 * A table may yet give the size. Until then little is allocated, and that from the bottom.
 */
static void read_memory(const struct tree *tree)
{
    node_t reserved = board_node(tree, "reserved-memory");
    struct span span;

    for_each_child (node, tree, tree->root) {
        if (!tree_text_is(tree, node, "device_type", "memory"))
            continue;
        for (size_t i = 0; tree_reg(tree, tree->root, node, i, &span); i++) {
            if (!span.start)
                board.core.memory = span.end;
        }
    }
    pages_add(0, MOST_MEMORY);
    for (size_t i = 0; flat_reservation(tree, i, &span); i++)
        pages_reserve(span.start, span.end);
    for_each_child (node, tree, reserved) {
        for (size_t i = 0; tree_reg(tree, reserved, node, i, &span); i++)
            pages_reserve(span.start, span.end);
    }
}

void board_settle_memory(void)
{
    u64 size = MIN(board.core.memory, MOST_MEMORY);

    board.memory_end = size & ~((size < SMALL_MEMORY ? SMALL_GRAIN : MEMORY_GRAIN) - 1);
    pages_reserve(board.memory_end, MOST_MEMORY);
}

/* The core that has the boot thread. */
static node_t find_core(const struct tree *tree, node_t cpus)
{
    for_each_child (node, tree, cpus) {
        uint32_t ids[MOST_THREADS];
        size_t count = tree_cells(tree, node, "ibm,ppc-interrupt-server#s", ids, ARRAY_SIZE(ids));

        for (size_t i = 0; i < count; i++) {
            if (ids[i] == board.thread_id) {
                board.threads = (unsigned)count;
                memcpy(board.thread_ids, ids, count * sizeof(*ids));
                return node;
            }
        }
    }
    return tree_child_with(tree, cpus, "device_type", "cpu");
}

/*
 * Each level names the next. "d-cache-sets" is left unread, since some firmware puts the number of
 * ways there.
 */
static void read_caches(const struct tree *tree, node_t node)
{
    for (struct cache *cache = board.caches; node && cache < board.caches + CACHE_LEVELS; cache++) {
        u64 next = tree_number(tree, node, "l2-cache");

        cache->size = tree_number(tree, node, "d-cache-size");
        if (!cache->size) /* as the specification has it for a unified cache */
            cache->size = tree_number(tree, node, "cache-size");
        cache->line = (unsigned)tree_number(tree, node, "d-cache-line-size");
        if (!cache->line)
            cache->line = (unsigned)tree_number(tree, node, "d-cache-block-size");
        if (!next)
            next = tree_number(tree, node, "next-level-cache");
        node = tree->with_phandle(tree, (uint32_t)next);
    }
}

/* The bit of an enum page_size, or 0. */
static unsigned page_with_shift(u64 shift)
{
    for (enum page_size page = PAGE_4K; page < PAGE_SIZES; page++) {
        if (page_kinds[page].shift == shift)
            return 1U << page;
    }
    return 0;
}

static void note_hash_encoding(uint32_t shift, struct hash_encoding encoding)
{
    unsigned page = page_with_shift(shift);

    board.hash_page_sizes |= page;
    if (page)
        board.hash_encodings[lowest_bit(page)] = encoding;
}

/*
 * For each base size: its shift, its segment encoding, and a counted list of shifts and encodings.
 */
static void read_hash_geometry(const struct tree *tree, node_t core)
{
    uint32_t cells[64];
    size_t count = tree_cells(tree, core, "ibm,segment-page-sizes", cells, ARRAY_SIZE(cells));

    board.hash_page_sizes = BIT(PAGE_4K);
    for (size_t at = 0; at + 3 <= count;) {
        const uint32_t *base = &cells[at];

        at += 3;
        for (uint32_t i = 0; i < base[2] && at + 2 <= count; i++, at += 2) {
            if (cells[at] == base[0])
                note_hash_encoding(base[0], (struct hash_encoding){base[1], cells[at + 1]});
        }
    }
    if (tree_cells(tree, core, "ibm,pft-size", cells, 2) == 2)
        board.hash_table_shift = cells[1];
}

/* The binding that skiboot and Linux use, with a node for each feature. */
static void read_features(const struct tree *tree, node_t list)
{
    static const struct {
        const char *name;
        u64 feature;
        enum core_mmu mmu;
    } known[] = {
        {"floating-point", .feature = CORE_FP},
        {"vector", .feature = CORE_ALTIVEC},
        {"vector-scalar", .feature = CORE_VSX | CORE_FP | CORE_ALTIVEC},
        {"data-stream-control-register", .feature = CORE_DSCR},
        {"mmu-hash", .mmu = CORE_MMU_HASH},
        {"mmu-hash-v3", .mmu = CORE_MMU_HASH},
        {"mmu-radix", .mmu = CORE_MMU_RADIX},
    };
    u64 isa = tree_number(tree, list, "isa");

    if (isa)
        board.core.isa = isa >= TREE_ISA_3_1 ? ISA_3_1 : isa >= TREE_ISA_3_0 ? ISA_3_0 : ISA_2_07;
    for_each_child (node, tree, list) {
        char name[32];

        tree_text(tree, node, "name", name, sizeof(name));
        for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
            if (text_equal(name, known[i].name)) {
                board.core.features |= known[i].feature;
                board.core.mmu = MAX(board.core.mmu, known[i].mmu);
            }
        }
    }
}

static void read_radix_geometry(const struct tree *tree, node_t core)
{
    uint32_t cells[8];
    size_t count =
        tree_cells(tree, core, "ibm,processor-radix-AP-encodings", cells, ARRAY_SIZE(cells));

    for (size_t i = 0; i < count; i++)
        board.radix_page_sizes |= page_with_shift(cells[i] & RADIX_PAGE_SHIFT);
}

/* IBM's firmware gives its one TLB as the data TLB too, and the number of ways as that of sets. */
static void read_tlbs(const struct tree *tree, node_t core)
{
    unsigned data = (unsigned)tree_number(tree, core, "d-tlb-size");
    bool bare = firmware == &bare_firmware;

    board.tlb.second = (unsigned)tree_number(tree, core, "tlb-size");
    if (bare ? data != board.tlb.second : data < board.tlb.second) {
        board.tlb.loads = board.tlb.stores = data;
        board.tlb.fetches = (unsigned)tree_number(tree, core, "i-tlb-size");
    }
    if (bare)
        board.core.tlb_sets = tree_number(tree, core, "tlb-sets");
}

static void read_core(const struct tree *tree)
{
    node_t cpus = board_node(tree, "cpus"), core = find_core(tree, cpus);

    tree_text(tree, core, "name", board.core_name, sizeof(board.core_name));
    board.core.timebase_hz = tree_number(tree, core, "timebase-frequency");
    if (!board.core.timebase_hz)
        board.core.timebase_hz = tree_number(tree, cpus, "timebase-frequency");
    board.core.block = tree_number(tree, core, "d-cache-block-size");
    board.code_block = (unsigned)tree_number(tree, core, "i-cache-block-size");
    read_features(tree, tree_child_with(tree, cpus, "device_type", "cpu-features"));
    read_tlbs(tree, core);
    read_caches(tree, core);
    read_hash_geometry(tree, core);
    read_radix_geometry(tree, core);
}

void board_read(const struct tree *tree, uint32_t thread_id)
{
    node_t chosen = board_node(tree, "chosen");

    tree_text(tree, tree->root, "model", board.host, sizeof(board.host));
    board.command_line_cut =
        !tree_text(tree, chosen, "bootargs", board.command_line, sizeof(board.command_line));
    board.initrd = (struct span){tree_number(tree, chosen, "linux,initrd-start"),
                                 tree_number(tree, chosen, "linux,initrd-end")};
    read_memory(tree);
    board.thread_id = thread_id;
    read_core(tree);
}

struct bytes board_initrd(void)
{
    struct span span = board.initrd;

    return (struct bytes){pointer_to(span.start),
                          span.end > span.start ? span.end - span.start : 0};
}
