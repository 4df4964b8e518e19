/* Decimal floating point, against the host's own. */
#include "tests/unit/fake.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/real.h"

#define TRIALS 20000

static struct real scanned(const char *text)
{
    struct real value;
    const char *rest = real_scan(text + (*text == '-'), &value);

    assert_non_null(rest);
    assert_string_equal(rest, "");
    return *text == '-' ? real_negate(value) : value;
}

static long double on_host(struct real value)
{
    char text[48];

    assert_false(value.undefined);
    assert_true(snprintf(text, sizeof(text), "%llde%d", value.digits, value.exponent) > 0);
    return strtold(text, NULL);
}

static long double size_of(long double value)
{
    return value < 0 ? -value : value;
}

/* Of any length, so that short and full numbers both come up. */
static struct real next_real(u64 *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return real_scaled((s64)*state / (s64)BIT(*state >> 20 & 31) | 1,
                       (int)(*state >> 30 & 31) - 16);
}

static void results_have_fifteen_good_digits(void **state)
{
    u64 random = 1;

    (void)state;
    for (unsigned i = 0; i < TRIALS; i++) {
        struct real a = next_real(&random), b = next_real(&random);
        long double x = on_host(a), y = on_host(b);

        assert_true(size_of(on_host(real_add(a, b)) - (x + y)) <
                    1e-15L * (size_of(x) + size_of(y)));
        assert_true(size_of(on_host(real_multiply(a, b)) / (x * y) - 1) < 1e-15L);
        assert_true(size_of(on_host(real_divide(a, b)) / (x / y) - 1) < 1e-15L);
    }
}

static void only_rounding_cancels_to_zero(void **state)
{
    struct real whole = real_multiply(real_of(3), real_divide(real_of(1), real_of(3)));

    (void)state;
    assert_int_equal(real_add(real_of(1), real_negate(whole)).digits, 0);
    assert_string_equal(
        format_real(&arena, real_add(scanned("100000000000001"), scanned("-1e14")), 12), "1");
}

static void overflow_is_undefined_and_underflow_is_zero(void **state)
{
    struct real huge = scanned("9e299"), tiny = scanned("1e-299");

    (void)state;
    assert_true(real_add(huge, huge).undefined);
    assert_true(real_divide(huge, tiny).undefined);
    assert_true(real_divide(huge, real_of(0)).undefined);
    assert_true(real_multiply(REAL_UNDEFINED, real_of(0)).undefined);
    assert_true(scanned("1e99999999999").undefined);
    assert_false(real_multiply(tiny, tiny).undefined);
    assert_int_equal(real_multiply(tiny, tiny).digits, 0);
}

static void it_is_written_as_json_wants(void **state)
{
    static const char *const cases[][2] = {
        {"0", "0"},
        {"-.5", "-0.5"},
        {"12.", "12"},
        {"1.23456", "1.235"},
        {"9.99996", "10"},
        {"1234567.8", "1234568"},
        {"2e6", "2000000"},
        {"6.103515625E-5", "0.00006104"},
        {"1.5e-12", "1.5e-12"},
        {"-123456789012345678901234567890", "-1.235e29"},
        {"1e+15", "1e15"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(format_real(&arena, scanned(cases[i][0]), 4), cases[i][1]);
}

static void a_number_ends_where_its_unit_begins(void **state)
{
    struct real value;

    (void)state;
    assert_string_equal(real_scan("1e3per_1k_instr", &value), "per_1k_instr");
    assert_string_equal(real_scan("2events", &value), "events");
    assert_null(real_scan(".x", &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(results_have_fifteen_good_digits),
        TEST(only_rounding_cancels_to_zero),
        TEST(overflow_is_undefined_and_underflow_is_zero),
        TEST(it_is_written_as_json_wants),
        TEST(a_number_ends_where_its_unit_begins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
