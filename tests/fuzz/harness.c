#include "tests/fuzz/harness.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "lib/base/text.h"
#include "lib/pmu/schedule.h"
#include "lib/tables/syntax.h"
#include "lib/tables/table_cache.h"

#define RED_ZONE    32
#define MOST_EVENTS 64 /* a pattern can ask for thousands, which only slows the search */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_arena_alloc(struct arena *arena, size_t count, size_t size);
void *__wrap_arena_alloc(struct arena *arena, size_t count, size_t size);

/* To ASan an arena is one big block, so each allocation is given a poisoned end. */
void *__wrap_arena_alloc(struct arena *arena, size_t count, size_t size)
{
    uint8_t *memory = __real_arena_alloc(arena, 1, count * size + RED_ZONE);

    ASAN_POISON_MEMORY_REGION(memory + count * size, RED_ZONE);
    return memory;
}

void __real_platform_free(void *memory, size_t bytes);
void __wrap_platform_free(void *memory, size_t bytes);

void __wrap_platform_free(void *memory, size_t bytes)
{
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    __real_platform_free(memory, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

const struct table *fuzz_table(struct bytes *input)
{
    static struct arena lasting;
    static VEC(struct table) tables;
    const model_list *models = models_get();

    if (!tables.count && models) {
        vec_for_each (model, models) {
            struct table table = {&lasting, .pmu = {backend_named(model->backend), .name = "cpu"}};

            if (model->builtin && table_cache_get(model, &table))
                vec_push(&lasting, &tables, table);
        }
    }
    if (!tables.count)
        abort();
    if (!input->size)
        return &tables.at[0];
    input->size--;
    return &tables.at[*input->data++ % tables.count];
}

char *fuzz_text(struct arena *arena, struct bytes input)
{
    return text_copy(arena, text_slice(arena, (const char *)input.data, input.size));
}

void fuzz_events(struct arena *arena, const struct table *table, const char *events)
{
    request_list requests = {0};
    struct schedule schedule;

    if (!events_parse(arena, table, &table->pmu, events, &requests) ||
        requests.count > MOST_EVENTS ||
        !schedule_build(arena, table, &table->pmu, &requests, SMI_ALWAYS, &schedule))
        return;
    for (size_t pass = 0; pass < schedule.count; pass++)
        schedule_encode(&schedule, pass, &(struct program){.arena = arena});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};

    fuzz(&arena, (struct bytes){data, size});
    place_enter((struct place){0});
    arena_release(&arena);
    return 0;
}
