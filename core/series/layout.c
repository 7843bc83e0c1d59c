#include "core/series/layout.h"

#include <string.h>

#include "core/base/text_hash.h"
#include "core/series/local_clock.h"

void layout_clear(Layout *layout)
{
    for (size_t c = 0; layout->indicators && c < layout->channel_count; c++)
        g_free(layout->indicators[c].category);
    g_clear_pointer(&layout->indicators, g_free);
    g_clear_pointer(&layout->rates, g_free);
    g_clear_pointer(&layout->channels, g_strfreev);
}

size_t layout_next_field(const Layout *layout, size_t channel)
{
    size_t next = channel + 1;
    while (next < layout->channel_count && strcmp(layout->channels[next], layout->channels[channel]) == 0)
        next++;
    return next;
}

char **layout_fields(const Layout *layout, size_t from, size_t end)
{
    char **fields = g_new0(char *, end - from + 1), **next = fields;
    for (size_t c = from; c < end; c = layout_next_field(layout, c))
        *next++ = layout->channels[c];
    return fields;
}

static void transfer_indicators(Archive *archive, Layout *layout)
{
    bool has_any = layout->indicators != NULL;
    archive_bool(archive, &has_any);
    if (!has_any)
        return;
    archive_size(archive, &layout->events_ahead, INT32_MAX);
    if (archive->loading)
        layout->indicators = g_new0(Indicator, layout->channel_count);
    for (size_t c = 0; c < layout->channel_count; c++) {
        archive_string(archive, &layout->indicators[c].category);
        archive_bool(archive, &layout->indicators[c].of_events);
        archive_bool(archive, &layout->indicators[c].of_days);
    }
}

static void transfer_rates(Archive *archive, Layout *layout)
{
    bool has_any = layout->rates != NULL;
    archive_bool(archive, &has_any);
    if (has_any && archive->loading)
        layout->rates = g_new0(bool, layout->channel_count);
    for (size_t c = 0; has_any && c < layout->channel_count; c++)
        archive_bool(archive, &layout->rates[c]);
}

void layout_transfer(Archive *archive, Layout *layout)
{
    grid_transfer(archive, &layout->grid);
    ARCHIVE_ENUM(archive, layout->aggregate, AGGREGATE_MAX);
    archive_bool(archive, &layout->absent_is_zero);
    archive_bool(archive, &layout->has_issue_lag);
    ARCHIVE_ENUM(archive, layout->issue_lag.unit, PERIOD_MONTHS);
    ARCHIVE_VALUE(archive, layout->issue_lag.count);
    archive_require(archive, layout->issue_lag.count >= 0);
    archive_count(archive, &layout->channel_count);
    archive_size(archive, &layout->target_count, layout->channel_count);
    if (archive->format >= 2) {
        archive_size(archive, &layout->known_count, layout->channel_count - layout->target_count);
        archive_bool(archive, &layout->irregular);
        transfer_indicators(archive, layout);
    }
    if (archive->format >= 3)
        transfer_rates(archive, layout);
    if (archive->loading)
        layout->channels = g_new0(char *, layout->channel_count + 1);
    for (size_t c = 0; c < layout->channel_count && archive_ok(archive); c++) {
        archive_string(archive, &layout->channels[c]);
        archive_require(archive, layout->channels[c] != NULL);
    }
}

static bool have_same_fields(const Layout *a, const Layout *b)
{
    size_t i = 0, k = 0;
    for (; i < a->channel_count && k < b->channel_count;
         i = layout_next_field(a, i), k = layout_next_field(b, k))
        if (strcmp(a->channels[i], b->channels[k]) != 0 || layout_is_known(a, i) != layout_is_known(b, k) ||
            !layout_category(a, i) != !layout_category(b, k) || layout_is_rate(a, i) != layout_is_rate(b, k))
            return false;
    return i == a->channel_count && k == b->channel_count;
}

bool layout_matches(const Layout *a, const Layout *b)
{
    return a->grid.period.unit == b->grid.period.unit && a->grid.period.count == b->grid.period.count &&
           a->grid.folds == b->grid.folds && a->target_count == b->target_count &&
           a->irregular == b->irregular && a->grid.timeline.zone == b->grid.timeline.zone &&
           a->grid.on_clock == b->grid.on_clock && a->grid.second_day == b->grid.second_day &&
           timetable_equals(&a->grid.timetable, &b->grid.timetable) && have_same_fields(a, b);
}

GHashTable *layout_index_channels(const Layout *layout)
{
    GHashTable *index = g_hash_table_new(string_hash, g_str_equal);
    for (size_t c = layout->channel_count; c-- > 0;)
        g_hash_table_insert(index, layout->channels[c], GSIZE_TO_POINTER(c + 1));
    return index;
}

int64_t layout_last_step(const Grid *grid, int64_t until)
{
    if (!grid->folds)
        return grid_index_until(grid, until);
    /* A cell is full once the next point is due outside it. The slack allows for jitter. */
    int64_t slack = grid->native.unit == PERIOD_MICROSECONDS ? grid->native.count / 4 : 0;
    int64_t due = grid_due(grid, until, 1) + slack;
    Grid steps = local_clock_steps(grid);
    return local_clock_cell(grid, MIN(grid_index_ahead(&steps, due) - 1, grid_index(&steps, until)));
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
