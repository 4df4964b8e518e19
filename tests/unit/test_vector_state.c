/* The state that each run of a built-in benchmark starts in, on this very CPU. */
#include "tests/unit/fake.h"

#include "arch/x86/runner/vector_state.h"

static void check_reset(u64 components)
{
    const uint32_t flush_to_zero = 0x9fc0;
    const uint16_t single_precision = 0x07f;
    _Alignas(16) struct {
        uint16_t fcw, fsw;
        uint8_t tags, unused[19];
        uint32_t mxcsr;
        uint8_t rest[484];
    } area;
    struct vector_state vectors;
    u64 xmm15;

    vector_state_init(&arena, &vectors, components);
    __asm__ volatile("ldmxcsr %0; fldcw %1; fld1; pcmpeqd %%xmm15, %%xmm15"
                     :
                     : "m"(flush_to_zero), "m"(single_precision)
                     : "xmm15");
    vector_state_reset(&vectors);
    __asm__ volatile("movq %%xmm15, %1; fxsave %0" : "=m"(area), "=r"(xmm15));
    assert_int_equal(area.fcw, 0x37f);
    assert_int_equal(area.tags, 0);
    assert_int_equal(area.mxcsr, 0x1f80);
    assert_int_equal(xmm15, 0);
}

static void a_reset_clears_registers_and_modes_with_xsave_or_without(void **state)
{
    (void)state;
    check_reset(vector_state_enabled());
    check_reset(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reset_clears_registers_and_modes_with_xsave_or_without),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
