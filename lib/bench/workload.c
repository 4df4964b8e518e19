#include "lib/base/platform.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/bench/benchmark.h"
#include "lib/hw/job.h"

bool benchmark_exists(const struct benchmark *benchmark)
{
    /* A stream's control means nothing without the streams themselves. */
    if (benchmark->layout == &stream_layout && !kernels[KERNEL_STREAM_READ].code)
        return false;
    return kernels[benchmark->kernel].code && arch_page_sizes() & BIT(benchmark->page);
}

const struct benchmark *benchmark_named(struct arena *arena, const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < benchmark_count; i++) {
        if (text_equal(benchmarks[i].name, name))
            return &benchmarks[i];
        if (benchmark_exists(&benchmarks[i]))
            suggestion_offer(&suggestion, benchmarks[i].name);
    }
    bad_input("unknown benchmark '%s'%s", name,
              suggestion_text(arena, &suggestion, "; see 'list benchmarks'"));
    return NULL;
}

static rate_t kernel_rate(const struct benchmark *benchmark, enum quantity quantity)
{
    const struct kernel *kernel = &kernels[benchmark->kernel];

    return kernel->counts[quantity] * RATE_ONE + kernel->on_one[quantity] * benchmark->ones;
}

void expect_kernel(struct workload *workload)
{
    for_each_bit (quantity, QS_ARCHITECTURAL & ~kernels[workload->benchmark->kernel].unstated) {
        rate_t rate = kernel_rate(workload->benchmark, (enum quantity)quantity);

        if (rate)
            expect_exactly(&workload->expectation, BIT(quantity), rate);
        else
            workload->expectation.zero |= BIT(quantity);
    }
    workload->expectation.zero |= QS_BRANCH_MISSES | QS_WRONG_PATH | BIT(Q_SMC_CLEARS);
}

void expect_resident(struct workload *workload)
{
    workload->expectation.zero |= QS_DTLB | (QS_CACHE & ~BIT(Q_FROM_L1));
    if (!(kernels[workload->benchmark->kernel].unstated & BIT(Q_LOADS)))
        expect_exactly(&workload->expectation, BIT(Q_FROM_L1),
                       kernel_rate(workload->benchmark, Q_LOADS));
}

void workload_plan(struct workload *workload, const struct cpu *cpu)
{
    if (!benchmark_exists(workload->benchmark)) {
        workload->skip = "it is for another kind of processor or MMU";
        workload->absent = true;
        return;
    }
    workload->random = workload->seed;
    workload->line = MAX(cpu->caches[0].line, 64);
    workload->call.code = kernels[workload->benchmark->kernel].code;
    expect_kernel(workload);
    workload->benchmark->layout->plan(workload, cpu);
}

void workload_leave_out(struct workload *workload, const struct benchmark *benchmark)
{
    *workload =
        (struct workload){benchmark, .skip = "no event claims what it does", .absent = true};
}

static void build(void *argument)
{
    struct workload *workload = argument;

    workload->benchmark->layout->build(workload);
}

bool workload_load(struct arena *arena, struct workload *workload, unsigned cpu,
                   size_t most_iterations)
{
    const struct layout *layout = workload->benchmark->layout;
    size_t scratch = layout->scratch_size ? layout->scratch_size(workload, most_iterations) : 0;

    if (!workload->skip && workload->region.pages)
        workload->skip = arch_map(arena, &workload->region);
    if (!workload->skip && scratch) {
        workload->scratch = layout->allocate ? layout->allocate(arena, workload, cpu, scratch)
                                             : arena_try_pages(arena, scratch, PLATFORM_PAGE);
        if (!workload->scratch)
            workload->skip = "there is not enough free memory";
    }
    return workload->skip || !layout->build || job_run(cpu, &workload->region, build, workload);
}

struct kernel_call *workload_next(struct workload *workload, size_t iterations)
{
    workload->call.iterations = iterations;
    if (workload->benchmark->layout->refresh)
        workload->benchmark->layout->refresh(workload);
    return &workload->call;
}
