#include "lib/bench/routine.h"

#include "lib/bench/harness.h"

/* For the templates, with a write for each of 64 counters both ways, and the padding. */
#define TEMPLATE_ROOM (16 * KIB)

void emit_bytes(struct emitter *out, const void *bytes, size_t size)
{
    if (out->code && size)
        memcpy(out->code + out->size, bytes, size);
    out->size += size;
}

void emit_number(struct emitter *out, u64 value, unsigned size)
{
    for (; size; size--, value >>= 8)
        emit_bytes(out, &(uint8_t){(uint8_t)value}, 1);
}

u64 routine_capacity(const struct snippet *snippet, u64 copies)
{
    const struct bytes *parts = snippet->parts;
    u64 measured = (u64)parts[PART_INIT].size + parts[PART_LATE_INIT].size +
                   snippet->alignment_offset + copies * parts[PART_BODY].size;

    return align_up(MAX(measured, parts[PART_ONE_TIME_INIT].size) + TEMPLATE_ROOM, PLATFORM_PAGE);
}

struct builder {
    const struct harness *harness;
    const struct templates *templates;
    const struct snippet *snippet;
    struct emitter out;
    struct routine routine;
};

static void emit_part(struct builder *builder, enum part part, size_t copies)
{
    struct bytes code = builder->snippet->parts[part];

    builder->routine.starts[part] = builder->out.size;
    builder->routine.sizes[part] = copies * code.size;
    while (code.size && copies--)
        emit_bytes(&builder->out, code.data, code.size);
}

/* All that comes before the body. Returns where the window opens. */
static size_t emit_prologue(struct builder *builder, struct window window)
{
    const struct templates *templates = builder->templates;
    const struct snippet *snippet = builder->snippet;

    templates->begin(&builder->out, builder->harness);
    emit_part(builder, PART_INIT, 1);

    size_t opening = builder->out.size;
    templates->open(&builder->out, builder->harness, window, snippet->parts[PART_INIT].size);
    emit_part(builder, PART_LATE_INIT, 1);
    if (snippet->drain)
        templates->drain(&builder->out);
    if (snippet->loop_count)
        templates->begin_loop(&builder->out, snippet->loop_count);
    return opening;
}

static struct emitter start(struct harness *harness, size_t entry)
{
    if (exec_port.unlock)
        exec_port.unlock(harness);
    return (struct emitter){harness->code, entry};
}

static struct routine finish(struct builder *builder, struct harness *harness, struct window window)
{
    builder->templates->close(&builder->out, harness, window);
    builder->routine.end = builder->out.size;
    exec_port.publish(harness, builder->routine.end);
    return builder->routine;
}

/*
 * The body is aligned by moving the entry, so no padding ever runs. The window opens at the start
 * of a page, so that one which fits in a page does not straddle two.
 */
struct routine routine_build(struct harness *harness, const struct snippet *snippet, size_t copies,
                             struct window window)
{
    struct builder builder = {harness, exec_port.templates, .snippet = snippet};
    size_t opening = emit_prologue(&builder, window), prologue = builder.out.size;
    size_t body =
        (size_t)(align_up(opening, PLATFORM_PAGE) + align_up(prologue - opening, CODE_ALIGNMENT) +
                 snippet->alignment_offset);

    builder.routine.entry = body - prologue;
    builder.out = start(harness, builder.routine.entry);
    emit_prologue(&builder, window);
    emit_part(&builder, PART_BODY, copies);
    if (snippet->loop_count)
        builder.templates->end_loop(&builder.out, body);
    return finish(&builder, harness, window);
}

struct routine routine_build_one_time(struct harness *harness, const struct snippet *snippet)
{
    struct builder builder = {harness, exec_port.templates, snippet, .out = start(harness, 0)};

    builder.templates->begin(&builder.out, harness);
    emit_part(&builder, PART_ONE_TIME_INIT, 1);
    return finish(&builder, harness, (struct window){0});
}
