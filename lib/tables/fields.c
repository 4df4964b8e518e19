#include "lib/tables/fields.h"

#include "lib/base/format.h"
#include "lib/tables/table.h"
#include "lib/tables/terms.h"

const char *choice_parse(struct arena *arena, const char *const *names, const char *word,
                         unsigned *choice)
{
    struct buffer known = {.arena = arena};

    for (unsigned i = 0; names[i]; i++) {
        if (text_equal(names[i], word)) {
            *choice = i;
            return NULL;
        }
    }
    for (; *names; names++)
        buffer_item(&known, ", ", *names);
    return format(arena, "'%s' is not one of %s", word, buffer_text(&known));
}

static COLD const char *parse_features(const struct field_parser *parser,
                                       const struct field_spec *spec, char *rest, u64 *features)
{
    const char *const *names = spec->names ? spec->names : parser->backend->features;

    while (rest) {
        struct suggestion suggestion = {.typed = text_split(&rest, ',')};
        unsigned i = 0;
        const char *wrong = choice_parse(parser->arena, names, suggestion.typed, &i);

        if (wrong && spec->names)
            return wrong;
        if (wrong) {
            for (; *names; names++)
                suggestion_offer(&suggestion, *names);
            return format(parser->arena, "the %s back-end has no feature '%s'%s",
                          parser->backend->name, suggestion.typed,
                          suggestion_text(parser->arena, &suggestion, ""));
        }
        *features |= BIT(i);
    }
    return NULL;
}

/* Of a field that is not plain text, as most are. Returns NULL, or what is wrong. */
static __attribute__((noinline)) const char *parse_value(const struct field_parser *parser,
                                                         const struct field_spec *spec, char *value)
{
    struct arena *arena = parser->arena;
    void *into = (uint8_t *)parser->into + spec->offset;

    if (spec->type == AS_FLAG) {
        *(bool *)into = !value || text_equal(value, "1");
        return *(bool *)into || text_equal(value, "0") ? NULL : "it is a flag, so 0 or 1";
    }
    if (!value || !*value)
        return "it needs a value, with no spaces around the '='";

    switch (spec->type) {
    case AS_NUMBER:
    case AS_SIZE:
        if (!(spec->type == AS_SIZE ? parse_size : parse_number)(value, into))
            return format(arena, "'%s' is not a decimal or 0x hex number%s", value,
                          spec->type == AS_SIZE ? ", with K, M or G if wanted" : "");
        if (spec->limit && *(u64 *)into >= spec->limit)
            return format(arena, "%s is too large; the most is %u", value, spec->limit - 1);
        return NULL;
    case AS_RATE:
        return parse_rate(value, into) ? NULL
                                       : format(arena, "'%s' is not a number like 0.25", value);
    case AS_SET:
        memset(into, 0, (size_t)align_up(spec->limit, 64) / 8);
        return parse_set(value, into, spec->limit)
                   ? NULL
                   : format(arena, "'%s' is not a set like 0-3,6 of numbers below %u", value,
                            spec->limit);
    case AS_FEATURES:
        return parse_features(parser, spec, value, into);
    case AS_CHOICE:
        return choice_parse(arena, spec->names, value, into);
    default:
        return NULL;
    }
}

static COLD bool unknown_field(const struct field_parser *parser, const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (const struct field_spec *spec = parser->specs; spec->name; spec++)
        suggestion_offer(&suggestion, spec->name);
    if (parser->terms_into)
        term_suggest(parser->backend, &suggestion);
    return bad_input("unknown field '%s'%s", name, suggestion_text(parser->arena, &suggestion, ""));
}

/*
 * A table may describe more than this CPU has, so the features that hardware reveals are assumed.
 */
static const struct term *table_term(const struct field_parser *parser, const char *name)
{
    if (!parser->terms_into)
        return NULL;
    return term_find(parser->backend, ~parser->backend->table_features | parser->features, name);
}

bool fields_parse(const struct field_parser *parser, char **words, size_t count)
{
    u64 given = 0, term_bits[2] = {0, 0};

    for (size_t i = 0; i < count; i++) {
        char *value = words[i];
        const char *name = text_split(&value, '='), *wrong = NULL;
        const struct field_spec *spec = parser->specs;
        u64 bit = 1;

        for (; spec->name && !text_equal(spec->name, name); spec++)
            bit <<= 1;

        const struct term *term = spec->name ? NULL : table_term(parser, name);
        if (spec->name) {
            if (given & bit)
                wrong = "it is given twice";
            else if (spec->type == AS_TEXT && value)
                *(const char **)((uint8_t *)parser->into + spec->offset) = value;
            else
                wrong = parse_value(parser, spec, value);
            given |= bit;
        } else if (term) {
            wrong = term_bits[term->extra] & term->mask
                        ? "an earlier field has set the same bits"
                        : term_apply(parser->arena, term, value, parser->terms_into);
            term_bits[term->extra] |= term->mask;
            parser->terms_into->needs |= term->needs & parser->backend->table_features;
        } else {
            return unknown_field(parser, name);
        }
        if (wrong)
            return bad_input("field '%s': %s", name, wrong);
    }

    for (const struct field_spec *spec = parser->specs; spec->name; spec++) {
        if (spec->required && !(given & BIT(spec - parser->specs)))
            return bad_input("field '%s' is missing", spec->name);
    }
    if (parser->terms_into) {
        parser->terms_into->given = term_bits[0];
        parser->terms_into->given1 = term_bits[1];
    }
    return true;
}

bool format_line_check(const word_list *words)
{
    u64 version;

    if (words->count != 2 || !parse_number(words->at[1], &version) || !version)
        return bad_input("expected 'format %d'", TABLE_FORMAT);
    if (version > TABLE_FORMAT)
        return bad_input("this table has format %llu, and this pmukit reads up to format %d",
                         version, TABLE_FORMAT);
    return true;
}
