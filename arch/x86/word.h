/*
 * For assembly that serves both word sizes. It is written with the 64-bit names of the first eight
 * registers, which in a 32-bit build stand for the 32-bit ones.
 */
#pragma once

/* clang-format off */
#ifdef __x86_64__

#define WORD           8
#define GLOBAL(symbol) symbol(%rip)
#define FIRST_ARGUMENT %rdi
#define IRET           iretq
#define FAR_RETURN     lretq

#else

#define WORD           4
#define GLOBAL(symbol) symbol
#define FIRST_ARGUMENT %eax
#define IRET           iretl
#define FAR_RETURN     lretl

#define rax eax
#define rbx ebx
#define rcx ecx
#define rdx edx
#define rsi esi
#define rdi edi
#define rbp ebp
#define rsp esp

#endif
/* clang-format on */
