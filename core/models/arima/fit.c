#include "core/models/arima/fit.h"

#include <string.h>

#include "core/models/arima/differencing.h"
#include "core/models/arima/regression.h"
#include "core/models/arima/search.h"
#include "core/series/gaps.h"

#define STRONG_SEASON 0.64
/* A short series leaves its orders in doubt, so the best few are averaged, with flattened Akaike weights. */
#define FORMS_IN_DOUBT (ARIMA_MAX_FORMS / 2)
#define WEIGHT_SCALE 6
#define LONGEST_SECOND_ORDER_PERIOD 24
/* In deviance. Steps with gaps cost many times more, and stop once the gain is no longer significant. */
#define TOLERANCE 0.02
#define GAPPED_TOLERANCE 2
#define FEWEST_FOR_TRANSFORM 12
/* A refit keeps the orders of a long series unless it has grown by this factor. */
#define GROWTH_FOR_SEARCH 1.1

/* The choices of the param `transform`. The logarithm is often likelier still, but compounds every error in
 * the trend, so it must be asked for. */
static const double powers[] = {1, 0.5, 0};
#define POWERS_TRIED 2

/* A series on its scale. */
typedef struct {
    Stretch series;
    size_t start, count;     /* the newest steps, to which the ARIMA is fitted */
    double *scaled;          /* [series.count] */
    double *errors, *filled; /* [series.count] less the waves; `filled` has stand-ins at the gaps */
} Prepared;

static void prepared_clear(Prepared *data)
{
    g_free(data->scaled);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prepared, prepared_clear)

size_t arima_period(const LocalSettings *settings)
{
    return settings->season_count && settings->seasons[0] <= ARIMA_MAX_PERIOD ? MAX(settings->seasons[0], 1)
                                                                              : 1;
}

static void remove_waves(Prepared *data, const Fourier *fourier, size_t period)
{
    size_t count = data->series.count;
    memcpy(data->errors, data->scaled, count * sizeof(double));
    fourier_add(fourier, -1, data->series.first, count, data->errors);
    memcpy(data->filled, data->errors, count * sizeof(double));
    if (has_gaps(data->filled, count))
        gaps_fill(data->filled, count, period);
}

static void rescale(Prepared *data, const ArimaScale *scale, size_t period)
{
    scale_apply(scale, data->series.values, data->series.count, data->scaled);
    remove_waves(data, &(Fourier){0}, period);
}

static void fit_waves(Prepared *data, Fourier *fourier, ArimaForm errors)
{
    size_t count = data->series.count;
    if (fourier->count == 0)
        return;
    g_autofree double *columns = g_new(double, 2 * fourier->count * count);
    fourier_columns(fourier, data->series.first, count, columns);
    arima_regress(&errors, data->scaled, count, columns, 2 * fourier->count, fourier->coefficients);
    remove_waves(data, fourier, errors.period);
}

static ArimaForm choose_differences(const LocalSettings *settings, const Prepared *data, size_t period)
{
    double plain = settings->params[ARIMA_PARAM_DIFFERENCES],
           seasonal = settings->params[ARIMA_PARAM_SEASONAL_DIFFERENCES];
    g_autofree double *values = g_memdup2(data->filled + data->start, data->count * sizeof *values);
    ArimaForm shape = {.period = period};
    shape.seasonal_differences =
        period > 1 &&
        (isnan(seasonal) ? seasonal_strength(values, data->count, period) > STRONG_SEASON : seasonal > 0);
    size_t count = form_difference(&shape, values, data->count);
    shape.differences =
        isnan(plain) ? differences_needed(values, count, ARIMA_MAX_DIFFERENCES - shape.seasonal_differences)
                     : (size_t)plain;
    return shape;
}

static ArimaSample search_sample(const Prepared *data, const ArimaForm *shape)
{
    ArimaSample sample = arima_sample(shape, data->filled + data->start, data->count);
    if (sample.count > ARIMA_MAX_EXACT_SEARCH)
        sample.type = FILTER_CONDITIONAL;
    return sample;
}

/* The power under which a form that suits most series is likeliest. Leaves the data on that scale. */
static ArimaScale choose_scale(const LocalSettings *settings, Prepared *data, size_t period)
{
    double stated = settings->params[ARIMA_PARAM_TRANSFORM], least = INFINITY;
    Stretch series = data->series;
    ArimaScale best = scale_choose(series.values, series.count, isnan(stated) ? 1 : powers[(size_t)stated]);
    rescale(data, &best, period);
    if (!isnan(stated) || data->count < FEWEST_FOR_TRANSFORM)
        return best;
    ArimaForm form = choose_differences(settings, data, period);
    form.orders[FACTOR_AR] = form.orders[FACTOR_MA] = 1;
    form.orders[FACTOR_SEASONAL_MA] = period > 1;
    form.orders[FACTOR_SEASONAL_AR] = period > 1 && !form.seasonal_differences;
    form.constants = 1;
    for (size_t p = 0; p < POWERS_TRIED; p++) {
        ArimaScale scale = scale_choose(series.values, series.count, powers[p]);
        if (scale.power != powers[p])
            break;
        rescale(data, &scale, period);
        g_auto(ArimaSample) sample = search_sample(data, &form);
        Likelihood likelihood = arima_estimate(&sample, &form, TOLERANCE);
        double deviance =
            likelihood.deviance +
            scale_deviance(&scale, series.values + series.count - likelihood.count, likelihood.count);
        if (deviance < least) {
            least = deviance;
            best = scale;
        }
    }
    rescale(data, &best, period);
    return best;
}

static SearchRanges search_ranges(const LocalSettings *settings, const ArimaForm *shape, size_t count)
{
    size_t plain = MIN(ARIMA_MAX_ORDER, count / 3),
           differences = shape->differences + shape->seasonal_differences;
    size_t seasonal = MIN(shape->period > LONGEST_SECOND_ORDER_PERIOD ? 1 : ARIMA_MAX_SEASONAL_ORDER,
                          count / (3 * shape->period));
    if (shape->period > 1)
        plain = MIN(plain, MAX(shape->period - 1, 2));
    SearchRanges ranges = {.most = {plain, plain, seasonal, seasonal, 1}};
    ranges.least[ARIMA_PARAM_CONSTANT] = differences == 0;
    for (size_t p = 0; p <= ARIMA_PARAM_CONSTANT; p++) {
        bool is_seasonal = p == FACTOR_SEASONAL_AR || p == FACTOR_SEASONAL_MA;
        if (!isnan(settings->params[p]))
            ranges.least[p] = ranges.most[p] = (size_t)settings->params[p];
        if ((is_seasonal && shape->period == 1) || (p == ARIMA_PARAM_CONSTANT && differences > 1))
            ranges.least[p] = ranges.most[p] = 0;
    }
    return ranges;
}

/* Appends the best forms with these differences, with weights that add up to 1. Returns how many. */
static size_t add_best_forms(const LocalSettings *settings, const Prepared *data, const ArimaForm *shape,
                             ArimaFit *fit)
{
    SearchRanges ranges = search_ranges(settings, shape, data->count);
    g_auto(ArimaSample) sample = search_sample(data, shape);
    ScoredForm best[FORMS_IN_DOUBT];
    size_t count = arima_search(&sample, shape, &ranges, best,
                                data->count <= ARIMA_MAX_EXACT_SEARCH ? FORMS_IN_DOUBT : 1);
    double total = 0, *weights = fit->weights + fit->form_count;
    for (size_t f = 0; f < count; f++) {
        fit->forms[fit->form_count++] = best[f].form;
        total += weights[f] = exp((best[0].score - best[f].score) / WEIGHT_SCALE);
    }
    for (size_t f = 0; f < count; f++)
        weights[f] /= total;
    return count;
}

/* A unit-root test errs often, and likelihoods cannot judge between differences. So where it asks for none or
 * for two in all, half the weight goes to the forms with one; and with a seasonal difference, to the other d.
 */
static void search_forms(const LocalSettings *settings, const Prepared *data, size_t period, ArimaFit *fit)
{
    ArimaForm shape = choose_differences(settings, data, period), rival = shape;
    rival.differences = !(shape.differences == 1 && shape.seasonal_differences);
    bool has_rival =
        rival.differences != shape.differences && isnan(settings->params[ARIMA_PARAM_DIFFERENCES]);
    fit->searched_steps = data->series.count;
    if (add_best_forms(settings, data, &shape, fit) && has_rival &&
        add_best_forms(settings, data, &rival, fit))
        for (size_t f = 0; f < fit->form_count; f++)
            fit->weights[f] /= 2;
}

/* Maximises the exact likelihood. The stand-ins only bring the coefficients near, where there are gaps. */
static bool finish(const Prepared *data, ArimaForm *form)
{
    g_auto(ArimaSample) filled = arima_sample(form, data->filled + data->start, data->count);
    if (!isfinite(arima_estimate(&filled, form, TOLERANCE).deviance))
        return false;
    if (has_gaps(data->errors + data->start, data->count)) {
        g_auto(ArimaSample) gapped = arima_sample(form, data->errors + data->start, data->count);
        arima_estimate(&gapped, form, GAPPED_TOLERANCE);
    }
    return true;
}

static void choose_model(const LocalSettings *settings, Prepared *data, ArimaFit *fit)
{
    size_t period = arima_period(settings);
    if (data->count < period + 4)
        period = 1;
    fit->scale = choose_scale(settings, data, period);
    Stretch filled = data->series;
    filled.values = data->filled;
    fit->fourier = fourier_choose(settings, filled, period);
    /* Until the errors' form is known, they are taken to be persistent. */
    fit_waves(data, &fit->fourier,
              (ArimaForm){.period = period, .orders = {1}, .partials = {{0.9}}, .constants = 1});
    search_forms(settings, data, period, fit);
}

bool arima_fit(const LocalSettings *settings, Stretch series, const ArimaFit *previous, ArimaFit *fit)
{
    size_t count = MIN(series.count, ARIMA_MAX_STEPS);
    double *room = g_new(double, 3 * series.count);
    g_auto(Prepared)
        data = {series, series.count - count, count, room, room + series.count, room + 2 * series.count};
    if (previous && count > ARIMA_MAX_EXACT_SEARCH &&
        (double)series.count < GROWTH_FOR_SEARCH * (double)previous->searched_steps) {
        *fit = *previous;
        rescale(&data, &fit->scale, fit->forms[0].period);
    } else {
        choose_model(settings, &data, fit);
    }
    if (fit->form_count == 0)
        return false;
    fit_waves(&data, &fit->fourier, fit->forms[0]);
    for (size_t f = 0; f < fit->form_count; f++)
        if (!finish(&data, &fit->forms[f]))
            return false;
    return true;
}
