#include "core/models/additive/additive.h"

#include "core/base/statistics.h"
#include "core/models/additive/carry.h"
#include "core/models/additive/curve.h"
#include "core/models/local/jumps.h"
#include "core/models/local/stretch.h"

/* Two weeks of minutes, or two years of hours. */
#define MOST_STEPS 21000
#define LEAST_VALUES 4
#define FLEXIBILITY 0.25

enum { SEASONALITY, TREND_FLEXIBILITY };

static const Param params[] = {
    [SEASONALITY] =
        {"seasonality", PARAM_CHOICE, .choices = (const char *const[]){"additive", "multiplicative", NULL},
         .help =
             "whether the seasons add to the trend or scale it; by default whichever fits a series better"},
    [TREND_FLEXIBILITY] = {"trend_flexibility", PARAM_NUMBER, 0.001, 1000,
                           .help = "how readily the trend bends at a changepoint; 0.25 by default"},
};

typedef struct {
    double first, span, present; /* of the fitted values, from which the design follows */
    double least_jump;
    Carry carry;
    Curve curve;
} Record;

static LocalSizes sizes(const LocalSettings *settings)
{
    return (LocalSizes){sizeof(Record) / sizeof(double), settings->lookback ? settings->lookback : MOST_STEPS,
                        CARRY_LOOKBACK};
}

static double seconds(const LocalSettings *settings, size_t steps)
{
    return 3e-5 + (double)steps * (3e-7 + 4e-7 * (double)settings->season_count);
}

static bool fit(const LocalSettings *settings, Stretch series, const double *previous, double *doubles)
{
    (void)previous;
    Record *record = (Record *)doubles;
    *record = (Record){(double)series.first, (double)series.count, .least_jump = jumps_limit(series)};
    g_autofree double *values = jumps_remove(record->least_jump, settings, series);
    record->present = (double)count_present(values, series.count);
    if (record->present < LEAST_VALUES)
        return false;
    const double *given = settings->params;
    CurveOptions options = {isnan(given[SEASONALITY]) ? CURVE_EITHER : (CurveMode)given[SEASONALITY],
                            isnan(given[TREND_FLEXIBILITY]) ? FLEXIBILITY : given[TREND_FLEXIBILITY]};
    Design design = design_choose(settings, series.grid, series.first, series.count, (size_t)record->present);
    g_autofree double *residuals = g_new(double, series.count);
    if (!curve_fit(&design, values, options, &record->curve, residuals))
        return false;
    record->carry = carry_fit(residuals, series.count);
    return true;
}

static Design design_of(const LocalSettings *settings, const Record *record, const Grid *grid)
{
    /* The record may come from a damaged file. */
    int64_t first = fabs(record->first) <= 0x1p60 ? (int64_t)record->first : 0;
    return design_choose(settings, grid, first, stored_count(record->span, MOST_STEPS),
                         stored_count(record->present, MOST_STEPS));
}

static void forecast(const LocalSettings *settings, const double *doubles, Stretch recent, size_t steps,
                     double *mean)
{
    const Record *record = (const Record *)doubles;
    Design design = design_of(settings, record, recent.grid);
    g_autofree double *values = jumps_remove(record->least_jump, settings, recent);
    size_t count = MIN(recent.count, carry_reach(record->carry)), skipped = recent.count - count;
    g_autofree double *curve = g_new(double, count + steps);
    curve_evaluate(&design, &record->curve, recent.first + (int64_t)skipped, count + steps, curve);
    double *residuals = values + skipped;
    for (size_t t = 0; t < count; t++)
        residuals[t] -= curve[t];
    memcpy(mean, curve + count, steps * sizeof *mean);
    carry_forward(record->carry, residuals, count, steps, mean);
}

static const char *const parts[] = {"trend", "seasons", "recent errors", NULL};

static void forecast_parts(const LocalSettings *settings, const double *doubles, Stretch recent, size_t count,
                           size_t steps, double *mean)
{
    const Record *record = (const Record *)doubles;
    Design design = design_of(settings, record, recent.grid);
    Curve curve = record->curve;
    if (count == 1)
        memset(curve.weights, 0, design.effects * sizeof *curve.weights);
    curve_evaluate(&design, &curve, recent.first + (int64_t)recent.count, steps, mean);
}

static void label(const LocalSettings *settings, const double *doubles, char text[LOCAL_LABEL_SIZE])
{
    (void)settings;
    g_strlcpy(text, params[SEASONALITY].choices[((const Record *)doubles)->curve.is_multiplicative != 0],
              LOCAL_LABEL_SIZE);
}

const LocalMethod additive_method = {.sizes = sizes,
                                     .seconds = seconds,
                                     .fit = fit,
                                     .forecast = forecast,
                                     .label = label,
                                     .parts = parts,
                                     .forecast_parts = forecast_parts};

LOCAL_KIND(additive_kind, additive_method, .name = "additive",
           .summary = "a trend with changepoints and seasons on the local clock, as in Prophet",
           .params = params, .param_count = G_N_ELEMENTS(params));
