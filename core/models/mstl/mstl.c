/* A record holds choices, smoothing parameters and the outlines of long seasons. Each forecast decomposes the
 * values before its origin afresh, so the seasons follow new values, and a backtest sees nothing of its
 * future. */
#include "core/models/mstl/mstl.h"

#include "core/base/statistics.h"
#include "core/models/local/jumps.h"
#include "core/models/local/stretch.h"
#include "core/models/mstl/parts.h"
#include "core/models/mstl/rest.h"
#include "core/series/seasons.h"

#define LEAST_VALUES 4
#define CYCLES_READ 12
#define LEAST_READ 600
/* A season beyond the first that is longer than this is outlined in the fit, from so many cycles. */
#define LONGEST_FURTHER 400
#define CYCLES_OUTLINED 5
#define FIRST_WINDOW 13
#define WINDOW_GROWTH 4
/* For the shortest season, and for a longer one, which has fewer cycles to learn more phases from. */
#define LEAST_EVIDENCE 2.5
#define FURTHER_EVIDENCE 4.0

enum { LOGARITHMS, SEASON_WINDOW };

static const Param params[] = {
    [LOGARITHMS] =
        {"log", PARAM_BOOLEAN,
         .help =
             "whether to decompose the logarithms of a positive series; by default where they fit better"},
    [SEASON_WINDOW] = {"season_window", PARAM_INTEGER, 3, 999,
                       .help = "how many cycles shape a season at any one time; by default 13 for the "
                               "shortest season, and 4 more for each longer one"},
};

typedef struct {
    double has_season[GRID_MAX_SEASONS]; /* for each of the settings' */
    double takes_logs, echo, is_outlined;
    double least_jump;
    Rest rest;
    double outlines[][OUTLINE_KNOTS]; /* by the season's position less 1; only if one is long */
} Record;

static bool is_long(const LocalSettings *settings, size_t s)
{
    return s > 0 && settings->seasons[s] > LONGEST_FURTHER;
}

static LocalSizes sizes(const LocalSettings *settings)
{
    LocalSizes wanted = {sizeof(Record) / sizeof(double), .lookback = LEAST_READ};
    for (size_t s = 0; s < settings->season_count; s++) {
        if (is_long(settings, s)) {
            wanted.record = sizeof(Record) / sizeof(double) + s * OUTLINE_KNOTS;
            wanted.fitted = CYCLES_OUTLINED * settings->seasons[s];
        } else {
            wanted.lookback = CLAMP(CYCLES_READ * settings->seasons[s], wanted.lookback, MODEL_MAX_LOOKBACK);
        }
    }
    wanted.fitted = settings->lookback ? settings->lookback : MAX(wanted.fitted, wanted.lookback);
    wanted.lookback = settings->lookback ? settings->lookback : wanted.lookback;
    return wanted;
}

/* A forecast costs a decomposition, so this counts half of a usual backtest's too. */
static double seconds(const LocalSettings *settings, size_t steps)
{
    static const double per_step[GRID_MAX_SEASONS + 1] = {3e-7, 9e-7, 2e-6, 3e-6};
    return 3e-5 + (double)steps * per_step[settings->season_count];
}

static Recipe recipe_of(const LocalSettings *settings, const Record *record)
{
    Recipe recipe = {.takes_logs = record->takes_logs != 0, .echo = record->echo};
    size_t given = stored_count(settings->params[SEASON_WINDOW], MODEL_MAX_LOOKBACK);
    for (size_t s = 0; s < settings->season_count; s++) {
        size_t window = given >= 3 ? given | 1 : FIRST_WINDOW + WINDOW_GROWTH * recipe.season_count;
        if (!record->has_season[s] || settings->seasons[s] < 2)
            continue;
        if (record->is_outlined && is_long(settings, s)) {
            recipe.outlines[recipe.outline_count].period = settings->seasons[s];
            recipe.outlines[recipe.outline_count++].knots = record->outlines[s - 1];
        } else {
            recipe.seasons[recipe.season_count++] = (StlSeason){settings->seasons[s], window};
        }
    }
    return recipe;
}

/* Means over the panel's season steady a forecast even where the series does not keep to that season. */
static size_t cycle_of(const LocalSettings *settings, const Recipe *recipe)
{
    return recipe->season_count     ? recipe->seasons[0].period
           : settings->season_count ? settings->seasons[0]
                                    : 0;
}

static void take_apart(const LocalSettings *settings, const Record *record, Stretch series, Parts *parts)
{
    Recipe recipe = recipe_of(settings, record);
    parts_clear(parts);
    *parts = parts_new(&recipe, series);
}

/* Leaves the parts that the chosen seasons give. */
static void choose_seasons(const LocalSettings *settings, Stretch series, Record *record, Parts *parts)
{
    take_apart(settings, record, series, parts);
    for (size_t s = 0; s < settings->season_count; s++) {
        double evidence = season_evidence(parts->adjusted, parts->count, settings->seasons[s]);
        record->has_season[s] = evidence > (s == 0 ? LEAST_EVIDENCE : FURTHER_EVIDENCE);
        if (record->has_season[s])
            take_apart(settings, record, series, parts);
    }
}

/* How much the adjusted values jump from one to the next, in the series' own units. */
static double roughness(const Parts *parts, Stretch series)
{
    double sum = 0;
    for (size_t t = 1, before = 0; t < parts->count; t++) {
        if (isnan(series.values[t]))
            continue;
        double unit = parts->recipe.takes_logs ? (series.values[t] + series.values[before]) / 2 : 1;
        sum += unit * fabs(parts->adjusted[t] - parts->adjusted[before]);
        before = t;
    }
    return sum;
}

/* Replaces the parts if it takes logarithms. */
static void choose_logs(const LocalSettings *settings, Stretch series, Record *record, Parts *parts)
{
    double given = settings->params[LOGARITHMS];
    if (!values_are_positive(series) || (isnan(given) ? parts->recipe.season_count == 0 : given == 0))
        return;
    record->takes_logs = true;
    g_auto(Parts) other = {0};
    take_apart(settings, record, series, &other);
    record->takes_logs = !isnan(given) || roughness(&other, series) < roughness(parts, series);
    if (record->takes_logs) {
        Parts plain = *parts;
        *parts = other;
        other = plain;
    }
}

/* Replaces the parts if any season is long. */
static void draw_outlines(const LocalSettings *settings, Stretch series, Record *record, Parts *parts)
{
    const double *end = parts->seasonal;
    for (size_t s = 0; s < settings->season_count; s++) {
        size_t period = settings->seasons[s];
        end += record->has_season[s] ? parts->count : 0;
        if (record->has_season[s] && is_long(settings, s)) {
            outline_draw(end - period, series.first + (int64_t)(series.count - period), period,
                         record->outlines[s - 1]);
            record->is_outlined = true;
        }
    }
    if (record->is_outlined)
        take_apart(settings, record, series, parts);
}

static bool fit(const LocalSettings *settings, Stretch series, const double *previous, double *doubles)
{
    (void)previous;
    Record *record = (Record *)doubles;
    if (count_present(series.values, series.count) < LEAST_VALUES)
        return false;
    record->least_jump = jumps_limit(series);
    g_autofree double *values = jumps_remove(record->least_jump, settings, series);
    series.values = values;
    g_auto(Parts) parts = {0};
    choose_seasons(settings, series, record, &parts);
    choose_logs(settings, series, record, &parts);
    draw_outlines(settings, series, record, &parts);
    parts_fit_echo(&parts);
    record->echo = parts.recipe.echo;
    return rest_fit(&record->rest, stretch_with(series, parts.adjusted), cycle_of(settings, &parts.recipe));
}

static const char *const part_names[] = {"trend", "seasons", NULL};

static void forecast_parts(const LocalSettings *settings, const double *doubles, Stretch recent, size_t count,
                           size_t steps, double *mean)
{
    const Record *record = (const Record *)doubles;
    if (record->takes_logs && recent.values[recent.count - 1] <= 0) {
        mean[0] = NAN;
        return;
    }
    g_autofree double *values = jumps_remove(record->least_jump, settings, recent);
    Recipe recipe = recipe_of(settings, record);
    g_auto(Parts) parts = parts_new(&recipe, stretch_with(recent, values));
    rest_forecast(&record->rest, stretch_with(recent, parts.adjusted), cycle_of(settings, &recipe), steps,
                  mean);
    if (count == 1)
        parts.recipe.season_count = parts.recipe.outline_count = 0;
    parts_restore(&parts, steps, mean);
}

static void forecast(const LocalSettings *settings, const double *record, Stretch recent, size_t steps,
                     double *mean)
{
    forecast_parts(settings, record, recent, 2, steps, mean);
}

static void label(const LocalSettings *settings, const double *doubles, char text[LOCAL_LABEL_SIZE])
{
    const Record *record = (const Record *)doubles;
    g_autoptr(GString) periods = g_string_new(NULL);
    for (size_t s = 0; s < settings->season_count; s++)
        if (record->has_season[s])
            g_string_append_printf(periods, "%s%zu", periods->len ? "," : "", settings->seasons[s]);
    g_snprintf(text, LOCAL_LABEL_SIZE, "MSTL(%s)%s", periods->str,
               record->takes_logs ? " of logarithms" : "");
}

const LocalMethod mstl_method = {.sizes = sizes,
                                 .seconds = seconds,
                                 .fit = fit,
                                 .forecast = forecast,
                                 .label = label,
                                 .parts = part_names,
                                 .forecast_parts = forecast_parts};

LOCAL_KIND(mstl_kind, mstl_method, .name = "mstl",
           .summary = "several seasons taken out by loess, and exponential smoothing of the rest",
           .params = params, .param_count = G_N_ELEMENTS(params));
