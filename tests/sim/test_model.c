/* The models on their own. test_silicon.py checks them inside QEMU, through the registers. */
#include "model/core.h"
#include "model/counter.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct core_shape shape = {
    .caches = {{1 * KIB, 4}, {8 * KIB, 4}, {64 * KIB, 4}},
    .code_cache = {1 * KIB, 4},
    .tlbs = {{1, LOADS, SIZE_4K, 4, 4},
             {1, STORES, ANY_SIZE, 2, 2},
             {2, DEMAND, SIZE_4K | SIZE_2M, 16, 4},
             {2, DEMAND, SIZE_4K, 16, 4}},
    .return_depth = 4,
};

static int new_core(void **state)
{
    struct core *core = allocate(1, sizeof(*core));

    core_init(core, &shape, cache_new(shape.caches[LEVEL_L3]), 0);
    *state = core;
    return 0;
}

/* The worst result on the second of two rounds over some pages. */
static enum tlb_result cycle(struct tlb *tlb, enum agent agent, uint64_t pages)
{
    enum tlb_result worst = TLB_FIRST_LEVEL_HIT;

    tlb_flush(tlb);
    for (uint64_t i = 0; i < 2 * pages; i++) {
        enum tlb_result result = tlb_touch(tlb, agent, i % pages << 12, PAGE_4K);

        if (i >= pages && result > worst)
            worst = result;
    }
    return worst;
}

static void tlb_holds_exactly_its_entries(void **state)
{
    struct tlb *tlb = &((struct core *)*state)->tlb;

    assert_int_equal(cycle(tlb, AGENT_LOAD, 4), TLB_FIRST_LEVEL_HIT);
    assert_int_equal(cycle(tlb, AGENT_LOAD, 5), TLB_SECOND_LEVEL_HIT);
    assert_int_equal(cycle(tlb, AGENT_STORE, 3), TLB_SECOND_LEVEL_HIT);
    assert_int_equal(cycle(tlb, AGENT_LOAD, 32), TLB_SECOND_LEVEL_HIT);
    assert_int_equal(cycle(tlb, AGENT_LOAD, 33), TLB_MISS);
}

static void tlb_splits_a_page_that_it_cannot_hold(void **state)
{
    struct tlb *tlb = &((struct core *)*state)->tlb;

    assert_int_equal(tlb_touch(tlb, AGENT_LOAD, 0, PAGE_2M), TLB_MISS);
    assert_int_equal(tlb_touch(tlb, AGENT_LOAD, 8, PAGE_2M), TLB_FIRST_LEVEL_HIT);
    assert_int_equal(tlb_touch(tlb, AGENT_LOAD, 4096, PAGE_2M), TLB_SECOND_LEVEL_HIT);
}

static void prefetcher_stays_in_the_frame(void **state)
{
    struct core *core = *state;

    for (uint64_t address = 4096 - 256; address < 4096; address += LINE_BYTES)
        caches_prefetch(&core->caches, 0, address);
    assert_int_equal(caches_fetch(&core->caches, AGENT_LOAD, 4096 - LINE_BYTES), LEVEL_L1);
    assert_int_equal(caches_fetch(&core->caches, AGENT_LOAD, 4096), LEVEL_MEMORY);
}

static bool mispredicts(struct core *core, enum branch_kind kind, uint64_t pc, uint64_t target)
{
    return predictor_resolve(&core->predictor, &(struct branch){kind, pc, pc + 1, target}) ==
           MISPREDICTED;
}

static void predictor_learns_patterns(void **state)
{
    for (unsigned i = 0; i < 200; i++) {
        bool direction = mispredicts(*state, i % 3 ? BRANCH_TAKEN : BRANCH_NOT_TAKEN, 0x100, 0);
        bool target = mispredicts(*state, BRANCH_INDIRECT_JUMP, 0x200, 0x300 + i % 5);

        assert_true(i < 100 || !(direction || target));
    }
}

static void return_stack_loses_the_oldest(void **state)
{
    for (uint64_t pc = 1; pc <= 6; pc++)
        mispredicts(*state, BRANCH_CALL, pc, 0);
    for (uint64_t pc = 6; pc >= 1; pc--)
        assert_int_equal(mispredicts(*state, BRANCH_RETURN, 0x100, pc + 1), pc <= 2);
}

/* What a counter gains from 30 instructions in 100 cycles. */
static uint64_t gain(struct selection selection, struct source source)
{
    struct tallies tallies[MODES] = {0};
    struct counter counter = {.width = 48};

    selection.modes = BIT(MODE_KERNEL);
    selection_add(&selection, source);
    selection_add(&selection, source);
    counter_select(&counter, &selection, tallies);
    tallies[MODE_KERNEL].cell[GROUP_CORE][CELL_INSTRUCTIONS] = 30;
    tallies[MODE_KERNEL].cell[GROUP_CORE][CELL_CYCLES] = 100;
    tallies[MODE_USER].cell[GROUP_CORE][CELL_INSTRUCTIONS] = 1000;
    counter_settle(&counter, tallies);
    return counter.value;
}

static void thresholds_count_cycles(void **state)
{
    const struct source instructions = INSTRUCTIONS;
    const struct source cycles = CYCLES;

    (void)state;
    assert_int_equal(gain((struct selection){0}, instructions), 30);
    assert_int_equal(gain((struct selection){.invert = true}, instructions), 30);
    assert_int_equal(gain((struct selection){.threshold = 1}, instructions), 30);
    assert_int_equal(gain((struct selection){.threshold = 2}, instructions), 0);
    assert_int_equal(gain((struct selection){.threshold = 1, .invert = true}, instructions), 70);
    assert_int_equal(gain((struct selection){.threshold = 16, .invert = true}, instructions), 100);
    assert_int_equal(gain((struct selection){.threshold = 1, .edge = true}, cycles), 0);
}

static uint64_t evictions(const struct core *core, enum eviction kind)
{
    return core->now->cell[GROUP_EVICTION][kind];
}

static void only_modified_lines_are_written_back(void **state)
{
    struct core *core = *state;
    const uint64_t lines = 1024, l1_lines = 16, l2_lines = 128;

    for (uint64_t line = 0; line < lines; line++)
        caches_fetch(&core->caches, line % 4 ? AGENT_LOAD : AGENT_STORE, line * LINE_BYTES);
    assert_int_equal(evictions(core, EVICTED_L1_MODIFIED), (lines - l1_lines) / 4);
    assert_int_equal(evictions(core, EVICTED_L2_MODIFIED), (lines - l2_lines) / 4);
    assert_int_equal(evictions(core, EVICTED_L2_EXCLUSIVE), (lines - l2_lines) / 4 * 3);
}

static struct caches *partner(struct core *core, bool shares_l3)
{
    struct core *other = allocate(1, sizeof(*other));

    core_init(other, &shape,
              shares_l3 ? core->caches.level[LEVEL_L3] : cache_new(shape.caches[LEVEL_L3]), 0);
    caches_join(&other->caches, &core->caches);
    return &other->caches;
}

static void a_line_moves_between_cores(void **state)
{
    struct caches *one = &((struct core *)*state)->caches, *other = partner(*state, true);

    assert_int_equal(caches_fetch(other, AGENT_LOAD, 0), LEVEL_MEMORY);
    assert_int_equal(caches_fetch(one, AGENT_LOAD, 0), LEVEL_PEER_CLEAN);
    assert_int_equal(caches_fetch(other, AGENT_LOAD, 0), LEVEL_L1);
    assert_int_equal(caches_fetch(other, AGENT_STORE, 0), LEVEL_PEER_SHARED);
    assert_int_equal(caches_fetch(other, AGENT_STORE, 0), LEVEL_L1);
    assert_int_equal(caches_fetch(one, AGENT_STORE, 0), LEVEL_PEER_MODIFIED);
    assert_int_equal(caches_fetch(other, AGENT_LOAD, 0), LEVEL_PEER_MODIFIED);
    assert_int_equal(caches_fetch(one, AGENT_LOAD, 0), LEVEL_L1);
}

static void another_socket_supplies_only_what_it_alone_holds(void **state)
{
    struct caches *one = &((struct core *)*state)->caches, *far = partner(*state, false);

    caches_fetch(far, AGENT_LOAD, 0);
    caches_fetch(far, AGENT_STORE, LINE_BYTES);
    assert_int_equal(caches_fetch(one, AGENT_LOAD, 0), LEVEL_FAR_CLEAN);
    assert_int_equal(caches_fetch(one, AGENT_LOAD, LINE_BYTES), LEVEL_FAR_MODIFIED);
    caches_flush(one);
    assert_int_equal(caches_fetch(one, AGENT_LOAD, 0), LEVEL_MEMORY);
}

static void the_latest_overlapping_store_decides(void **state)
{
    struct stores *stores = &((struct core *)*state)->stores;

    stores_add(stores, 0, 0x1000, 8);
    stores_add(stores, 1, 0x1004, 2);
    assert_int_equal(stores_match(stores, 2, 0x1000, 4), OP_FORWARDED_LOAD);
    assert_int_equal(stores_match(stores, 2, 0x1000, 8), OP_BLOCKED_LOAD);
    assert_int_equal(stores_match(stores, 2, 0x0ffd, 4), OP_BLOCKED_LOAD);
    assert_int_equal(stores_match(stores, 2, 0x0ffc, 4), OP_LOAD);
    assert_int_equal(stores_match(stores, 2, 0x1008, 4), OP_LOAD);
    assert_int_equal(stores_match(stores, 2, 0x0004, 1), OP_ALIASED_LOAD);
    assert_int_equal(stores_match(stores, STORE_WINDOW, 0x1000, 4), OP_FORWARDED_LOAD);
    assert_int_equal(stores_match(stores, STORE_WINDOW + 1, 0x1000, 4), OP_LOAD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(tlb_holds_exactly_its_entries, new_core),
        cmocka_unit_test_setup(tlb_splits_a_page_that_it_cannot_hold, new_core),
        cmocka_unit_test_setup(prefetcher_stays_in_the_frame, new_core),
        cmocka_unit_test_setup(predictor_learns_patterns, new_core),
        cmocka_unit_test_setup(return_stack_loses_the_oldest, new_core),
        cmocka_unit_test_setup(only_modified_lines_are_written_back, new_core),
        cmocka_unit_test_setup(a_line_moves_between_cores, new_core),
        cmocka_unit_test_setup(another_socket_supplies_only_what_it_alone_holds, new_core),
        cmocka_unit_test_setup(the_latest_overlapping_store_decides, new_core),
        cmocka_unit_test(thresholds_count_cycles),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
