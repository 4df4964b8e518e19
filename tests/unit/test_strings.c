/* The word-at-a-time functions against plain loops and the C library, at every length and offset.
 */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/format.h"
#include "lib/base/lines.h"
#include "lib/base/text.h"
#include "tests/unit/fake.h"

/* The images' own C library, under other names. base.h has declared the usual ones already. */
static void *own_memcpy(void *restrict to, const void *restrict from, size_t bytes);
static void *own_memmove(void *to, const void *from, size_t bytes);
static void *own_memset(void *to, int byte, size_t bytes);
static void *own_memchr(const void *memory, int byte, size_t bytes);
static int own_memcmp(const void *a, const void *b, size_t bytes);
static size_t own_strlen(const char *text);
static char *own_strchr(const char *text, int character);
#define memcpy  own_memcpy
#define memmove own_memmove
#define memset  own_memset
#define memchr  own_memchr
#define memcmp  own_memcmp
#define strlen  own_strlen
#define strchr  own_strchr
#include "lib/base/freestanding/string.c" /* NOLINT(bugprone-suspicious-include) */
#undef memcpy
#undef memmove
#undef memset
#undef memchr
#undef memcmp
#undef strlen
#undef strchr

#define LONGEST (2 * BLOCK + 3 * SWAR_BYTES)
#define OFFSETS (2 * SWAR_BYTES + 2)

static _Alignas(swar_t) char got[LONGEST + 3 * OFFSETS], wanted[sizeof(got)], source[sizeof(got)];

static void refill(void)
{
    for (size_t i = 0; !source[sizeof(source) - 1] && i < sizeof(source); i++)
        source[i] = (char)(i % 251 + 1);
    memcpy(got, source, sizeof(got));
    memcpy(wanted, source, sizeof(got));
}

static void copies_and_fills_touch_exactly_their_bytes(void **state)
{
    (void)state;
    for (size_t length = 0; length <= LONGEST; length++) {
        for (size_t to = 0; to < 2 * OFFSETS; to++) {
            refill();
            assert_ptr_equal(own_memmove(got + to, got + OFFSETS, length), got + to);
            memmove(wanted + to, wanted + OFFSETS, length);
            assert_false(memcmp(got, wanted, sizeof(got)));

            assert_ptr_equal(own_memcpy(got + to, source + 3, length), got + to);
            memcpy(wanted + to, source + 3, length);
            assert_false(memcmp(got, wanted, sizeof(got)));

            assert_ptr_equal(own_memset(got + to, 0xa5, length), got + to);
            memset(wanted + to, 0xa5, length);
            assert_false(own_memcmp(got, wanted, sizeof(got)));
        }
    }
}

/* The bytes around the text are NULs and matches, and its own are those that borrows confuse. */
static void searches_see_only_their_text(void **state)
{
    static const char bytes[] = {1, 0x7f, '\x80', '\x81', '\xff', ' ', '!', 0};

    (void)state;
    for (size_t start = 0; start < OFFSETS; start++) {
        for (size_t length = 0; length < 2 * OFFSETS; length++) {
            for (size_t i = 0; i / sizeof(bytes) < sizeof(bytes); i++) {
                char *text = got + start, sought = bytes[i % sizeof(bytes)];

                memset(got, bytes[i / sizeof(bytes)], sizeof(got));
                for (size_t j = 0; j < length; j++)
                    text[j] = bytes[(j / 5 + start) % (sizeof(bytes) - 1)];
                assert_ptr_equal(own_memchr(text, sought, length), memchr(text, sought, length));
                text[length] = '\0';
                assert_int_equal(own_strlen(text), length);
                assert_ptr_equal(own_strchr(text, sought), strchr(text, sought));
            }
        }
    }
}

static void numbers_are_written_as_printf_writes_them(void **state)
{
    char text[LONGEST_NUMBER + 1], printed[sizeof(text)];

    (void)state;
    for (u64 bit = 0, power = 1; bit < 64; bit++, power *= 10) {
        const u64 numbers[] = {BIT(bit), BIT(bit) - 1, -BIT(bit), power, power - 1, -power};

        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
            *put_decimal(text, (s64)numbers[i]) = '\0';
            assert_true(snprintf(printed, sizeof(printed), "%lld", (s64)numbers[i]) > 0);
            assert_string_equal(text, printed);
            *put_hex(text, numbers[i]) = '\0';
            assert_true(snprintf(printed, sizeof(printed), "0x%llx", numbers[i]) > 0);
            assert_string_equal(text, printed);
        }
    }
}

static void only_letters_have_two_cases(void **state)
{
    (void)state;
    for (int a = 1; a <= UINT8_MAX; a++) {
        for (int b = 0; b <= UINT8_MAX; b++) {
            const char left[] = {(char)a, 'x', 0}, right[] = {(char)b, 'X', 0};
            int order = strcasecmp(left, right), own = text_compare(left, right);

            assert_true(text_equal(left, right) == !order && (own < 0) == (order < 0));
        }
    }
}

static void a_line_ends_at_any_offset_and_at_no_other_control_character(void **state)
{
    static const char *const endings[] = {"\n", "\r", "\r\n"};

    (void)state;
    for (size_t i = 0; i < 2 * OFFSETS * ARRAY_SIZE(endings); i++) {
        const char *line =
            format(&arena, "%*s\t\f\x01\xc2\x8a", (int)(i / ARRAY_SIZE(endings)), "");
        const char *text = format(&arena, "%s%s%s", line, endings[i % ARRAY_SIZE(endings)], line);
        struct lines lines;

        assert_true(
            lines_open(&arena, "t", (struct bytes){(const uint8_t *)text, strlen(text)}, &lines));
        assert_string_equal(lines_next(&lines), line);
        assert_string_equal(lines_next(&lines), line);
        assert_null(lines_next(&lines));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(copies_and_fills_touch_exactly_their_bytes),
        TEST(searches_see_only_their_text),
        TEST(numbers_are_written_as_printf_writes_them),
        TEST(only_letters_have_two_cases),
        TEST(a_line_ends_at_any_offset_and_at_no_other_control_character),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
