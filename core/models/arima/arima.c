#include "core/models/arima/arima.h"

#include <string.h>

#include "core/base/statistics.h"
#include "core/models/arima/filter.h"
#include "core/models/arima/fit.h"
#include "core/models/local/stretch.h"
#include "core/series/gaps.h"

#define MOST_FITTED MODEL_MAX_LOOKBACK
#define FITTED_CYCLES 6
#define LEAST_FILTERED 300
#define FILTERED_CYCLES 20
#define FEW_GAPS 0.05

static const Param params[ARIMA_PARAM_COUNT] = {
    [FACTOR_AR] = {"p", PARAM_INTEGER, 0, ARIMA_MAX_ORDER, NULL, "The autoregressive order. Chosen by AICc."},
    [FACTOR_MA] = {"q", PARAM_INTEGER, 0, ARIMA_MAX_ORDER, NULL, "The moving-average order. Chosen by AICc."},
    [FACTOR_SEASONAL_AR] = {"seasonal_p", PARAM_INTEGER, 0, ARIMA_MAX_SEASONAL_ORDER, NULL,
                            "The seasonal autoregressive order. Chosen by AICc."},
    [FACTOR_SEASONAL_MA] = {"seasonal_q", PARAM_INTEGER, 0, ARIMA_MAX_SEASONAL_ORDER, NULL,
                            "The seasonal moving-average order. Chosen by AICc."},
    [ARIMA_PARAM_CONSTANT] =
        {"constant", PARAM_BOOLEAN, 0, 0, NULL,
         "Whether to fit a mean, or with one difference a drift, which is chosen by AICc."},
    [ARIMA_PARAM_DIFFERENCES] = {"d", PARAM_INTEGER, 0, ARIMA_MAX_DIFFERENCES, NULL,
                                 "How often to difference. Chosen by the KPSS test."},
    [ARIMA_PARAM_SEASONAL_DIFFERENCES] = {"seasonal_d", PARAM_INTEGER, 0, 1, NULL,
                                          "How often to difference over the season. Chosen by its strength."},
    [ARIMA_PARAM_TRANSFORM] =
        {"transform", PARAM_CHOICE, 0, 0, (const char *const[]){"none", "sqrt", "log", NULL},
         "The scale on which positive series are modelled. By default the likelier of none and sqrt."},
};

/* How many of the newest steps a forecast filters. */
static size_t filtered_steps(const LocalSettings *settings)
{
    return MAX(LEAST_FILTERED, FILTERED_CYCLES * arima_period(settings));
}

static LocalSizes sizes(const LocalSettings *settings)
{
    size_t longest = settings->season_count ? settings->seasons[settings->season_count - 1] : 1;
    size_t fitted = CLAMP(FITTED_CYCLES * longest, ARIMA_MAX_STEPS, MOST_FITTED);
    /* A series that is new since training is fitted to the lookback, which must then show its seasons. */
    size_t lookback = MAX(filtered_steps(settings), MIN(3 * longest, fitted));
    return (LocalSizes){sizeof(ArimaFit) / sizeof(double), fitted,
                        settings->lookback ? settings->lookback : lookback};
}

static double seconds(const LocalSettings *settings, size_t steps)
{
    size_t period = arima_period(settings);
    bool has_waves = settings->season_count > (period > 1);
    size_t exact = MIN(steps, ARIMA_MAX_EXACT_SEARCH), conditional = MIN(steps, ARIMA_MAX_STEPS) - exact;
    double search = period > 1 ? 6e-6 * (double)exact + (1.5e-6 + 5e-8 * (double)period) * (double)conditional
                               : 1e-6 * (double)exact + 0.3e-6 * (double)conditional;
    return 3e-5 + search + (has_waves ? 1.5e-6 * (double)steps : 0);
}

/* False if a stored record is damaged. */
static bool read_record(const double *record, ArimaFit *fit)
{
    memcpy(fit, record, sizeof *fit);
    bool valid =
        fit->form_count >= 1 && fit->form_count <= ARIMA_MAX_FORMS && fit->fourier.count <= FOURIER_MAX_WAVES;
    for (size_t f = 0; valid && f < fit->form_count; f++)
        valid = form_is_valid(&fit->forms[f]) && fit->forms[f].period == fit->forms[0].period;
    return valid;
}

static bool fit_series(const LocalSettings *settings, Stretch series, const double *previous, double *record)
{
    ArimaFit earlier, fit = {0};
    g_autofree double *kept = spikes_remove(settings, series);
    series.values = kept;
    if (!arima_fit(settings, series, previous && read_record(previous, &earlier) ? &earlier : NULL, &fit))
        return false;
    memcpy(record, &fit, sizeof fit);
    return true;
}

/* A trend on the log scale grows without bound, so no forecast may leave the values' range much faster than
 * they crossed it. */
static void restrain(const double *values, size_t count, size_t steps, double *mean)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < count; t++) {
        low = values[t] < low ? values[t] : low;
        high = values[t] > high ? values[t] : high;
    }
    for (size_t k = 0; k < steps; k++) {
        double reach = (high - low) * (0.5 + 2 * (double)(k + 1) / (double)count);
        mean[k] = CLAMP(mean[k], low - reach, high + reach);
    }
}

/* One gap makes the filter many times slower. A few, not among the newest steps, hardly move a forecast. */
static void bridge_few_gaps(double *values, size_t count, size_t period)
{
    size_t newest = MIN(count, ARIMA_MAX_ORDER), gaps = count - count_present(values, count);
    if ((double)gaps <= FEW_GAPS * (double)count && !has_gaps(values + count - newest, newest))
        gaps_fill(values, count, period);
}

static void forecast(const LocalSettings *settings, const double *record, Stretch recent, size_t steps,
                     double *mean)
{
    ArimaFit fit;
    if (!read_record(record, &fit)) {
        mean[0] = NAN;
        return;
    }
    g_autofree double *kept = spikes_remove(settings, recent);
    recent.values = kept;
    size_t count = settings->lookback ? recent.count : MIN(recent.count, filtered_steps(settings));
    int64_t end = recent.first + (int64_t)recent.count;
    g_autofree double *errors = g_new(double, count + fit.form_count * steps);
    double *ahead = errors + count;
    scale_apply(&fit.scale, recent.values + recent.count - count, count, errors);
    fourier_add(&fit.fourier, -1, end - (int64_t)count, count, errors);
    bridge_few_gaps(errors, count, fit.forms[0].period);
    memset(mean, 0, steps * sizeof *mean);
    filter_forecast(fit.forms, fit.form_count, errors, count, steps, ahead);
    for (size_t f = 0; f < fit.form_count; f++)
        for (size_t k = 0; k < steps; k++)
            mean[k] += fit.weights[f] * ahead[f * steps + k];
    fourier_add(&fit.fourier, 1, end, steps, mean);
    for (size_t k = 0; k < steps; k++)
        mean[k] = scale_invert(&fit.scale, mean[k]);
    restrain(recent.values, recent.count, steps, mean);
}

static void label(const LocalSettings *settings, const double *record, char out[LOCAL_LABEL_SIZE])
{
    (void)settings;
    ArimaFit fit;
    read_record(record, &fit);
    const ArimaForm *form = fit.forms;
    const size_t *orders = form->orders;
    char seasonal[LOCAL_LABEL_SIZE] = "";
    if (orders[FACTOR_SEASONAL_AR] || form->seasonal_differences || orders[FACTOR_SEASONAL_MA])
        g_snprintf(seasonal, sizeof seasonal, "(%zu,%zu,%zu)[%zu]", orders[FACTOR_SEASONAL_AR],
                   form->seasonal_differences, orders[FACTOR_SEASONAL_MA], form->period);
    g_snprintf(out, LOCAL_LABEL_SIZE, "ARIMA(%zu,%zu,%zu)%s%s%s%s", orders[FACTOR_AR], form->differences,
               orders[FACTOR_MA], seasonal, form->constants && form_lost_steps(form) ? " drift" : "",
               fit.fourier.count ? " Fourier" : "",
               fit.scale.power == 1   ? ""
               : fit.scale.power == 0 ? " log"
                                      : " sqrt");
}

const LocalMethod arima_method = {sizes, seconds, fit_series, forecast, .label = label};

LOCAL_KIND(arima_kind, arima_method, .name = "arima",
           .summary = "A seasonal ARIMA for each series, with Fourier terms for long and second seasons.",
           .params = params, .param_count = ARIMA_PARAM_COUNT);
