#include "lib/commands/exec_settings.h"

#include "lib/base/text.h"

#define LIMIT_UNROLL       BIT(24)
#define LIMIT_LOOP         INT32_MAX
#define LIMIT_MEASUREMENTS 100000
#define LIMIT_WARM_UPS     1000000
#define DEFAULT_TIMEOUT_MS 4000 /* the most that POWER8's decrementer can hold */
#define MILLISECOND        (RATE_ONE / 1000)

const struct option exec_options[] = {
    {"asm", "TEXT", .help = "the code, as assembly; see scripts/assemble"},
    {"code", "FILE", .help = "the code, as a raw binary file"},
    {"hex", "BYTES", .help = "the code, in hex"},
    {"asm_init", "TEXT", .help = "runs before the counters start, each time"},
    {"code_init", "FILE", .help = "likewise"},
    {"hex_init", "BYTES", .help = "likewise"},
    {"asm_late_init", "TEXT", .help = "runs after the counters start, each time"},
    {"code_late_init", "FILE", .help = "likewise"},
    {"hex_late_init", "BYTES", .help = "likewise"},
    {"asm_one_time_init", "TEXT", .help = "runs once, first of all"},
    {"code_one_time_init", "FILE", .help = "likewise"},
    {"hex_one_time_init", "BYTES", .help = "likewise"},
    {"event", "EVENTS", "what to count, in perf's syntax; may be repeated", .alias = "e"},
    {"config", "FILE", .help = "count the events of a nanoBench config file"},
    {"msr_config", "FILE", .help = "read the registers of a nanoBench MSR config file"},
    {"fixed_counters", .help = "count instructions and cycles too; the default with no events"},
    {"unroll_count", "N", .help = "copies of the code (1000)"},
    {"loop_count", "N", .help = "rounds of a loop around the copies (0: no loop)"},
    {"n_measurements", "N", .help = "runs that are counted, at each length (10)"},
    {"warm_up_count", "N", .help = "runs before those (5)"},
    {"initial_warm_up_count", "N", .help = "runs before any measurement (0)"},
    {"alignment_offset", "N", .help = "bytes from a multiple of 64 to the first copy (0)"},
    {"basic_mode", .help = "compare no copies with N, and not N with 2N"},
    {"df", .help = "drain the front end before the first copy"},
    {"no_mem", .help = "accepted, and changes nothing: the gates need no memory"},
    {"timeout", "SECONDS", .help = "stop a run that takes longer (4)"},
    {"avg", .help = "take the mean without the top and bottom fifth; the default"},
    {"median", .help = "take the median"},
    {"min", .help = "take the minimum"},
    {"max", .help = "take the maximum"},
    {"range", .help = "show the lowest and highest result too"},
    {"no_normalization", .help = "do not divide by the number of copies"},
    {"remove_empty_events", .help = "leave out events that show 0.00"},
    {"verbose", .help = "show every run's count"},
    {0},
};

/* As disassemblers and C print bytes: "4801d8", "48 01 d8", "0x48, 0x01" or "\x48\x01". */
static bool read_hex(struct arena *arena, const char *text, struct bytes *code)
{
    struct buffer bytes = {.arena = arena};

    for (const char *next = text; *next;) {
        if (strchr(" \t\r\n,", *next)) {
            next++;
            continue;
        }

        bool prefixed = text_after(next, "0x") || text_after(next, "\\x");
        const char *digits = next + (prefixed ? 2 : 0);
        char pair[] = {digits[0], digits[0] ? digits[1] : '\0', '\0'};
        u64 byte;

        if (!pair[1] || !parse_hex(pair, &byte))
            return bad_input("expected a byte as two hex digits at '%.16s'", next);
        if (prefixed && !strchr(" \t\r\n,\\", digits[2]))
            return bad_input("'%.16s' looks like a number, whose byte order is unclear; give bytes "
                             "in memory order, with no 0x or with one for each",
                             next);
        buffer_add(&bytes, &(char){(char)byte}, 1);
        next = digits + 2;
    }
    *code = (struct bytes){(const uint8_t *)bytes.text, bytes.length};
    return true;
}

static bool read_binary(struct arena *arena, const char *path, struct bytes *code)
{
    if (!file_read(arena, FILE_OF_USER, path, code))
        return false;
    return code->size < 4 || memcmp(code->data, "\177ELF", 4) != 0 ||
           bad_input("'%s' is an ELF file, not raw code; 'objcopy -O binary -j .text' makes that",
                     path);
}

static bool read_assembly(struct arena *arena, const char *source, struct bytes *code)
{
    if (!exec_port.assemble)
        return bad_input("there is no assembler here; on the workstation, scripts/assemble turns "
                         "-asm into -hex");
    return exec_port.assemble(arena, source, code);
}

static bool read_part(struct context *context, const char *suffix, struct bytes *code)
{
    static const struct {
        const char *name;
        bool (*read)(struct arena *arena, const char *value, struct bytes *code);
    } forms[] = {{"asm", read_assembly}, {"code", read_binary}, {"hex", read_hex}};
    const char *chosen = NULL;
    size_t form = 0;

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        const char *name = format(context->arena, "%s%s", forms[i].name, suffix);

        for (size_t position = 0; option_next(context, name, &position); chosen = name, form = i) {
            if (chosen)
                return bad_input("-%s and -%s both give the same part of the code", chosen, name);
        }
    }
    if (!chosen)
        return true;
    if (!forms[form].read(context->arena, option_value(context, chosen), code))
        return false;

    const char *wrong = exec_port.templates->check(*code);
    return !wrong || bad_input("-%s: %s", chosen, wrong);
}

static bool read_number(const struct context *context, const char *name, u64 least, u64 most,
                        u64 *value)
{
    const char *text = option_value(context, name);

    return !text || (parse_number(text, value) && *value >= least && *value <= most) ||
           bad_input("-%s takes a number from %llu to %llu, not '%s'", name, least, most, text);
}

static bool read_timeout(const struct context *context, u64 *milliseconds)
{
    const char *text = option_value(context, "timeout");
    rate_t seconds = DEFAULT_TIMEOUT_MS * MILLISECOND;
    bool good = !text || parse_rate(text, &seconds);

    *milliseconds = (u64)(seconds / MILLISECOND);
    return (good && seconds >= MILLISECOND && *milliseconds <= exec_port.longest_timeout_ms) ||
           bad_input("-timeout takes seconds, from 0.001 to %llu, not '%s'",
                     exec_port.longest_timeout_ms / 1000, text);
}

static bool read_aggregate(const struct context *context, enum aggregate *aggregate)
{
    static const char *const names[AGGREGATES] = {"avg", "median", "min", "max"};
    const char *chosen = NULL;

    for (enum aggregate each = 0; each < AGGREGATES; each++) {
        if (!option_value(context, names[each]))
            continue;
        if (chosen)
            return bad_input("give -%s or -%s, not both", chosen, names[each]);
        chosen = names[each];
        *aggregate = each;
    }
    return true;
}

bool settings_parse(struct context *context, struct settings *settings)
{
    static const char *const suffixes[PARTS] = {[PART_ONE_TIME_INIT] = "_one_time_init",
                                                [PART_INIT] = "_init",
                                                [PART_LATE_INIT] = "_late_init",
                                                [PART_BODY] = ""};
    struct experiment *experiment = &settings->experiment;
    struct snippet *snippet = &experiment->snippet;
    u64 unroll = 1000, measurements = 10, offset = 0;

    *settings = (struct settings){.experiment.warm_ups = 5};
    if (!read_number(context, "unroll_count", 1, LIMIT_UNROLL, &unroll) ||
        !read_number(context, "loop_count", 0, LIMIT_LOOP, &snippet->loop_count) ||
        !read_number(context, "n_measurements", 1, LIMIT_MEASUREMENTS, &measurements) ||
        !read_number(context, "warm_up_count", 0, LIMIT_WARM_UPS, &experiment->warm_ups) ||
        !read_number(context, "initial_warm_up_count", 0, LIMIT_WARM_UPS,
                     &experiment->initial_warm_ups) ||
        !read_number(context, "alignment_offset", 0, MIB, &offset) ||
        !read_timeout(context, &settings->timeout_ms) ||
        !read_aggregate(context, &settings->aggregate))
        return false;
    if (offset % exec_port.templates->instruction_alignment)
        return bad_input("-alignment_offset must be a multiple of %llu on this processor",
                         (u64)exec_port.templates->instruction_alignment);
    for (enum part part = 0; part < PARTS; part++) {
        if (!read_part(context, suffixes[part], &snippet->parts[part]))
            return false;
    }

    snippet->alignment_offset = (size_t)offset;
    snippet->drain = option_value(context, "df");
    experiment->measurements = (size_t)measurements;
    experiment->copies[SHORTER] = option_value(context, "basic_mode") ? 0 : (size_t)unroll;
    experiment->copies[LONGER] = experiment->copies[SHORTER] + (size_t)unroll;
    settings->repetitions = unroll * MAX(snippet->loop_count, 1);
    return routine_capacity(snippet, experiment->copies[LONGER]) <= LIMIT_ROUTINE ||
           bad_input("with %llu copies, the code is larger than the limit of %llu MiB; use a "
                     "smaller -unroll_count, and -loop_count",
                     (u64)experiment->copies[LONGER], LIMIT_ROUTINE / MIB);
}
