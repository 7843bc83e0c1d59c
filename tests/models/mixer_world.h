/* A small panel on integer steps, for the tests of networks and of what feeds them. */
#pragma once

#include "core/models/model.h"

typedef struct {
    Snapshot *snapshot;
    Layout layout;
    Panel *panel;
    int64_t *splits;
    double params[MODEL_MAX_PARAMS];
} World;

void world_init(World *world, size_t channels, size_t targets);
void world_clear(World *world);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* Add by item, then channel. values[t] is at step t; NaN is a gap. */
void world_add_series(World *world, const char *item, size_t channel, const double *values, size_t count);
/* Add by time. */
void world_add_document(World *world, int64_t time, int64_t about, const float *embedding, size_t width);
/* Makes the panel, in which the last `held_out` steps of each track are held out. */
void world_lay(World *world, size_t held_out);
FitTask world_task(const World *world, size_t lookback, size_t horizon);
