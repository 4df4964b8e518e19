/* Sizes that the device tree lacks come from `cache` and `tlb` lines, with each command's tables.
 */
#include "arch/powerpc/processor.h"

#include <stb_sprintf.h>

#include "arch/powerpc/firmware.h"
#include "arch/powerpc/mmu.h"
#include "arch/powerpc/pmu/power.h"
#include "lib/hw/job.h"
#include "lib/tables/table_cache.h"

/* What the kit takes where nothing gives the size. */
#define ASSUMED_MEMORY (8 * MIB)

/* The most of any known core, since naming too many only takes longer. ISA 3.1 has no sets. */
#define ASSUMED_TLB_SETS 512

const char *const arch_features[] = {"altivec", "vsx", "isa3.0", "isa3.1", "fp", "dscr", NULL};

static struct arena lasting;
static u64 pvr, refused;
static bool memory_assumed, file_unused;

void processor_identify(void)
{
    ppc_mfspr(SPR_PVR, &pvr);
    core_find(&lasting, builtin_named("power-cores")->content, pvr, &board.core);
}

static void zero_block(void *block)
{
    __asm__ volatile("dcbz 0, %0" : : "r"(block) : "memory");
}

/* dcbz clears exactly one. */
static unsigned measure_block(void)
{
    static _Alignas(LIMIT_BLOCK) uint8_t bytes[LIMIT_BLOCK];
    unsigned size = LEAST_BLOCK;

    memset(bytes, 1, sizeof(bytes));
    ppc_try(zero_block, bytes);
    while (size < LIMIT_BLOCK && !bytes[size])
        size *= 2;
    return size;
}

static bool is_block(u64 size)
{
    return bit_count(size) == 1 && size >= LEAST_BLOCK && size <= LIMIT_BLOCK;
}

u64 processor_vector_msr(void)
{
    u64 features = board.core.features;

    return (features & CORE_FP ? MSR_FP : 0) | (features & CORE_ALTIVEC ? MSR_VEC : 0) |
           (features & CORE_VSX ? MSR_VSX : 0);
}

/* Each copies a register onto itself. The compiler is kept from these units, so they are numbers.
 */
static void use_feature(void *feature)
{
    ppc_set_msr(ppc_mfmsr() | processor_vector_msr());
    if (*(u64 *)feature == CORE_FP)
        __asm__ volatile(".long 0xfc000090"); /* fmr f0, f0 */
    else if (*(u64 *)feature == CORE_ALTIVEC)
        __asm__ volatile(".long 0x10000484"); /* vor v0, v0, v0 */
    else
        __asm__ volatile(".long 0xf0000490"); /* xxlor vs0, vs0, vs0 */
}

/* The runner saves these registers around every job, so a wrong description would stop them all. */
static void try_features(void)
{
    u64 msr = ppc_mfmsr(), dscr;

    for_each_bit (bit, board.core.features & (CORE_FP | CORE_ALTIVEC | CORE_VSX)) {
        if (ppc_try(use_feature, &(u64){BIT(bit)}))
            refused |= BIT(bit) | (board.core.features & CORE_VSX);
    }
    ppc_set_msr(msr);
    if ((board.core.features & CORE_DSCR) && arch_read(power_backend.prefetch_control, &dscr))
        refused |= CORE_DSCR;
    board.core.features &= ~refused;
}

/* What firmware or the reset left in the hypervisor's registers need not suit the kit. */
static void enable_facilities(void)
{
    u64 hfscr = 0;

    /* Problem state is subject to these, even with no partition. */
    ppc_mfspr(SPR_HFSCR, &hfscr);
    ppc_mtspr(SPR_HFSCR, hfscr | HFSCR_FP | HFSCR_VECVSX);
}

void processor_settle(void)
{
    struct core *core = &board.core;
    struct bytes table;
    u64 in_tree = core->memory;

    if (platform_read_file(&lasting, FILE_OF_KIT, CORE_FILE, LIMIT_FILE_SIZE, &table) ==
        FILE_READ) {
        file_unused = !core_find(&lasting, table, pvr, core);
        table_cache_add_file((struct machine_table){&power_backend, CORE_FILE, table});
    }
    memory_assumed = !core->memory;
    core->memory = in_tree ? MIN(core->memory, in_tree) : core->memory;
    core->memory = memory_assumed ? ASSUMED_MEMORY : core->memory;
    board_settle_memory();

    core->isa = core->isa ? core->isa : ISA_3_0;
    if (!core->tlb_sets || core->tlb_sets > LIMIT_TLB_SETS)
        core->tlb_sets = core->isa >= ISA_3_1 ? 1 : ASSUMED_TLB_SETS;
    core->block = is_block(core->block) ? core->block : measure_block();
    if (!is_block(board.code_block) || board.code_block > core->block)
        board.code_block = (unsigned)core->block;
    if (hypervisor_state())
        enable_facilities();
    try_features();
}

void processor_warn(void)
{
    if (memory_assumed)
        warn("neither the device tree nor " CORE_FILE " gives memory at address 0, so pmukit "
             "takes it to be %llu MiB",
             ASSUMED_MEMORY / MIB);
    if (file_unused)
        warn("no 'core' line of " CORE_FILE " is for this core, whose PVR is 0x%08llx", pvr);
    for_each_bit (bit, refused)
        warn("the core is described as having %s, but refuses it, so pmukit does without",
             core_feature_names[bit]);
}

static u64 features_of(const struct core *core)
{
    /* In the order of arch_features[]. */
    const bool has[] = {core->features & CORE_ALTIVEC, core->features & CORE_VSX,
                        core->isa >= ISA_3_0,          core->isa >= ISA_3_1,
                        core->features & CORE_FP,      core->features & CORE_DSCR};
    u64 features = 0;

    _Static_assert(ARRAY_SIZE(has) + 1 == ARRAY_SIZE(arch_features), "one for each name");
    for (size_t i = 0; i < ARRAY_SIZE(has); i++)
        features |= (u64)has[i] << i;
    return features;
}

static void describe_memory(struct cpu *cpu)
{
    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        const struct cache *stated = &board.caches[level];

        cpu->caches[level].size = stated->size;
        cpu->caches[level].line =
            is_block(stated->line) ? stated->line : (unsigned)board.core.block;
    }
    cpu->mmu = mmu_name();
    cpu->page_sizes = mmu_page_sizes();
    for_each_bit (page, cpu->page_sizes)
        cpu->tlbs[page] = board.tlb;
}

void arch_identify(struct cpu *cpu)
{
    const struct core *core = processor();

    *cpu = (struct cpu){
        .index = cpu->index,
        .vendor = "IBM",
        .signature = (uint32_t)pvr,
        .family = (uint32_t)field_get(PVR_VERSION, pvr),
        .model = (uint32_t)field_get(PVR_MODEL, pvr),
        .stepping = (uint32_t)field_get(PVR_MINOR, pvr),
        .backend = "power",
        .features = features_of(core),
        .threads = board.threads,
    };
    stbsp_snprintf(cpu->brand, sizeof(cpu->brand), "%s (%s DD%u.%u), %s MMU",
                   *board.core_name ? board.core_name : "PowerPC",
                   core->name ? core->name : "Unknown", (unsigned)field_get(PVR_MAJOR, pvr),
                   cpu->stepping, mmu_name());
    memcpy(cpu->hypervisor, board.hypervisor, sizeof(cpu->hypervisor));
    cpu->prefetchers.known = (core->features & CORE_DSCR) &&
                             !reg_read(power_backend.prefetch_control, &cpu->prefetchers.value);
    describe_memory(cpu);
}
