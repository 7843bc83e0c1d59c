#include "core/models/intermittent/history.h"

#include "core/base/integers.h"
#include "core/base/simd.h"

static const double kept[HISTORY_RATES] = {0.6, 0.85, 0.95, 0.985};
/* Made-up observations of the usual, which keep a smoothed value off 0 and 1. */
#define PRIOR_SALES 0.5
/* The squared variation of sizes before any are seen, which counts as one observation. */
#define PRIOR_VARIANCE 0.5
#define LEAST_FACTOR 0.05
#define STEADY_DEVIATIONS 4
/* A spike is this many times the smaller sales. Even very lumpy demand has little of its total out there. */
#define SPIKE_RATIO 300
#define MOST_SPIKES 3
#define SALES_PER_SPIKE 8

History history_new(const HistorySettings *settings)
{
    size_t size = 4 * settings->lookback;
    for (size_t s = 0; s < settings->season_count; s++)
        size += 2 * settings->seasons[s];
    History history = {settings, .chances = g_new(double, size)};
    history.factors = history.chances + settings->lookback;
    history.residuals = history.factors + settings->lookback;
    history.cleaned = history.residuals + settings->lookback;
    double *next = history.cleaned + settings->lookback;
    for (size_t s = 0; s < settings->season_count; s++) {
        history.chance_effects[s] = next;
        history.amount_effects[s] = next + settings->seasons[s];
        next += 2 * settings->seasons[s];
    }
    return history;
}

void history_clear(History *history)
{
    g_clear_pointer(&history->chances, g_free);
}

/* False if a value is negative. */
VECTORISED static bool count_sales(History *history)
{
    const double *values = history->values;
    double present = 0, sales = 0, sum = 0, negatives = 0, fractions = 0;
#pragma omp simd reduction(+ : present, sales, sum, negatives, fractions)
    for (size_t t = 0; t < history->count; t++) {
        present += values[t] >= 0 ? 1.0 : 0.0;
        sales += values[t] > 0 ? 1.0 : 0.0;
        sum += values[t] > 0 ? values[t] : 0.0;
        negatives += values[t] < 0 ? 1.0 : 0.0;
        fractions += values[t] > floor(values[t]) ? 1.0 : 0.0;
    }
    history->present = present;
    history->sales = sales;
    history->whole = fractions == 0;
    history->floor = history->whole ? 0.5 : 0;
    history->chance = (sales + 0.25) / (present + 0.5);
    history->amount = sum / fmax(sales, 1) - history->floor;
    return negatives == 0 && isfinite(sum);
}

/* A few enormous values are taken for mistakes, and count as small sales. False if there are none. */
VECTORISED static bool remove_spikes(History *history)
{
    const double *values = history->values;
    double mean = history->amount + history->floor, small = 0, sum = 0, spikes = 0;
#pragma omp simd reduction(+ : small, sum)
    for (size_t t = 0; t < history->count; t++) {
        double value = values[t] <= mean ? values[t] : 0.0;
        small += value > 0 ? 1.0 : 0.0;
        sum += value;
    }
    double usual = history->whole ? round(sum / small) : sum / small, limit = SPIKE_RATIO * usual;
#pragma omp simd reduction(+ : spikes)
    for (size_t t = 0; t < history->count; t++)
        spikes += values[t] > limit ? 1.0 : 0.0;
    if (spikes == 0 || spikes > MOST_SPIKES || spikes * SALES_PER_SPIKE > history->sales)
        return false;
    for (size_t t = 0; t < history->count; t++)
        history->cleaned[t] = values[t] > limit ? usual : values[t];
    history->values = history->cleaned;
    return true;
}

static void find_first_and_last(History *history)
{
    history->since_first = history->present;
    history->since_last = 0;
    for (const double *value = history->values; !(*value > 0); value++)
        history->since_first -= *value == 0;
    for (const double *value = history->values + history->count - 1; !(*value > 0); value--)
        history->since_last += *value == 0;
}

/* No profile may take away more of a chance, or of its opposite, than its few cycles can justify. */
static inline double move_chance(const History *history, double chance, double change)
{
    return CLAMP(chance + change, 0.02 * history->chance, 0.98 + 0.02 * history->chance);
}

static inline double factor_of(double effect)
{
    return MAX(1 + effect, LEAST_FACTOR);
}

static inline Usual shared_usual(const History *history, size_t phase)
{
    const SharedProfile *shared = &history->settings->shared;
    double chance = history->chance, change = chance * (1 - chance) * shared->odds[phase];
    /* Sizes that hardly vary cannot be following the others' season. */
    double part = MIN(history->variation * 4, 1);
    return (Usual){move_chance(history, chance, CLAMP(change, -0.8 * chance, 0.8 * (1 - chance))),
                   factor_of(part * shared->sizes[phase])};
}

Usual history_usual(const History *history, int64_t index, size_t seasons)
{
    const HistorySettings *settings = history->settings;
    Usual usual = shared_usual(history, season_phase(index, settings->shared.period));
    for (size_t s = 0; s < seasons; s++) {
        size_t phase = season_phase(index, settings->seasons[s]);
        usual.chance = move_chance(history, usual.chance, history->chance_effects[s][phase]);
        usual.factor *= factor_of(history->amount_effects[s][phase]);
    }
    return usual;
}

/* Sets each residual to the relative error of the usual amount, or NaN, and returns their sum of squares. */
VECTORISED static double compare_amounts(History *history)
{
    const double *values = history->values, *factors = history->factors;
    double squares = 0, floor = history->floor, amount = history->amount, *residuals = history->residuals;
#pragma omp simd reduction(+ : squares)
    for (size_t t = 0; t < history->count; t++) {
        double residual = (values[t] - floor) / (amount * factors[t]) - 1;
        residuals[t] = values[t] > 0 ? residual : NAN;
        squares += values[t] > 0 ? residual * residual : 0.0;
    }
    return squares;
}

static double variation_of(const History *history, double squares)
{
    return history->steady ? sqrt(squares / history->sales)
                           : sqrt((squares + PRIOR_VARIANCE) / history->sales);
}

static void apply_shared_season(History *history)
{
    for (size_t t = 0; t < history->count; t++)
        history->factors[t] = 1;
    double squares = compare_amounts(history), variance = squares / history->sales;
    /* A count is taken to vary at least as a Poisson one does. */
    variance = history->whole ? fmax(variance, 1 / history->amount) : variance;
    history->steady =
        history->sales == history->present && variance * STEADY_DEVIATIONS * STEADY_DEVIATIONS < 1;
    history->variation = variation_of(history, squares);
    size_t period = history->settings->shared.period;
    for (size_t start = 0; start < MIN(period, history->count); start++) {
        Usual usual = shared_usual(history, season_phase(history->first + (int64_t)start, period));
        for (size_t t = start; t < history->count; t += period) {
            history->chances[t] = usual.chance;
            history->factors[t] = usual.factor;
        }
    }
}

static void apply_own_season(History *history, size_t season)
{
    size_t period = history->settings->seasons[season], count = history->count;
    double *chance_effects = history->chance_effects[season],
           *amount_effects = history->amount_effects[season];
    compare_amounts(history);
    profile_estimate(history->residuals, count, history->first, period, amount_effects);
    for (size_t t = 0; t < count; t++)
        history->residuals[t] = (history->values[t] > 0 ? 1 : history->values[t]) - history->chances[t];
    profile_estimate(history->residuals, count, history->first, period, chance_effects);
    for (size_t t = 0, phase = season_phase(history->first, period); t < count; t++) {
        history->chances[t] = move_chance(history, history->chances[t], chance_effects[phase]);
        history->factors[t] *= factor_of(amount_effects[phase]);
        phase = phase + 1 == period ? 0 : phase + 1;
    }
}

/* Compares discounted sums of what happened with those of what is usual. Missing steps age nothing. */
VECTORISED static void smooth(History *history)
{
    double steps[HISTORY_RATES] = {0}, sales[HISTORY_RATES] = {0}, usual_sales[HISTORY_RATES] = {0};
    double surplus[HISTORY_RATES] = {0}, usual_amounts[HISTORY_RATES] = {0};
    for (size_t t = 0; t < history->count; t++) {
        if (isnan(history->values[t]))
            continue;
        double sold = history->values[t] > 0, chance = history->chances[t],
               usual = sold * history->factors[t];
        double extra = sold * (history->values[t] - history->floor) / history->amount - usual;
#pragma omp simd
        for (size_t r = 0; r < HISTORY_RATES; r++) {
            /* The tiny terms keep long silences from decaying into slow subnormal numbers. */
            steps[r] = kept[r] * steps[r] + 1;
            sales[r] = kept[r] * sales[r] + (sold + 1e-100);
            usual_sales[r] = kept[r] * usual_sales[r] + chance;
            surplus[r] = kept[r] * surplus[r] + (extra + 1e-100);
            usual_amounts[r] = kept[r] * usual_amounts[r] + (usual + 1e-100);
        }
    }
    for (size_t r = 0; r < HISTORY_RATES; r++) {
        history->log_odds[r] =
            log((sales[r] + PRIOR_SALES) / (usual_sales[r] + PRIOR_SALES) *
                (steps[r] - usual_sales[r] + PRIOR_SALES) / (steps[r] - sales[r] + PRIOR_SALES));
        history->log_amounts[r] = log1p(surplus[r] / (usual_amounts[r] + PRIOR_SALES));
    }
}

bool history_read(History *history, const Origin *origin)
{
    Origin last;
    if (!origin_rewind(origin, &last))
        return false;
    const Track *track = origin->track;
    history->first = MAX(last.index + 1 - (int64_t)history->settings->lookback, track->first);
    history->count = (size_t)(last.index + 1 - history->first);
    history->values = track->values + (history->first - track->first);
    if (!count_sales(history))
        return false;
    if (history->sales == 0)
        return true;
    if (remove_spikes(history))
        count_sales(history);
    find_first_and_last(history);
    apply_shared_season(history);
    for (size_t s = 0; s < history->settings->season_count; s++)
        apply_own_season(history, s);
    history->spread = variation_of(history, compare_amounts(history));
    smooth(history);
    return true;
}
