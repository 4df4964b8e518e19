#include "lib/tables/quantity.h"

#include "lib/base/format.h"
#include "lib/base/text.h"
#include "lib/hw/arch.h"

#define LOAD_WALKS  ALL_PAGE_SIZES(Q_LOAD_WALKS)
#define STORE_WALKS ALL_PAGE_SIZES(Q_STORE_WALKS)
#define LOAD_HITS   ALL_PAGE_SIZES(Q_LOAD_STLB_HITS)
#define STORE_HITS  ALL_PAGE_SIZES(Q_STORE_STLB_HITS)

/* clang-format off */
#define FOR_PAGE_SIZE(size, suffix, pages)                                                         \
    {"load-walks-" suffix, BIT(Q_LOAD_WALKS + (size)), "load walks of " pages},                    \
    {"store-walks-" suffix, BIT(Q_STORE_WALKS + (size)), "store walks of " pages},                 \
    {"load-stlb-hits-" suffix, BIT(Q_LOAD_STLB_HITS + (size)),                                     \
     "loads from " pages " that hit the second-level TLB"},                                        \
    {"store-stlb-hits-" suffix, BIT(Q_STORE_STLB_HITS + (size)),                                   \
     "stores to " pages " that hit the second-level TLB"}
/* clang-format on */

const struct named_quantity named_quantities[] = {
    {"instructions", BIT(Q_INSTRUCTIONS), "instructions"},
    {"loads", BIT(Q_LOADS), "loads"},
    {"stores", BIT(Q_STORES), "stores"},

    {"branches", QS_BRANCHES, "all branches"},
    {"taken-branches", QS_BRANCHES & ~BIT(Q_COND_NOT_TAKEN), "taken branches"},
    {"conditional-branches", BITS(Q_COND_NOT_TAKEN, Q_COND_TAKEN), "conditional branches"},
    {"jumps", BITS(Q_INDIRECT_JUMPS, Q_DIRECT_JUMPS), "jumps"},
    {"calls", BITS(Q_INDIRECT_CALLS, Q_DIRECT_CALLS), "calls"},
    {"indirect-branches", BIT(Q_INDIRECT_JUMPS) | BIT(Q_INDIRECT_CALLS), "indirect branches"},
    {"cond-taken-branches", BIT(Q_COND_TAKEN), "taken conditional branches"},
    {"cond-not-taken-branches", BIT(Q_COND_NOT_TAKEN), "not-taken conditional branches"},
    {"direct-jumps", BIT(Q_DIRECT_JUMPS), "direct jumps"},
    {"indirect-jumps", BIT(Q_INDIRECT_JUMPS), "indirect jumps"},
    {"direct-calls", BIT(Q_DIRECT_CALLS), "direct calls"},
    {"indirect-calls", BIT(Q_INDIRECT_CALLS), "indirect calls"},
    {"returns", BIT(Q_RETURNS), "returns"},

    {"branch-misses", QS_BRANCH_MISSES, "mispredicted branches"},
    {"taken-branch-misses", QS_BRANCH_MISSES & ~BIT(Q_COND_NOT_TAKEN_MISSES),
     "mispredicted taken branches"},
    {"conditional-misses", QS_COND_MISSES, "mispredicted conditional branches"},
    {"indirect-misses", BITS(Q_INDIRECT_CALL_MISSES, Q_INDIRECT_JUMP_MISSES),
     "mispredicted indirect branches"},
    {"cond-taken-misses", BIT(Q_COND_TAKEN_MISSES), "mispredicted taken conditional branches"},
    {"cond-not-taken-misses", BIT(Q_COND_NOT_TAKEN_MISSES),
     "mispredicted not-taken conditional branches"},
    {"indirect-jump-misses", BIT(Q_INDIRECT_JUMP_MISSES), "mispredicted indirect jumps"},
    {"indirect-call-misses", BIT(Q_INDIRECT_CALL_MISSES), "mispredicted indirect calls"},
    {"return-misses", BIT(Q_RETURN_MISSES), "mispredicted returns"},

    {"wrong-path-instructions", BIT(Q_WRONG_PATH_INSTRUCTIONS), "instructions that never retire"},
    {"wrong-path-branches", BIT(Q_WRONG_PATH_BRANCHES), "branches that never retire"},
    {"wrong-path-loads", BIT(Q_WRONG_PATH_LOADS), "loads that never retire"},
    {"wrong-path-stores", BIT(Q_WRONG_PATH_STORES), "stores that never retire"},
    {"smc-clears", BIT(Q_SMC_CLEARS), "pipeline clears for self-modifying code"},

    {"walks", LOAD_WALKS | STORE_WALKS, "completed load and store walks"},
    {"load-walks", LOAD_WALKS, "completed load walks"},
    {"store-walks", STORE_WALKS, "completed store walks"},
    {"stlb-hits", LOAD_HITS | STORE_HITS, "loads and stores that hit the second-level TLB"},
    {"load-stlb-hits", LOAD_HITS, "loads that hit the second-level TLB"},
    {"store-stlb-hits", STORE_HITS, "stores that hit the second-level TLB"},
    FOR_PAGE_SIZE(PAGE_4K, "4k", "4K pages"),
    FOR_PAGE_SIZE(PAGE_64K, "64k", "64K pages"),
    FOR_PAGE_SIZE(PAGE_2M, "2m", "2M pages"),
    FOR_PAGE_SIZE(PAGE_16M, "16m", "16M pages"),
    FOR_PAGE_SIZE(PAGE_1G, "1g", "1G pages"),
    {"aborted-load-walks", BIT(Q_ABORTED_LOAD_WALKS), "load walks that do not complete"},
    {"aborted-store-walks", BIT(Q_ABORTED_STORE_WALKS), "store walks that do not complete"},

    {"l1-load-misses", BITS(Q_FROM_MEMORY, Q_FROM_L2), "loads that miss L1"},
    {"l2-load-misses", BITS(Q_FROM_MEMORY, Q_FROM_L3), "loads that miss L2"},
    {"loads-from-l1", BIT(Q_FROM_L1), "loads served by L1"},
    {"loads-from-l2", BIT(Q_FROM_L2), "loads served by L2"},
    {"loads-from-l3", BIT(Q_FROM_L3), "loads served by L3"},
    {"loads-from-memory", BIT(Q_FROM_MEMORY), "loads served by memory"},
    {"prefetches-from-l3", BIT(Q_PREFETCHES_FROM_L3), "lines prefetched from L3"},
    {"prefetches-from-memory", BIT(Q_PREFETCHES_FROM_MEMORY), "lines prefetched from memory"},

    {"dram-reads", BIT(Q_DRAM_READS), "reads from DRAM"},
    {"dram-writes", BIT(Q_DRAM_WRITES), "writes to DRAM"},
};

const size_t named_quantity_count = ARRAY_SIZE(named_quantities);

const struct named_quantity families[] = {
    {"dtlb", QS_DTLB, "data TLB"},
    {"branch", QS_BRANCHES | QS_BRANCH_MISSES | BIT(Q_WRONG_PATH_BRANCHES), "branches"},
    {"cache", QS_CACHE | BITS(Q_STORES, Q_LOADS), "loads, stores and caches"},
    {"uncore", QS_DRAM, "traffic outside the cores"},
    {"instruction", ~0ULL, "instructions"},
};

const size_t family_count = ARRAY_SIZE(families);

const struct named_quantity *family_of(quantity_set claim)
{
    for (size_t i = 0; i < family_count; i++) {
        if (families[i].set & claim)
            return &families[i];
    }
    return NULL;
}

quantity_set quantities_possible(void)
{
    quantity_set foreign = low_bits(PAGE_SIZES) & ~(u64)arch_page_sizes();

    return low_bits(QUANTITIES) & ~(foreign << Q_LOAD_WALKS | foreign << Q_STORE_WALKS |
                                    foreign << Q_LOAD_STLB_HITS | foreign << Q_STORE_STLB_HITS);
}

static quantity_set quantity_named(const char *name)
{
    for (size_t i = 0; i < named_quantity_count; i++) {
        if (text_equal(named_quantities[i].name, name))
            return named_quantities[i].set;
    }
    return 0;
}

static const char *unknown_quantity(struct arena *arena, const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < named_quantity_count; i++)
        suggestion_offer(&suggestion, named_quantities[i].name);
    return format(arena, "unknown quantity '%s'%s", name,
                  suggestion_text(arena, &suggestion, "; see 'list quantities'"));
}

const char *quantity_parse(struct arena *arena, const char *text, quantity_set *set)
{
    *set = 0;
    for (char *rest = text_copy(arena, text); rest;) {
        const char *name = text_split(&rest, '+');
        quantity_set part = quantity_named(name);

        if (!part)
            return unknown_quantity(arena, name);
        if (*set & part)
            return format(arena, "'%s' counts %s twice", text, quantity_phrase(arena, *set & part));
        *set |= part;
    }
    return NULL;
}

static const char *spell(struct arena *arena, quantity_set set, bool in_words)
{
    struct buffer text = {.arena = arena};
    /* A sum needs only its parts that can happen here, unless the set is another architecture's. */
    quantity_set needed = set & ~quantities_possible() ? ~0ULL : quantities_possible();

    for (size_t i = 0; i < named_quantity_count; i++) {
        const struct named_quantity *part = &named_quantities[i];

        if (!(part->set & set) || (part->set & needed & ~set))
            continue;
        set &= ~part->set;
        if (in_words)
            buffer_item(&text, set ? ", " : " and ", part->phrase);
        else
            buffer_item(&text, "+", part->name);
    }
    return buffer_text(&text);
}

const char *quantity_name(struct arena *arena, quantity_set set)
{
    return spell(arena, set, false);
}

const char *quantity_phrase(struct arena *arena, quantity_set set)
{
    return spell(arena, set, true);
}
