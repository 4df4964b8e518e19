/* The first bytes of the image: its entry, and the interrupt vectors at their own offsets. */
#include "arch/powerpc/low_memory.h"
#include "arch/powerpc/macros.inc"

#define STACK_SIZE  0x20000
#define LEAST_BLOCK 16
#define LEAST_FRAME 32
#define PIR         1023

    .data
    .p2align 7
    .space STACK_SIZE
stack_top:

/* The PIR of the first thread to enter, plus one. */
owner:
    .quad 0
    .globl ppc_threads_parked
    .hidden ppc_threads_parked
ppc_threads_parked:
    .byte 0

    .section .head, "ax"
    .globl image_start
    .hidden image_start
image_start:
    SKIP_IF_BIG_ENDIAN
    b 1f
    BIG_ENDIAN 0x48000008 /* b 1f */

/* What starts a machine's first firmware enters it here. */
    .org SECOND_ENTRY
1:  NATIVE_MODE
    b start

/* kexec writes a flag here, and copies these 256 bytes to address 0 for other threads to wait in. */
    .org 0x5c
    .long 0
    .globl thread_wait, thread_mailbox
    .hidden thread_wait, thread_mailbox
thread_wait:
    NATIVE_MODE
1:  or 1, 1, 1 /* low priority */
    ld %r3, THREAD_MAILBOX(0)
    cmpdi %r3, 0
    beq 1b
    or 2, 2, 2
    li %r12, THREAD_REFUSED
    ENTER_FIRMWARE

    .org THREAD_REFUSED
    BIG_ENDIAN 0x7c210b78 /* or r1, r1, r1 */
    BIG_ENDIAN 0x4bfffffc /* b . - 4 */

/* The address of a struct firmware_call, once threads_send() has one. */
    .org THREAD_MAILBOX
thread_mailbox:
    .quad 0

/* The byte order of an interrupt is whatever the last kernel or firmware chose. */
    .set vector, FIRST_VECTOR
    .rept (VECTORS_END - FIRST_VECTOR) / VECTOR_SIZE
    .org vector
    SKIP_IF_BIG_ENDIAN
    b 1f
    BIG_ENDIAN 0x38600000+vector+1                /* li r3, vector + 1 */
    BIG_ENDIAN 0x7c9a02a6                         /* mfsrr0 r4 */
    BIG_ENDIAN 0x48000000+VECTORS_END-(vector+16) /* b interrupted */
1:  li %r3, vector + 1
    mfsrr0 %r4
    b interrupted
    .set vector, vector + VECTOR_SIZE
    .endr

    .org VECTORS_END
interrupted:
    NATIVE_MODE
    std %r4, SRR0_SLOT(0)
    ld %r12, HANDLER_SLOT(0)
    mtctr %r12
    bctr

    .org HALT
    .long 0x00000200 /* attn */
1:  or 1, 1, 1
    b 1b
    .org LOW_END

    .text
start:
    or 2, 2, 2 /* medium priority */
    FIND_TOC

    /* With no firmware every thread may come here, and a reset leaves the image as it was. */
    li %r10, 0
    mfmsr %r6
    rldicl. %r6, %r6, 4, 63 /* HV */
    beq 4f
    mfspr %r6, PIR
    addi %r6, %r6, 1
    ADDRESS %r7, owner
1:  ldarx %r10, 0, %r7
    cmpdi %r10, 0
    bne 2f
    stdcx. %r6, 0, %r7
    bne 1b
    b 4f
2:  cmpd %r10, %r6
    beq 4f
    ADDRESS %r7, ppc_threads_parked
    li %r0, 1
    stb %r0, 0(%r7)
3:  or 1, 1, 1
    b 3b

4:  ADDRESS %r1, stack_top
    li %r0, 0
    stdu %r0, -LEAST_FRAME(%r1)
    cmpdi %r10, 0
    beq 5f
    bl ppc_entered_again
    nop

    /* Every relocation is R_PPC64_RELATIVE: an offset, a type and an addend. */
5:  ADDRESS %r6, image_start
    ADDRESS %r7, relocations_start
    ADDRESS %r8, relocations_end
1:  ld %r9, 0(%r7)
    ld %r10, 16(%r7)
    add %r10, %r10, %r6
    stdx %r10, %r9, %r6
    addi %r7, %r7, 24
    cmpld %r7, %r8
    blt 1b
    bl ppc_main
    nop

/* Where attn is not enabled it is illegal, and the interrupt leads to the loop behind it. */
FUNCTION ppc_halt
    li %r3, HALT + 4
    std %r3, HANDLER_SLOT(0)
    ba HALT

FUNCTION ppc_interrupted_at
    ld %r3, SRR0_SLOT(0)
    blr

FUNCTION ppc_install_vectors
    ADDRESS %r3, image_start
    li %r4, FIRST_VECTOR
1:  ldx %r0, %r3, %r4
    std %r0, 0(%r4)
    addi %r4, %r4, 8
    cmpdi %r4, LOW_END
    blt 1b
    ADDRESS %r3, ppc_recover
    std %r3, HANDLER_SLOT(0)

    li %r4, FIRST_VECTOR
2:  dcbst 0, %r4
    sync
    icbi 0, %r4
    addi %r4, %r4, LEAST_BLOCK
    cmpdi %r4, LOW_END
    blt 2b
    sync
    isync
    blr
