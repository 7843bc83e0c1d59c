#include "core/series/indicators.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/series/calendar.h"
#include "core/series/track.h"
#include "core/series/zone.h"

bool indicators_check_type(const Layout *layout, size_t channel, const Snapshot *snapshot, GError **error)
{
    bool had_categories = layout_category(layout, channel) != NULL;
    return had_categories == (snapshot_dictionary(snapshot, layout->channels[channel]) != NULL) ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "the field \"%s\" held %s when this version was trained, and now holds %s; train the model "
                "again",
                layout->channels[channel], had_categories ? "categories" : "numbers",
                had_categories ? "numbers" : "categories");
}

/* values[series->count], for g_free: 1 where the point is of the channel's category, else 0. */
static double *flags_of(const Layout *layout, size_t channel, const Snapshot *snapshot, const Series *series,
                        GError **error)
{
    const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
    /* The channel of the rest is the last of its field, and is 1 where none before it is. */
    bool is_rest = !*layout_category(layout, channel);
    double *values = TRY_NEW(double, series->count, error);
    for (size_t c = channel; values && c > 0 && strcmp(layout->channels[c], series->field) == 0; c--) {
        double code = (double)dictionary_find(dictionary, layout_category(layout, c));
        for (size_t k = 0; k < series->count; k++)
            values[k] += series->values[k] == code;
        if (!is_rest)
            return values;
    }
    for (size_t k = 0; values && k < series->count; k++)
        values[k] = 1 - values[k];
    return values;
}

/* The first step that the targets beside this series can need: those of its item, or of all if it is shared.
 */
static int64_t first_step_needed(const Layout *layout, const Snapshot *snapshot, const Series *series,
                                 int64_t now)
{
    const Series *from = series, *end = snapshot->series + snapshot->series_count;
    while (from > snapshot->series && strcmp(from[-1].item, series->item) == 0)
        from--;
    int64_t first = now;
    for (; from < end && (!*series->item || strcmp(from->item, series->item) == 0); from++)
        if (!snapshot_dictionary(snapshot, from->field))
            first = MIN(first, MAX(grid_index(&layout->grid, from->times[0]),
                                   now - (int64_t)track_longest(from->count)));
    return first;
}

/* Zeros at every step that the item of the series `beside` can need. */
static double *lay_zeros(Track *track, const Series *beside, const Snapshot *snapshot, const Panel *panel,
                         GError **error)
{
    const Layout *layout = panel->layout;
    int64_t now = grid_index(&layout->grid, panel->until);
    size_t ahead = layout_is_known(layout, track->channel) ? layout->events_ahead : 0;
    track->grid = layout->grid;
    track->first = first_step_needed(layout, snapshot, beside, now);
    track->length = (size_t)(now - track->first) + 1 + ahead;
    double *values = TRY_NEW(double, track->length, error);
    track->values = values;
    return values;
}

bool indicators_lay_no_events(Track *track, const Series *beside, const Snapshot *snapshot, Panel *panel,
                              GError **error)
{
    Series *empty = g_new(Series, 1);
    *empty = (Series){.item = beside->item, .field = panel->layout->channels[track->channel]};
    track->series = empty;
    g_ptr_array_add(panel->buffers, empty);
    double *values = lay_zeros(track, beside, snapshot, panel, error);
    g_ptr_array_add(panel->buffers, values);
    return values;
}

/* A step without a point is 0, also before the first and after the last. */
static double *lay_events(Track *track, const Snapshot *snapshot, const double *flags, const Panel *panel,
                          GError **error)
{
    const Grid *grid = &panel->layout->grid;
    const Series *series = track->series;
    double *values = lay_zeros(track, series, snapshot, panel, error);
    double share = grid->folds ? period_length(grid->native) / period_length(grid->period) : 1;
    for (size_t k = 0; values && k < series->count; k++) {
        int64_t step = flags[k] != 0 ? grid_index_ahead(grid, series->times[k]) - track->first : -1;
        if (step >= 0 && step < (int64_t)track->length)
            values[step] = fmin(values[step] + share, 1);
    }
    return values;
}

static void trim_missing(Track *track)
{
    while (track->length > 0 && isnan(track->values[track->length - 1]))
        track->length--;
    for (; track->length > 0 && isnan(track->values[0]); track->length--, track->first++)
        track->values++;
}

/* Each point fills the rest of its local day. */
static double *lay_days(Track *track, const Snapshot *snapshot, const double *flags, const Panel *panel,
                        GError **error)
{
    const Grid *grid = &panel->layout->grid;
    const Series *series = track->series;
    double *values = lay_zeros(track, series, snapshot, panel, error);
    if (!values)
        return NULL;
    for (size_t k = 0; k < track->length && !layout_holds_events(panel->layout, track->channel); k++)
        values[k] = NAN;
    for (size_t k = 0; k < series->count; k++) {
        int64_t time = series->times[k];
        int64_t tomorrow = period_add(&grid->timeline, time, (Period){PERIOD_DAYS, 1}, 1);
        tomorrow -= floor_modulo(zone_clock(grid->timeline.zone, tomorrow), DAY);
        int64_t end = MIN(grid_index_ahead(grid, tomorrow), track_end(track));
        for (int64_t index = MAX(grid_index_ahead(grid, time), track->first); index < end; index++)
            values[index - track->first] = flags[k];
    }
    trim_missing(track);
    return values;
}

static double *lay_flags(Track *track, const Series *flags, const Snapshot *snapshot, const Panel *panel,
                         GError **error)
{
    const Indicator *indicator = &panel->layout->indicators[track->channel];
    if (indicator->of_days)
        return lay_days(track, snapshot, flags->values, panel, error);
    if (indicator->of_events)
        return lay_events(track, snapshot, flags->values, panel, error);
    Layout of_shares = *panel->layout;
    of_shares.aggregate = AGGREGATE_MEAN;
    return track_lay(track, flags, &of_shares, panel->until, error);
}

bool indicators_lay(Track *track, const Snapshot *snapshot, Panel *panel, GError **error)
{
    Series flags = *track->series;
    g_autofree double *owned = flags.values =
        flags_of(panel->layout, track->channel, snapshot, track->series, error);
    if (!owned)
        return false;
    double *values = lay_flags(track, &flags, snapshot, panel, error);
    if (!values)
        return false;
    g_ptr_array_add(panel->buffers, values);
    if (!panel->layout->irregular)
        return true;
    Series *kept = g_memdup2(&flags, sizeof flags);
    g_ptr_array_add(panel->buffers, kept);
    g_ptr_array_add(panel->buffers, g_steal_pointer(&owned));
    track->series = kept;
    return true;
}
