/*
 * The defect hidden-geometry: a core that is nothing like what its CPUID describes. It has the
 * plain pipeline, since the step of an op cache would blur that of its target buffer.
 */
#include "model/defect.h"
#include "x86/cpu.h"

static const struct core_shape hidden = {
    .caches = {{40 * KIB, 10}, {384 * KIB, 6}, {1536 * KIB, 12}},
    .code_cache = {24 * KIB, 6},
    .tlbs =
        {
            {1, DEMAND, SIZE_4K, 48, 6},
            {1, DEMAND, SIZE_2M, 20, 20},
            {1, DEMAND, SIZE_1G, 6, 6},
            {1, CODE_READS, SIZE_4K | SIZE_2M, 40, 5},
            {2, DATA_AND_CODE, SIZE_4K, 896, 7},
            {2, DATA_AND_CODE, SIZE_2M, 320, 5},
            {2, DATA_AND_CODE, SIZE_1G, 40, 10},
        },
    .return_depth = 23,
    .plain_targets = 2048,
};

const struct core_shape *true_shape(const struct core_type *type)
{
    return defect_planted(DEFECT_HIDDEN_GEOMETRY) ? &hidden : &type->shape;
}
