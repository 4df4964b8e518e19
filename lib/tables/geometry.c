/* The table lines that give the sizes of caches and TLBs. */
#include "lib/base/text.h"
#include "lib/tables/loader.h"

#define LIMIT_ENTRIES 65536
#define LIMIT_LINE    512

const char *const page_names[] = {"4k", "64k", "2m", "16m", "1g", NULL};
_Static_assert(ARRAY_SIZE(page_names) == PAGE_SIZES + 1, "a name for each enum page_size");

#define GEOMETRY(member) .offset = offsetof(struct geometry, member)

bool load_cache(struct loader *loader)
{
    static const char *const levels[] = {"l1", "l2", "l3", "1", "2", "3", "l1d", NULL};
    static const struct field_spec specs[] = {
        {"size", AS_SIZE, GEOMETRY(size), .limit = UINT32_MAX},
        {"line", AS_NUMBER, GEOMETRY(line), .limit = LIMIT_LINE + 1},
        {"ways", AS_NUMBER, GEOMETRY(ways), .limit = LIMIT_ENTRIES},
        {"victim", AS_FLAG, GEOMETRY(victim)},
        {"default", AS_FLAG, GEOMETRY(fallback)},
        {0},
    };
    struct geometry line = {0};
    unsigned level;
    const char *wrong = choice_parse(loader->root->arena, levels, loader->words.at[1], &level);

    if (wrong)
        return bad_input("unknown level: %s", wrong);
    if (!loader_fields(loader, specs, &line, NULL, 2))
        return false;
    if (bit_count(line.line) > 1 || (line.size && line.size < KIB))
        return bad_input("a cache has at least 1K, in lines whose size is a power of two");
    line.levels = BIT(level % CACHE_LEVELS);
    vec_push(loader->root->arena, &loader->root->geometry, line);
    return true;
}

bool load_tlb(struct loader *loader)
{
    static const struct field_spec specs[] = {
        {"loads", AS_NUMBER, GEOMETRY(loads), .limit = LIMIT_ENTRIES},
        {"stores", AS_NUMBER, GEOMETRY(stores), .limit = LIMIT_ENTRIES},
        {"second", AS_NUMBER, GEOMETRY(second), .limit = LIMIT_ENTRIES},
        {"default", AS_FLAG, GEOMETRY(fallback)},
        {0},
    };
    struct geometry line = {.pages = low_bits(PAGE_SIZES)};
    unsigned page;

    if (!text_equal(loader->words.at[1], "all")) {
        const char *wrong =
            choice_parse(loader->root->arena, page_names, loader->words.at[1], &page);

        if (wrong)
            return bad_input("unknown page size: %s, all", wrong);
        line.pages = BIT(page);
    }
    if (!loader_fields(loader, specs, &line, NULL, 2))
        return false;
    vec_push(loader->root->arena, &loader->root->geometry, line);
    return true;
}

#define APPLY(given, member)                                                                       \
    do {                                                                                           \
        if ((given) && !(line->fallback && stated.member))                                         \
            cpu->member = (__typeof__(cpu->member))(given);                                        \
    } while (0)

void table_apply_geometry(const struct table *table, struct cpu *cpu)
{
    const struct cpu stated = *cpu;

    vec_for_each (line, &table->geometry) {
        for_each_bit (level, line->levels) {
            APPLY(line->size, caches[level].size);
            APPLY(line->line, caches[level].line);
            APPLY(line->ways, caches[level].ways);
            cpu->victim_l3 |= line->victim && level == LEVEL_3;
        }
        for_each_bit (page, line->pages & cpu->page_sizes) {
            APPLY(line->loads, tlbs[page].loads);
            APPLY(line->stores, tlbs[page].stores);
            APPLY(line->second, tlbs[page].second);
        }
    }
}
