#include "core/evaluate/origin_blocks.h"

/* Measuring a series before an origin costs about as much as this many steps after it. */
enum { STEPS_PER_ORIGIN = 20, STEPS_PER_BLOCK = 2000 };

typedef struct {
    size_t origins, blocks;
    bool (*task)(void *context, OriginBlock block, GError **error);
    void *context;
} Pass;

size_t origin_blocks_count(size_t origins, size_t horizon)
{
    size_t blocks = MIN(origins * (horizon + STEPS_PER_ORIGIN) / STEPS_PER_BLOCK, origins);
    return CLAMP(blocks, 1, MOST_ORIGIN_BLOCKS);
}

static bool run_block(void *context, size_t number, GError **error)
{
    const Pass *pass = context;
    OriginBlock block = {number, number * pass->origins / pass->blocks,
                         (number + 1) * pass->origins / pass->blocks};
    return pass->task(pass->context, block, error);
}

bool origin_blocks_try(Crew *crew, size_t origins, size_t horizon,
                       bool (*task)(void *context, OriginBlock block, GError **error), void *context,
                       GError **error)
{
    Pass pass = {origins, origin_blocks_count(origins, horizon), task, context};
    return crew_try(crew, pass.blocks, run_block, &pass, error);
}
