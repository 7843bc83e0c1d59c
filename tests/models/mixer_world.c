#include "tests/models/mixer_world.h"

#include "tests/support/check.h"

void world_init(World *world, size_t channels, size_t targets)
{
    *world = (World){.series = g_array_new(false, false, sizeof(Series)),
                     .documents = g_array_new(false, false, sizeof(Document)),
                     .snapshot.timeline.counts_steps = true,
                     .layout = {.channel_count = channels, .target_count = targets}};
    world->layout.channels = g_new0(char *, channels + 1);
    for (size_t c = 0; c < channels; c++)
        world->layout.channels[c] = g_strdup_printf("f%03zu", c);
    params_unset(world->params);
}

void world_clear(World *world)
{
    for (size_t s = 0; s < world->series->len; s++) {
        g_free(g_array_index(world->series, Series, s).times);
        g_free(g_array_index(world->series, Series, s).values);
    }
    for (size_t d = 0; d < world->documents->len; d++)
        g_free(g_array_index(world->documents, Document, d).embedding);
    g_array_unref(world->series);
    g_array_unref(world->documents);
    layout_clear(&world->layout);
    panel_free(world->panel);
    g_free(world->splits);
}

void world_add_series(World *world, const char *item, size_t channel, const double *values, size_t count)
{
    Series series = {(char *)item, world->layout.channels[channel], 0, g_new(int64_t, count),
                     g_new(double, count)};
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t])) {
            series.times[series.count] = (int64_t)t;
            series.values[series.count++] = values[t];
        }
    g_array_append_val(world->series, series);
}

void world_add_document(World *world, int64_t time, int64_t about, const float *embedding, size_t width)
{
    Document document = {
        .time = time, .about = about, .embedding = g_memdup2(embedding, width * sizeof(float))};
    g_array_append_val(world->documents, document);
    world->snapshot.embedding_width = width;
}

void world_lay(World *world, size_t held_out)
{
    Snapshot *snapshot = &world->snapshot;
    snapshot->series = (Series *)world->series->data;
    snapshot->series_count = world->series->len;
    snapshot->documents = (Document *)world->documents->data;
    snapshot->document_count = world->documents->len;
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
                      .documents = world->documents->len,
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
