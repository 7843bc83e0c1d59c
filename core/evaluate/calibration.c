#include "core/evaluate/calibration.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/evaluate/drift.h"
#include "core/evaluate/lone_jump.h"
#include "core/evaluate/shape.h"

#define LEAST_CROWD 10
#define MOST_ERRORS 60000
#define ERRORS_PER_GROUP 200
#define MOST_GROUPS 12
/* The shape is shared, so one series' spike must not drag out the tails, and with them the means, of the
 * rest. */
#define WILDEST_ERROR 20
#define LEAST_ERROR 0.15
/* A trend still counts for this many times the held-out error, and for more where those errors are few. */
#define TREND_CAUTION 4
#define FEW_ERRORS 12
#define LEAST_TREND_LEFT 1e-5

/* A sample of the backtest's errors. Each stage divides `errors` by what it has explained. */
typedef struct {
    size_t count;
    double *errors;   /* [count] */
    double *features; /* [count][SPREAD_FEATURES] */
    double *scratch;  /* [count] */
    uint32_t *tracks, *steps;
    int64_t *indices; /* [count] of the steps that were forecast */
    double independent;
} Errors;

static void errors_clear(Errors *errors)
{
    g_free(errors->errors);
    g_free(errors->features);
    g_free(errors->scratch);
    g_free(errors->tracks);
    g_free(errors->steps);
    g_free(errors->indices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Errors, errors_clear)

/* Errors far below a series' mean change show that the model follows its trend. Were that trend left in the
 * unit, the series could not be pooled with others, and no cautious fit would shrink its band enough. */
static bool fit_foreseen(Calibration *calibration, const Backtest *backtest, Points points, GError **error)
{
    g_autofree double *sums = TRY_NEW(double, 2 * calibration->track_count, error);
    calibration->foreseen = sums ? TRY_NEW(float, calibration->track_count, error) : NULL;
    if (!calibration->foreseen)
        return false;
    double *counts = sums + calibration->track_count;
    for (size_t o = 0; o < backtest->count; o++) {
        double loss = backtest_origin_loss(backtest, o, points.mean + o * backtest->horizon);
        sums[backtest_track(backtest, o)] += isnan(loss) ? 0 : loss;
        counts[backtest_track(backtest, o)] += !isnan(loss);
    }
    for (size_t t = 0; t < calibration->track_count; t++) {
        if (counts[t] == 0)
            continue;
        double left = TREND_CAUTION * (1 + FEW_ERRORS / counts[t]) * sums[t] / counts[t];
        calibration->foreseen[t] = (float)(1 - CLAMP(left, LEAST_TREND_LEFT, 1));
    }
    return true;
}

static Volatility measure_series(const Calibration *calibration, const Panel *panel, const Origin *origin,
                                 size_t id, double *scratch)
{
    VolatilityHints hints = {.shrinks_jumps = calibration->shrinks_jumps};
    if (id < calibration->track_count) {
        hints.usual = calibration->usual_changes[id];
        hints.foreseen = calibration->foreseen[id];
    }
    return volatility_measure(panel, origin, calibration->horizon, calibration->season, hints, scratch);
}

static bool errors_collect(Errors *errors, const Calibration *calibration, const Backtest *backtest,
                           Points points, GError **error)
{
    size_t horizon = backtest->horizon, cells = backtest->count * horizon, room = MIN(cells, MOST_ERRORS);
    errors->errors = TRY_NEW(double, room, error);
    errors->features = TRY_NEW(double, (room * SPREAD_FEATURES), error);
    errors->scratch = TRY_NEW(double, room, error);
    errors->tracks = TRY_NEW(uint32_t, room, error);
    errors->steps = TRY_NEW(uint32_t, room, error);
    errors->indices = TRY_NEW(int64_t, room, error);
    g_autofree double *window = TRY_NEW(double, 2 * volatility_window(horizon, backtest->season), error);
    g_autofree size_t *clear = lone_jump_clear_steps(backtest, error);
    if (!clear || !errors->errors || !errors->features || !errors->scratch || !errors->tracks ||
        !errors->steps || !errors->indices || !window)
        return false;

    Random random = {0};
    size_t left = 0;
    for (size_t cell = 0; cell < cells; cell++)
        left += cell % horizon < clear[cell / horizon] && !isnan(backtest->actual[cell] - points.mean[cell]);
    for (size_t o = 0; o < backtest->count; o++) {
        Volatility volatility = measure_series(calibration, backtest->panel, &backtest->origins[o],
                                               backtest_track(backtest, o), window);
        for (size_t step = 0, cell = o * horizon; step < clear[o]; step++, cell++) {
            double miss = backtest->actual[cell] - points.mean[cell];
            if (isnan(miss) || random_below(&random, left--) >= room - errors->count ||
                !isfinite(miss / volatility.unit))
                continue;
            size_t n = errors->count++;
            errors->errors[n] = miss / volatility.unit;
            errors->tracks[n] = backtest_track(backtest, o);
            errors->steps[n] = step;
            errors->indices[n] = backtest->origins[o].index + 1 + (int64_t)step;
            spread_features(&volatility, step, points.mean[cell], points.doubt[cell],
                            errors->features + n * SPREAD_FEATURES);
        }
    }
    errors->independent = fmin(backtest->independent, (double)errors->count);
    return true;
}

static void fit_spread(Calibration *calibration, Errors *errors)
{
    /* Where nearly all errors are 0, as in sparse sales, the fit would shrink the spread without end. */
    double usual = 0;
    for (size_t n = 0; n < errors->count; n++)
        usual += fmin(fabs(errors->errors[n]), 100) / (double)errors->count;
    for (size_t n = 0; n < errors->count; n++)
        errors->scratch[n] = fmax(fabs(errors->errors[n]), LEAST_ERROR * usual);
    spread_fit(errors->features, errors->scratch, errors->count, errors->independent, calibration->season,
               calibration->weights);
    for (size_t n = 0; n < errors->count; n++)
        errors->errors[n] *= exp(-spread_log(calibration->weights, errors->features + n * SPREAD_FEATURES));
}

/* A series earns a factor of its own as it has more horizons held out. One horizon earns none: the factor
 * would fit that horizon's luck, and make the pooled shape too narrow. */
static bool fit_series_factors(Calibration *calibration, Errors *errors, const Backtest *backtest,
                               GError **error)
{
    g_autofree double *sums = TRY_NEW(double, 2 * calibration->track_count, error);
    if (!sums)
        return false;
    double *counts = sums + calibration->track_count;
    for (size_t n = 0; n < errors->count; n++) {
        sums[errors->tracks[n]] += fmin(fabs(errors->errors[n]), 8);
        counts[errors->tracks[n]]++;
    }
    for (size_t t = 0; t < calibration->track_count; t++) {
        double held = (double)(track_end(&backtest->panel->tracks[t]) - backtest->splits[t]);
        double horizons = fmax(fmin(held / (double)calibration->horizon, counts[t]) - 1, 0);
        double own = counts[t] > 0 ? sums[t] / counts[t] : 1;
        calibration->series_factors[t] = (float)(1 + horizons / (horizons + 8) * (own - 1));
    }
    for (size_t n = 0; n < errors->count; n++)
        errors->errors[n] /= calibration->series_factors[errors->tracks[n]];
    return true;
}

/* By how much the 80% band must stretch to hold 80% of the errors of the steps from `from` to before `to`. */
static double conformal_factor(const Marginal *shape, Errors *errors, size_t from, size_t to)
{
    double median = shape->knots[MARGINAL_MEDIAN];
    double below = median - shape->knots[MARGINAL_LOW], above = shape->knots[MARGINAL_HIGH] - median;
    size_t count = 0;
    for (size_t n = 0; n < errors->count && below > 0 && above > 0; n++) {
        double miss = errors->errors[n] - median;
        if (errors->steps[n] >= from && errors->steps[n] < to)
            errors->scratch[count++] = miss > 0 ? miss / above : -miss / below;
    }
    if (count == 0)
        return 1;
    double worth = errors->independent * (double)count / (double)errors->count;
    double factor =
        quantile_of(errors->scratch, count, fmin(BAND_COVERAGE * (1 + 1 / errors->independent), 1));
    return pow(CLAMP(factor, 0.5, 2), worth / (worth + 20));
}

/* Steps are grouped so that each group has enough errors, and factors run straight between the groups'
 * middles. */
static void fit_step_factors(Calibration *calibration, Errors *errors)
{
    size_t horizon = calibration->horizon;
    size_t groups = CLAMP((size_t)(errors->independent / ERRORS_PER_GROUP), 1, MIN(horizon, MOST_GROUPS));
    double previous_factor = 1, previous_middle = 0;
    for (size_t group = 0, from = 0, step = 0; group < groups; group++) {
        size_t to =
            MAX(from + 1, (size_t)round((double)horizon * pow((double)(group + 1) / (double)groups, 1.5)));
        double factor = conformal_factor(&calibration->shape, errors, from, to),
               middle = (double)(from + to - 1) / 2;
        for (; step < horizon && ((double)step <= middle || group + 1 == groups); step++) {
            double share = group ? fmin(((double)step - previous_middle) / (middle - previous_middle), 1) : 1;
            calibration->step_factors[step] = previous_factor + share * (factor - previous_factor);
        }
        previous_factor = factor;
        previous_middle = middle;
        from = to;
    }
}

static bool measure_crowds(Calibration *calibration, const Panel *panel, GError **error)
{
    size_t described = 0;
    for (size_t i = 0; i < panel->item_count; i++)
        described += panel->items[i].attributes.count > 0;
    if (described < LEAST_CROWD)
        return true;
    calibration->crowd_count = panel->layout->target_count;
    calibration->crowds = TRY_NEW(Crowd, calibration->crowd_count, error);
    for (size_t field = 0; field < calibration->crowd_count && calibration->crowds; field++) {
        double items = 0, centre = 0, squares = 0;
        for (size_t i = 0; i < panel->item_count; i++) {
            const Track *track = panel_track(panel, i, field);
            if (!track)
                continue;
            double step = track->centre - centre;
            centre += step / ++items;
            squares += step * (track->centre - centre) + track->scale * track->scale;
        }
        calibration->crowds[field] = (Crowd){centre, items >= LEAST_CROWD ? sqrt(squares / items) : INFINITY};
    }
    return calibration->crowds != NULL;
}

/* A few values may differ by chance, but cannot leave a series more in doubt than one with none. */
static double widest_spread(const Calibration *calibration, size_t field, const Volatility *volatility)
{
    if (field >= calibration->crowd_count || volatility->count >= VOLATILITY_FEW_VALUES)
        return INFINITY;
    Crowd crowd = calibration->crowds[field];
    return fmax(crowd.deviation, fabs(volatility->last - crowd.centre));
}

bool calibration_fit(Calibration *calibration, const Backtest *backtest, Points points, GError **error)
{
    *calibration = (Calibration){backtest->horizon, backtest->season,
                                 .track_count = backtest->panel->track_count, .shrinks_jumps = true};
    calibration->usual_changes = g_memdup2(backtest->scales, calibration->track_count * sizeof(double));
    calibration->series_factors = TRY_NEW(float, calibration->track_count, error);
    calibration->step_factors = TRY_NEW(double, calibration->horizon, error);
    g_auto(Errors) errors = {0};
    if (!calibration->series_factors || !calibration->step_factors ||
        !fit_foreseen(calibration, backtest, points, error) ||
        !errors_collect(&errors, calibration, backtest, points, error))
        return false;
    fit_spread(calibration, &errors);
    if (!fit_series_factors(calibration, &errors, backtest, error) ||
        !measure_crowds(calibration, backtest->panel, error))
        return false;
    for (size_t n = 0; n < errors.count; n++)
        errors.scratch[n] = CLAMP(errors.errors[n], -WILDEST_ERROR, WILDEST_ERROR);
    double drift = calibration->crowd_count > 0
                       ? drift_variance(errors.scratch, errors.indices, errors.count, calibration->horizon)
                       : 0;
    calibration->shape = shape_fit(errors.scratch, errors.count, errors.independent, drift);
    fit_step_factors(calibration, &errors);
    return true;
}

void calibration_transfer(Archive *archive, Calibration *calibration)
{
    archive_horizon(archive, &calibration->horizon, MODEL_MAX_HORIZON);
    archive_positive(archive, &calibration->season, MODEL_MAX_LOOKBACK);
    archive_count(archive, &calibration->track_count);
    ARCHIVE_VALUE(archive, calibration->weights);
    ARCHIVE_ARRAY(archive, calibration->usual_changes, calibration->track_count);
    ARCHIVE_ARRAY(archive, calibration->series_factors, calibration->track_count);
    ARCHIVE_ARRAY(archive, calibration->step_factors, calibration->horizon);
    ARCHIVE_VALUE(archive, calibration->shape.knots);
    if (archive->format >= 2)
        archive_count(archive, &calibration->crowd_count);
    G_STATIC_ASSERT(sizeof(Crowd) == 16);
    if (calibration->crowd_count > 0)
        ARCHIVE_ARRAY(archive, calibration->crowds, calibration->crowd_count);
    if (archive->format >= 3) {
        archive_bool(archive, &calibration->shrinks_jumps);
        ARCHIVE_ARRAY(archive, calibration->foreseen, calibration->track_count);
    } else {
        calibration->foreseen = g_new0(float, calibration->track_count);
    }
}

void calibration_clear(Calibration *calibration)
{
    g_free(calibration->usual_changes);
    g_free(calibration->series_factors);
    g_free(calibration->foreseen);
    g_free(calibration->step_factors);
    g_free(calibration->crowds);
    *calibration = (Calibration){0};
}

size_t calibration_lookback(const Calibration *calibration)
{
    return volatility_window(calibration->horizon, calibration->season);
}

void calibration_apply(const Calibration *calibration, const Panel *panel, const Origin *origin,
                       Points points, size_t steps, Bounds bounds, Marginal *out)
{
    g_autofree double *window = g_new(double, 2 * calibration_lookback(calibration));
    size_t id = origin->track->id;
    Volatility volatility = measure_series(calibration, panel, origin, id, window);
    double unit = volatility.unit * (id < calibration->track_count ? calibration->series_factors[id] : 1);
    for (size_t step = 0; step < steps; step++) {
        /* A series that has stood still of late is as uncertain as the move that the model expects of it. */
        double features[SPREAD_FEATURES], spread = fabs(points.mean[step] - volatility.last);
        if (unit > 0) {
            spread_features(&volatility, step, points.mean[step], points.doubt[step], features);
            spread = unit * exp(spread_expect(calibration->weights, &volatility, features)) *
                     calibration->step_factors[step];
            spread = MIN(spread, widest_spread(calibration, origin->track->channel, &volatility));
        }
        /* Where the members disagree as they never did on held-out steps, that is the best sign of the error.
         */
        spread = fmax(spread, points.doubt[step]);
        out[step].whole = false;
        for (size_t k = 0; k < MARGINAL_KNOTS; k++)
            out[step].knots[k] = points.mean[step] + spread * calibration->shape.knots[k];
        marginal_bound(&out[step], bounds);
    }
}
