/* The table lines that give quantities, benchmarks and their counts. */
#include "lib/base/format.h"
#include "lib/base/text.h"
#include "lib/hw/arch.h"
#include "lib/tables/code.h"
#include "lib/tables/loader.h"

#define DEFAULT_CEILING PERCENT(5)
#define LIMIT_STEP      4096

static const char *const architectures[] = {"x86-64", "i386", "ppc64le", "any", NULL};

/* Clears `*other` if the name takes in this image. */
static bool match_arch(struct arena *arena, const char *name, bool *other)
{
    unsigned choice;
    const char *wrong = choice_parse(arena, architectures, name, &choice);

    if (wrong)
        return bad_input("unknown architecture: %s", wrong);
    *other &= !text_equal(name, "any") && !text_equal(name, arch_name);
    return true;
}

bool load_arch(struct loader *loader)
{
    bool other = true;

    for (size_t i = 1; i < loader->words.count; i++) {
        if (!match_arch(loader->root->arena, loader->words.at[i], &other))
            return false;
    }
    loader->other_arch = other;
    return true;
}

struct quantity_line {
    struct quantity quantity;
    const char *sum, *whole;
    char *architectures;
    enum page_size page;
    enum {
        DEFAULT_ZERO,
        DEFAULT_OPEN,
        DEFAULT_NOT_GIVEN,
    } fallback;
};

#define QUANTITY(member) .offset = offsetof(struct quantity_line, member)

static const struct field_spec quantity_specs[] = {
    {"exact", AS_FLAG, QUANTITY(quantity.exact)},
    {"default", AS_CHOICE, QUANTITY(fallback), .names = (const char *const[]){"0", "open", NULL}},
    {"desc", AS_TEXT, QUANTITY(quantity.desc)},
    {"sum", AS_TEXT, QUANTITY(sum)},
    {"part-of", AS_TEXT, QUANTITY(whole)},
    {"family", AS_TEXT, QUANTITY(quantity.family)},
    {"kind", AS_TEXT, QUANTITY(quantity.kind)},
    {"by-product", AS_FLAG, QUANTITY(quantity.by_product)},
    {"ceiling", AS_RATE, QUANTITY(quantity.ceiling)},
    {"page", AS_CHOICE, QUANTITY(page), .names = page_names},
    {"arch", AS_TEXT, QUANTITY(architectures)},
    {0},
};

static bool parse_sum_field(struct table *table, const char *field, const char *text,
                            struct sum *sum)
{
    const char *wrong = text ? sum_parse(table->arena, &table->quantities, text, sum) : NULL;

    return !wrong || bad_input("field '%s': %s", field, wrong);
}

static bool finish_quantity(struct table *table, struct quantity_line *line, size_t position)
{
    struct quantity *quantity = &line->quantity;
    bool other_arch = line->architectures;

    while (line->architectures) {
        if (!match_arch(table->arena, text_split(&line->architectures, ','), &other_arch))
            return false;
    }
    quantity->absent |= other_arch || !(arch_page_sizes() & BIT(line->page));
    if (line->fallback != DEFAULT_NOT_GIVEN) {
        quantity->zero_by_default = line->fallback == DEFAULT_ZERO;
        quantity->builtin = table->builtin;
    }
    if (quantity->basic)
        quantity->sum =
            sum_with(table->arena, (struct sum){0}, (struct addend){position, .times = RATE_ONE});
    if (!parse_sum_field(table, "sum", line->sum, &quantity->sum) ||
        !parse_sum_field(table, "part-of", line->whole, &quantity->whole))
        return false;
    if (!quantity->basic)
        quantity->family = sum_family(&table->quantities, quantity->sum);
    return true;
}

/* A line for a known quantity changes the fields that it gives. */
bool load_quantity(struct loader *loader)
{
    struct table *table = loader->root;
    struct quantities *quantities = &table->quantities;
    const char *name = loader->words.at[1];
    const struct quantity *old = quantity_find(quantities, name);
    size_t position = old ? (size_t)(old - quantities->list.at) : quantities->list.count;
    struct quantity_line line = {
        old ? *old
            : (struct quantity){name, name, "user", "user", .ceiling = DEFAULT_CEILING,
                                .builtin = table->builtin},
        .fallback = DEFAULT_NOT_GIVEN,
    };

    if (!loader_check_name(name, " +*?,", "claims") ||
        !loader_fields(loader, quantity_specs, &line, NULL, 2))
        return false;
    if (text_equal(name, "none") || text_equal(name, "why"))
        return bad_input("'%s' is a word of the table format, and cannot be a quantity", name);
    if (position == LIMIT_QUANTITIES)
        return bad_input("more quantities than the limit of %d", LIMIT_QUANTITIES);
    if (old && old->basic == !!line.sum)
        return bad_input("'%s' is %s already (%s:%u), and cannot change that", name,
                         old->basic ? "a basic quantity" : "a sum", old->place.file,
                         old->place.line);
    line.quantity.basic = !line.sum;
    line.quantity.place = loader->place;
    line.quantity.source = table->sources;
    if (!finish_quantity(table, &line, position))
        return false;

    if (old) {
        table_note_override(table, (struct repeat){old->name, old->place, old->source});
        quantities->list.at[position] = line.quantity;
    } else {
        index_add(table->arena, &quantities->index, name, position);
        vec_push(table->arena, &quantities->list, line.quantity);
    }
    return true;
}

struct benchmark_line {
    struct benchmark benchmark;
    const char *code[PARTS][CODE_FORMS];
    const char *like, *fill;
};

#define LINE(member)      .offset = offsetof(struct benchmark_line, member)
#define BENCHMARK(member) LINE(benchmark.member)
#define NAMES(...)        .names = ((const char *const[]){__VA_ARGS__, NULL})
/* clang-format off */
#define CODE_FIELDS(part, suffix)                                                                  \
    {"asm" suffix, AS_TEXT, LINE(code[part][CODE_ASM])},                                           \
    {"code" suffix, AS_TEXT, LINE(code[part][CODE_FILE])},                                         \
    {"hex" suffix, AS_TEXT, LINE(code[part][CODE_HEX])}
/* clang-format on */

static const struct field_spec benchmark_specs[] = {
    CODE_FIELDS(PART_BODY, ""),
    {"desc", AS_TEXT, BENCHMARK(desc)},
    {"like", AS_TEXT, LINE(like)},
    {"loops", AS_FLAG, BENCHMARK(loops)},
    {"layout", AS_CHOICE, BENCHMARK(layout),
     NAMES("areas", "pattern", "tlb", "cache", "flushed", "walks")},
    {"page", AS_CHOICE, BENCHMARK(page), .names = page_names},
    {"level", AS_CHOICE, BENCHMARK(level), NAMES("1", "2", "3", "beyond")},
    {"access", AS_CHOICE, BENCHMARK(access),
     NAMES("load", "store", "prefetch", "fetch", "run", "other")},
    {"ones", AS_RATE, BENCHMARK(ones)},
    {"step", AS_NUMBER, BENCHMARK(step), .limit = LIMIT_STEP + 1},
    {"fill", AS_TEXT, LINE(fill)},
    {"remote", AS_FLAG, BENCHMARK(remote)},
    {"for", AS_CHOICE, BENCHMARK(audience), NAMES("any", "core", "uncore", "failures", "kit")},
    {"needs", AS_FEATURES, BENCHMARK(needs), .names = arch_features},
    {"writable", AS_FLAG, BENCHMARK(writable)},
    {"prefetchers", AS_FLAG, BENCHMARK(prefetchers)},
    CODE_FIELDS(PART_INIT, "_init"),
    CODE_FIELDS(PART_LATE_INIT, "_late_init"),
    CODE_FIELDS(PART_ONE_TIME_INIT, "_one_time_init"),
    {0},
};

static bool read_part(struct table *table, const char *const given[CODE_FORMS], enum part part,
                      struct bytes *code)
{
    if (!!given[CODE_ASM] + !!given[CODE_FILE] + !!given[CODE_HEX] > 1)
        return bad_input("give only one of the fields 'asm%s', 'code%s' and 'hex%s'",
                         part_suffixes[part], part_suffixes[part], part_suffixes[part]);
    if (given[CODE_FILE] && table->builtin) {
        const struct builtin_table *file = builtin_named(given[CODE_FILE]);

        *code = file ? file->content : *code;
        return file;
    }
    for (enum code_form form = 0; form < CODE_FORMS; form++) {
        if (given[form] && !code_read(table->arena, form, given[form], code))
            return false;
    }
    return true;
}

static bool check_layout(const struct benchmark *benchmark)
{
    if (benchmark->ones > RATE_ONE || benchmark->ones % (RATE_ONE / 8))
        return bad_input("field 'ones': it is a number of eighths, from 0 to 1");
    if (!benchmark->step || benchmark->step % 64 || benchmark->fill.size > 64)
        return bad_input("'step' is a multiple of 64, and 'fill' has at most 64 bytes");
    if (benchmark->layout == LAYOUT_TLB &&
        (benchmark->level == LEVEL_3 || benchmark->access > ACCESS_STORE))
        return bad_input("the layout 'tlb' takes level=1, 2 or beyond, and access=load or store");
    if (benchmark->layout == LAYOUT_CACHE && bit_count(benchmark->step) > 1)
        return bad_input("with layout=cache, 'step' is a power of two");
    if (benchmark->access == ACCESS_FETCH && !benchmark->fill.size)
        return bad_input("access=fetch needs 'fill', the code at the start of each line");
    return !benchmark->remote ||
           (benchmark->layout == LAYOUT_FLUSHED && benchmark->access != ACCESS_FETCH) ||
           bad_input("'remote' goes with layout=flushed, and not with access=fetch");
}

/* `like` gives the other fields their defaults, so it is read before them. */
static bool start_benchmark(const struct loader *loader, struct benchmark *benchmark)
{
    struct table *table = loader->root;

    *benchmark = (struct benchmark){.step = 64, .audience = table->builtin ? FOR_CORE : FOR_ANY};
    for (size_t i = 2; i < loader->words.count; i++) {
        const char *name = text_after(loader->words.at[i], "like=");
        const struct benchmark *model =
            name ? benchmark_named(table->arena, &table->benchmarks, name) : benchmark;

        if (!model)
            return false;
        *benchmark = *model;
    }
    vec_unshare(table->arena, &benchmark->statements);
    if (benchmark->audience == FOR_KIT && !table->builtin)
        benchmark->audience = FOR_ANY;
    benchmark->name = loader->words.at[1];
    benchmark->builtin = table->builtin;
    benchmark->place = loader->place;
    benchmark->source = table->sources;
    return loader_check_name(benchmark->name, " :*?", "patterns and records");
}

bool load_benchmark(struct loader *loader)
{
    struct table *table = loader->root;
    struct benchmarks *benchmarks = &table->benchmarks;
    struct benchmark_line line = {0};
    struct benchmark *benchmark = &line.benchmark;

    if (!start_benchmark(loader, benchmark) ||
        !loader_fields(loader, benchmark_specs, &line, NULL, 2))
        return false;
    for (enum part part = 0; part < PARTS; part++) {
        if (!read_part(table, line.code[part], part, &benchmark->snippet.parts[part]))
            return false;
    }
    if ((line.fill && !code_read(table->arena, CODE_HEX, line.fill, &benchmark->fill)) ||
        !check_layout(benchmark))
        return false;
    if (!benchmark->snippet.parts[PART_BODY].size)
        return bad_input("'%s' has no code; give it with asm=, hex= or code=", benchmark->name);

    size_t position = index_find(&benchmarks->index, benchmark->name);
    if (position != NOT_FOUND) {
        struct benchmark *old = &benchmarks->list.at[position];

        if (old->audience == FOR_KIT && !table->builtin)
            return bad_input("'%s' belongs to probe and selftest; choose another name", old->name);
        if (benchmark_exists(old))
            table_note_override(table, (struct repeat){old->name, old->place, old->source});
        *old = *benchmark;
        return true;
    }
    if (benchmarks->list.count == LIMIT_BENCHMARKS)
        return bad_input("more benchmarks than the limit of %d", LIMIT_BENCHMARKS);
    index_add(table->arena, &benchmarks->index, benchmark->name, benchmarks->list.count);
    vec_push(table->arena, &benchmarks->list, *benchmark);
    return true;
}

static bool parse_statement(struct table *table, char *word, struct statement *statement)
{
    const char *name = text_split(&word, '=');
    const char *wrong = sum_parse(table->arena, &table->quantities, name, &statement->sum);

    if (!word || !*word)
        return bad_input("expected QUANTITY=COUNT, with no spaces around the '=', not '%s'", name);
    if (wrong)
        return bad_input("%s", wrong);
    vec_for_each (addend, &statement->sum) {
        if (addend->times != RATE_ONE)
            return bad_input("'%s' has a coefficient, which only a claim may have", name);
    }
    statement->range = OPEN_RANGE;
    if (text_equal(word, "open"))
        return true;
    if (!range_parse(table->arena, word, &statement->range))
        return false;
    statement->nominal = (statement->range.low + statement->range.high) / 2;
    return true;
}

bool load_expect(struct loader *loader)
{
    struct table *table = loader->root;
    const struct benchmark *named =
        benchmark_named(table->arena, &table->benchmarks, loader->words.at[1]);
    statement_list statements = {0};
    const char *why = NULL;

    if (!named)
        return false;
    for (size_t i = 2; i < loader->words.count; i++) {
        struct statement statement = {0};

        if (text_after(loader->words.at[i], "why=")) {
            why = text_after(loader->words.at[i], "why=");
            continue;
        }
        if (!parse_statement(table, loader->words.at[i], &statement))
            return false;
        vec_push(table->arena, &statements, statement);
    }
    if (!statements.count)
        return bad_input("expected counts after the benchmark, such as instructions=1");

    struct benchmark *benchmark = &table->benchmarks.list.at[named - table->benchmarks.list.at];
    size_t sums = 0;

    if (benchmark->audience == FOR_KIT && !table->builtin)
        return bad_input("'%s' belongs to probe and selftest", benchmark->name);
    vec_for_each (statement, &benchmark->statements)
        sums += statement_is_of_sum(statement);
    vec_for_each (statement, &statements)
        sums += statement_is_of_sum(statement);
    if (sums > LIMIT_SUM_STATEMENTS)
        return bad_input("a benchmark states at most %d sums", LIMIT_SUM_STATEMENTS);
    vec_for_each (statement, &statements) {
        statement->why = statement->range.low == statement->range.high ? NULL : why;
        vec_push(table->arena, &benchmark->statements, *statement);
    }
    return true;
}
