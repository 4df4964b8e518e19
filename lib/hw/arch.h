/* What the kit needs from the processor that it runs on. Each architecture defines these once. */
#pragma once

#include "lib/bench/kernel.h"
#include "lib/hw/backend.h"
#include "lib/hw/cpu.h"

/* Zero, or the exception that an instruction raised, plus one. */
typedef unsigned fault_t;

const char *arch_fault_name(fault_t fault);

/* A bit for each enum page_size of this kind of MMU. One CPU may still lack some of them. */
unsigned arch_page_sizes(void);

/* Memory for a benchmark: `pages` pages of one size, next to each other in the address space. */
struct region {
    enum page_size page;
    size_t pages;
    /*
     * If not 0, pages share frames, and only this many bytes of those are touched. A window that is
     * larger than a page fills several frames, each of which serves a run of pages with a word
     * each.
     */
    size_t window;

    /* Set by arch_map(). The usable part of page i starts at base + (i << shift). */
    uint8_t *base;
    void *address_space;
};

/* Builds the mapping in the arena. Returns NULL, or why the benchmark must be skipped. */
const char *arch_map(struct arena *arena, struct region *region);

/* Calls `work` with faults caught and, unless it is NULL, the region mapped. See job_run(). */
fault_t arch_enter(const struct region *region, void (*work)(void *), void *argument);

/* The rest may be called only inside a job. */

void arch_identify(struct cpu *cpu);

/* Fills in `pmu`, whose back-end is set, from the hardware. Returns NULL, or why there is none. */
const char *arch_probe(const struct cpu *cpu, struct pmu *pmu);

bool arch_has_space(enum space space);
fault_t arch_read(struct reg reg, u64 *value);
fault_t arch_write(struct reg reg, u64 value);

/* Assembly reads these two. */
struct gate_write {
    u64 address, value;
};

struct gate {
    const struct gate_write *start, *stop;
    size_t start_count, stop_count;
};

/* Runs a kernel, between the gate's writes if there is a gate, and updates its cursor. */
fault_t arch_run(const struct gate *gate, struct kernel_call *call);

static inline fault_t call_run(const struct gate *gate, struct kernel_call *call)
{
    return (call->run ? call->run : arch_run)(gate, call);
}
