/* templates.h has the contracts. Nothing here is privileged. */
#include "arch/x86/word.h"

#ifdef __x86_64__
#define COUNT          r15
#define SAVED          rbx, rbp, r12, r13, r14, r15
#define SAVED_REVERSED r15, r14, r13, r12, rbp, rbx
#else
#define COUNT          ebx
#define SAVED          ebx, ebp, esi, edi
#define SAVED_REVERSED edi, esi, ebp, ebx
#endif

    .data
    .p2align 3
    .globl x86_routine_caller
x86_routine_caller:
    .quad 0

    .text
    .p2align 4
    .globl x86_routine_call
x86_routine_call:
    .irp register, SAVED
    push %\register
    .endr
#ifdef __x86_64__
    mov %rdi, %rax
    mov %rsi, %rdx
#endif
    push %rdx
    pushf
    mov %rsp, GLOBAL(x86_routine_caller)
    mov (%rdx), %COUNT
    mov WORD(%rdx), %rdi
    mov 2 * WORD(%rdx), %rsi
    mov 3 * WORD(%rdx), %rbp
    jmp *%rax

    .p2align 4
    .globl x86_routine_return_pkru, x86_routine_return
x86_routine_return_pkru:
    xor %eax, %eax
    xor %ecx, %ecx
    xor %edx, %edx
    wrpkru
x86_routine_return:
    mov GLOBAL(x86_routine_caller), %rsp
    popf
    xor %eax, %eax
    mov %rax, GLOBAL(x86_routine_caller)
    pop %rdx
    mov %rdi, WORD(%rdx)
    .irp register, SAVED_REVERSED
    pop %\register
    .endr
    ret
