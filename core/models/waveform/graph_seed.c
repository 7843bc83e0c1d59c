/* Finds which series lead which. Gradients reach only the edges that a graph already has, so it would hardly
 * find them itself. A series leads another if its surprises, which are what its own past does not predict, go
 * with the other's later ones more closely than chance allows. Shared trends and seasons are no surprises. */
#include <string.h>

#include "core/models/waveform/graph.h"
#include "core/tensor/gemm.h"

enum {
    LONGEST = 16384,
    SHORTEST_CUT = 1024,
    FEWEST_STEPS = 16,
    MOST_ORDER = 256,
    STEPS_PER_ORDER = 16,
    ROWS = 96
};
#define PRODUCTS 5e10    /* about a second's worth; many series are compared over fewer steps, then lags */
#define OUTLIER 4.0F     /* deviations */
#define FALSE_LEADS 0.05 /* for each series, at most about this many by chance */
#define SCORE_PER_CORRELATION 3.0F
#define LEAST_SCORE 0.05F

/* Cuts off outliers, and scales to a mean square of 1. Zeros, which stand for gaps, stay. */
static void standardise(float *x, size_t length)
{
    for (int round = 0; round < 2; round++) {
        double squares = 0, present = 0;
        for (size_t t = 0; t < length; t++) {
            squares += (double)x[t] * x[t];
            present += x[t] != 0;
        }
        double scale = squares > 0 ? sqrt(present / squares) : 0;
        for (size_t t = 0; t < length; t++)
            x[t] = (float)CLAMP(x[t] * scale, -OUTLIER, OUTLIER);
    }
}

static bool has_change(const float *values, size_t t)
{
    return t > 0 && isfinite(values[t] - values[t - 1]);
}

/* Changes have a level to fall back on in a gap, which the values may not. */
static void find_changes(float *changes, const float *values, size_t length)
{
    double sum = 0, count = 0;
    for (size_t t = 0; t < length; t++)
        if (has_change(values, t)) {
            sum += values[t] - values[t - 1];
            count++;
        }
    for (size_t t = 0; t < length; t++)
        changes[t] = has_change(values, t) ? (float)(values[t] - values[t - 1] - sum / count) : 0;
    standardise(changes, length);
}

/* The Levinson-Durbin recursion. weights[k] is that of the value k + 1 steps back. */
static void fit_autoregression(double *weights, size_t order, const float *x, size_t length)
{
    double covariances[MOST_ORDER + 1], previous[MOST_ORDER];
    for (size_t k = 0; k <= order; k++)
        covariances[k] = kernel_dot(x + k, x, length - k);
    double variance = covariances[0] * 1.0001 + 1e-9; /* keeps an exact cycle from dividing by 0 */
    for (size_t k = 0; k < order; k++) {
        double partial = covariances[k + 1];
        for (size_t j = 0; j < k; j++)
            partial -= weights[j] * covariances[k - j];
        partial /= variance;
        memcpy(previous, weights, k * sizeof *weights);
        for (size_t j = 0; j < k; j++)
            weights[j] -= partial * previous[k - 1 - j];
        weights[k] = partial;
        variance *= 1 - partial * partial;
    }
}

static void find_surprises(float *surprises, float *changes, const float *values, size_t length, size_t order)
{
    double weights[MOST_ORDER];
    find_changes(changes, values, length);
    fit_autoregression(weights, order, changes, length);
    memcpy(surprises, changes, length * sizeof(float));
    for (size_t k = 0; k < order; k++)
        kernel_add_scaled(surprises + k + 1, changes, (float)-weights[k], length - k - 1);
    for (size_t t = 0; t < length; t++)
        if (t < order || !has_change(values, t))
            surprises[t] = 0;
    standardise(surprises, length);
}

typedef struct {
    size_t series, length, lags;
    float *surprises, *squares;      /* [length][series] */
    float *sums, *peaks, *peak_lags; /* [ROWS][series] */
} Search;

/* For these followers and every leader, the sums over time of the products at this lag. */
static void multiply(const Search *search, float *table, size_t first, size_t rows, size_t lag)
{
    Matrix all = matrix_of(table, search->length, search->series);
    Matrix later = matrix_transpose(matrix_rows(all, lag, all.rows - lag));
    gemm(matrix_of(search->sums, rows, search->series), matrix_rows(later, first, rows),
         matrix_rows(all, 0, all.rows - lag), false);
}

/* Leaves in the peaks how far each pair's strongest correlation lies beyond chance. Chance is larger for
 * series that are restless at the same times, and is taken from the times that both have. */
static void weigh_pairs(const Search *search, size_t first, size_t rows)
{
    size_t count = rows * search->series;
    memset(search->peaks, 0, count * sizeof(float));
    for (size_t lag = 1; lag <= search->lags; lag++) {
        multiply(search, search->surprises, first, rows, lag);
        for (size_t i = 0; i < count; i++)
            if (fabsf(search->sums[i]) > search->peaks[i]) {
                search->peaks[i] = fabsf(search->sums[i]);
                search->peak_lags[i] = (float)lag;
            }
    }
    multiply(search, search->squares, first, rows, 0);
    float deviations = (float)sqrt(2 * log((double)(search->series * search->lags) / FALSE_LEADS));
    for (size_t i = 0; i < count; i++) {
        float chance = deviations * sqrtf(MAX(search->sums[i], (float)search->length));
        search->peaks[i] = (search->peaks[i] - chance) / (float)search->length;
    }
}

static void choose_candidates(const WaveNetwork *network, size_t follower, float *evidence, const float *lags)
{
    size_t choices = network->graph.choices, series = network->shape.series;
    float *scores = weights_values(&network->weights, network->graph.scores) + follower * choices;
    uint32_t *candidates = network->graph.candidates + follower * choices;
    evidence[follower] = 0;
    wave_keep_strongest(evidence, series, choices, scores, candidates);
    for (size_t c = 0; c < choices; c++) {
        if (scores[c] > 0)
            scores[c] = LEAST_SCORE + SCORE_PER_CORRELATION * scores[c];
        else
            candidates[c] = (follower + 1) % series;
        network->graph.lags[follower * choices + c] = (uint32_t)lags[candidates[c]];
    }
}

static void tabulate(const Search *search, const float *values, size_t stride, size_t order, float *work)
{
    for (size_t v = 0; v < search->series; v++) {
        find_surprises(work, work + search->length, values + v * stride, search->length, order);
        for (size_t t = 0; t < search->length; t++) {
            search->surprises[t * search->series + v] = work[t];
            search->squares[t * search->series + v] = work[t] * work[t];
        }
    }
}

size_t wave_seeding_steps(size_t series, size_t most_lag)
{
    return (size_t)CLAMP(PRODUCTS / (double)(series * series) / (double)most_lag, SHORTEST_CUT, LONGEST);
}

bool wave_network_seed(WaveNetwork *network, const float *values, size_t length, size_t most_lag,
                       GError **error)
{
    size_t series = network->shape.series, choices = network->graph.choices;
    if (choices == 0)
        return true;
    g_clear_pointer(&network->graph.settled, g_free);
    memset(weights_values(&network->weights, network->graph.scores), 0, series * choices * sizeof(float));
    if (length < FEWEST_STEPS)
        return true;
    double affordable = PRODUCTS / (double)(series * series);
    size_t lags = CLAMP(most_lag, 1, MIN(length, LONGEST) / 4);
    size_t steps = MIN(length, wave_seeding_steps(series, lags));
    size_t order = MIN(MIN(most_lag, MOST_ORDER), steps / STEPS_PER_ORDER);
    lags = (size_t)CLAMP(2 * affordable / (double)steps, 1, (double)MIN(lags, steps / 4));
    size_t table = steps * series, block = ROWS * series;
    g_autofree float *memory = TRY_NEW(float, 2 * (table + steps) + 3 * block, error);
    if (!memory)
        return false;
    float *blocks = memory + 2 * table;
    Search search = {series, steps, lags, memory, memory + table, blocks, blocks + block, blocks + 2 * block};
    tabulate(&search, values + length - steps, length, order, blocks + 3 * block);
    for (size_t first = 0; first < series; first += ROWS) {
        size_t rows = MIN(ROWS, series - first);
        weigh_pairs(&search, first, rows);
        for (size_t i = 0; i < rows; i++)
            choose_candidates(network, first + i, search.peaks + i * series, search.peak_lags + i * series);
    }
    return true;
}
