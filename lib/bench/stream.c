/*
 * Benchmarks for the uncore, which move one line between a CPU and DRAM in each iteration. Every
 * run starts with its lines flushed. They lie in the CPU's own socket where that can be arranged,
 * since a read from another socket also writes the line's directory bits back to DRAM.
 *
 * The control chases one line that points to itself, so that no mere count of loads can pass.
 */
#include "lib/base/platform.h"
#include "lib/bench/benchmark.h"
#include "lib/hw/sockets.h"

#define STREAM_LINE 64 /* the kernels' step */

static void plan(struct workload *workload, const struct cpu *cpu)
{
    enum kernel_id kernel = workload->benchmark->kernel;

    (void)cpu;
    workload->expectation.zero |= QS_DRAM;
    if (kernel != KERNEL_CHASE)
        expect_exactly(&workload->expectation,
                       BIT(kernel == KERNEL_STREAM_READ ? Q_DRAM_READS : Q_DRAM_WRITES), RATE_ONE);
}

static size_t buffer_size(const struct workload *workload, size_t iterations)
{
    (void)workload;
    return MIN(iterations, SIZE_MAX / 2 / STREAM_LINE) * STREAM_LINE;
}

static void *allocate(struct arena *arena, struct workload *workload, unsigned cpu, size_t bytes)
{
    struct whereabouts where;
    void *memory = socket_services && cpu_locate(cpu, &where)
                       ? socket_services->alloc_local(&where, bytes)
                       : NULL;

    workload->local = memory;
    if (!memory)
        return arena_try_pages(arena, bytes, PLATFORM_PAGE);
    arena_adopt(arena, memory, bytes);
    return memory;
}

static void refresh(struct workload *workload)
{
    struct kernel_call flush = {kernels[KERNEL_FLUSH].code, workload->call.iterations,
                                .cursor = workload->scratch};

    workload->call.cursor = workload->scratch;
    if (workload->benchmark->kernel == KERNEL_CHASE)
        *(void **)workload->scratch = workload->scratch;
    else
        arch_run(NULL, &flush);
}

const struct layout stream_layout = {
    .plan = plan,
    .scratch_size = buffer_size,
    .allocate = allocate,
    .refresh = refresh,
    .socket_wide = true,
};
