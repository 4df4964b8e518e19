#include "lib/pmu/plan.h"

static bool is_for(const struct request *request, const struct box *box)
{
    return box ? request->box == box->type && (request->instances & BIT(box->index))
               : !request->box;
}

static bool is_wanted(const struct plan *plan, const struct box *box)
{
    vec_for_each (request, plan->requests) {
        if (is_for(request, box))
            return true;
    }
    return false;
}

static bool add_part(struct plan *plan, const struct box *box)
{
    const struct table *table = box ? &box->type->table : &plan->target->table;
    struct plan_part part = {box, .first_tap = plan->taps.count};
    request_list own = {0};

    vec_for_each (request, plan->requests) {
        if (!is_for(request, box))
            continue;
        vec_push(plan->arena, &own, *request);
        vec_push(plan->arena, &plan->taps,
                 (struct tap){(size_t)(request - plan->requests->at), box});
    }
    if (!own.count)
        return true;
    if (!schedule_build(plan->arena, table, box ? &table->pmu : &plan->target->pmu, &own,
                        SMI_IF_ROOM, &part.schedule))
        return false;
    plan->passes = MAX(plan->passes, part.schedule.count);
    vec_push(plan->arena, &plan->parts, part);
    return true;
}

/* Each PMU keeps its own members of a group together, but knows nothing of the others'. */
static bool check_groups(const struct plan *plan)
{
    size_t *pass_of = ARENA_NEW(plan->arena, size_t, plan->requests->count + 1);

    vec_for_each (part, &plan->parts) {
        for (size_t pass = 0; pass < part->schedule.count; pass++) {
            const struct pass *each = &part->schedule.passes[pass];

            for (const struct slot *slot = each->slots; slot < each->slots + each->count; slot++) {
                const struct request *request = slot->demand->request;

                if (request->group && pass_of[request->group] &&
                    pass_of[request->group] != pass + 1)
                    return bad_input("the group of '%s' spans several PMUs, and the other events "
                                     "keep it from one pass; count it by itself",
                                     request->text);
                pass_of[request->group] = pass + 1;
            }
        }
    }
    return true;
}

/* A mistake in a request is one whether or not its box is there. */
static bool check_requests(const struct plan *plan)
{
    vec_for_each (request, plan->requests) {
        const struct table *table = request->box ? &request->box->table : NULL;
        struct demand demand;
        const char *obstacle =
            table ? demand_build(plan->arena, table, &table->pmu, request, &demand) : NULL;

        if (obstacle)
            return bad_input("cannot count '%s': %s", request->text, obstacle);
    }
    return true;
}

static bool add_parts(struct plan *plan, u64 sockets, bool claim)
{
    if (!add_part(plan, NULL))
        return false;
    if (!plan->topology)
        return true;
    vec_for_each (box, &plan->topology->boxes) {
        if (!(sockets & BIT(box->socket)) || !is_wanted(plan, box))
            continue;
        if (claim && !topology_claim(plan->topology, box))
            return false;
        if (box->skip)
            box_emit_skip(box, box->skip);
        else if (!add_part(plan, box))
            return false;
    }
    return check_groups(plan);
}

static struct topology *topology_if_needed(const struct plan *plan)
{
    vec_for_each (request, plan->requests) {
        if (request->box)
            return ARENA_NEW(plan->arena, struct topology, 1);
    }
    return NULL;
}

bool plan_on_paper(struct plan *plan)
{
    plan->topology = topology_if_needed(plan);
    if (plan->topology)
        topology_assume(plan->arena, plan->target, plan->topology);
    return check_requests(plan) && add_parts(plan, ~0ULL, false);
}

bool plan_for_machine(struct plan *plan)
{
    struct topology *topology = topology_if_needed(plan);

    return check_requests(plan) &&
           (!topology || topology_find(plan->arena, plan->target, topology)) &&
           plan_for_sockets(plan, topology, ~0ULL);
}

bool plan_for_sockets(struct plan *plan, struct topology *topology, u64 sockets)
{
    plan->topology = topology;
    return add_parts(plan, sockets, true);
}

void plan_encode(const struct plan_part *part, size_t pass, struct program *program)
{
    size_t first_read = program->reads.count;

    if (pass >= part->schedule.count)
        return;
    if (!part->box) {
        schedule_encode(&part->schedule, pass, program);
        return;
    }
    box_encode(part->box, &part->schedule.passes[pass], program);
    for (size_t i = first_read; i < program->reads.count; i++)
        program->reads.at[i].request += part->first_tap;
}
