/*
 * Counting at retirement: a unit upstream tags micro-ops, and an event counts those that retire.
 * A tag belongs to the whole core, so events that mean different things by one cannot share a pass.
 */
#include "arch/x86/pmu/netburst.h"

#define CRU_ESCR0 0x3b8
#define RAT_ESCR0 0x3bc
#define CRU_ESCR2 0x3cc

#define EVENT_OF(config) ((config) & (CODE_EVENT | (CODE_ESCR & (CODE_ESCR << 1))))

#define UOP_TYPE        NETBURST_CODE(RAT_ESCR0, 0x02, 0)
#define INSTR_RETIRED   NETBURST_CODE(CRU_ESCR0, 0x02, 0)
#define FRONT_END_EVENT NETBURST_CODE(CRU_ESCR2, 0x08, 0)
#define REPLAY_EVENT    NETBURST_CODE(CRU_ESCR2, 0x09, 0)
#define EXECUTION_EVENT NETBURST_CODE(CRU_ESCR2, 0x0c, 0)

/* instr_retired has a mask bit for untagged instructions below each one for tagged ones. */
#define UNTAGGED_MASKS (BIT(0) | BIT(2))

#define EXECUTION_TAGS BITS(3, 0)
#define FRONT_END_TAG  BIT(4)
#define REPLAY_TAG     BIT(5)

static const char *const tag_names[] = {
    "execution tag 0", "execution tag 1",   "execution tag 2",
    "execution tag 3", "the front-end tag", "the replay tag",
};

/* No config and no config1 has this bit. */
#define OWNED_BY_GROUP BIT(63)

bool counts_replays(u64 config)
{
    return EVENT_OF(config) == REPLAY_EVENT;
}

static u64 tags_set(u64 config)
{
    return field_get(CODE_TAG, config) | (EVENT_OF(config) == UOP_TYPE ? FRONT_END_TAG : 0);
}

static u64 tags_counted(u64 config)
{
    u64 umask = field_get(CODE_UMASK, config);

    switch (EVENT_OF(config)) {
    case FRONT_END_EVENT:
        return FRONT_END_TAG;
    case REPLAY_EVENT:
        return REPLAY_TAG;
    case EXECUTION_EVENT:
        return (umask | umask >> 4) & EXECUTION_TAGS;
    default:
        return 0;
    }
}

static bool splits_by_tag(u64 config)
{
    u64 umask = field_get(CODE_UMASK, config);

    return EVENT_OF(config) == INSTR_RETIRED && ((umask ^ umask >> 1) & UNTAGGED_MASKS);
}

static const char *caution(const struct request *request, u64 provided)
{
    u64 config = request->event.config, counted = tags_counted(config);

    if (EVENT_OF(config) == UOP_TYPE && !request->group)
        return "it only sets a tag, and never counts; see 'list front_end_event'";
    /* With `complement` it is a known way to count every cycle. */
    if (!counted || (counted & provided) || (config & CODE_COMPLEMENT))
        return NULL;
    if (counted == REPLAY_TAG)
        return "nothing is tagged for it, so it counts nothing; see 'list replay_event'";
    return request->group ? NULL
                          : "nothing is tagged for it, so it counts nothing; 'list' shows masks "
                            "that tag, or put it in {braces} with the event that does";
}

const char *share_tags(const struct request *request, struct variant *variant,
                       struct demand *demand)
{
    u64 config = variant->config, side = request->event.config1;
    u64 provided = tags_set(side & SIDE_UPSTREAM) | (side & SIDE_REPLAY ? REPLAY_TAG : 0);
    u64 tags = provided | tags_set(config) | tags_counted(config) |
               (splits_by_tag(config) ? FRONT_END_TAG : 0);
    u64 meaning = 0;

    if ((side & (SIDE_REPLAY | SIDE_MATRIX)) && !counts_replays(config))
        return "replay= and matrix= tag only for replay_event";

    /* Within braces, events with no side conditions of their own are the user's to combine. */
    if (side)
        meaning = side;
    else if (request->group)
        meaning = OWNED_BY_GROUP | request->group;
    else if (tags_set(config))
        meaning = config;

    /* The scheduler shares only registers, so tags are given to it as fields of MSR 0. */
    if (tags)
        variant->shares[variant->share_count++] = (struct share){
            msr(0), meaning, tags, bit_count(tags) == 1 ? tag_names[lowest_bit(tags)] : "a tag"};
    demand->caution = caution(request, provided);
    return NULL;
}
