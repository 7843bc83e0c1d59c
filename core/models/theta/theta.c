#include "core/models/theta/theta.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/statistics.h"
#include "core/models/local/cycle.h"
#include "core/models/local/frame.h"
#include "core/models/local/stretch.h"
#include "core/models/theta/lines.h"

#define LEAST_FITTED 1000
#define CYCLES_FITTED 8
#define LEAST_EVIDENCE 1.645
/* Among fewer values, noise or part of a cycle passes for a slope. */
#define FEWEST_FOR_SLOPE 7

/* In the order of SeasonForm. */
static const char *const seasons[] = {"none", "additive", "multiplicative", NULL};

static const Param params[] = {
    [THETA_THETA] = {"theta", PARAM_NUMBER, 1, 1e6, NULL,
                     "Forecasts follow 1 - 1/theta of the long-run slope; 2 is the standard method. "
                     "Estimated for each series."},
    [THETA_DYNAMIC] =
        {"dynamic", PARAM_BOOLEAN, 0, 0, NULL,
         "Whether the long-run line is revised at every step. By default both ways are averaged."},
    [THETA_SEASON] =
        {"seasonality", PARAM_CHOICE, 0, 0, seasons,
         "How the season is taken out. By default only where a test finds one, in the form that fits best."},
};

/* Holds no state: the season's shape, the line and the level all come from the steps that a forecast is
 * given. */
typedef struct {
    LocalFrame frame;
    double period;   /* 0 without a season */
    double ratios;   /* 1 if the season multiplies */
    Theta models[2]; /* static and dynamic */
} Record;

static bool is_used(const LocalSettings *settings, bool is_dynamic)
{
    return settings->params[THETA_DYNAMIC] != !is_dynamic;
}

static LocalSizes theta_sizes(const LocalSettings *settings)
{
    size_t period = settings->season_count ? settings->seasons[settings->season_count - 1] : 0;
    size_t steps = settings->lookback ? settings->lookback
                                      : CLAMP(CYCLES_FITTED * period, LEAST_FITTED, MODEL_MAX_LOOKBACK);
    return (LocalSizes){sizeof(Record) / sizeof(double), steps, steps};
}

static double theta_seconds(const LocalSettings *settings, size_t steps)
{
    return 3e-6 + (45e-9 + 25e-9 * (double)settings->season_count) * (double)steps;
}

/* The mask of the season's forms to try. */
static unsigned forms_to_try(const LocalSettings *settings, bool is_positive)
{
    double stated = settings->params[THETA_SEASON];
    if (isnan(stated))
        return 1U << SEASON_ADDED | (unsigned)is_positive << SEASON_MULTIPLIED;
    /* A positive series that is framed around its middle varies too little for the forms to differ. */
    return 1U << (stated == SEASON_MULTIPLIED && !is_positive ? SEASON_ADDED : (unsigned)stated);
}

/* Takes out the season, of any period and form, that has the most evidence. */
static void remove_season(const LocalSettings *settings, Stretch series, Record *record, double *adjusted)
{
    unsigned forms = forms_to_try(settings, record->frame.offset == 0 && values_are_positive(series));
    double most = isnan(settings->params[THETA_SEASON]) ? LEAST_EVIDENCE : -INFINITY;
    for (size_t s = 0; s < settings->season_count; s++) {
        size_t period = settings->seasons[s];
        if (!cycle_is_possible(series, period))
            continue;
        g_autofree double *indices = g_new(double, period);
        for (SeasonForm form = SEASON_ADDED; form < SEASON_FORMS; form++) {
            bool ratios = form == SEASON_MULTIPLIED;
            double evidence =
                forms >> form & 1 ? cycle_estimate(series, period, ratios, CYCLE_LATEST, indices) : NAN;
            if (evidence > most) {
                most = evidence;
                record->period = (double)period;
                record->ratios = ratios;
                cycle_remove(series, period, ratios, indices, adjusted);
            }
        }
    }
}

static bool theta_fit(const LocalSettings *settings, Stretch series, const double *previous, double *doubles)
{
    (void)previous; /* the search is over one number, and takes three passes from anywhere */
    g_autofree double *kept = spikes_remove(settings, series);
    series.values = kept;
    if (settings->params[THETA_SEASON] == SEASON_MULTIPLIED && !values_are_positive(series))
        return false;
    Record *record = (Record *)doubles;
    record->frame = frame_choose(series, true);
    g_autofree double *framed = frame_apply(&record->frame, series);
    g_autofree double *adjusted = g_memdup2(framed, series.count * sizeof *framed);
    series.values = framed;
    remove_season(settings, series, record, adjusted);
    for (size_t dynamic = 0; dynamic < 2; dynamic++)
        if (is_used(settings, dynamic))
            record->models[dynamic] =
                lines_fit(stretch_with(series, adjusted), dynamic, 1 - 1 / settings->params[THETA_THETA]);
    return true;
}

static void forecast_adjusted(const LocalSettings *settings, const Record *record, Stretch adjusted,
                              size_t steps, double *mean)
{
    double weight = isnan(settings->params[THETA_DYNAMIC]) ? 0.5 : 1;
    memset(mean, 0, steps * sizeof *mean);
    bool is_level = isnan(settings->params[THETA_THETA]) &&
                    count_present(adjusted.values, adjusted.count) < FEWEST_FOR_SLOPE;
    for (size_t dynamic = 0; dynamic < 2; dynamic++) {
        Theta model = {record->models[dynamic].alpha, is_level ? 0 : record->models[dynamic].drift};
        if (is_used(settings, dynamic))
            lines_forecast(model, adjusted, dynamic, weight, steps, mean);
    }
}

static void theta_forecast(const LocalSettings *settings, const double *doubles, Stretch recent, size_t steps,
                           double *mean)
{
    const Record *record = (const Record *)doubles;
    g_autofree double *kept = spikes_remove(settings, recent);
    g_autofree double *framed = frame_apply(&record->frame, stretch_with(recent, kept));
    recent.values = framed;
    size_t period = stored_count(record->period, MODEL_MAX_LOOKBACK);
    if (period == 0) {
        forecast_adjusted(settings, record, recent, steps, mean);
    } else if (cycle_is_possible(recent, period)) {
        bool ratios = record->ratios == 1 && values_are_positive(recent);
        g_autofree double *indices = g_new(double, period);
        cycle_estimate(recent, period, ratios, CYCLE_LATEST, indices);
        cycle_remove(recent, period, ratios, indices, framed);
        forecast_adjusted(settings, record, recent, steps, mean);
        size_t p = (season_phase(recent.first, period) + recent.count) % period;
        for (size_t step = 0; step < steps; step++, p = p + 1 < period ? p + 1 : 0)
            mean[step] = ratios ? mean[step] * indices[p] : mean[step] + indices[p];
    } else {
        mean[0] = NAN;
        return;
    }
    frame_undo(&record->frame, mean, steps);
}

static void theta_label(const LocalSettings *settings, const double *doubles, char label[LOCAL_LABEL_SIZE])
{
    (void)settings;
    size_t period = stored_count(((const Record *)doubles)->period, MODEL_MAX_LOOKBACK);
    if (period)
        g_snprintf(label, LOCAL_LABEL_SIZE, "Theta, season of %zu", period);
    else
        g_strlcpy(label, "Theta, no season", LOCAL_LABEL_SIZE);
}

const LocalMethod theta_method = {theta_sizes, theta_seconds, theta_fit, theta_forecast,
                                  .label = theta_label};

LOCAL_KIND(theta_kind, theta_method, .name = "theta",
           .summary = "The Theta method: each series' smoothed level, plus a share of its long-run slope.",
           .params = params, .param_count = G_N_ELEMENTS(params));
