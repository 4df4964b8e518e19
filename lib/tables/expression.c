#include "lib/tables/expression.h"

#include "lib/base/format.h"
#include "lib/base/text.h"
#include "lib/tables/table.h"

struct reader {
    struct arena *arena;
    const char *next;
    struct name_test test;
    node_list *nodes;
    unsigned depth;
    const char *wrong;
};

static const struct infix {
    char sign;
    unsigned precedence;
    enum operation operation;
} infixes[] = {
    {'|', 1, OP_OR},      {'^', 2, OP_XOR},       {'&', 3, OP_AND},      {'<', 4, OP_LESS},
    {'>', 4, OP_GREATER}, {'+', 5, OP_ADD},       {'-', 5, OP_SUBTRACT}, {'*', 6, OP_MULTIPLY},
    {'/', 6, OP_DIVIDE},  {'%', 6, OP_REMAINDER},
};

static const struct function {
    const char *name;
    enum operation operation;
} functions[] = {
    {"min", OP_MIN},
    {"max", OP_MAX},
    {"d_ratio", OP_RATIO},
    {"has_event", OP_HAS_EVENT},
    {"source_count", OP_SOURCE_COUNT},
};

static bool fail(struct reader *reader, const char *wrong)
{
    reader->wrong = wrong;
    return false;
}

static bool expected(struct reader *reader, const char *what)
{
    return fail(reader, *reader->next
                            ? format(reader->arena, "expected %s at '%.24s'", what, reader->next)
                            : format(reader->arena, "expected %s at the end", what));
}

/* Text that is copied from a web page has no-break spaces. */
static char peek(struct reader *reader)
{
    for (;;) {
        const char *rest = text_after(reader->next, "\u00a0");

        if (!rest && *reader->next != ' ' && *reader->next != '\t')
            return *reader->next;
        reader->next = rest ? rest : reader->next + 1;
    }
}

static bool accept(struct reader *reader, char sign)
{
    bool found = peek(reader) == sign;

    reader->next += found;
    return found;
}

static bool require(struct reader *reader, char sign)
{
    return accept(reader, sign) || expected(reader, format(reader->arena, "'%c'", sign));
}

static bool is_letter(char c)
{
    return (text_lower(c) >= 'a' && text_lower(c) <= 'z') || c == '_';
}

static bool is_name_character(char c)
{
    return is_letter(c) || (c >= '0' && c <= '9') || (c && strchr(".:@?", c));
}

/* Between two '@' anything but a space belongs to the name. NULL if the second is missing. */
static const char *end_of_name(const char *text)
{
    bool in_terms = false;

    for (;; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '@')
            in_terms = !in_terms;
        else if (in_terms ? !*text || *text == ' ' : !is_name_character(*text))
            return in_terms ? NULL : text;
    }
}

static bool accept_word(struct reader *reader, const char *word)
{
    peek(reader);

    const char *rest = text_after(reader->next, word);
    if (!rest || is_name_character(*rest) || *rest == '\\')
        return false;
    reader->next = rest;
    return true;
}

/* The end of a known name that has plain hyphens, such as branch-misses, or NULL. */
static const char *end_of_hyphenated(const struct reader *reader)
{
    char name[LONGEST_NAME + 1];
    size_t length = 0;

    for (const char *c = reader->next; *c == '-' || (is_name_character(*c) && !strchr(":@", *c));) {
        if (length == LONGEST_NAME)
            return NULL;
        name[length++] = *c++;
    }
    name[length] = '\0';
    return strchr(name, '-') && reader->test.is_name &&
                   reader->test.is_name(reader->test.context, name)
               ? reader->next + length
               : NULL;
}

static bool read_name(struct reader *reader, const char **name)
{
    peek(reader);

    const char *hyphenated = end_of_hyphenated(reader);
    const char *end = end_of_name(hyphenated ? hyphenated : reader->next);
    if (!end)
        return expected(reader, "a second '@' in the name");
    if (end == reader->next)
        return expected(reader, "a number, a name or '('");

    char *out = ARENA_NEW(reader->arena, char, (size_t)(end - reader->next) + 1);
    for (*name = out; reader->next < end; reader->next++) {
        if (*reader->next == '\\')
            *out++ = *++reader->next;
        else
            *out++ = (char)(*reader->next == '@' ? '/' : *reader->next);
    }
    return true;
}

static bool add(struct reader *reader, struct node node)
{
    vec_push(reader->arena, reader->nodes, node);
    return true;
}

/* The position of what was read last. */
static uint32_t last(const struct reader *reader)
{
    return (uint32_t)reader->nodes->count - 1;
}

static bool read_nested(struct reader *reader, bool (*read)(struct reader *reader))
{
    if (reader->depth == LIMIT_NESTING)
        return fail(reader, format(reader->arena, "it is nested deeper than the limit of %d",
                                   LIMIT_NESTING));
    reader->depth++;

    bool good = read(reader);
    reader->depth--;
    return good;
}

static bool read_conditional(struct reader *reader);

/* From after its opening bracket. */
static bool read_call(struct reader *reader, const char *name)
{
    const struct function *function = functions;

    while (function < functions + ARRAY_SIZE(functions) && !text_equal(function->name, name))
        function++;
    if (function == functions + ARRAY_SIZE(functions))
        return fail(reader, format(reader->arena,
                                   "unknown function '%s'; there are min, max, d_ratio, has_event "
                                   "and source_count",
                                   name));

    struct node node = {.operation = function->operation};
    if (!operand_count(node.operation) && !read_name(reader, &node.name))
        return false;
    for (unsigned i = 0; i < operand_count(node.operation); i++) {
        if ((i && !require(reader, ',')) || !read_nested(reader, read_conditional))
            return false;
        node.operands[i] = last(reader);
    }
    return require(reader, ')') && add(reader, node);
}

static bool read_operand(struct reader *reader)
{
    struct node node = {.operation = OP_NUMBER};

    if (accept(reader, '('))
        return read_nested(reader, read_conditional) && require(reader, ')');
    if (accept(reader, '-'))
        return read_nested(reader, read_operand) &&
               add(reader, (struct node){OP_NEGATE, .operands = {last(reader)}});
    if (accept_word(reader, "NaN"))
        return add(reader, (struct node){OP_NUMBER, .number = REAL_UNDEFINED});

    /* A name may begin with a digit. */
    const char *start = reader->next, *rest = real_scan(start, &node.number);
    if (rest && !is_name_character(*rest)) {
        if (node.number.undefined)
            return expected(reader, format(reader->arena, "a number below 1e%d", LIMIT_EXPONENT));
        reader->next = rest;
        return add(reader, node);
    }
    if (accept_word(reader, "if") || accept_word(reader, "else")) {
        reader->next = start;
        return expected(reader, "a number, a name or '('");
    }
    node.operation = accept(reader, '#') ? OP_LITERAL : OP_NAME;
    if (!read_name(reader, &node.name))
        return false;
    return node.operation == OP_NAME && accept(reader, '(') ? read_call(reader, node.name)
                                                            : add(reader, node);
}

/* An operand, with the operators after it that bind at least this tightly. */
static bool read_infixes(struct reader *reader, unsigned precedence)
{
    if (!read_operand(reader))
        return false;
    for (;;) {
        const struct infix *infix = infixes;
        uint32_t left = last(reader);

        while (infix < infixes + ARRAY_SIZE(infixes) && infix->sign != peek(reader))
            infix++;
        if (infix == infixes + ARRAY_SIZE(infixes) || infix->precedence < precedence)
            return true;
        reader->next++;
        if (!read_infixes(reader, infix->precedence + 1))
            return false;
        add(reader, (struct node){infix->operation, .operands = {left, last(reader)}});
    }
}

static bool read_conditional(struct reader *reader)
{
    struct node node = {.operation = OP_IF};

    if (!read_infixes(reader, 0))
        return false;
    if (!accept_word(reader, "if"))
        return true;
    node.operands[0] = last(reader);
    if (!read_infixes(reader, 0))
        return false;
    node.operands[1] = last(reader);
    if (!accept_word(reader, "else"))
        return expected(reader, "'else'");
    if (!read_nested(reader, read_conditional))
        return false;
    node.operands[2] = last(reader);
    return add(reader, node);
}

const char *expression_parse(struct arena *arena, const char *text, struct name_test test,
                             node_list *nodes)
{
    struct reader reader = {arena, text, test, .nodes = nodes};

    if (read_conditional(&reader) && peek(&reader))
        expected(&reader, "an operator");
    return reader.wrong;
}

/* Of the whole parts, as in perf. */
static struct real remainder_of(struct real a, struct real b)
{
    s64 dividend, divisor;

    return real_whole(a, &dividend) && real_whole(b, &divisor) && divisor
               ? real_of(dividend % divisor)
               : REAL_UNDEFINED;
}

/* A difference of two numbers with one sign cannot overflow. */
static bool is_less(struct real a, struct real b)
{
    return (a.digits < 0) != (b.digits < 0) ? a.digits < 0 : real_add(a, real_negate(b)).digits < 0;
}

struct real operation_apply(enum operation operation, struct real a, struct real b)
{
    if (a.undefined || b.undefined)
        return REAL_UNDEFINED;
    switch (operation) {
    case OP_NEGATE:
        return real_negate(a);
    case OP_OR:
        return real_of(a.digits || b.digits);
    case OP_XOR:
        return real_of(!a.digits != !b.digits);
    case OP_AND:
        return real_of(a.digits && b.digits);
    case OP_LESS:
        return real_of(is_less(a, b));
    case OP_GREATER:
        return real_of(is_less(b, a));
    case OP_ADD:
        return real_add(a, b);
    case OP_SUBTRACT:
        return real_add(a, real_negate(b));
    case OP_MULTIPLY:
        return real_multiply(a, b);
    case OP_DIVIDE:
        return real_divide(a, b);
    case OP_REMAINDER:
        return remainder_of(a, b);
    case OP_MIN:
        return is_less(a, b) ? a : b;
    case OP_MAX:
        return is_less(a, b) ? b : a;
    case OP_RATIO:
        return b.digits ? real_divide(a, b) : b;
    default:
        return a;
    }
}
