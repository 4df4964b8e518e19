#include "lib/tables/core.h"

#include "lib/base/text.h"
#include "lib/tables/loader.h"

#define LONGEST_CORE_NAME 15
#define LEAST_MEMORY      (4 * MIB)
#define LEAST_HZ          1000

const char *const core_feature_names[] = {"none", "altivec", "vsx", "fp", "dscr", NULL};

#define CORE(member) .offset = offsetof(struct core, member)

static bool check(const struct core *core)
{
    const u64 vectors = CORE_FP | CORE_ALTIVEC;

    if (strlen(core->name) > LONGEST_CORE_NAME)
        return bad_input("a core's name has at most %d characters", LONGEST_CORE_NAME);
    if (core->pvr > UINT32_MAX)
        return bad_input("field 'pvr': it is the 32 bits of the PVR, or their upper half");
    if (core->block &&
        (bit_count(core->block) != 1 || core->block < LEAST_BLOCK || core->block > LIMIT_BLOCK))
        return bad_input("field 'block': it is a power of two from %d to %d", LEAST_BLOCK,
                         LIMIT_BLOCK);
    if (core->memory && core->memory < LEAST_MEMORY)
        return bad_input("field 'memory': pmukit needs at least %lluM; is an M missing?",
                         LEAST_MEMORY / MIB);
    if (core->timebase_hz && core->timebase_hz < LEAST_HZ)
        return bad_input("field 'timebase': it is in hertz, and at least %d", LEAST_HZ);
    if (core->pages && !(core->pages & BIT(PAGE_4K)))
        return bad_input("field 'pages': 4k must be among them, since benchmarks run from those");
    if ((core->features & CORE_NO_FEATURE) && core->features != CORE_NO_FEATURE)
        return bad_input("field 'features': 'none' stands alone");
    if ((core->features & CORE_VSX) && (core->features & vectors) != vectors)
        return bad_input("field 'features': vsx needs fp and altivec, whose registers it shares");
    return true;
}

static bool core_parse(struct arena *arena, const word_list *words, struct core *core)
{
    static const char *const isas[] = {"any", "2.07", "3.0", "3.1", NULL};
    static const char *const mmus[] = {"any", "hash", "radix", "none", NULL};
    static const struct field_spec specs[] = {
        {"pvr", AS_NUMBER, CORE(pvr)},
        {"isa", AS_CHOICE, CORE(isa), .names = isas},
        {"mmu", AS_CHOICE, CORE(mmu), .names = mmus},
        {"pages", AS_FEATURES, CORE(pages), .names = page_names},
        {"tlb-sets", AS_NUMBER, CORE(tlb_sets), .limit = LIMIT_TLB_SETS + 1},
        {"block", AS_NUMBER, CORE(block)},
        {"features", AS_FEATURES, CORE(features), .names = core_feature_names},
        {"memory", AS_SIZE, CORE(memory)},
        {"timebase", AS_NUMBER, CORE(timebase_hz)},
        {0},
    };
    struct field_parser parser = {arena, .specs = specs, .into = core};

    *core = (struct core){.name = words->at[1]};
    return fields_parse(&parser, words->at + 2, words->count - 2) && check(core);
}

bool load_core(struct loader *loader)
{
    struct core core;

    if (!core_parse(loader->root->arena, &loader->words, &core))
        return false;
    if (!text_equal(loader->place.file, CORE_FILE))
        warn("a 'core' line takes effect only at power-on, from the initrd's " CORE_FILE);
    return true;
}

#define TAKE(member) core->member = stated->member ? stated->member : core->member

static void core_merge(struct core *core, const struct core *stated)
{
    TAKE(name);
    TAKE(isa);
    TAKE(mmu);
    TAKE(pages);
    TAKE(tlb_sets);
    TAKE(block);
    TAKE(features);
    TAKE(memory);
    TAKE(timebase_hz);
}

/* It reads that field alone, since power-on passes over most lines. */
static bool is_for(const word_list *words, u64 pvr)
{
    u64 stated = pvr;

    vec_for_each (word, words) {
        const char *value = text_after(*word, "pvr=");

        if (value && !parse_number(value, &stated))
            return false;
    }
    return stated == pvr || stated == pvr >> 16;
}

bool core_find(struct arena *arena, struct bytes table, u64 pvr, struct core *core)
{
    struct place outer = place_now();
    struct lines lines;
    struct core stated;
    word_list words = {0};
    bool found = false, passed_over = false;

    errors_hold(true);
    if (lines_open(arena, CORE_FILE, table, &lines)) {
        for (char *line; !found && (line = lines_next(&lines));) {
            if (words_split(arena, &line, &words) && words.count >= 2 &&
                text_equal(words.at[0], "core")) {
                found = is_for(&words, pvr);
                passed_over = !found;
            }
        }
    }
    if (found && core_parse(arena, &words, &stated))
        core_merge(core, &stated);
    errors_hold(false);
    place_enter(outer);
    return !passed_over;
}
