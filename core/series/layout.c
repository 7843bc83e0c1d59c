#include "core/series/layout.h"

#include <string.h>

void layout_clear(Layout *layout)
{
    g_clear_pointer(&layout->channels, g_strfreev);
}

void layout_transfer(Archive *archive, Layout *layout)
{
    grid_transfer(archive, &layout->grid);
    ARCHIVE_ENUM(archive, layout->aggregate, AGGREGATE_MAX);
    archive_bool(archive, &layout->absent_is_zero);
    archive_bool(archive, &layout->has_issue_lag);
    ARCHIVE_ENUM(archive, layout->issue_lag.unit, PERIOD_MONTHS);
    ARCHIVE_VALUE(archive, layout->issue_lag.count);
    archive_count(archive, &layout->channel_count);
    archive_size(archive, &layout->target_count, layout->channel_count);
    if (archive->format >= 2) {
        archive_size(archive, &layout->known_count, layout->channel_count - layout->target_count);
        archive_bool(archive, &layout->irregular);
    }
    if (archive->loading)
        layout->channels = g_new0(char *, layout->channel_count + 1);
    for (size_t c = 0; c < layout->channel_count && archive_ok(archive); c++) {
        archive_string(archive, &layout->channels[c]);
        archive_require(archive, layout->channels[c] != NULL);
    }
}

bool layout_matches(const Layout *a, const Layout *b)
{
    return a->grid.period.unit == b->grid.period.unit && a->grid.period.count == b->grid.period.count &&
           a->grid.folds == b->grid.folds && a->target_count == b->target_count &&
           a->known_count == b->known_count && a->irregular == b->irregular &&
           a->grid.timeline.zone == b->grid.timeline.zone &&
           g_strv_equal((const char *const *)a->channels, (const char *const *)b->channels);
}

GHashTable *layout_index_channels(const Layout *layout)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t c = 0; c < layout->channel_count; c++)
        g_hash_table_insert(index, layout->channels[c], GSIZE_TO_POINTER(c + 1));
    return index;
}

int64_t layout_last_step(const Grid *grid, int64_t until)
{
    if (!grid->folds)
        return grid_index_until(grid, until);
    /* A cell is full once the next point is due outside it. The slack allows for jitter. */
    int64_t slack = grid->native.unit == PERIOD_MICROSECONDS ? grid->native.count / 4 : 0;
    int64_t due = period_add(&grid->timeline, until, grid->native, 1) + slack;
    return MIN(grid_index(grid, due) - 1, grid_index(grid, until));
}

int64_t layout_issue_time(const Layout *layout, const Grid *grid, int64_t index)
{
    if (!layout->has_issue_lag)
        return grid_issue_time(grid, index);
    Period lag = layout->issue_lag;
    if (lag.unit == PERIOD_STEPS && !grid->timeline.counts_steps)
        return grid_time(grid, index + lag.count);
    return period_add(&grid->timeline, grid_time(grid, index), lag, 1);
}

int64_t layout_newest_target(const Layout *layout, const Snapshot *snapshot)
{
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    int64_t newest = TIME_EARLIEST;
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        if (layout_channel(channels, series->field) < layout->target_count)
            newest = MAX(newest, series->times[series->count - 1]);
    }
    return newest == TIME_EARLIEST ? 0 : newest;
}
