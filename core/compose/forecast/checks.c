#include "core/compose/forecast/checks.h"

#include <string.h>

#include "core/compose/kinds.h"
#include "core/series/local_clock.h"
#include "core/series/overlay.h"

/* The most values in one reply, and in the paths of one entry. */
#define MOST_VALUES 30000000
#define MOST_PATH_VALUES 4000000
/* The most steps that are forecast for one reply, and the most draws for its paths. Each takes some seconds.
 */
#define MOST_STEPS 2e8
#define MOST_DRAWS 2e9
/* The most values that a kind with `infer` is asked about at once. */
#define MOST_UNKNOWNS 500000
/* The share of absent rows above which a total depends on what they mean. */
#define MANY_ABSENT 0.1

typedef struct {
    char text[TIME_TEXT_SIZE];
} TimeText;

static TimeText time_text(const Scope *scope, int64_t time)
{
    TimeText text;
    timeline_format(&scope->request->timeline, time, text.text);
    return text;
}

static bool refuse_kind(const Version *version, GError **error)
{
    g_autofree char *able = kinds_that_infer();
    return FAIL(error, ERROR_UNPROCESSABLE, "the kind %s cannot impute; the kinds that can are: %s",
                version_kind(version), able);
}

bool forecast_check_query(const Version *version, const ForecastQuery *query, GError **error)
{
    if (query->by && !(query->sum & SUM_ITEMS))
        return FAIL(error, ERROR_INVALID,
                    "by gives a total over items for each value of an attribute, so it needs sum=items; to "
                    "choose items without adding them up, use where=");
    if (!query->imputes)
        return true;
    if (!version->main.model.kind->infer)
        return refuse_kind(version, error);
    const char *misplaced = query->sum             ? "sum"
                            : query->history       ? "history"
                            : query->horizon.count ? "horizon"
                                                   : NULL;
    if (misplaced)
        return FAIL(error, ERROR_INVALID, "%s applies to forecasts, not to imputed values; leave it out",
                    misplaced);
    if (version->layout.absent_is_zero && query->overlay && query->overlay->mask_count)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "the model takes absent rows for zeros, as it would the masked ones; to impute them, train "
            "with \"absent\": \"missing\"");
    if (query->at_count)
        return true;
    if (version->layout.irregular)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "the model's times are irregular, so it has no grid points to fill; name the times with at=");
    return query->from <= query->to || FAIL(error, ERROR_INVALID, "from is later than to; swap them");
}

bool forecast_check_size(const ForecastQuery *query, size_t entries, size_t places, size_t most_places,
                         GError **error)
{
    double values = (double)places * (double)(2 + query->level_count + query->samples) +
                    2.0 * (double)entries * (double)query->history;
    if (values > MOST_VALUES)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "the reply would hold %.0f values, and the limit is %d; ask for fewer samples, quantiles or "
            "history, or for fewer series with item= or limit=",
            values, MOST_VALUES);
    return query->samples * most_places <= MOST_PATH_VALUES ||
           FAIL(error, ERROR_UNPROCESSABLE, "at most %zu samples of %zu steps can be drawn; ask for fewer",
                MOST_PATH_VALUES / most_places, most_places);
}

bool forecast_check_work(const Version *version, size_t series, size_t places, size_t paths, GError **error)
{
    double draws = (double)series * (double)places * (double)paths;
    if ((double)series * (double)version->horizon > MOST_STEPS)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "%zu series by the model's horizon of %zu are too many steps, as the limit is %.0f; ask for "
            "fewer series with item=, where= or limit=",
            series, version->horizon, MOST_STEPS);
    return draws <= MOST_DRAWS ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "%zu paths of %zu series over %zu steps are too many draws, as the limit is %.0f; ask for "
                "fewer "
                "samples, a shorter horizon, or fewer series with item=, where= or limit=",
                paths, series, places, MOST_DRAWS);
}

static bool check_unknowns(const Scope *scope, GError **error)
{
    const ForecastRequest *request = scope->request;
    const ForecastQuery *query = request->query;
    if (scope->most_places > FORECAST_MAX_TIMES)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "at most %d points of a series can be imputed at once; bring from and to closer",
                    FORECAST_MAX_TIMES);
    if (query->imputes && !forecast_check_size(query, scope->count, scope->places, scope->most_places, error))
        return false;
    bool asks_places = query->imputes || request->version->layout.irregular;
    size_t unknowns = asks_places ? scope->places : scope->count * request->steps;
    size_t most = MIN(MOST_UNKNOWNS, MOST_VALUES / MAX(query->samples, 1));
    return !request->version->main.model.kind->infer || unknowns <= most ||
           FAIL(
               error, ERROR_UNPROCESSABLE,
               "this asks about %zu values at once, and the limit is %zu; ask for fewer times or samples, or "
               "for fewer series with item= or limit=",
               unknowns, most);
}

/* Leaving out absent rows that were really zeros would inflate a total without a sign of it. */
static bool check_absent_rows(const Scope *scope, GError **error)
{
    const Version *version = scope->request->version;
    if (!scope->request->query->sum || version->absent_is_stated || version->layout.irregular)
        return true;
    double steps = 0, absent = 0;
    for (size_t o = 0; o < scope->count; o++) {
        const Track *track = scope->origins[o].track;
        size_t recent = MIN(track->length, calibration_lookback(&version->main.calibration));
        for (size_t k = track->length - recent; k < track->length; k++)
            absent += isnan(track->values[k]) != 0;
        steps += (double)recent;
    }
    return absent <= MANY_ABSENT * steps ||
           FAIL(
               error, ERROR_UNPROCESSABLE,
               "%.0f%% of the recent steps have no row, so a total depends on what that means; set absent to "
               "zero or missing in the model's spec",
               100 * absent / steps);
}

static bool check_labels(const Scope *scope, size_t position, GError **error)
{
    const ForecastQuery *query = scope->request->query;
    Grid steps = local_clock_steps(scope_grid(scope, position));
    for (size_t k = 0; k < query->at_count && !scope->panel->layout->irregular; k++) {
        int64_t label = grid_time(&steps, grid_index(&steps, query->at[k]));
        if (label != query->at[k])
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "at=%s is not on the model's grid, where that step is %s; for any times, train with "
                        "\"frequency\": \"irregular\"",
                        time_text(scope, query->at[k]).text, time_text(scope, label).text);
    }
    return true;
}

/* A track drops the oldest points of a very sparse series, which would then pass for unobserved. */
static bool check_held(const Scope *scope, size_t position, GError **error)
{
    const ForecastQuery *query = scope->request->query;
    const Layout *layout = scope->panel->layout;
    const Track *track = scope->origins[position].track;
    const Series *series = track->series;
    int64_t steps = track_end(track) - grid_index(&track->grid, series->times[0]);
    if (layout->irregular || layout->absent_is_zero || steps <= (int64_t)track_longest(series->count) + 1)
        return true;
    size_t dropped =
        times_count_until(series->times, series->count, grid_cell_start(&track->grid, track->first) - 1);
    if (dropped == 0)
        return true;
    int64_t midway =
        grid_time(&track->grid, (grid_index(&track->grid, series->times[dropped - 1]) + track->first) / 2);
    const CatalogEntry *entry = scope->wanted[position]->entry;
    return midway < (query->at_count ? query->at[0] : query->from) ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "the field \"%s\" of the item \"%s\" has too few points for so long a range; ask apart for "
                "the "
                "times up to %s and for those after it",
                entry->field, entry->item, time_text(scope, midway).text);
}

/* The forecast of a series covers the times after `start` up to `end`. */
typedef struct {
    int64_t start, end;
} Span;

static Span span_of(const Scope *scope, size_t position)
{
    const ForecastRequest *request = scope->request;
    Grid grid = local_clock_steps(scope_grid(scope, position));
    int64_t origin = scope_origin_step(scope, position), steps = (int64_t)request->steps;
    if (!scope->panel->layout->irregular)
        return (Span){grid_time(&grid, origin), grid_time(&grid, origin + steps)};
    /* Unaligned series end at different times, and one list of times must suit them all. */
    int64_t start = scope_start_time(scope, position);
    return (Span){start, period_add(&grid.timeline, request->query->at_count ? request->until : start,
                                    grid.period, steps)};
}

static bool check_span(const Scope *scope, size_t position, GError **error)
{
    const ForecastQuery *query = scope->request->query;
    Grid steps = local_clock_steps(scope_grid(scope, position));
    int64_t last = scope_origin_step(scope, position) + (int64_t)scope->request->steps;
    if (grid_time(&steps, last + 1) <= grid_time(&steps, last))
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the forecast would run past the year 9999; ask for a shorter horizon");
    if (query->at_count == 0)
        return true;
    Span span = span_of(scope, position);
    int64_t stray = query->at[0] <= span.start ? query->at[0] : query->at[query->at_count - 1];
    const CatalogEntry *entry = scope->wanted[position]->entry;
    return (stray > span.start && stray <= span.end) ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "at=%s is outside the forecast of the field \"%s\" of the item \"%s\", which runs from after "
                "%s "
                "to %s; ask for times in that span, or move it with as_of",
                time_text(scope, stray).text, entry->field, entry->item, time_text(scope, span.start).text,
                time_text(scope, span.end).text);
}

/* Whether the model learned this series without that covariate, which its item never had. */
static bool was_trained_without(const Version *version, const Track *target, size_t channel)
{
    if (target->id == TRACK_UNKNOWN)
        return false;
    const KnownSeries *own = &version->series[target->id], *end = version->series + version->series_count;
    for (const KnownSeries *known = own; known < end && strcmp(known->item, own->item) == 0; known++)
        if (known->channel == channel)
            return false;
    return true;
}

/* Narrows `span` to the first and last time at which the covariate is lacking. False if there is none. */
static bool find_lack(const Scope *scope, size_t position, const Track *known, Span *span)
{
    const Grid *grid = scope_grid(scope, position);
    if (scope->panel->layout->irregular) {
        if (!known)
            return true;
        /* Its points fall where they will, so it need only come within a usual gap of the end. */
        const Series *series = known->series;
        int64_t newest = series->times[series->count - 1];
        double gap = (double)(newest - series->times[0]) / (double)MAX(series->count - 1, 1);
        span->start = MAX(span->start, newest);
        return (double)(span->end - newest) > fmax(gap, period_length(grid->period));
    }
    int64_t first = INT64_MAX, last = grid_index(grid, span->end), latest = INT64_MIN;
    for (int64_t index = scope->origins[position].index + 1; index <= last; index++) {
        double value;
        track_copy(known, index, 1, &value);
        first = isnan(value) ? MIN(first, index) : first;
        latest = isnan(value) ? index : latest;
    }
    if (first > latest)
        return false;
    *span = (Span){grid_time(grid, first), grid_time(grid, latest)};
    return true;
}

/* A series that has ended is marked as such, and must not hold up the forecasts of the others. */
static bool check_known_covariates(const Scope *scope, size_t position, GError **error)
{
    const ForecastQuery *query = scope->request->query;
    const Version *version = scope->request->version;
    const Layout *layout = &version->layout;
    const Track *target = scope->origins[position].track;
    if (!(model_reads(&version->main.model) & USES_KNOWN_COVARIATES) || scope_has_ended(scope, position))
        return true;
    for (size_t channel = layout->channel_count - layout->known_count; channel < layout->channel_count;
         channel++) {
        Span lack = span_of(scope, position);
        lack.end = query->at_count ? query->at[query->at_count - 1] : lack.end;
        if (model_reads_known(&version->main.model, channel) && !layout_holds_events(layout, channel) &&
            find_lack(scope, position, panel_track(scope->panel, target->item, channel), &lack) &&
            !was_trained_without(version, target, channel))
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "the known covariate \"%s\" of the item \"%s\" lacks values from %s to %s, which the "
                        "forecast needs; post them to the dataset, POST them as points with this request, or "
                        "ask for a shorter horizon",
                        layout->channels[channel], scope->wanted[position]->entry->item,
                        time_text(scope, lack.start).text, time_text(scope, lack.end).text);
    }
    return true;
}

bool forecast_check_scope(const Scope *scope, GError **error)
{
    for (size_t o = 0; o < scope->count; o++) {
        if (!check_labels(scope, o, error) ||
            (scope->request->query->imputes && !check_held(scope, o, error)))
            return false;
        if (!scope->request->query->imputes &&
            (!check_span(scope, o, error) || !check_known_covariates(scope, o, error)))
            return false;
    }
    return check_unknowns(scope, error) && check_absent_rows(scope, error);
}
