/* ACPI tables as large machines have them, and QEMU does not: several segments, x2APIC ids. */
#include "tests/unit/fake.h"

#include "lib/hw/pci.h"

#define HEADER 36

static void put(uint8_t *at, u64 value, size_t size)
{
    memcpy(at, &value, size);
}

static void seal(uint8_t *table, const char *signature, size_t size)
{
    memcpy(table, signature, 4);
    put(table + 4, size, 4);
    for (size_t i = 0; i < size; i++)
        table[9] -= i == 9 ? 0 : table[i];
}

static void attach(const uint8_t *table)
{
    static uint8_t rsdp[HEADER] = {[15] = 2}, xsdt[HEADER + 16];

    memset(xsdt, 0, sizeof(xsdt));
    put(xsdt + HEADER + 8, (uintptr_t)table, 8);
    seal(xsdt, "XSDT", sizeof(xsdt));
    put(rsdp + 24, (uintptr_t)xsdt, 8);
    acpi_attach(rsdp);
    pci_find_windows();
}

static u64 address_of(const char *function, u64 offset)
{
    u64 address;

    assert_true(pci_parse(&arena, function, &address));
    return address | offset;
}

static void windows_keep_their_segments_and_buses(void **state)
{
    const struct ecam_window windows[] = {{0x80000000, 0, 0, 0x7f, 0},
                                          {0x3800000000, 2, 0x40, 0xff, 0}};
    static uint8_t mcfg[44 + sizeof(windows)];

    (void)state;
    memcpy(mcfg + 44, windows, sizeof(windows));
    seal(mcfg, "MCFG", sizeof(mcfg));
    attach(mcfg);
    assert_int_equal(pci_mapped_at(address_of("5d:0e.1", 0x350)), 0x85d71350);
    assert_int_equal(pci_mapped_at(address_of("0002:40:00.0", 4)), 0x3804000004);
    assert_contains(pci_obstacle(address_of("0002:3f:00.0", 0)), "only segment 0");
    assert_null(pci_obstacle(address_of("80:00.0", 0xfc)));
    assert_contains(pci_obstacle(address_of("80:00.0", 0x100)), "above 0xff");

    mcfg[50]++;
    attach(mcfg);
    assert_int_equal(pci_mapped_at(address_of("5d:0e.1", 0x350)), 0);
}

static void spcr_names_a_port_only_if_it_can_be_driven(void **state)
{
    static const struct {
        uint8_t kind, space, access, baud;
        u64 address;
        struct serial_port port; /* with no address if there is none */
    } cases[] = {
        {0, 1, 1, 3, 0x2f8, {false, 1, 0x2f8, .baud = 9600}},
        {1, 1, 0, 0, 0x3f8, {false, 1, 0x3f8, .baud = 0}},
        {0x12, 0, 3, 7, 0xfedc9000, {true, 4, 0xfedc9000, .baud = 115200}},
        {0, 0, 0, 0xff, 0xfe032000, {true, 1, 0xfe032000, .baud = 0}},
        {0, 1, 1, 7, .address = 0},
        {3, 0, 3, 7, .address = 0x9000000}, /* a PL011 */
        {0, 0, 1, 7, .address = 0x3f00002f8},
        {0, 1, 1, 7, .address = 0x102f8},
        {0, 0, 0x20, 7, .address = 0x894000},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint8_t table[80] = {[36] = cases[i].kind,
                             [40] = cases[i].space,
                             [43] = cases[i].access,
                             [58] = cases[i].baud};
        struct serial_port port = {0};

        put(table + 44, cases[i].address, 8);
        assert_false(spcr_port((struct bytes){table, 58}, &port));
        assert_int_equal(spcr_port((struct bytes){table, sizeof(table)}, &port),
                         cases[i].port.address != 0);
        assert_int_equal(port.in_memory, cases[i].port.in_memory);
        assert_int_equal(port.stride, cases[i].port.stride);
        assert_int_equal(port.width, cases[i].port.stride);
        assert_int_equal(port.address, cases[i].port.address);
        assert_int_equal(port.baud, cases[i].port.baud);
    }
}

static void memory_is_local_to_its_own_domain(void **state)
{
    uint8_t table[48 + 16 + 24 + 3 * 40] = {0};
    uint8_t *apic = table + 48, *x2apic = apic + 16, *memory = x2apic + 24;
    struct bytes srat = {table, sizeof(table)};

    (void)state;
    memcpy(apic, (uint8_t[]){0, 16, 0, 8, 1}, 5);
    memcpy(x2apic, (uint8_t[]){2, 24, [4] = 1, [8] = 8, 1, [12] = 1}, 13);
    /* 4 GiB for domain 0, for domain 1, and for domain 1 but disabled. */
    for (unsigned i = 0; i < 3; i++, memory += 40) {
        memcpy(memory, (uint8_t[]){1, 40, i > 0}, 3);
        put(memory + 8, 4 * GIB * i, 8);
        put(memory + 16, 4 * GIB, 8);
        memory[28] = i < 2;
    }
    assert_true(srat_is_local(srat, 8, 3 * GIB, GIB));
    assert_false(srat_is_local(srat, 8, 3 * GIB, GIB + 1));
    assert_true(srat_is_local(srat, 0x108, 4 * GIB, GIB));
    assert_false(srat_is_local(srat, 0x108, 0, GIB));
    assert_false(srat_is_local(srat, 0x108, 8 * GIB, GIB));
    assert_false(srat_is_local(srat, 9, 0, GIB));
    assert_int_equal(srat_count_domains(srat, 0, 0x100), 1);
    assert_int_equal(srat_count_domains(srat, 0, 0x200), 2);
    assert_int_equal(srat_count_domains(srat, 0x200, 0x200), 0);

    apic[1] = 0;
    assert_false(srat_is_local(srat, 0x108, 4 * GIB, GIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(windows_keep_their_segments_and_buses),
        TEST(spcr_names_a_port_only_if_it_can_be_driven),
        TEST(memory_is_local_to_its_own_domain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
