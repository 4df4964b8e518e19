/* Merging the sets of events that should share a pass. The scheduler says whether groups fit. */
#include "tests/unit/fake.h"

#include "lib/base/format.h"
#include "lib/base/random.h"
#include "lib/pmu/grouping.h"

static struct target target;
static VEC(struct event_set) sets;

static void start(const char *model)
{
    target = (struct target){.table = *fake_table(model, NULL)};
    target.pmu = target.table.pmu;
    memset(&sets, 0, sizeof(sets));
}

static request_list *add(const char *events)
{
    request_list *requests = ARENA_NEW(&arena, request_list, 1);

    *requests = fake_requests(&target.table, events);
    vec_push(&arena, &sets, (struct event_set){.requests = requests});
    return requests;
}

/* Groups the sets, and schedules each group's distinct events, which fails if they do not fit. */
static size_t passes(void)
{
    request_list all = {0};
    struct index seen = {0};
    struct schedule schedule;
    unsigned last = 0;

    sets_group(&target, sets.at, sets.count);
    vec_for_each (set, &sets)
        last = MAX(last, set->requests->at->group);
    for (unsigned group = 1; group <= last; group++) {
        vec_for_each (set, &sets) {
            vec_for_each (request, set->requests) {
                assert_int_equal(request->group, set->requests->at->group);
                if (request->group != group)
                    continue;

                const char *key = format(&arena, "%u %llx", group, request->event.config);
                if (index_find(&seen, key) == NOT_FOUND) {
                    index_add(&arena, &seen, key, 0);
                    vec_push(&arena, &all, *request);
                }
            }
        }
    }
    assert_true(schedule_build(&arena, &target.table, &target.pmu, &all, SMI_ALWAYS, &schedule));
    return schedule.count;
}

/* As with SMT on. */
static void start_with_four_counters(void)
{
    start("skylake");
    target.pmu.counters &= ~BITS(FIXED_BASE - 1, 4);
}

static void sets_that_overlap_share_a_pass(void **state)
{
    (void)state;
    start_with_four_counters();
    add("r11,r12,r13");
    add("r12,r14");
    add("r11,r14");
    add("r13,r13,r12");
    assert_int_equal(passes(), 1);
}

static void a_chain_repeats_one_event_for_each_pass(void **state)
{
    (void)state;
    start_with_four_counters();
    for (unsigned i = 1; i <= 30; i++)
        add(format(&arena, "r%x11,r%x11", i, i + 1));
    assert_int_equal(passes(), 10);
}

static void a_fixed_counter_serves_every_pass_for_free(void **state)
{
    (void)state;
    start_with_four_counters();
    for (unsigned i = 1; i <= 40; i++)
        add(format(&arena, "r%x11,r0300", i));
    assert_int_equal(passes(), 10);
}

static void a_set_that_no_pass_holds_gets_no_group(void **state)
{
    (void)state;
    start_with_four_counters();

    request_list *large = add("r11,r12,r13,r14,r15"), *small = add("r11,r12");
    assert_int_equal(passes(), 1);
    assert_int_equal(large->at->group, 0);
    assert_int_not_equal(small->at->group, 0);
}

static void a_counter_is_kept_for_smis_unless_a_set_insists(void **state)
{
    (void)state;
    start("amdzen4");
    target.pmu.features |= target.pmu.backend->smi_feature;

    request_list *six = add("rc0,rc1,rc2,rc3,rc4,rc5");
    assert_int_equal(passes(), 0);
    sets.at->insists = true;
    assert_int_equal(passes(), 1);
    assert_int_not_equal(six->at->group, 0);
}

static void any_set_that_fits_gets_a_group_that_does(void **state)
{
    u64 random = 1;

    (void)state;
    start_with_four_counters();
    for (unsigned i = 0; i < 300; i++) {
        struct buffer events = {.arena = &arena};

        for (u64 left = 1 + random_next(&random) % 4; left; left--)
            buffer_item(&events, ",", format(&arena, "r%llx11", 1 + random_next(&random) % 60));
        add(events.text);
    }
    assert_in_range(passes(), 15, 160);
    vec_for_each (set, &sets)
        assert_int_not_equal(set->requests->at->group, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sets_that_overlap_share_a_pass),
        TEST(a_chain_repeats_one_event_for_each_pass),
        TEST(a_fixed_counter_serves_every_pass_for_free),
        TEST(a_set_that_no_pass_holds_gets_no_group),
        TEST(a_counter_is_kept_for_smis_unless_a_set_insists),
        TEST(any_set_that_fits_gets_a_group_that_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
