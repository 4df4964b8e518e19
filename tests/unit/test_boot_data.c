/*
 * What a POWER boot loader hands over: a flattened device tree and cpio archives, whole or damaged.
 */
#include "tests/unit/fake.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/format.h"
#include "lib/base/random.h"
#include "lib/firmware/cpio.h"
#include "lib/firmware/devicetree.h"

#define MUTATIONS 20000

static void pad(struct buffer *buffer)
{
    while (buffer->length % 4)
        buffer_add(buffer, "", 1);
}

static void cell(struct buffer *buffer, size_t value)
{
    uint32_t swapped = __builtin_bswap32((uint32_t)value);

    buffer_add(buffer, (const char *)&swapped, sizeof(swapped));
}

static struct bytes bytes_in(const struct buffer *buffer)
{
    return (struct bytes){(const uint8_t *)buffer->text, buffer->length};
}

static struct buffer structure, strings;

static void begin(const char *name)
{
    cell(&structure, 1);
    buffer_add(&structure, name, strlen(name) + 1);
    pad(&structure);
}

static void end(void)
{
    cell(&structure, 2);
    cell(&structure, 4); /* a NOP */
}

#define PROPERTY(name, literal) property(name, literal, sizeof(literal) - 1)

static void property(const char *name, const char *value, size_t size)
{
    cell(&structure, 3);
    cell(&structure, size);
    cell(&structure, strings.length);
    buffer_add(&structure, value, size);
    pad(&structure);
    buffer_add(&strings, name, strlen(name) + 1);
}

static void start_tree(void)
{
    structure = strings = (struct buffer){.arena = &arena};
    begin("");
}

static struct bytes finish_tree(void)
{
    struct buffer blob = {.arena = &arena};
    const size_t reservations[] = {0, 0x30000000, 0, 0x1000, 0, 0, 0, 0};
    const size_t first = FLAT_HEADER_SIZE + 4 * ARRAY_SIZE(reservations);

    end();
    cell(&structure, 9);

    const size_t header[] = {0xd00dfeed,
                             first + structure.length + strings.length,
                             first,
                             first + structure.length,
                             FLAT_HEADER_SIZE,
                             17,
                             16,
                             8,
                             strings.length,
                             structure.length};
    for (size_t i = 0; i < ARRAY_SIZE(header); i++)
        cell(&blob, header[i]);
    for (size_t i = 0; i < ARRAY_SIZE(reservations); i++)
        cell(&blob, reservations[i]);
    buffer_add(&blob, structure.text, structure.length);
    buffer_add(&blob, strings.text, strings.length);
    return bytes_in(&blob);
}

static struct bytes tree_with_console(const char *key, const char *path)
{
    start_tree();
    PROPERTY("#address-cells", "\0\0\0\2");
    PROPERTY("#size-cells", "\0\0\0\1");
    begin("cpus");
    begin("PowerPC,POWER9@8");
    PROPERTY("l2-cache", "\0\0\0\7");
    end();
    begin("l2-cache@20000008");
    PROPERTY("phandle", "\0\0\0\7");
    PROPERTY("d-cache-size", "\0\x08\0\0");
    end();
    end();
    begin("memory@0");
    PROPERTY("reg", "\0\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\1\0\0\0\0\0\0\x10\0");
    end();
    begin("vdevice");
    PROPERTY("#address-cells", "\0\0\0\1");
    begin("vty@30000000");
    PROPERTY("reg", "\x30\0\0\0");
    end();
    begin("vty@3000000a");
    PROPERTY("reg", "\x30\0\0\x0a");
    end();
    end();
    begin("aliases");
    PROPERTY("serial1", "/vdevice/vty@3000000a\0");
    PROPERTY("itself", "itself\0");
    end();
    begin("chosen");
    property(key, path, strlen(path) + 1);
    PROPERTY("bootargs", "info\0");
    PROPERTY("linux,initrd-start", "\0\0\0\1\0\0\0\2");
    end();
    return finish_tree();
}

static struct bytes sample_tree(void)
{
    return tree_with_console("stdout-path", "serial1");
}

static void the_console_is_the_one_that_the_tree_names(void **state)
{
    static const struct {
        const char *key, *path;
        u64 reg;
    } cases[] = {
        {"stdout-path", "/vdevice/vty@3000000a", 0x3000000a},
        {"linux,stdout-path", "/vdevice/vty@3000000A", 0x3000000a},
        {"stdout-path", "/vdevice/vty@30000000:115200n8", 0x30000000},
        {"stdout-path", "/vdevice/vty", 0x30000000},
        {"stdout-path", "serial1:9600/8", 0x3000000a},
        {"stdout-path", "/vdevice/vty@30000001", 0},
        {"stdout-path", "/vdevice/vty@i3f8", 0},
        {"stdout-path", "/absent/vdevice/vty", 0},
        {"stdout-path", "itself", 0},
        {"stdout-path", "", 0},
        {"stdin-path", "/vdevice/vty", 0},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct tree tree;

        assert_true(flat_open(tree_with_console(cases[i].key, cases[i].path), &tree));
        assert_int_equal(!tree_console(&tree), !cases[i].reg);
        assert_int_equal(tree_number(&tree, tree_console(&tree), "reg"), cases[i].reg);
    }
}

#define CELLS(name, ...) cells(name, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void cells(const char *name, const uint32_t *values, size_t bytes)
{
    struct buffer value = {.arena = &arena};

    for (size_t i = 0; i < bytes / sizeof(*values); i++)
        cell(&value, values[i]);
    property(name, value.text, value.length);
}

static void begin_serial(const char *name, uint32_t address)
{
    begin(name);
    PROPERTY("compatible", "vendor,uart\0ns16550a\0");
    CELLS("reg", address, 0x20);
}

static struct bytes tree_with_ports(const char *path)
{
    start_tree();
    CELLS("#address-cells", 2);
    begin("chosen");
    property("stdout-path", path, strlen(path) + 1);
    end();
    begin("aliases");
    PROPERTY("bus", "/soc\0");
    end();
    begin("clock");
    CELLS("phandle", 3);
    CELLS("clock-frequency", 50000000);
    end();
    begin("soc@c0000000");
    CELLS("#address-cells", 1);
    CELLS("ranges", 0x100000, 6, 0, 0x1000, 0, 0, 0xc0000000, 0x10000);
    begin_serial("off@1000", 0x1000);
    PROPERTY("status", "disabled\0");
    end();
    begin_serial("serial@2000", 0x2000);
    CELLS("reg-shift", 2);
    CELLS("clock-frequency", 100000000);
    CELLS("current-speed", 115200);
    end();
    begin("flat");
    CELLS("#address-cells", 1);
    PROPERTY("ranges", "");
    begin_serial("wide@100100", 0x100100);
    CELLS("reg-shift", 3);
    CELLS("reg-io-width", 4);
    CELLS("reg-offset", 4);
    CELLS("clocks", 3);
    PROPERTY("big-endian", "");
    end();
    end();
    begin("closed");
    CELLS("#address-cells", 1);
    begin_serial("serial@0", 0);
    end();
    end();
    begin_serial("beyond@10000", 0x10000);
    end();
    begin_serial("narrow@3000", 0x3000);
    CELLS("reg-io-width", 4);
    end();
    end();
    return finish_tree();
}

static void a_port_is_found_through_the_ranges_of_its_buses(void **state)
{
    static const struct {
        const char *path, *fault;
        struct serial_port port;
    } cases[] = {
        {"/soc/serial@2000", .port = {true, 4, 0xc0002000, 115200, 100000000, 1, false}},
        {"bus/serial:9600n8", .port = {true, 4, 0xc0002000, 9600, 100000000, 1, false}},
        {"/soc@c0000000/flat/wide", .port = {true, 8, 0x600000104, 0, 50000000, 4, true}},
        {"/soc/closed/serial", .fault = "outside the ranges"},
        {"/soc/beyond", .fault = "outside the ranges"},
        {"/soc/narrow", .fault = "reg-io-width"},
        {"/soc/seria", .fault = "not in the tree"},
        {"/clock", .fault = "not compatible"},
    };
    struct tree tree;

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct serial_port *wanted = &cases[i].port;
        struct serial_port port = {0};

        assert_true(flat_open(tree_with_ports(cases[i].path), &tree));

        const char *fault = tree_serial_port(&tree, tree_console(&tree), &port);
        assert_true(cases[i].fault ? fault && strstr(fault, cases[i].fault) : !fault);
        assert_int_equal(port.address, wanted->address);
        assert_int_equal(port.stride, wanted->stride);
        assert_int_equal(port.width, wanted->width);
        assert_int_equal(port.big_endian, wanted->big_endian);
        assert_int_equal(port.baud, wanted->baud);
        assert_int_equal(port.clock_hz, wanted->clock_hz);
    }
    assert_string_equal(flat_name(&tree, tree_next_serial(&tree, tree.root)), "serial@2000");
}

static void a_tree_gives_its_facts(void **state)
{
    struct bytes blob = sample_tree();
    struct tree tree;
    struct span span;
    char text[5];

    (void)state;
    assert_true(flat_open(blob, &tree));
    assert_int_equal(flat_boot_cpu(blob.data), 8);
    assert_true(flat_reservation(&tree, 0, &span) && span.start == 0x30000000 &&
                span.end == 0x30001000);
    assert_false(flat_reservation(&tree, 1, &span));

    node_t chosen = tree_child_with(&tree, tree.root, "name", "chosen");
    assert_int_equal(tree_number(&tree, chosen, "linux,initrd-start"), 0x100000002);
    assert_true(tree_text(&tree, chosen, "bootargs", text, sizeof(text)));
    assert_string_equal(text, "info");
    assert_false(tree_text(&tree, chosen, "bootargs", text, sizeof(text) - 1));
    assert_string_equal(text, "inf");

    node_t memory = tree_child_with(&tree, tree.root, "name", "memory");
    assert_true(tree_reg(&tree, tree.root, memory, 1, &span) && span.start == 4 * GIB &&
                span.end == 4 * GIB + 4 * KIB);
    assert_false(tree_reg(&tree, tree.root, memory, 2, &span));

    node_t core = tree.first_child(&tree, tree_child_with(&tree, tree.root, "name", "cpus"));
    node_t cache = tree.with_phandle(&tree, (uint32_t)tree_number(&tree, core, "l2-cache"));
    assert_int_equal(tree_number(&tree, cache, "d-cache-size"), 512 * KIB);
    /* Neither a child's properties nor a grandchild count as the node's own. */
    assert_int_equal(tree_number(&tree, tree.root, "l2-cache"), 0);
    assert_int_equal(tree_child_with(&tree, tree.root, "name", "l2-cache"), 0);
}

static void add_file(struct buffer *archive, const char *name, unsigned mode, const char *content)
{
    buffer_printf(archive, "070701%08x%08x%032x%08x%032x%08x%08x", 1, mode, 0,
                  (unsigned)strlen(content), 0, (unsigned)strlen(name) + 1, 0);
    buffer_add(archive, name, strlen(name) + 1);
    pad(archive);
    buffer_puts(archive, content);
    pad(archive);
}

static struct bytes sample_archives(void)
{
    struct buffer archives = {.arena = &arena};

    add_file(&archives, "autorun.txt", 0100644, "old");
    add_file(&archives, "events", 040755, "");
    add_file(&archives, "./events/a.tbl", 0100644, "table");
    add_file(&archives, "TRAILER!!!", 0, "");
    buffer_add(&archives, "\0\0\0\0\0\0\0", 8);
    add_file(&archives, "AUTORUN.TXT", 0100644, "new!");
    return bytes_in(&archives);
}

static const char *content_of(struct bytes archives, const char *path)
{
    struct bytes content;

    return cpio_find(archives, path, &content)
               ? format(&arena, "%.*s", (int)content.size, (const char *)content.data)
               : "missing";
}

static void later_archives_win_and_damage_is_named(void **state)
{
    struct bytes archives = sample_archives();

    (void)state;
    assert_null(cpio_check(archives));
    assert_string_equal(content_of(archives, "autorun.txt"), "new!");
    assert_string_equal(content_of(archives, "\\events\\a.tbl"), "table");
    assert_string_equal(content_of(archives, "events"), "missing");
    assert_string_equal(content_of(archives, "autorun"), "missing");

    archives.size--;
    assert_contains(cpio_check(archives), "middle of a file");
    assert_string_equal(content_of(archives, "autorun.txt"), "old");
    assert_contains(cpio_check(bytes_of("\x1f\x8b\x08")), "compressed");
    assert_contains(cpio_check(bytes_of("info\n")), "newc");
}

/* A copy with a few bytes changed, in a block of its own so that ASan sees any overrun. */
static struct bytes mutated(struct bytes sound, u64 *random)
{
    size_t size =
        random_below(random, 4) ? sound.size : 1 + random_below(random, (uint32_t)sound.size);
    uint8_t *copy = memcpy(malloc(size), sound.data, size);

    for (unsigned i = random_below(random, 4); i; i--)
        copy[random_below(random, (uint32_t)size)] = (uint8_t) "\0\1\2\3\4\x09\xff"
                                                               "0f"[random_below(random, 9)];
    return (struct bytes){copy, size};
}

static size_t count_nodes(const struct tree *tree, node_t node)
{
    struct span span;
    size_t count = 1;

    tree_reg(tree, tree->root, node, 1, &span);
    tree->with_phandle(tree, (uint32_t)tree_number(tree, node, "l2-cache"));
    tree_text_is(tree, node, "name", "chosen");
    for_each_child (child, tree, node)
        count += count_nodes(tree, child);
    return count;
}

static void damage_never_leads_outside_the_bytes(void **state)
{
    struct bytes sound_tree = sample_tree(), sound_archives = sample_archives();
    u64 random = 1;

    (void)state;
    for (unsigned i = 0; i < MUTATIONS; i++) {
        struct bytes blob = mutated(sound_tree, &random), content;
        struct bytes archives = mutated(sound_archives, &random);
        struct tree tree;
        struct span span;

        if (flat_open(blob, &tree)) {
            assert_in_range(count_nodes(&tree, tree.root), 1, blob.size / 8);
            flat_reservation(&tree, 1, &span);
            tree_console(&tree);
        }
        if (cpio_find(archives, "autorun.txt", &content))
            assert_true(content.data + content.size <= archives.data + archives.size);
        free((void *)blob.data);
        free((void *)archives.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_tree_gives_its_facts),
        TEST(the_console_is_the_one_that_the_tree_names),
        TEST(a_port_is_found_through_the_ranges_of_its_buses),
        TEST(later_archives_win_and_damage_is_named),
        TEST(damage_never_leads_outside_the_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
