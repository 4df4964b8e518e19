#include "tests/fuzz/harness.h"

#include "lib/firmware/load_options.h"

void fuzz(struct arena *arena, struct bytes input)
{
    load_options_commands(arena, input);
}
