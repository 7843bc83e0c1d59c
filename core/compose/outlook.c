#include "core/compose/outlook.h"

#include "core/base/memory.h"

#define FULL_BITE 0.2
#define MOST_SQUEEZE 0.5

static Points points_at(const Outlook *outlook, size_t position)
{
    size_t horizon = outlook->version->horizon;
    return (Points){horizon, outlook->mean + position * horizon, outlook->doubt + position * horizon};
}

static bool predict_baseline(const Outlook *outlook, size_t position, double *mean, GError **error)
{
    const Version *version = outlook->version;
    return model_predict(&version->fallback.model, outlook->panel, &outlook->origins[position], 1, NULL,
                         (Points){version->horizon, mean, NULL}, error);
}

/* A network never gives a constant back exactly. Where nothing that it reads of a series moves, the series'
 * own value is the forecast. */
static void hold_if_constant(const Outlook *outlook, size_t position)
{
    const Origin *origin = &outlook->origins[position];
    const Track *track = origin->track;
    int64_t end = MIN(origin->index + 1, track_end(track));
    double value = NAN;
    for (int64_t index = MAX(end - (int64_t)version_lookback(outlook->version), track->first); index < end;
         index++) {
        double next = track->values[index - track->first];
        if (!isnan(next - value) && next != value)
            return;
        value = isnan(next) ? value : next;
    }
    Points points = points_at(outlook, position);
    for (size_t step = 0; step < points.horizon && !isnan(value); step++) {
        points.mean[step] = value;
        points.doubt[step] = 0;
    }
}

static bool start(Outlook *outlook, const Fitted *model, Crew *crew, GError **error)
{
    size_t horizon = outlook->version->horizon, count = outlook->count;
    outlook->mean = TRY_NEW(double, (count * horizon), error);
    outlook->doubt = TRY_NEW(double, (count * horizon), error);
    outlook->fell_back = TRY_NEW(bool, count, error);
    outlook->own = TRY_NEW(Marginal, horizon, error);
    return outlook->mean && outlook->doubt && outlook->fell_back && outlook->own &&
           model_predict(model, outlook->panel, outlook->origins, count, crew, points_at(outlook, 0), error);
}

bool outlook_start_baseline(Outlook *outlook, const Version *version, const Backtest *backtest,
                            GError **error)
{
    *outlook = (Outlook){version, backtest->panel, backtest->origins, .count = backtest->count};
    if (!start(outlook, &version->fallback.model, NULL, error))
        return false;
    for (size_t o = 0; o < outlook->count; o++)
        outlook->fell_back[o] = true;
    return true;
}

bool outlook_start(Outlook *outlook, const Version *version, const Panel *panel, const Origin *origins,
                   size_t count, Crew *crew, GError **error)
{
    size_t horizon = version->horizon;
    *outlook = (Outlook){version, panel, origins, .count = count};
    if (!start(outlook, &version->main.model, crew, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        outlook->fell_back[o] = isnan(outlook->mean[o * horizon]);
        if (outlook->fell_back[o] && !predict_baseline(outlook, o, outlook->mean + o * horizon, error))
            return false;
        hold_if_constant(outlook, o);
    }
    return true;
}

void outlook_clear(Outlook *outlook)
{
    g_free(outlook->mean);
    g_free(outlook->doubt);
    g_free(outlook->own);
    g_free(outlook->fell_back);
    *outlook = (Outlook){0};
}

static bool has_been_negative(const Version *version, const Origin *origin)
{
    const Track *track = origin->track;
    if (track->id != TRACK_UNKNOWN && version->series[track->id].has_been_negative)
        return true;
    int64_t end = MIN(origin->index + 1, track_end(track));
    for (int64_t index = MAX(end - (int64_t)version_lookback(version), track->first); index < end; index++)
        if (track->values[index - track->first] < 0)
            return true;
    return false;
}

static Bounds bounds_of(const Version *version, const Origin *origin)
{
    Bounds bounds = {version->min.value, version->max.value};
    if (!version->min.stated && bounds.high >= 0 && !has_been_negative(version, origin))
        bounds.low = 0;
    return bounds;
}

/* From 0 where nothing lies on the lower bound, to 1 where much does. */
static double bite(const Marginal *marginal, Bounds bounds)
{
    double mass = 0;
    for (size_t k = 0; k < MARGINAL_KNOTS && marginal->knots[k] <= bounds.low; k++)
        mass = marginal_levels[k];
    return fmin(mass / FULL_BITE, 1);
}

static Bounds apply(const Outlook *outlook, const Forecaster *forecaster, const Origin *origin, Points points,
                    size_t steps, Marginal *out)
{
    Bounds bounds = bounds_of(outlook->version, origin);
    calibration_apply(&forecaster->calibration, outlook->panel, origin, points, steps, bounds, out);
    for (size_t step = 0; step < steps; step++) {
        double squeeze = forecaster->squeeze * bite(&out[step], bounds);
        for (size_t k = 0; k < MARGINAL_KNOTS && squeeze > 0; k++)
            out[step].knots[k] = bounds.low + (1 - squeeze) * (out[step].knots[k] - bounds.low);
    }
    return bounds;
}

static Bounds calibrate(const Outlook *outlook, size_t position, size_t steps, Marginal *out)
{
    const Version *version = outlook->version;
    return apply(outlook, outlook->fell_back[position] ? &version->fallback : &version->main,
                 &outlook->origins[position], points_at(outlook, position), steps, out);
}

bool outlook_calibrate(const Outlook *outlook, Forecaster *forecaster, const Backtest *backtest,
                       GError **error)
{
    size_t horizon = backtest->horizon;
    if (!calibration_fit(&forecaster->calibration, backtest, points_at(outlook, 0), error))
        return false;
    /* Series count by their size, as in a total, but no single one may outweigh the rest. */
    double excess = 0, room = 0, bitten = 0, usual_scale = 0;
    for (size_t o = 0; o < outlook->count; o++)
        usual_scale += log(outlook->origins[o].track->scale) / (double)outlook->count;
    for (size_t o = 0; o < outlook->count; o++) {
        const double *actual = backtest->actual + o * horizon;
        Bounds bounds =
            apply(outlook, forecaster, &outlook->origins[o], points_at(outlook, o), horizon, outlook->own);
        for (size_t step = 0; step < horizon; step++) {
            double weight = bite(&outlook->own[step], bounds);
            if (weight == 0 || isnan(actual[step]))
                continue;
            double mean = marginal_mean(&outlook->own[step]),
                   scale = fmax(outlook->origins[o].track->scale, 5 * exp(usual_scale));
            excess += (mean - actual[step]) / scale;
            room += weight * (mean - bounds.low) / scale;
            bitten += weight * backtest->independent / (double)(outlook->count * horizon);
        }
    }
    forecaster->squeeze = room > 0 ? CLAMP(excess / room, 0, MOST_SQUEEZE) * bitten / (bitten + 50) : 0;
    return true;
}

/* Fills outlook->own. */
static bool distribute(const Outlook *outlook, size_t position)
{
    const Fitted *model = &outlook->version->main.model;
    return model->kind->distribute &&
           model->kind->distribute(model->state, outlook->panel, &outlook->origins[position], outlook->own);
}

static Marginal mix(const Marginal *calibrated, const Marginal *own, double share, Bounds bounds)
{
    Marginal mixed = *own;
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        mixed.knots[k] += (1 - share) * (calibrated->knots[k] - own->knots[k]);
    marginal_bound(&mixed, bounds);
    return mixed;
}

static bool is_often_zero(const Outlook *outlook)
{
    return marginal_at(outlook->own, MARGINAL_MEDIAN - 2) <= 0;
}

Bounds outlook_marginals(const Outlook *outlook, size_t position, size_t steps, Marginal *out)
{
    Bounds bounds = calibrate(outlook, position, steps, out);
    double share = distribute(outlook, position) ? outlook->version->own_shares[is_often_zero(outlook)] : 0;
    for (size_t step = 0; step < steps && share > 0; step++)
        out[step] = mix(&out[step], &outlook->own[step], share, bounds);
    return bounds;
}

void outlook_choose_own_shares(const Outlook *outlook, const double *actual, double own_shares[2])
{
    static const double shares[] = {1, 0.75, 0.5, 0.25, 0};
    double losses[2][G_N_ELEMENTS(shares)] = {0};
    size_t horizon = outlook->version->horizon;
    g_autofree Marginal *calibrated = g_new(Marginal, horizon);
    for (size_t o = 0; o < outlook->count; o++, actual += horizon) {
        if (!distribute(outlook, o))
            continue;
        Bounds bounds = calibrate(outlook, o, horizon, calibrated);
        double *sums = losses[is_often_zero(outlook)], scale = outlook->origins[o].track->scale;
        for (size_t step = 0; step < horizon; step++) {
            for (size_t s = 0; s < G_N_ELEMENTS(shares) && !isnan(actual[step]); s++) {
                Marginal mixed = mix(&calibrated[step], &outlook->own[step], shares[s], bounds);
                sums[s] += marginal_pinball(shares[s] > 0 ? &mixed : &calibrated[step], actual[step]) / scale;
            }
        }
    }
    for (size_t often = 0; often < 2; often++) {
        /* The calibrated quantiles were fitted to these very errors, so they must win clearly. */
        size_t best = 0;
        for (size_t s = 1; s < G_N_ELEMENTS(shares); s++)
            best = losses[often][s] < 0.995 * losses[often][best] ? s : best;
        own_shares[often] = shares[best];
    }
}

bool outlook_baseline(const Outlook *outlook, size_t position, size_t steps, Marginal *out, GError **error)
{
    const Version *version = outlook->version;
    const Origin *origin = &outlook->origins[position];
    g_autofree double *mean = g_new0(double, 2 * version->horizon);
    if (!predict_baseline(outlook, position, mean, error))
        return false;
    apply(outlook, &version->fallback, origin, (Points){version->horizon, mean, mean + version->horizon},
          steps, out);
    return true;
}
