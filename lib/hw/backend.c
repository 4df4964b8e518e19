#include "lib/hw/backend.h"

#include "lib/base/format.h"
#include "lib/base/text.h"

const struct backend *backend_named(const char *name)
{
    for (const struct backend *const *backend = backends; name && *backend; backend++) {
        if (text_equal((*backend)->name, name))
            return *backend;
    }
    return NULL;
}

const char *feature_names(struct arena *arena, const struct backend *backend, u64 features)
{
    struct buffer names = {.arena = arena};

    for_each_bit (feature, features)
        buffer_item(&names, ",", backend->features[feature]);
    return buffer_text(&names);
}

const char *counter_names(struct arena *arena, const struct backend *backend, u64 counters)
{
    struct buffer names = {.arena = arena};

    for_each_bit (counter, counters)
        buffer_item(&names, ", ", backend->counter_name(arena, (unsigned)counter));
    return buffer_text(&names);
}
