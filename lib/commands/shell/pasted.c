#include "lib/commands/shell/pasted.h"

#include "lib/base/format.h"
#include "lib/base/text.h"

static struct arena lasting;
static struct buffer lines = {.arena = &lasting};
static const struct backend *backend;

/* A mask is read against its event, so it needs all the tables. */
static bool check_mask(struct arena *arena, char *line)
{
    struct target_choice choice = {.cpu = platform_boot_cpu()};
    struct target *target = ARENA_NEW(arena, struct target, 1);

    return target_open(arena, &choice, target) && pasted_load(target) &&
           table_load_line(&target->table, line);
}

void pasted_add(struct arena *arena, char *const *words, size_t count)
{
    if (!backend) {
        struct target_choice choice = {platform_boot_cpu(), .skip_tables = true};
        struct target *target = ARENA_NEW(arena, struct target, 1);

        if (!target_open(arena, &choice, target))
            return;
        backend = target->pmu.backend;
    }
    if (!backend) {
        bad_input("pmukit has no back-end for this processor, so it cannot read table lines");
        return;
    }

    /* Only the one line is parsed, so that a paste does not outrun the console's buffer. */
    struct table scratch = {arena, .pmu = {.backend = backend, .name = "cpu"}};
    char *line = words_join(arena, words, count);

    if (text_equal(words[0], "mask") ? check_mask(arena, text_copy(arena, line))
                                     : table_load_line(&scratch, text_copy(arena, line)))
        buffer_printf(&lines, "%s\n", line);
}

bool pasted_load(struct target *target)
{
    return !lines.length || target->pmu.backend != backend ||
           table_load(&target->table, "pasted lines",
                      (struct bytes){(const uint8_t *)lines.text, lines.length});
}
