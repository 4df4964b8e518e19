#include "lib/base/record.h"
#include "lib/judge/probe/finding.h"

#define ROWS          6
#define COLUMNS       64
#define LABEL_COLUMNS 6
#define FRACTION_BITS 8

/* In 256ths, and linear between powers of two, which is close enough to draw by. */
static u64 logarithm(u64 value)
{
    u64 whole = power_of_two_in(value);

    return ((u64)lowest_bit(whole) << FRACTION_BITS) +
           ((MAX(value, 1) - whole) << FRACTION_BITS >> lowest_bit(whole));
}

/* Costs near zero would stretch the axis with nothing but noise. */
static rate_t drawn_cost(const struct point *point)
{
    return MAX(point->lowest[0], RATE_ONE);
}

static size_t scaled(u64 value, u64 least, u64 most, size_t cells)
{
    u64 span = MAX(logarithm(most) - logarithm(least), 1);

    return (size_t)(((logarithm(value) - logarithm(least)) * (cells - 1) + span / 2) / span);
}

static const char *short_number(struct arena *arena, u64 x)
{
    if (x >= MIB)
        return format(arena, "%lluM", x / MIB);
    return x >= KIB ? format(arena, "%lluK", x / KIB) : format(arena, "%llu", x);
}

static void draw_axis(struct arena *arena, u64 first, u64 last)
{
    struct buffer ticks = {.arena = arena}, labels = {.arena = arena};

    for (u64 x = BIT(bit_length(first - 1)); x <= last; x *= 2) {
        size_t column = scaled(x, first, last, COLUMNS);

        if (ticks.length && column + 1 < ticks.length + LABEL_COLUMNS)
            continue;
        while (ticks.length < column)
            buffer_puts(&ticks, "-");
        buffer_puts(&ticks, "+");
        buffer_printf(&labels, "%*s%s", (int)(column - labels.length), "", short_number(arena, x));
    }
    while (ticks.length < COLUMNS)
        buffer_puts(&ticks, "-");
    say("%8s%s\n%8s%s\n", "", ticks.text, "", buffer_text(&labels));
}

void sweep_plot(const struct sweep *sweep, const char *title)
{
    if (sweep->gauge->failed || !sweep->points.count)
        return;

    struct arena *arena = sweep->gauge->arena;
    u64 first = sweep->points.at[0].x, last = sweep->points.at[sweep->points.count - 1].x;
    rate_t least = drawn_cost(sweep->points.at), most = least;
    char cells[ROWS][COLUMNS];
    int lengths[ROWS] = {0};

    vec_for_each (point, &sweep->points) {
        least = MIN(least, drawn_cost(point));
        most = MAX(most, drawn_cost(point));
    }
    most = MAX(most, 2 * least);
    memset(cells, ' ', sizeof(cells));
    vec_for_each (point, &sweep->points) {
        size_t row = scaled((u64)drawn_cost(point), (u64)least, (u64)most, ROWS);
        size_t column = scaled(point->x, first, last, COLUMNS);

        cells[row][column] = '*';
        lengths[row] = (int)column + 1;
    }

    say("\n%s\n", title);
    for (size_t row = ROWS; row--;)
        say("%6s |%.*s\n", row % (ROWS - 1) ? "" : format_rate(arena, row ? most : least, 1),
            lengths[row], cells[row]);
    draw_axis(arena, first, last);
    sweep_emit(sweep);
}
