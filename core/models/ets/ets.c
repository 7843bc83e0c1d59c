#include "core/models/ets/ets.h"

#include "core/models/ets/mixture.h"
#include "core/models/local/stretch.h"

#define LEAST_FITTED 1000
#define CYCLES_FITTED 8

/* In the order of ErrorForm, TrendForm and SeasonForm. */
static const char *const errors[] = {"additive", "multiplicative", NULL};
static const char *const trends[] = {"none", "additive", "damped", NULL};
static const char *const seasons[] = {"none", "additive", "multiplicative", NULL};

static const Param params[] = {
    [ETS_ERROR] = {"error", PARAM_CHOICE, 0, 0, errors,
                   "Whether errors grow with the level. Chosen for each series by AICc."},
    [ETS_TREND] = {"trend", PARAM_CHOICE, 0, 0, trends,
                   "The form of the trend. Chosen for each series by AICc."},
    [ETS_SEASON] = {"seasonality", PARAM_CHOICE, 0, 0, seasons,
                    "The form of the season. Chosen for each series by AICc."},
    [ETS_AVERAGE] =
        {"average", PARAM_BOOLEAN, 0, 0, NULL,
         "Whether to average the best forms by their AICc, as by default, or keep only the best."},
};

static unsigned forms_allowed(const LocalSettings *settings, size_t param)
{
    return isnan(settings->params[param]) ? ANY_FORM : 1U << (unsigned)settings->params[param];
}

static size_t longest_period(const LocalSettings *settings)
{
    bool is_seasonal = settings->season_count > 0 && settings->params[ETS_SEASON] != SEASON_NONE;
    return is_seasonal ? settings->seasons[settings->season_count - 1] : 0;
}

static LocalSizes ets_sizes(const LocalSettings *settings)
{
    size_t period = longest_period(settings), record = MIXTURE_DOUBLES;
    if (settings->lookback)
        return (LocalSizes){record, settings->lookback, settings->lookback};
    /* Forecasts read further back than the fit, so that they go on from its first states as new values come.
     */
    size_t fitted = CLAMP(CYCLES_FITTED * period, LEAST_FITTED, MODEL_MAX_LOOKBACK);
    return (LocalSizes){record, fitted, MIN(fitted + fitted / 2, MODEL_MAX_LOOKBACK)};
}

static double ets_seconds(const LocalSettings *settings, size_t steps)
{
    double seasons_tried = longest_period(settings) ? (double)settings->season_count : 0;
    return seasons_tried ? 20e-6 + (0.8e-6 + 0.1e-6 * seasons_tried) * (double)steps
                         : 10e-6 + 0.17e-6 * (double)steps;
}

static bool ets_fit(const LocalSettings *settings, Stretch series, const double *previous, double *record)
{
    (void)previous; /* the newest steps may change the choice of form, and a search from scratch is quick */
    Menu menu = {.errors = forms_allowed(settings, ETS_ERROR),
                 .trends = forms_allowed(settings, ETS_TREND),
                 .seasons = forms_allowed(settings, ETS_SEASON),
                 .periods = settings->seasons,
                 .period_count = longest_period(settings) ? settings->season_count : 0,
                 .members = settings->params[ETS_AVERAGE] == 0 ? 1 : MIXTURE_MEMBERS};
    g_autofree double *kept = spikes_remove(settings, series);
    return mixture_fit(&menu, stretch_with(series, kept), (Mixture *)record);
}

static void ets_forecast(const LocalSettings *settings, const double *record, Stretch recent, size_t steps,
                         double *mean)
{
    g_autofree double *kept = spikes_remove(settings, recent);
    mixture_forecast((const Mixture *)record, stretch_with(recent, kept), steps, mean);
}

static void ets_label(const LocalSettings *settings, const double *record, char label[LOCAL_LABEL_SIZE])
{
    (void)settings;
    mixture_label((const Mixture *)record, label);
}

const LocalMethod ets_method = {ets_sizes, ets_seconds, ets_fit, ets_forecast, .label = ets_label};

LOCAL_KIND(
    ets_kind, ets_method, .name = "ets",
    .summary =
        "Exponential smoothing of each series' level, trend and season, in the forms that suit it best.",
    .params = params, .param_count = G_N_ELEMENTS(params));
