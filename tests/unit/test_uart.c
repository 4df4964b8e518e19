/* The 16550 driver on ports in memory, in the shapes that no emulated board has. */
#include "tests/unit/fake.h"

#include "lib/hw/uart.h"

#define BASE 0x6c0002000

/* It sends nothing until it is asked whether it is empty, and fails the test on an overrun. */
static struct chip {
    struct serial_port shape;
    size_t fifo, waiting, sent;
    uint8_t control, divisor[2];
    char line[64];
} chip;

static unsigned register_at(u64 address, unsigned width)
{
    assert_int_equal(width, chip.shape.width);
    assert_int_equal((address - BASE) % chip.shape.stride, 0);
    assert_in_range((address - BASE) / chip.shape.stride, 0, 7);
    return (unsigned)((address - BASE) / chip.shape.stride);
}

static unsigned own_lane(void)
{
    return chip.shape.big_endian ? 8 * (chip.shape.width - 1) : 0;
}

static uint32_t load(u64 address, unsigned width)
{
    const uint32_t values[8] = {[2] = chip.fifo > 1 ? 0xc1 : 0x01, [3] = chip.control, [5] = 0x60};
    unsigned index = register_at(address, width);

    if (index == 5)
        chip.waiting = 0;
    return values[index] << own_lane();
}

static void store(u64 address, unsigned width, unsigned lane, const uint8_t *bytes, size_t count)
{
    unsigned index = register_at(address, width);

    assert_int_equal(lane, own_lane());
    for (size_t i = 0; i < count; i++) {
        if (index == 3) {
            chip.control = bytes[i];
        } else if (index < 2 && (chip.control & 0x80)) {
            chip.divisor[index] = bytes[i];
        } else if (index == 0) {
            assert_in_range(++chip.waiting, 1, chip.fifo);
            chip.line[chip.sent++] = (char)bytes[i];
        }
    }
}

static void each_shape_gets_its_divisor_and_every_byte(void **state)
{
    static const char text[] = "more bytes than two FIFOs of sixteen hold";
    static const struct port_access access = {.load = load, .store = store};
    static const struct {
        struct serial_port shape;
        size_t fifo;
        unsigned divisor;
    } cases[] = {
        {{true, 4, BASE, 115200, 100000000, 1, false}, 16, 54},
        {{true, 4, BASE, 115200, 40000000, 4, true}, 16, 22},
        {{true, 2, BASE, 9600, 100000000, 2, false}, 1, 651},
        {{true, 1, BASE, 115200, 100000, 1, false}, 1, 1},
        {{true, 1, BASE, 115200, 0, 1, false}, 16, 0}, /* the latch is left alone */
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        static struct uart uart;

        uart = (struct uart){cases[i].shape, .access = &access};
        chip = (struct chip){cases[i].shape, .fifo = cases[i].fifo};
        assert_true(uart_start(&uart));
        assert_int_equal(chip.divisor[1] << 8 | chip.divisor[0], cases[i].divisor);
        assert_int_equal(chip.control, 0x03);
        uart_write(&uart, text, sizeof(text) - 1);
        assert_string_equal(chip.line, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(each_shape_gets_its_divisor_and_every_byte)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
