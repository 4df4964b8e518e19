/*
 * Which instructions need microcode: any x87 arithmetic on a denormal register, and SSE and AVX
 * ones that multiply, divide or take the root of a denormal, or give one as a product or quotient.
 */
#include "qemu/guest.h"
#include "x86/encoding.h"

#include <float.h>
#include <string.h>

#define EXTENDED_EXPONENT BITS(14, 0)

#define MXCSR_DAZ BIT(6)
#define MXCSR_FTZ BIT(15)

/* The width of a long double keeps the host from needing an assist of its own. */
static long double element(const void *vector, unsigned index, bool doubles)
{
    double wide;
    float narrow;

    if (doubles)
        memcpy(&wide, (const double *)vector + index, sizeof(wide));
    else
        memcpy(&narrow, (const float *)vector + index, sizeof(narrow));
    return doubles ? wide : narrow;
}

static bool is_denormal(long double value, bool doubles)
{
    long double size = value < 0 ? -value : value;

    return size > 0 && size < (doubles ? DBL_MIN : FLT_MIN);
}

static bool is_denormal_on_stack(unsigned number)
{
    const uint64_t *words = guest_x86_stack(number);

    return words[0] && !(words[1] & EXTENDED_EXPONENT);
}

static bool vector_needs_assist(const struct instruction *is, const void *memory)
{
    const struct work *work = &is->work;
    const void *left = guest_x86_vector(is->left_input);
    const void *right = work->loads ? memory : guest_x86_vector(is->right_input);
    const void *third = guest_x86_vector((unsigned)__builtin_ctzll(work->writes) - XMM_BIT);
    bool doubles = work->format % 2, input = false, output = false;

    for (unsigned i = 0; right && i < float_elements(work->format); i++) {
        long double b = element(right, i, doubles);
        long double a = work->op == FLOAT_SQRT ? b : element(left, i, doubles);

        input |= is_denormal(a, doubles) || is_denormal(b, doubles);
        if (work->op == FLOAT_FMA)
            input |= is_denormal(element(third, i, doubles), doubles);
        else if (work->op != FLOAT_SQRT)
            output |= is_denormal(work->op == FLOAT_MUL ? a * b : a / b, doubles);
    }
    if (input)
        return !(guest_register(REG_MXCSR) & MXCSR_DAZ);
    return output && !(guest_register(REG_MXCSR) & MXCSR_FTZ);
}

bool x86_needs_assist(const struct instruction *is, const void *memory)
{
    if (is->work.format == FORMAT_EXTENDED)
        return is_denormal_on_stack(0) || is_denormal_on_stack(is->right_input);
    return vector_needs_assist(is, memory);
}
