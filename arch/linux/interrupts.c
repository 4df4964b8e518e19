/*
 * Linux counts a thread's context switches and page faults, but not its interrupts. Those leave
 * another trace: IRET to user mode zeroes any data segment register that holds a null selector, and
 * 1 is a null selector too. SYSRET leaves it alone, and 64-bit code makes no use of ES.
 */
#include "arch/linux/interrupts.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/base/platform.h"

#define MARK   1
#define TRIALS 16

static void set_mark(void)
{
    __asm__ volatile("mov %0, %%es" : : "r"(MARK) : "memory");
}

static bool marked(void)
{
    uint16_t selector;

    __asm__ volatile("mov %%es, %0" : "=r"(selector) : : "memory");
    return selector == MARK;
}

static u64 entries_to_kernel(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return (u64)usage.ru_nvcsw + usage.ru_nivcsw + usage.ru_minflt + usage.ru_majflt;
}

/* A page fault returns as an interrupt does. Under FRED neither leaves the trace. */
static bool fault_clears_mark(void)
{
    volatile char *page =
        mmap(NULL, PLATFORM_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return false;
    set_mark();
    *page = 1;

    bool cleared = !marked();
    munmap((void *)page, PLATFORM_PAGE);
    return cleared;
}

/* Under a tracer or Xen, system calls too may return by IRET. */
static bool call_keeps_mark(void)
{
    for (unsigned i = 0; i < TRIALS; i++) {
        set_mark();
        entries_to_kernel();
        if (marked())
            return true;
    }
    return false;
}

bool interrupts_visible(void)
{
    static bool tried, works;

    if (!tried)
        works = call_keeps_mark() && fault_clears_mark();
    tried = true;
    return works;
}

u64 interrupts_watch(void)
{
    /* The mark shows context switches and page faults too, and needs no system call. */
    if (!interrupts_visible())
        return entries_to_kernel();
    set_mark();
    return 0;
}

bool interrupted_since(u64 watch)
{
    return interrupts_visible() ? !marked() : entries_to_kernel() != watch;
}
