/* The table line that gives a benchmark's counts. */
#include "lib/base/sort.h"
#include "lib/base/text.h"
#include "lib/tables/loader.h"

#define LIMIT_PARTS 256 /* of a total, which every bound on one of them must go through */

static bool parse_statement(struct loader *loader, char *word, struct statement *statement)
{
    struct table *table = loader->root;
    const char *name = text_split(&word, '=');

    if (!*name || !word || !*word)
        return bad_input("expected QUANTITY=COUNT, with no spaces around the '=', not '%s'", name);

    const char *wrong = sum_parse(table->arena, &table->quantities, name, &statement->sum);
    if (wrong)
        return bad_input("%s", wrong);
    if (strchr(name, '?'))
        return bad_input("'%s' has a '?', which only a claim may have; give a range", name);
    vec_for_each (addend, &statement->sum) {
        if (addend->times != RATE_ONE)
            return bad_input("'%s' has a coefficient, which only a claim may have", name);
    }
    statement->range = OPEN_RANGE;
    if (!loader_spend(loader, statement->sum.count))
        return false;
    if (text_equal(word, "open"))
        return true;
    if (!range_parse(table->arena, word, &statement->range))
        return false;
    if (statement_is_of_sum(statement) && statement->sum.count > LIMIT_PARTS)
        return bad_input("a total above 0 has at most %d parts", LIMIT_PARTS);
    statement->nominal = (statement->range.low + statement->range.high) / 2;
    return statement->range.high <= LIMIT_COUNT ||
           bad_input("a count is at most %lld for one copy of the code", LIMIT_COUNT / RATE_ONE);
}

static bool word_before(const void *left, const void *right)
{
    return text_compare(*(char *const *)left, *(char *const *)right) < 0;
}

/* By now each word is cut off at its '='. This reorders them. */
static bool check_given_once(word_list *words)
{
    sort(words->at + 2, words->count - 2, sizeof(*words->at), word_before);
    for (size_t i = 3; i < words->count; i++) {
        if (text_equal(words->at[i - 1], words->at[i]))
            return bad_input("'%s' is given twice", words->at[i]);
    }
    return true;
}

static struct benchmark *benchmark_to_extend(const struct loader *loader)
{
    struct table *table = loader->root;
    const char *name = loader->words.at[1];
    const struct benchmark *named = benchmark_find(&table->benchmarks, name);

    if (!named && loader->refused.name && text_equal(name, loader->refused.name))
        bad_input("'%s' is not defined, because of the mistake in line %u", name,
                  loader->refused.place.line);
    else if (!named)
        benchmark_named(table->arena, &table->benchmarks, name);
    else if (named->audience == FOR_KIT && !table->builtin)
        bad_input("'%s' belongs to probe and selftest", named->name);
    else
        return &table->benchmarks.list.at[named - table->benchmarks.list.at];
    return NULL;
}

/* A count of 0 is said of each part, and would otherwise outlast a later total. */
static void withdraw(statement_list *statements, struct sum sum)
{
    size_t kept = 0;

    vec_for_each (earlier, statements) {
        if (!sum_equal(earlier->sum, sum))
            statements->at[kept++] = *earlier;
    }
    statements->count = kept;
}

bool load_expect(struct loader *loader)
{
    struct table *table = loader->root;
    struct benchmark *benchmark = benchmark_to_extend(loader);
    statement_list statements = {0};
    const char *why = NULL;

    if (!benchmark)
        return false;

    size_t sums = benchmark->sums;
    for (size_t i = 2; i < loader->words.count; i++) {
        char *word = loader->words.at[i];
        struct statement statement = {0};

        if (text_after(word, "why=")) {
            text_split(&word, '=');
            why = word;
            continue;
        }
        if (!parse_statement(loader, word, &statement))
            return false;
        sums += statement_is_of_sum(&statement);
        vec_push(table->arena, &statements, statement);
    }
    if (!statements.count)
        return bad_input("expected counts after the benchmark, such as instructions=1");
    if (sums > LIMIT_SUM_STATEMENTS)
        return bad_input("a benchmark states at most %d sums", LIMIT_SUM_STATEMENTS);
    if (!check_given_once(&loader->words))
        return false;
    benchmark->sums = sums;
    vec_for_each (statement, &statements) {
        statement->why = statement->range.low == statement->range.high ? NULL : why;
        if (statement_is_of_sum(statement))
            withdraw(&benchmark->statements, statement->sum);
        benchmark->addends += statement->sum.count;
        vec_push(table->arena, &benchmark->statements, *statement);
    }
    return true;
}
