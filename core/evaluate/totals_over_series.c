/* A total over many series is near normal, so its variance under the copula has a closed form and needs no
 * paths. */
#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/evaluate/origin_blocks.h"
#include "core/evaluate/totals.h"

#define DEPTH_IN_HORIZONS 12
#define LEAST_DEPTH 200
#define MOST_STEPS 300000
#define FEWEST_TOTALS 5
#define FEW_SERIES 10
#define MOST_TASKS 8 /* since each looks every origin up */

bool totals_start_backtest(Backtest *deep, const Backtest *held, int64_t *splits, GError **error)
{
    const Panel *panel = held->panel;
    int64_t end = INT64_MIN;
    size_t series = 0, longest = 0, horizon = held->horizon,
           depth = MAX(DEPTH_IN_HORIZONS * horizon, LEAST_DEPTH);
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++)
        end = panel_is_target(panel, track) ? MAX(end, track_end(track)) : end;
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        if (panel_is_target(panel, track) && track_end(track) + (int64_t)horizon >= end) {
            series++;
            longest = MAX(longest, track->length);
            depth = MAX(depth, (size_t)(track_end(track) - held->splits[track - panel->tracks]));
        }
    }
    depth = series > 1 ? MIN(depth, longest / 2) : 0;
    size_t skip = series * depth / MOST_STEPS + 1, origins = 0,
           stride = MAX(horizon / 2, series * depth / skip * horizon / MOST_STEPS);
    for (size_t t = 0, seen = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        bool counts = panel_is_target(panel, track) && track_end(track) + (int64_t)horizon >= end &&
                      track->first < end - (int64_t)depth && seen++ % skip == 0;
        splits[t] = counts ? MIN(end - (int64_t)depth, track_end(track)) : track_end(track);
        origins += counts ? depth / MAX(stride, 1) + 1 : 0;
    }
    *deep = (Backtest){.panel = panel, .splits = splits, .horizon = horizon, .season = held->season};
    return backtest_roll(deep, CLAMP(origins, 1, 2 * held->count + 1), error);
}

/* Sums over the series, for one step from one origin. A gain is a value's covariance with its normal score.
 */
typedef struct {
    size_t series;
    double error, variance;
    double gains, gains_squared;
    double loaded[COPULA_MAX_FACTORS], loaded_squared; /* of gains times loadings */
} Total;

static void total_add(Total *total, const Marginal *marginal, const float *loadings, size_t factors,
                      double actual)
{
    double gain, variance = marginal_variance(marginal, &gain);
    total->series++;
    total->error += actual - marginal_mean(marginal);
    total->variance += variance;
    total->gains += gain;
    total->gains_squared += gain * gain;
    for (size_t f = 0; f < factors; f++) {
        total->loaded[f] += gain * loadings[f];
        total->loaded_squared += pow(gain * loadings[f], 2);
    }
}

/* The change at which the band just holds this total: above 0, a correlation to add between all series; below
 * 0, the share of the present correlations to take away. */
static double change_needed(const Total *total)
{
    double shared = dot_product(total->loaded, total->loaded, COPULA_MAX_FACTORS) - total->loaded_squared;
    double lacking = pow(total->error / normal_score((1 + BAND_COVERAGE) / 2), 2) - total->variance - shared;
    double per_change = lacking > 0 ? total->gains * total->gains - total->gains_squared : shared;
    return per_change > 0 ? CLAMP(lacking / per_change, -1, 1) : 0;
}

static void apply_change(Copula *copula, double change)
{
    size_t last = copula->factors - 1;
    for (float *row = copula->loadings; row <= copula->loadings + copula->track_count * copula->factors;
         row += copula->factors) {
        double others = 0;
        for (size_t f = 0; f < copula->factors; f++) {
            row[f] *= (float)sqrt(1 + fmin(change, 0));
            others += f < last ? row[f] * row[f] : 0;
        }
        row[last] = (float)sqrt(fmax(fmin(row[last] * row[last] + fmax(change, 0), 1 - others), 0));
    }
}

typedef struct {
    const Copula *copula;
    const Replay *replay;
    GHashTable *indices; /* numbers the distinct origins */
    Total *totals;       /* [indices][horizon] */
    size_t tasks;
} Tally;

/* Each total is left to one task, which adds its series in their order. */
static bool add_up(void *context, size_t task, GError **error)
{
    const Tally *tally = context;
    const Copula *copula = tally->copula;
    const Backtest *backtest = tally->replay->backtest;
    g_autofree Marginal *marginals = TRY_NEW(Marginal, backtest->horizon, error);
    if (!marginals)
        return false;
    for (size_t o = 0; o < backtest->count; o++) {
        const Origin *origin = &backtest->origins[o];
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->indices, &origin->index));
        if (number % tally->tasks != task)
            continue;
        Total *own = tally->totals + number * backtest->horizon;
        const double *actual = backtest->actual + o * backtest->horizon;
        tally->replay->marginals(tally->replay->context, o, marginals);
        for (size_t step = 0; step < backtest->horizon; step++)
            if (!isnan(actual[step]))
                total_add(&own[step], &marginals[step],
                          copula->loadings + origin->track->id * copula->factors, copula->factors,
                          actual[step]);
    }
    return true;
}

bool totals_tune_series(Copula *copula, const Replay *replay, GError **error)
{
    const Backtest *backtest = replay->backtest;
    g_autoptr(GHashTable) indices = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (Origin *origin = backtest->origins; origin < backtest->origins + backtest->count; origin++) {
        if (!g_hash_table_contains(indices, &origin->index))
            g_hash_table_insert(indices, &origin->index, GSIZE_TO_POINTER(g_hash_table_size(indices)));
        first = MIN(first, origin->index);
        last = MAX(last, origin->index);
    }
    size_t cells = g_hash_table_size(indices) * backtest->horizon, count = 0;
    g_autofree Total *totals = TRY_NEW(Total, cells, error);
    g_autofree double *changes = TRY_NEW(double, cells, error);
    Tally tally = {copula, replay, indices, totals,
                   MIN(origin_blocks_count(backtest->count, backtest->horizon), MOST_TASKS)};
    if (!totals || !changes || !crew_try(replay->crew, tally.tasks, add_up, &tally, error))
        return false;
    for (size_t cell = 0; cell < cells; cell++)
        if (totals[cell].series > 1)
            changes[count++] = change_needed(&totals[cell]);
    if (count < FEWEST_TOTALS)
        return true;

    /* Errors on fitted steps run small, so doubt is resolved toward wider bands. But among few series it
     * takes a large correlation to widen a total a little, and that would distort their joint paths. */
    double few = fmin(FEW_SERIES * (double)g_hash_table_size(indices) / (double)backtest->count, 1);
    double independent = fmax((double)(last - first + 1) / sqrt((double)backtest->horizon), 1);
    double doubt = sqrt(BAND_COVERAGE * (1 - BAND_COVERAGE) / independent);
    double level = fmin(BAND_COVERAGE * (1 + 1 / independent), 0.95);
    sort_doubles(changes, count);
    apply_change(copula, CLAMP(0, sorted_quantile(changes, count, fmax(level - 2 * doubt * few, 0)),
                               sorted_quantile(changes, count, fmin(level + 1.5 * doubt, 1))));
    return true;
}
