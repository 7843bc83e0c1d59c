/* From an outlook's point forecasts and answers to bounded distributions. */
#include <string.h>

#include "core/base/memory.h"
#include "core/compose/version/document_doubt.h"
#include "core/compose/version/outlook.h"
#include "core/evaluate/origin_blocks.h"

#define FULL_BITE 0.2
#define MOST_SQUEEZE 0.5

static bool has_been_negative(const Outlook *outlook, const Origin *origin)
{
    const Version *version = outlook->version;
    const Track *track = origin->track;
    if (track->id != TRACK_UNKNOWN && version->series[track->id].has_been_negative)
        return true;
    int64_t end = outlook->imputes ? track_end(track) : MIN(origin->index + 1, track_end(track));
    int64_t start =
        outlook->imputes ? track->first : MAX(end - (int64_t)version_lookback(version), track->first);
    for (int64_t index = start; index < end; index++)
        if (track->values[index - track->first] < 0)
            return true;
    return false;
}

static Bounds bounds_of(const Outlook *outlook, const Origin *origin)
{
    const Version *version = outlook->version;
    Bounds bounds = {version->min.value, version->max.value};
    if (!version->min.stated && bounds.high >= 0 && !has_been_negative(outlook, origin))
        bounds.low = 0;
    return bounds;
}

/* From 0 where nothing lies on the lower bound, to 1 where much does. */
static double bite(const Marginal *marginal, Bounds bounds)
{
    double mass = 0;
    for (size_t k = 0; k < MARGINAL_KNOTS && marginal->knots[k] <= bounds.low; k++)
        mass = marginal_levels[k];
    return MIN(mass / FULL_BITE, 1);
}

static Bounds apply(const Outlook *outlook, const Forecaster *forecaster, size_t position, Points points,
                    size_t steps, Marginal *out)
{
    const Origin *origin = &outlook->origins[position];
    Bounds bounds = bounds_of(outlook, origin);
    bool widens = forecaster->document_doubt > 0 && outlook->moved;
    calibration_apply(&forecaster->calibration, outlook->panel, origin, points, steps,
                      widens ? (Bounds){-INFINITY, INFINITY} : bounds, out);
    for (size_t step = 0; step < steps; step++) {
        if (widens) {
            document_doubt_widen(&out[step], forecaster->document_doubt *
                                                 outlook->moved[position * points.horizon + step]);
            marginal_bound(&out[step], bounds);
        }
        double squeeze = forecaster->squeeze * bite(&out[step], bounds);
        for (size_t k = 0; k < MARGINAL_KNOTS && squeeze > 0; k++)
            out[step].knots[k] = bounds.low + (1 - squeeze) * (out[step].knots[k] - bounds.low);
    }
    return bounds;
}

static Bounds calibrate(const Outlook *outlook, size_t position, size_t steps, Marginal *out)
{
    const Version *version = outlook->version;
    return apply(outlook, outlook->fell_back[position] ? &version->fallback : &version->main, position,
                 outlook_points(outlook, position), steps, out);
}

double outlook_fit_squeeze(const Outlook *outlook, const Forecaster *forecaster, const Backtest *backtest)
{
    size_t horizon = backtest->horizon;
    g_autofree Marginal *marginals = g_new(Marginal, horizon);
    /* Series count by their size, as in a total, but no single one may outweigh the rest. */
    double excess = 0, room = 0, bitten = 0, usual_scale = 0;
    for (size_t o = 0; o < outlook->count; o++)
        usual_scale += log(outlook->origins[o].track->scale) / (double)outlook->count;
    for (size_t o = 0; o < outlook->count; o++) {
        if (isinf(bounds_of(outlook, &outlook->origins[o]).low))
            continue;
        const double *actual = backtest->actual + o * horizon;
        double scale = fmax(outlook->origins[o].track->scale, 5 * exp(usual_scale));
        Bounds bounds = apply(outlook, forecaster, o, outlook_points(outlook, o), horizon, marginals);
        for (size_t step = 0; step < horizon; step++) {
            double weight = bite(&marginals[step], bounds);
            if (weight == 0 || isnan(actual[step]))
                continue;
            double mean = marginal_mean(&marginals[step]);
            excess += (mean - actual[step]) / scale;
            room += weight * (mean - bounds.low) / scale;
            bitten += weight * backtest->independent / (double)(outlook->count * horizon);
        }
    }
    return room > 0 ? CLAMP(excess / room, 0, MOST_SQUEEZE) * bitten / (bitten + 50) : 0;
}

bool outlook_calibrate(const Outlook *outlook, Forecaster *forecaster, const Backtest *backtest,
                       GError **error)
{
    return calibration_fit(&forecaster->calibration, backtest, outlook_points(outlook, 0), error) &&
           (!outlook->moved ||
            document_doubt_fit(&forecaster->document_doubt, &forecaster->calibration, backtest,
                               outlook_points(outlook, 0), outlook->moved, error));
}

/* The kind's own marginals [horizon], for g_free. NULL if it has none. */
static Marginal *distribute(const Outlook *outlook, size_t position)
{
    const Fitted *model = &outlook->version->main.model;
    const Inquiry *inquiry = &outlook->inquiry;
    bool answered = inquiry->slices && !outlook->fell_back[position] && !outlook->constant[position];
    if (!answered && !model->kind->distribute)
        return NULL;
    g_autofree Marginal *own = g_new0(Marginal, outlook->version->horizon);
    if (answered) {
        Slice slice = inquiry->slices[position];
        memcpy(own, inquiry->marginals + slice.first, slice.count * sizeof *own);
    } else if (!model->kind->distribute(model->state, outlook->panel, &outlook->origins[position], own)) {
        return NULL;
    }
    return g_steal_pointer(&own);
}

static Marginal mix(const Marginal *calibrated, const Marginal *own, double share, Bounds bounds)
{
    Marginal mixed = *own;
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        mixed.knots[k] += (1 - share) * (calibrated->knots[k] - own->knots[k]);
    marginal_bound(&mixed, bounds);
    return mixed;
}

/* The answers of a kind with `infer` may be of a series that crosses zero rather than rests on it. */
static bool is_often_zero(const Outlook *outlook, const Marginal *own, Bounds bounds)
{
    return marginal_at(own, MARGINAL_MEDIAN - 2) <= 0 && (!outlook->inquiry.slices || bounds.low == 0);
}

Bounds outlook_marginals(const Outlook *outlook, size_t position, size_t steps, Marginal *out)
{
    Bounds bounds = calibrate(outlook, position, steps, out);
    g_autofree Marginal *own = distribute(outlook, position);
    double share = own ? outlook->version->own_shares[is_often_zero(outlook, own, bounds)] : 0;
    for (size_t step = 0; step < steps && share > 0; step++)
        out[step] = mix(&out[step], &own[step], share, bounds);
    return bounds;
}

/* The calibrated fallback in ahead[horizon]. Beyond the horizon it widens as a random walk does. */
static Marginal stand_in(const Outlook *outlook, const Marginal *ahead, size_t position, int64_t place)
{
    size_t step = outlook_step(outlook, position, place);
    Marginal marginal = ahead[step];
    double median = marginal.knots[MARGINAL_MEDIAN];
    double widening = sqrt((double)(outlook_distance(outlook, position, place) + 1) / (double)(step + 1));
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        marginal.knots[k] = median + widening * (marginal.knots[k] - median);
    return marginal;
}

static Bounds own_marginals(const Outlook *outlook, size_t position, const int64_t *places, size_t count,
                            Marginal *out)
{
    const Marginal *own = outlook->inquiry.marginals + outlook->inquiry.slices[position].first;
    g_autofree Marginal *ahead = g_new0(Marginal, outlook->version->horizon);
    Bounds bounds = outlook->fell_back[position]
                        ? calibrate(outlook, position, outlook->version->horizon, ahead)
                        : bounds_of(outlook, &outlook->origins[position]);
    for (size_t k = 0; k < count; k++) {
        const Marginal *answer = &own[outlook_answer(outlook, position, places, k)];
        out[k] = outlook_can_use(answer) ? *answer : stand_in(outlook, ahead, position, places[k]);
        marginal_bound(&out[k], bounds);
    }
    return bounds;
}

/* The value one day before a place: the point forecast, or what was seen. NaN if there is neither. */
static double day_before(const Outlook *outlook, size_t position, int64_t place)
{
    const Origin *origin = &outlook->origins[position];
    int64_t earlier = place - DAY / origin->track->grid.period.count;
    if (earlier > origin->index)
        return outlook_points(outlook, position).mean[outlook_step(outlook, position, earlier)];
    double value;
    track_copy(origin->track, earlier, 1, &value);
    return value;
}

/* When the clocks skip an hour, a whole horizon of times ends an hour past the model's last step. The
 * marginal of that step is then moved as the series moved a day before. */
static void carry_on(const Outlook *outlook, size_t position, int64_t place, Bounds bounds,
                     Marginal *marginal)
{
    int64_t last = outlook->origins[position].index + (int64_t)outlook->version->horizon;
    double move =
        place > last ? day_before(outlook, position, place) - day_before(outlook, position, last) : NAN;
    if (isnan(move))
        return;
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        marginal->knots[k] += move;
    marginal_bound(marginal, bounds);
}

Bounds outlook_at(const Outlook *outlook, size_t position, const int64_t *places, size_t count, Marginal *out)
{
    if (!outlook_is_stepwise(outlook))
        return own_marginals(outlook, position, places, count, out);
    size_t steps = outlook_step(outlook, position, places[count - 1]) + 1;
    bool on_clock = outlook->version->layout.grid.on_clock;
    if (steps == count && !on_clock)
        return outlook_marginals(outlook, position, steps, out);
    g_autofree Marginal *ahead = g_new(Marginal, steps);
    Bounds bounds = outlook_marginals(outlook, position, steps, ahead);
    for (size_t k = 0; k < count; k++) {
        out[k] = ahead[outlook_step(outlook, position, places[k])];
        if (on_clock)
            carry_on(outlook, position, places[k], bounds, &out[k]);
    }
    return bounds;
}

void outlook_widen(const Outlook *outlook, Widening widening, size_t position, const int64_t *places,
                   size_t count, Bounds bounds, Marginal *marginals)
{
    for (size_t k = 0; k < count && !outlook->imputes; k++)
        widening_apply(widening, outlook_step(outlook, position, places[k]) + 1, bounds, &marginals[k]);
}

static const double shares[] = {1, 0.75, 0.5, 0.25, 0};

typedef struct {
    const Outlook *outlook;
    const double *actual;
    double losses[MOST_ORIGIN_BLOCKS][2][G_N_ELEMENTS(shares)];
} ShareTrial;

static bool try_shares(void *context, OriginBlock block, GError **error)
{
    ShareTrial *trial = context;
    const Outlook *outlook = trial->outlook;
    size_t horizon = outlook->version->horizon;
    double losses[2][G_N_ELEMENTS(shares)] = {0};
    g_autofree Marginal *calibrated = TRY_NEW(Marginal, horizon, error);
    if (!calibrated)
        return false;
    for (size_t o = block.first; o < block.end; o++) {
        g_autofree Marginal *own = distribute(outlook, o);
        if (!own)
            continue;
        Bounds bounds = calibrate(outlook, o, horizon, calibrated);
        const double *actual = trial->actual + o * horizon;
        double *sums = losses[is_often_zero(outlook, own, bounds)], scale = outlook->origins[o].track->scale;
        for (size_t step = 0; step < horizon; step++) {
            for (size_t s = 0; s < G_N_ELEMENTS(shares) && !isnan(actual[step]); s++) {
                Marginal mixed =
                    shares[s] > 0 ? mix(&calibrated[step], &own[step], shares[s], bounds) : calibrated[step];
                sums[s] += marginal_pinball(&mixed, actual[step]) / scale;
            }
        }
    }
    memcpy(trial->losses[block.number], losses, sizeof losses);
    return true;
}

bool outlook_choose_own_shares(const Outlook *outlook, const double *actual, double own_shares[2],
                               GError **error)
{
    ShareTrial trial = {outlook, .actual = actual};
    if (!origin_blocks_try(outlook->crew, outlook->count, outlook->version->horizon, try_shares, &trial,
                           error))
        return false;
    for (size_t often = 0; often < 2; often++) {
        double losses[G_N_ELEMENTS(shares)] = {0};
        size_t best = 0;
        for (size_t s = 0; s < G_N_ELEMENTS(shares); s++) {
            for (size_t block = 0; block < MOST_ORIGIN_BLOCKS; block++)
                losses[s] += trial.losses[block][often][s];
            /* The calibrated quantiles were fitted to these very errors, so they must win clearly. */
            best = losses[s] < 0.995 * losses[best] ? s : best;
        }
        own_shares[often] = shares[best];
    }
    return true;
}

bool outlook_baseline(const Outlook *outlook, size_t position, size_t steps, Marginal *out, GError **error)
{
    const Version *version = outlook->version;
    g_autofree double *mean = g_new0(double, 2 * version->horizon);
    if (!outlook_predict_baseline(outlook, position, mean, error))
        return false;
    apply(outlook, &version->fallback, position, (Points){version->horizon, mean, mean + version->horizon},
          steps, out);
    return true;
}
