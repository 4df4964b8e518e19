/* The stages that find candidates: a sweep of every event, then ever more masks of ever fewer. */
#include "lib/base/record.h"
#include "lib/judge/scan/codes.h"

#define CODES_ON_RECORD 64 /* in a batch of the sweep, at least */
#define MOST_ON_RECORD  256
#define MOST_AT_ONCE    1024 /* codes: this bounds a schedule's memory */
#define SIEVE_PASSES    230  /* set aside for narrowing down */
#define LEAST_OPENED    2    /* events, whatever the limit on passes */

static bool is_probe(const struct code_space *space, u64 event, u64 variant)
{
    for (size_t i = 0; i < space_probes(space, event); i++) {
        if (space->probes[i] == variant)
            return true;
    }
    return false;
}

static bool is_single_bit(const struct code_space *space, u64 variant)
{
    return bit_count(variant) == 1 && !(variant & space->counter);
}

static void enter(struct scan *scan, u64 code, const struct slope *slope)
{
    struct candidate *candidate = ARENA_NEW(scan->arena, struct candidate, 1);

    candidate->code = code;
    candidate->precedence = names_precedence(&scan->names, code);
    candidate->mask_bits = bit_count(code & (scan->space->mask | scan->space->extension));
    candidate_mark(scan, candidate, LEAD, slope);
    vec_push(scan->arena, &scan->candidates, candidate);
}

/* Tries new codes on the lead. Those that count become candidates. */
static bool try_codes(struct scan *scan, const code_list *codes)
{
    bool good = true;

    for (size_t first = 0; good && first < codes->count; first += MOST_AT_ONCE) {
        struct arena arena = {0};
        request_list requests = {0};

        for (size_t i = first; i < MIN(first + MOST_AT_ONCE, codes->count); i++)
            scan_request(scan, &arena, &requests, codes->at[i], scan->counters);

        const struct slope *slopes = scan_measure(scan, &arena, LEAD, &requests);
        good = slopes;
        for (size_t i = 0; good && i < requests.count; i++) {
            if (slope_moves(&slopes[i]))
                enter(scan, requests.at[i].event.config, &slopes[i]);
        }
        scan->tried += good ? requests.count : 0;
        arena_release(&arena);
    }
    return good;
}

static void note_live(struct scan *scan, u64 event)
{
    if (!scan->live.count || scan->live.at[scan->live.count - 1].event != event)
        vec_push(scan->arena, &scan->live, (struct live_event){.event = event});
}

/* Unless the user chose its size, a batch ends where it leaves no counter idle. */
static bool batch_is_full(const struct scan *scan, size_t events, size_t codes)
{
    if (scan->order.batch)
        return events >= scan->order.batch;
    return codes >= MOST_ON_RECORD ||
           (codes >= CODES_ON_RECORD && scan_cost(scan, codes + 1) > scan_cost(scan, codes));
}

static bool sweep_batch(struct scan *scan, struct arena *arena)
{
    const struct code_space *space = scan->space;
    const event_list *events = &scan->order.events;
    size_t end = scan->swept, known = scan->candidates.count;
    code_list codes = {0};

    for (; end < events->count && !batch_is_full(scan, end - scan->swept, codes.count); end++) {
        for (size_t i = 0; i < space_probes(space, events->at[end]); i++)
            vec_push(arena, &codes, events->at[end] | space->probes[i]);
    }
    if (!try_codes(scan, &codes))
        return false;
    for (; scan->swept < end; scan->swept++) {
        if (scan->order.exhaustive)
            note_live(scan, events->at[scan->swept]);
    }
    for (; !scan->order.exhaustive && known < scan->candidates.count; known++)
        note_live(scan, scan->candidates.at[known]->code & space->select);
    return true;
}

static bool sweep(struct scan *scan)
{
    bool good = true;

    stage_begin(scan, "sweep", "Sweeping the events:");
    while (good && scan->swept < scan->order.events.count) {
        struct arena arena = {0};

        good = sweep_batch(scan, &arena);
        arena_release(&arena);
    }
    stage_end(scan);
    return good;
}

/* The live events are in rising order, and the code's is among them. */
static struct live_event *live_event_of(const struct scan *scan, u64 code)
{
    size_t low = 0, high = scan->live.count - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (scan->live.at[middle].event < (code & scan->space->select))
            low = middle + 1;
        else
            high = middle;
    }
    return &scan->live.at[low];
}

/* A code within a factor of two on the lead is worth a look on the control. */
static bool is_close(const struct scan *scan, const struct candidate *candidate)
{
    return candidate->distance <= scan->route.steps[LEAD].bounds.allowed.high;
}

/* Tries each mask bit alone, and rates every live event by its code that comes nearest. */
static bool weigh(struct scan *scan, struct arena *arena)
{
    const struct code_space *space = scan->space;
    code_list codes = {0};
    candidate_list close = {0};

    vec_for_each (live, &scan->live) {
        live->distance = INT64_MAX;
        for_each_bit (bit, space->mask | space->extension) {
            if (!is_probe(space, live->event, BIT(bit)))
                vec_push(arena, &codes, live->event | BIT(bit));
        }
    }
    if (!try_codes(scan, &codes))
        return false;

    vec_for_each (candidate, &scan->candidates) {
        if (is_close(scan, *candidate))
            vec_push(arena, &close, *candidate);
    }
    if (scan->route.count > CONTROL && !scan_step(scan, CONTROL, &close))
        return false;
    vec_for_each (candidate, &scan->candidates) {
        struct live_event *live = live_event_of(scan, (*candidate)->code);

        live->distance = MIN(live->distance, (*candidate)->distance);
    }
    return true;
}

static bool list_variants(struct scan *scan, struct arena *arena, u64 event, code_list *codes)
{
    const struct code_space *space = scan->space;
    u64 bits = space_variant_bits(space) & ~(scan->order.exhaustive ? 0 : space->extension);
    code_list extensions = {0};

    vec_push(arena, &extensions, 0);
    if (space->extension & ~bits && !scan_extensions(scan, arena, event, &extensions))
        return false;
    vec_for_each (extension, &extensions) {
        u64 rest = 0;

        do {
            u64 variant = *extension | rest;

            if (!is_probe(space, event, variant) && !is_single_bit(space, variant))
                vec_push(arena, codes, event | variant);
        } while ((rest = next_subset(rest, bits)));
    }
    return true;
}

static struct live_event *most_promising(const struct scan *scan)
{
    struct live_event *best = NULL;

    vec_for_each (live, &scan->live) {
        if (!live->opened && (!best || live->distance < best->distance))
            best = live;
    }
    return best;
}

/* Each code that stands will have to be measured about once more before it falls. */
static bool can_afford(const struct scan *scan, u64 codes)
{
    u64 reserved = SIEVE_PASSES;

    if (scan->order.passes == NO_LIMIT)
        return true;
    vec_for_each (workload, &scan->confirmation.workloads) {
        if (!workload->skip.reason &&
            survey_needs(&scan->confirmation, workload, scan->order.claim))
            reserved += scan_cost(scan, scan->order.ties + NEAR_JUDGED);
    }
    vec_for_each (candidate, &scan->candidates)
        codes += candidate_stands(*candidate);
    return scan->sampler.passes + scan_cost(scan, codes) + reserved <= scan->order.passes;
}

static bool open_events(struct scan *scan)
{
    u64 masks = BIT(bit_count(scan->space->mask | scan->space->counter));
    bool good = true;
    struct live_event *live;

    stage_begin(scan, "masks", "Trying every mask of:");
    for (size_t opened = 0; good && (live = most_promising(scan)); opened++) {
        struct arena arena = {0};
        code_list codes = {0};
        bool bound = opened >= LEAST_OPENED;

        if (bound && !can_afford(scan, masks))
            break;
        good = list_variants(scan, &arena, live->event, &codes);

        bool affordable = !bound || can_afford(scan, codes.count);
        if (good && affordable)
            live->opened = good = try_codes(scan, &codes);
        arena_release(&arena);
        if (!affordable)
            break;
    }
    stage_end(scan);
    return good;
}

bool scan_search(struct scan *scan)
{
    struct arena arena = {0};

    if (!sweep(scan))
        return false;
    /* A sweep cannot be cut short. Where it alone passes the limit, that counts from its end. */
    if (scan->sampler.passes > scan->order.passes)
        scan->order.passes += scan->sampler.passes;
    if (!scan->live.count)
        return true;
    stage_begin(scan, "bits",
                format(&arena, "Trying single mask bits of %llu event%s:", (u64)scan->live.count,
                       plural(scan->live.count)));

    bool good = weigh(scan, &arena);
    stage_end(scan);
    arena_release(&arena);
    return good && open_events(scan);
}
