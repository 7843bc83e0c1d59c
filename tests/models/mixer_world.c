#include "tests/models/mixer_world.h"

#include "tests/support/made_up.h"

void world_init(World *world, size_t channels, size_t targets)
{
    *world = (World){.snapshot = snapshot_new(COUNTS_STEPS),
                     .layout = {.channel_count = channels, .target_count = targets}};
    world->layout.channels = g_new0(char *, channels + 1);
    for (size_t c = 0; c < channels; c++)
        world->layout.channels[c] = g_strdup_printf("f%03zu", c);
    params_unset(world->params);
}

void world_clear(World *world)
{
    snapshot_free(world->snapshot);
    layout_clear(&world->layout);
    panel_free(world->panel);
    g_free(world->splits);
}

void world_add_series(World *world, const char *item, size_t channel, const double *values, size_t count)
{
    add_series(world->snapshot, item, world->layout.channels[channel], 0, 1, values, count);
}

void world_add_document(World *world, int64_t time, int64_t about, const float *embedding, size_t width)
{
    Snapshot *snapshot = world->snapshot;
    add_document(snapshot, NULL, time, about, 0);
    Document *added = &snapshot->documents[snapshot->document_count - 1];
    g_free(added->embedding);
    added->embedding = g_memdup2(embedding, width * sizeof(float));
    snapshot->embedding_width = width;
}

void world_lay(World *world, size_t held_out)
{
    const Snapshot *snapshot = world->snapshot;
    const Series *every_step = &(Series){"", "", 4, (int64_t[]){0, 1, 2, 3}, (double[4]){0}};
    assert_succeeds(grid_infer(&snapshot->timeline, &every_step, 1, NULL, &world->layout.grid, &error));
    panel_free(world->panel);
    assert_succeeds(world->panel = panel_new(snapshot, &world->layout, &error));
    world->splits = g_renew(int64_t, world->splits, world->panel->track_count);
    for (size_t t = 0; t < world->panel->track_count; t++) {
        world->splits[t] = track_end(&world->panel->tracks[t]) - (int64_t)held_out;
        track_set_scale(&world->panel->tracks[t], world->splits[t]);
    }
}

FitTask world_task(const World *world, size_t lookback, size_t horizon)
{
    const Panel *panel = world->panel;
    FitShape shape = {.items = panel->item_count,
                      .channels = world->layout.channel_count,
                      .targets = world->layout.target_count,
                      .documents = world->snapshot->document_count,
                      .embedding_width = panel->embedding_width,
                      .horizon = horizon,
                      .lookback = lookback,
                      .params = world->params,
                      .seconds = 200};
    for (size_t t = 0; t < panel->track_count; t++)
        if (panel_is_target(panel, &panel->tracks[t])) {
            shape.series++;
            shape.steps += panel->tracks[t].length;
        }
    return (FitTask){.shape = shape, .panel = panel, .splits = world->splits};
}
