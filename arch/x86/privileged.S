/* Every privileged instruction of the kit, and the gate. privileged.h has the contracts. */
#include "arch/x86/word.h"

/* Offsets in the structs of lib/hw/arch.h and lib/bench/kernel.h; machine.c asserts them. */
#define GATE_START       0
#define GATE_STOP        WORD
#define GATE_START_COUNT 2 * WORD
#define GATE_STOP_COUNT  3 * WORD
#define WRITE_SIZE       16
#define CALL_CODE        0
#define CALL_ITERATIONS  WORD
#define CALL_CURSOR      2 * WORD

    .macro FUNCTION name
    .p2align 4
    .globl \name
\name:
    .endm

/*
 * Makes this function the one that a fault returns from. It must leave through `succeed`. With
 * either word size, its first three words of arguments are then in RDI, RSI and RDX.
 */
    .macro TRY
    push %rbx
    push %rbp
#ifdef __x86_64__
    push %r12
    push %r13
    push %r14
    push %r15
#else
    push %esi
    push %edi
    mov %eax, %edi
    mov %edx, %esi
    mov %ecx, %edx
#endif
    push GLOBAL(catcher)
    mov %rsp, GLOBAL(catcher)
    .endm

/* Loads the operands of WRMSR from a struct gate_write. */
    .macro LOAD_WRITE from, address, low, high
    mov (\from), \address
    mov 8(\from), \low
    mov 12(\from), \high
    .endm

    .data
    .p2align 3
/* The stack pointer of the innermost TRY. Only one CPU runs a job at a time. */
catcher:
    .quad 0

    .text
    .p2align 4
    .globl x86_exception_stubs
x86_exception_stubs:
    .set vector, 0
    .rept 32
    mov $vector + 1, %eax
    jmp unwind
    .p2align 4
    .set vector, vector + 1
    .endr

succeed:
    xor %eax, %eax
/* An exception's frame is simply dropped: it changed no segment, and interrupts were already off. */
unwind:
    mov GLOBAL(catcher), %rsp
    pop GLOBAL(catcher)
#ifdef __x86_64__
    pop %r15
    pop %r14
    pop %r13
    pop %r12
#else
    pop %edi
    pop %esi
#endif
    pop %rbp
    pop %rbx
    ret

FUNCTION x86_try
    TRY
    mov %rdi, %rcx
    mov %rsi, FIRST_ARGUMENT
    call *%rcx
    jmp succeed

FUNCTION x86_rdmsr
    TRY
    mov %edi, %ecx
    rdmsr
    mov %eax, (%rsi)
    mov %edx, 4(%rsi)
    jmp succeed

FUNCTION x86_wrmsr
    TRY
    mov %edi, %ecx
    mov %esi, %eax
#ifdef __x86_64__
    mov %rsi, %rdx
    shr $32, %rdx
#endif
    wrmsr
    jmp succeed

/*
 * WRMSR serialises, so the window needs no fence. Between the last start write and the first stop
 * write lie only the call, the kernel, three moves and that write itself.
 */
FUNCTION x86_run
    TRY
#ifdef __x86_64__
    mov %rdi, %rbp
    mov %rsi, %rbx
    mov CALL_CODE(%rbx), %r15
    mov CALL_ITERATIONS(%rbx), %rsi
    mov CALL_CURSOR(%rbx), %rdi
    test %rbp, %rbp
    jnz 1f
    call *%r15
    jmp 6f

1:  mov GATE_STOP(%rbp), %r10
    mov GATE_STOP_COUNT(%rbp), %r11
    LOAD_WRITE %r10, %r12d, %r13d, %r14d
    mov GATE_START(%rbp), %r8
    mov GATE_START_COUNT(%rbp), %r9
    jmp 3f
2:  wrmsr
    add $WRITE_SIZE, %r8
3:  LOAD_WRITE %r8, %ecx, %eax, %edx
    dec %r9
    jnz 2b

    wrmsr
    call *%r15
    mov %r12d, %ecx
    mov %r13d, %eax
    mov %r14d, %edx
4:  wrmsr

    add $WRITE_SIZE, %r10
    dec %r11
    jz 6f
    LOAD_WRITE %r10, %ecx, %eax, %edx
    jmp 4b
#else
    /* A kernel leaves only EBX and EBP alone, so the rest waits on the stack. */
    push %esi
    mov %edi, %eax
    mov CALL_CODE(%esi), %ebp
    mov CALL_CURSOR(%esi), %edi
    mov CALL_ITERATIONS(%esi), %esi
    test %eax, %eax
    jnz 1f
    call *%ebp
    pop %ebx
    jmp 6f

1:  push GATE_STOP_COUNT(%eax)
    push GATE_STOP(%eax)
    push GATE_START_COUNT(%eax)
    mov GATE_START(%eax), %ebx
    jmp 3f
2:  wrmsr
    add $WRITE_SIZE, %ebx
3:  LOAD_WRITE %ebx, %ecx, %eax, %edx
    decl (%esp)
    jnz 2b
    add $(WORD), %esp
    pop %ebx

    wrmsr
    call *%ebp
4:  LOAD_WRITE %ebx, %ecx, %eax, %edx
    wrmsr

    add $WRITE_SIZE, %ebx
    decl (%esp)
    jnz 4b
    mov WORD(%esp), %ebx
#endif
6:  mov %rdi, CALL_CURSOR(%rbx)
    jmp succeed

FUNCTION x86_disable_interrupts
    pushf
    pop %rax
    cli
    ret

FUNCTION x86_restore_flags
    push FIRST_ARGUMENT
    popf
    ret

FUNCTION x86_store_idt
    sidt (FIRST_ARGUMENT)
    ret

FUNCTION x86_load_idt
    lidt (FIRST_ARGUMENT)
    ret

FUNCTION x86_code_selector
    mov %cs, %eax
    ret

FUNCTION x86_read_cr3
    mov %cr3, %rax
    ret

FUNCTION x86_write_cr3
    mov FIRST_ARGUMENT, %cr3
    ret

FUNCTION x86_read_cr4
    mov %cr4, %rax
    ret
