/* The extensions of the instruction set that a benchmark may ask for. */
#include "arch/x86/cpuid.h"
#include "lib/hw/arch.h"

#define CPUID_XSAVE BIT(26)
#define XSAVE_LEAF  0xd

#define XCR0_X87    BIT(0)
#define XCR0_AVX    BITS(2, 1)
#define XCR0_AVX512 (XCR0_AVX | BITS(7, 5))

/* Its name, its leaf, register and bit in CPUID, and what it needs in XCR0. */
#define FEATURES(F)                                                                                \
    F("sse", 1, edx, 25, 0)                                                                        \
    F("sse2", 1, edx, 26, 0)                                                                       \
    F("sse3", 1, ecx, 0, 0)                                                                        \
    F("ssse3", 1, ecx, 9, 0)                                                                       \
    F("sse4.1", 1, ecx, 19, 0)                                                                     \
    F("sse4.2", 1, ecx, 20, 0)                                                                     \
    F("popcnt", 1, ecx, 23, 0)                                                                     \
    F("aes", 1, ecx, 25, 0)                                                                        \
    F("avx", 1, ecx, 28, XCR0_AVX)                                                                 \
    F("avx2", 7, ebx, 5, XCR0_AVX)                                                                 \
    F("fma", 1, ecx, 12, XCR0_AVX)                                                                 \
    F("f16c", 1, ecx, 29, XCR0_AVX)                                                                \
    F("bmi1", 7, ebx, 3, 0)                                                                        \
    F("bmi2", 7, ebx, 8, 0)                                                                        \
    F("adx", 7, ebx, 19, 0)                                                                        \
    F("avx512f", 7, ebx, 16, XCR0_AVX512)                                                          \
    F("avx512vl", 7, ebx, 31, XCR0_AVX512)                                                         \
    F("clflush", 1, edx, 19, 0)                                                                    \
    F("clflushopt", 7, ebx, 23, 0)                                                                 \
    F("clwb", 7, ebx, 24, 0)                                                                       \
    F("prefetchw", 0x80000001, ecx, 8, 0)                                                          \
    F("rdrand", 1, ecx, 30, 0)                                                                     \
    F("rtm", 7, ebx, 11, 0)

#define NAME(name, leaf, reg, bit, state)    name,
#define PRESENT(name, leaf, reg, bit, state) (cpuid(leaf, 0).reg & BIT(bit)) && !(~xcr0 & (state)),

#ifdef __x86_64__
const char arch_name[] = "x86-64";
#else
const char arch_name[] = "i386";
#endif

const char *const arch_features[] = {FEATURES(NAME) NULL};

u64 cpuid_vector_components(void)
{
    return cpuid(1, 0).ecx & CPUID_XSAVE ? cpuid(XSAVE_LEAF, 0).eax & (XCR0_X87 | XCR0_AVX512) : 0;
}

u64 cpuid_features(u64 xcr0)
{
    const bool present[] = {FEATURES(PRESENT)};
    u64 features = 0;

    for (size_t i = 0; i < ARRAY_SIZE(present); i++)
        features |= (u64)present[i] << i;
    return features;
}
