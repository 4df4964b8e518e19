#include "lib/base/real.h"

#include "lib/base/format.h"

#define DIGITS      18
#define GOOD_DIGITS 15
#define HALF        1000000000ULL /* half of the digits, so that a product of halves fits */
#define LEAST       (HALF * HALF / 10)

#define MOST_LEADING_ZEROS 6

static u64 power_of_ten(int exponent)
{
    u64 power = 1;

    while (exponent-- > 0)
        power *= 10;
    return power;
}

static u64 digits_of(struct real value)
{
    return (u64)magnitude(value.digits);
}

/* Drops up to DIGITS of the last digits, rounding to the nearest. */
static u64 shift_right(u64 digits, int places)
{
    u64 power = power_of_ten(places);

    return (digits + power / 2) / power;
}

static struct real normalise(u64 digits, bool negative, int exponent)
{
    for (; digits >= 10 * LEAST; exponent++)
        digits = shift_right(digits, 1);
    for (; digits && digits < LEAST; exponent--)
        digits *= 10;
    if (!digits || exponent + DIGITS <= -LIMIT_EXPONENT)
        return (struct real){0};
    if (exponent + DIGITS > LIMIT_EXPONENT)
        return REAL_UNDEFINED;
    return (struct real){negative ? -(s64)digits : (s64)digits, .exponent = exponent};
}

struct real real_scaled(s64 digits, int exponent)
{
    return normalise(digits < 0 ? -(u64)digits : (u64)digits, digits < 0, exponent);
}

struct real real_add(struct real a, struct real b)
{
    if (a.undefined || b.undefined)
        return REAL_UNDEFINED;
    if (!a.digits || !b.digits)
        return a.digits ? a : b;

    struct real large = a.exponent >= b.exponent ? a : b, small = a.exponent >= b.exponent ? b : a;
    int gap = large.exponent - small.exponent;
    s64 part = gap > DIGITS ? 0 : (s64)shift_right(digits_of(small), gap);
    s64 sum = large.digits + (small.digits < 0 ? -part : part);

    /* What is left when all the good digits cancel is only rounding, as in 1 - 3 * (1 / 3). */
    return (u64)magnitude(sum) < power_of_ten(DIGITS - GOOD_DIGITS - 1)
               ? (struct real){0}
               : real_scaled(sum, large.exponent);
}

struct real real_multiply(struct real a, struct real b)
{
    u64 a_high = digits_of(a) / HALF, a_low = digits_of(a) % HALF;
    u64 b_high = digits_of(b) / HALF, b_low = digits_of(b) % HALF;
    u64 middle = a_high * b_low + a_low * b_high + a_low * b_low / HALF;

    if (a.undefined || b.undefined)
        return REAL_UNDEFINED;
    return normalise(a_high * b_high * 10 + shift_right(middle, DIGITS / 2 - 1),
                     (a.digits < 0) != (b.digits < 0), a.exponent + b.exponent + DIGITS - 1);
}

struct real real_divide(struct real a, struct real b)
{
    if (a.undefined || !b.digits)
        return REAL_UNDEFINED;

    u64 divisor = digits_of(b), quotient = digits_of(a) / divisor, rest = digits_of(a) % divisor;
    int exponent = a.exponent - b.exponent;

    for (; rest && quotient < LEAST; exponent--) {
        quotient = quotient * 10 + rest * 10 / divisor;
        rest = rest * 10 % divisor;
    }
    return normalise(quotient + (2 * rest >= divisor), (a.digits < 0) != (b.digits < 0), exponent);
}

bool real_whole(struct real value, s64 *whole)
{
    if (value.undefined || value.exponent > 0)
        return false;
    *whole = value.digits / (s64)power_of_ten(MIN(-value.exponent, DIGITS));
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Adds it to `*exponent`, and returns what follows, or `text` if there is none. */
static const char *scan_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;

    const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
    int power = 0;

    if (!is_digit(*next))
        return text;
    for (; is_digit(*next); next++)
        power = MIN(power * 10 + (*next - '0'), (int)RATE_ONE);
    *exponent += text[1] == '-' ? -power : power;
    return next;
}

const char *real_scan(const char *text, struct real *value)
{
    u64 digits = 0;
    int exponent = 0;
    bool fraction = false;

    if (!is_digit(text[*text == '.']))
        return NULL;
    for (; is_digit(*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
        } else if (digits < LEAST) {
            digits = digits * 10 + (u64)(*text - '0');
            exponent -= fraction;
        } else {
            exponent += !fraction;
        }
    }
    text = scan_exponent(text, &exponent);
    *value = normalise(digits, false, exponent);
    return text;
}

const char *format_real(struct arena *arena, struct real value, unsigned significant)
{
    static const char zeros[] = "000000000000000000";
    int whole = value.exponent + DIGITS; /* digits before the point */
    int dropped = DIGITS - (whole > GOOD_DIGITS ? (int)significant : MAX(whole, (int)significant));
    u64 digits = shift_right(digits_of(value), dropped);
    int exponent = value.exponent + dropped;

    if (!digits)
        return "0";
    for (; digits % 10 == 0; digits /= 10)
        exponent++;

    const char *sign = value.digits < 0 ? "-" : "", *text = format(arena, "%llu", digits);
    whole = (int)strlen(text) + exponent;
    if (whole > GOOD_DIGITS || whole < -MOST_LEADING_ZEROS)
        return format(arena, "%s%c%s%se%d", sign, *text, text[1] ? "." : "", text + 1, whole - 1);
    if (exponent >= 0)
        return format(arena, "%s%s%.*s", sign, text, exponent, zeros);
    if (whole > 0)
        return format(arena, "%s%.*s.%s", sign, whole, text, text + whole);
    return format(arena, "%s0.%.*s%s", sign, -whole, zeros, text);
}
