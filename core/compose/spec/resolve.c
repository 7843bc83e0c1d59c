#include "core/compose/spec/resolve.h"

#include "core/base/memory.h"
#include "core/compose/spec/transform.h"
#include "core/series/indicators.h"
#include "core/series/local_clock.h"
#include "core/series/rates.h"

#define DECADE (3653 * G_TIME_SPAN_DAY)
#define LONGEST_VALIDATION 100000000

bool resolve_check_stray(const Timeline *timeline, int64_t newest, int64_t usual, int64_t span,
                         GError **error)
{
    if (timeline->counts_steps || newest <= usual || newest - usual <= MAX(DECADE, span))
        return true;
    char text[TIME_TEXT_SIZE];
    timeline_format(timeline, newest, text);
    return FAIL(error, ERROR_UNPROCESSABLE,
                "the newest point, at %s, lies far beyond all the others; if its date is mistyped, remove it "
                "(from a stored dataset, DELETE its points with from=%s)",
                text, text);
}

static bool check_newest(const Timeline *timeline, const Series *const *targets, size_t count, GError **error)
{
    int64_t newest = TIME_EARLIEST, usual = TIME_EARLIEST, oldest = TIME_LATEST;
    for (size_t s = 0; s < count; s++)
        newest = MAX(newest, targets[s]->times[targets[s]->count - 1]);
    for (size_t s = 0; s < count; s++) {
        size_t earlier = times_count_until(targets[s]->times, targets[s]->count, newest - 1);
        usual = earlier ? MAX(usual, targets[s]->times[earlier - 1]) : usual;
        oldest = MIN(oldest, targets[s]->times[0]);
    }
    return usual <= oldest || resolve_check_stray(timeline, newest, usual, usual - oldest, error);
}

/* Folding needs a stated frequency, which then says nothing about closed time. Zeros give that a value. */
static bool skips_closed(const Spec *spec, const Grid *grid)
{
    if (spec->irregular)
        return false;
    return spec->has_skip_closed ? spec->skip_closed : grid->folds && !spec->absent_is_zero;
}

/* The choice reads the seasons off the values, and a counter's are in its rates. It spoils `targets`. */
static bool choose_clock(const Spec *spec, GHashTable *counters, const Series **targets, size_t count,
                         Grid *grid, GError **error)
{
    if (spec->irregular || spec->fold_grid)
        return true;
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    for (size_t s = 0; s < count && grid->timeline.zone; s++) {
        if (targets[s]->count < 2 || !transform_is_rate(spec, counters, targets[s]->field, true))
            continue;
        Series *rates = rates_of(targets[s], &grid->timeline, error);
        if (!rates)
            return false;
        g_ptr_array_add(made, rates);
        targets[s] = rates;
    }
    local_clock_choose(grid, targets, count, spec->horizon);
    return true;
}

/* Points that are less than a day apart, in a dataset without a zone, get the zone of their offsets. */
static bool infer_grid(const Spec *spec, const Snapshot *snapshot, const Series *const *targets, size_t count,
                       Grid *grid, GError **error)
{
    if (spec->fold_grid) {
        *grid = *spec->fold_grid;
        return true;
    }
    const Period *stated = spec->frequency.count ? &spec->frequency : NULL;
    typeof(grid_infer) *infer = spec->irregular ? grid_infer_irregular : grid_infer;
    Timeline timeline = snapshot->timeline;
    if (!infer(&timeline, targets, count, stated, grid, error))
        return false;
    if (!timeline.zone && grid->native.unit == PERIOD_MICROSECONDS && grid->native.count < DAY) {
        timeline.zone = offsets_zone(&snapshot->offsets);
        if (timeline.zone && !infer(&timeline, targets, count, stated, grid, error))
            return false;
    }
    if (skips_closed(spec, grid))
        grid_skip_closed(grid, targets, count);
    return true;
}

static bool resolve_grid(const Spec *spec, const Snapshot *snapshot, GHashTable *counters, Layout *layout,
                         GError **error)
{
    g_autofree const Series **targets = TRY_NEW(const Series *, snapshot->series_count, error);
    if (!targets)
        return false;
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    size_t count = 0;
    for (const Series *series = snapshot->series; series < snapshot->series + snapshot->series_count;
         series++)
        if (layout_channel(channels, series->field) < layout->target_count)
            targets[count++] = series;
    if (!check_newest(&snapshot->timeline, targets, count, error) ||
        !infer_grid(spec, snapshot, targets, count, &layout->grid, error) ||
        !choose_clock(spec, counters, targets, count, &layout->grid, error))
        return false;

    char native[PERIOD_TEXT_SIZE], period[PERIOD_TEXT_SIZE];
    const Grid *grid = &layout->grid;
    if (grid->folds && !spec->irregular && grid->native.unit >= PERIOD_DAYS && !spec->has_aggregate)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "points %s apart fold into steps of %s, which could be a total or an average; set aggregate to "
            "sum, mean, last, min or max",
            period_format(grid->native, native), period_format(grid->period, period));
    return true;
}

bool resolve_layout(const Spec *spec, const Snapshot *snapshot, Layout *layout, GError **error)
{
    g_autofree CatalogEntry *entries = TRY_NEW(CatalogEntry, snapshot->series_count, error);
    if (!entries)
        return false;
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        entries[s] = (CatalogEntry){series->item, series->field, series->times[0],
                                    series->times[series->count - 1], series->count};
    }
    Catalog catalog = {snapshot->timeline, entries, .count = snapshot->series_count,
                       .fed_fields = snapshot->fed_fields};
    layout->irregular = spec->irregular;
    layout->aggregate = spec->aggregate;
    layout->absent_is_zero = spec->absent_is_zero;
    layout->has_issue_lag = spec->has_issue_lag;
    layout->issue_lag = spec->issue_lag;
    catalog_add_categories(&catalog, snapshot);
    g_autoptr(GHashTable) counters = transform_find_counters(snapshot);
    Lengths lengths;
    bool resolved = resolve_channels(spec, &catalog, layout, error) &&
                    resolve_grid(spec, snapshot, counters, layout, error) &&
                    resolve_known(spec, &catalog, &layout->grid, layout->grid.period, layout, error) &&
                    resolve_lengths(spec, &layout->grid, &lengths, error);
    g_clear_pointer(&catalog.categories, g_hash_table_unref);
    if (resolved)
        indicators_learn(layout, snapshot, layout_newest_target(layout, snapshot), lengths.horizon);
    return resolved && transform_resolve(spec, counters, layout, error);
}

static bool check_unit(Period period, const Timeline *timeline, const char *key, GError **error)
{
    return period.count == 0 || period.unit == PERIOD_STEPS || !timeline->counts_steps ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "%s is a duration, but the dataset counts steps; give a number of steps", key);
}

bool resolve_steps(Period length, const Grid *grid, const char *key, size_t most, size_t *steps,
                   GError **error)
{
    if (!check_unit(length, &grid->timeline, key, error))
        return false;
    double count = length.unit == PERIOD_STEPS ? (double)length.count : grid_steps_in(grid, length);
    if (count > (double)most)
        return FAIL(error, ERROR_UNPROCESSABLE, "%s comes to %.0f steps, and can be at most %zu", key, count,
                    most);
    *steps = (size_t)count;
    return true;
}

bool resolve_lengths(const Spec *spec, const Grid *grid, Lengths *lengths, GError **error)
{
    const Timeline *timeline = &grid->timeline;
    if (spec->frequency.count && spec->frequency.unit == PERIOD_STEPS && !timeline->counts_steps)
        return FAIL(error, ERROR_UNPROCESSABLE, "frequency needs a unit, such as \"5m\", \"1h\" or \"1d\"");
    return check_unit(spec->frequency, timeline, "frequency", error) &&
           check_unit(spec->issue_lag, timeline, "issue_lag", error) &&
           resolve_steps(spec->horizon, grid, "horizon", MODEL_MAX_HORIZON, &lengths->horizon, error) &&
           resolve_steps(spec->lookback, grid, "lookback", MODEL_MAX_LOOKBACK, &lengths->lookback, error) &&
           resolve_steps(spec->validation, grid, "validation", LONGEST_VALIDATION, &lengths->validation,
                         error);
}

double resolve_fit_seconds(const Spec *spec, size_t steps)
{
    double seconds = ldexp(0.7 * spec->budget_seconds, -spec->halvings);
    return spec->hurries ? fmin(seconds, fmin(0.08 + 3e-5 * (double)steps, 4)) : seconds;
}
