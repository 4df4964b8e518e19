/* What `stat` says of an uncore event. */
#include "lib/base/record.h"
#include "lib/pmu/plan.h"

static const struct view count_view = {
    "count", "{event<42} {value>12} {per_iteration>14} {socket>6}  {scope<6} {pmu}", .table = true};

struct sum {
    struct slope slope;
    s64 value;
    unsigned boxes;
};

struct counted {
    const struct plan *plan;
    const struct request *request;
    const struct workload *workload;
    s64 iterations;
};

void slope_add(struct slope *sum, const struct slope *more, bool first)
{
    sum->count = first ? more->count : MIN(sum->count, more->count);
    sum->counter = more->counter;
    sum->value += more->value;
    sum->lower += more->lower;
    sum->upper += more->upper;
    for (unsigned i = 0; i < more->count; i++)
        sum->samples[i] += more->samples[i];
}

static void add(struct sum *sum, const struct sum *more)
{
    slope_add(&sum->slope, &more->slope, !sum->boxes);
    sum->value += more->value;
    sum->boxes += more->boxes;
}

/* `socket` is negative for the total. */
static void emit(const struct counted *about, const char *scope, const char *pmu, s64 socket,
                 const struct sum *sum)
{
    EMIT(&count_view, TEXT("event", about->request->label),
         TEXT("benchmark", about->workload->benchmark->name), NUMBER("value", sum->value),
         NUMBER("iterations", about->iterations), RATE("per_iteration", sum->slope.value),
         HEX("code", about->request->event.config), NUMBER("cpu", about->plan->target->cpu.index),
         TEXT("scope", scope), TEXT("pmu", pmu), null_unless(socket >= 0, NUMBER("socket", socket)),
         NUMBER("boxes", sum->boxes), RATES("samples", sum->slope.samples, sum->slope.count));
}

void plan_emit_counts(const struct plan *plan, size_t request, const struct workload *workload,
                      const struct slope *slopes, s64 iterations)
{
    struct counted about = {plan, &plan->requests->at[request], workload, iterations};
    const char *type = box_type_name(about.request->box), *label = about.request->label;
    struct sum total = {0};

    for_each_bit (socket, plan->topology->sockets) {
        struct sum in_socket = {0};

        vec_for_each (tap, &plan->taps) {
            const struct slope *slope = &slopes[tap - plan->taps.at];

            if (tap->request != request || tap->box->socket != socket)
                continue;
            if (!slope->count) {
                cannot_measure("SMIs hit every run of '%s'; try fewer iterations", label);
                return;
            }

            struct sum own = {*slope, slope_total(slope, iterations), 1};
            emit(&about, "box", tap->box->name, (s64)socket, &own);
            add(&in_socket, &own);
        }
        if (in_socket.boxes) {
            emit(&about, "socket", type, (s64)socket, &in_socket);
            add(&total, &in_socket);
        }
    }
    if (total.boxes)
        emit(&about, "total", type, -1, &total);
    else
        cannot_measure("no box can count '%s': %s", label,
                       plan->topology->none ? plan->topology->none
                                            : "see 'info' for those there are");
}
