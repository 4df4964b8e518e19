/* privileged.h has the contracts. */
#include "arch/powerpc/macros.inc"

/* Offsets in struct routine_call. */
#define CALL_ENTRY    0
#define CALL_MSR      8
#define CALL_TICKS    16
#define CALL_COUNT    24
#define CALL_CURSOR   32
#define CALL_BASE     40
#define CALL_MASK     48
#define CALL_READINGS 56
#define CALL_GATE     72

#define FRAME_CALL 32
#define FRAME_SIZE 48
#define CALLER_LR  16

    .text
enter_routine:
    ld %r0, CALL_ENTRY(%r3)
    mtsrr0 %r0
    ld %r0, CALL_MSR(%r3)
    mtsrr1 %r0
    ld %r0, CALL_TICKS(%r3)
    mtdec %r0
    ld %r15, CALL_COUNT(%r3)
    ld %r4, CALL_BASE(%r3)
    ld %r31, CALL_MASK(%r3)
    ld %r3, CALL_CURSOR(%r3)
    rfid

/* The way from an interrupt to the end of ppc_try keeps r5 to r10. */
FUNCTION ppc_call_routine
    mflr %r0
    std %r0, CALLER_LR(%r1)
    stdu %r1, -FRAME_SIZE(%r1)
    std %r3, FRAME_CALL(%r1)
    mr %r4, %r3
    ADDRESS %r3, enter_routine
    bl ppc_try
    ld %r4, FRAME_CALL(%r1)
    std %r5, CALL_CURSOR(%r4)
    std %r6, CALL_READINGS(%r4)
    std %r7, CALL_READINGS + 8(%r4)
    std %r8, CALL_GATE(%r4)
    addi %r1, %r1, FRAME_SIZE
    ld %r0, CALLER_LR(%r1)
    mtlr %r0
    blr

    .macro EACH_VSR operation, area
    .set number, 0
    .rept 64
    \operation number, 0, \area
    addi \area, \area, 16
    .set number, number + 1
    .endr
    .endm

FUNCTION ppc_swap_vectors
    li %r5, 16
    EACH_VSR stxvd2x, %r3
    mffs %f0
    stfd %f0, 0(%r3)
    mfvscr %v0
    stvx %v0, %r3, %r5

    addi %r6, %r4, 64 * 16
    lfd %f0, 0(%r6)
    mtfsf 0xff, %f0, 1, 0
    lvx %v0, %r6, %r5
    mtvscr %v0
    EACH_VSR lxvd2x, %r4
    blr
