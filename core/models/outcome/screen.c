#include "core/models/outcome/screen.h"

#include <cblas.h>
#include <math.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/statistics.h"
#include "core/models/outcome/table_loss.h"

#define RANKED_VALUES 256
#define MOST_ROWS 6000
#define BINS 6

#define SAME 0.9999

void ranks_learn(const float *values, size_t count, size_t stride, float *knots)
{
    double sample[RANKED_VALUES] = {0};
    size_t found = 0;
    for (size_t k = 0; k < count && found < RANKED_VALUES; k++)
        if (!isnan(values[k * stride]))
            sample[found++] = CLAMP(values[k * stride], -1e37F, 1e37F);
    sort_doubles(sample, found);
    for (size_t k = 0; k < RANK_KNOTS; k++)
        knots[k] = (float)sorted_quantile(sample, MAX(found, 1), (double)k / (RANK_KNOTS - 1));
}

float rank_among(const float *knots, float value)
{
    int below = 0, within = 0;
#pragma omp simd reduction(+ : below, within)
    for (int k = 0; k < RANK_KNOTS; k++) {
        below += knots[k] < value;
        within += knots[k] <= value;
    }
    float place = (float)(below + within - 1) / 2;
    if (below == within && below > 0 && below < RANK_KNOTS)
        place += (value - knots[below - 1]) / (knots[below] - knots[below - 1]) - 0.5F;
    return place / (RANK_KNOTS - 1) - 0.5F;
}

double screen_seconds(size_t rows, size_t width)
{
    return 4e-8 * (double)MIN(rows, MOST_ROWS) * (double)width;
}

/* Fills ranks[count], with NaN where the value is. */
static void rank_column(const ScreenTable *table, size_t column, float *ranks)
{
    float knots[RANK_KNOTS];
    for (size_t r = 0; r < table->count; r++)
        ranks[r] = table->rows[r][column];
    ranks_learn(ranks, table->count, 1, knots);
    for (size_t r = 0; r < table->count; r++)
        ranks[r] = isnan(ranks[r]) ? NAN : rank_among(knots, ranks[r]);
}

/* The share of the targets' variance that bins of the ranks explain, less what they would by chance. */
static double relevance(const ScreenTable *table, const float *ranks)
{
    double explained = 0, variance = 0, count = (double)table->count;
    for (size_t o = 0; o < table->outputs; o++) {
        double sums[BINS + 1] = {0}, counts[BINS + 1] = {0}, total = 0, squares = 0;
        for (size_t r = 0; r < table->count; r++) {
            int bin = isnan(ranks[r]) ? BINS : MIN((int)((ranks[r] + 0.5F) * BINS), BINS - 1);
            double target = table_target(table->labels[r], o, table->outputs);
            sums[bin] += target;
            counts[bin]++;
            total += target;
            squares += target * target;
        }
        double mean = total / count, own = squares / count - mean * mean;
        for (size_t b = 0; b <= BINS; b++)
            explained += counts[b] > 0 ? counts[b] * pow(sums[b] / counts[b] - mean, 2) - own : 0;
        variance += own * count;
    }
    return variance > 0 ? explained / variance : 0;
}

/* Centres the ranks and gives them a length of 1. False if they never vary. Where the values that are present
 * are all the same, it is their presence that counts. */
static bool normalise(float *ranks, size_t count)
{
    float low = INFINITY, high = -INFINITY;
    double sum = 0;
    for (size_t r = 0; r < count; r++) {
        low = ranks[r] < low ? ranks[r] : low;
        high = ranks[r] > high ? ranks[r] : high;
    }
    for (size_t r = 0; r < count; r++) {
        ranks[r] = isnan(ranks[r]) ? (float)(low == high) : ranks[r];
        sum += ranks[r];
    }
    for (size_t r = 0; r < count; r++)
        ranks[r] -= (float)(sum / (double)count);
    float length = sqrtf(cblas_sdot((int)count, ranks, 1, ranks, 1));
    if (length < 1e-4F)
        return false;
    cblas_sscal((int)count, 1 / length, ranks, 1);
    return true;
}

static int64_t most_telling_first(const void *relevances, size_t column)
{
    return (int64_t)(-1e12 * ((const double *)relevances)[column]);
}

bool screen_columns(const ScreenTable *whole, size_t most, uint32_t *picks, size_t *count, GError **error)
{
    ScreenTable table = *whole;
    size_t rows = table.count = MIN(table.count, MOST_ROWS);
    g_autofree float *kept = TRY_NEW(float, (MIN(most, table.width) + 1) * rows, error);
    g_autofree double *relevances = TRY_NEW(double, table.width, error);
    if (!kept || !relevances)
        return false;
    for (size_t c = 0; c < table.width; c++) {
        rank_column(&table, c, kept);
        relevances[c] = relevance(&table, kept);
    }
    g_autofree Ranked *order = order_by_key(table.width, most_telling_first, relevances, error);
    double limit = table.width > most ? table.alike : SAME;
    *count = 0;
    for (size_t c = 0; order && c < table.width && *count < most; c++) {
        float *ranks = kept + *count * rows;
        rank_column(&table, order[c].position, ranks);
        bool is_new = normalise(ranks, rows);
        for (size_t k = 0; is_new && k < *count; k++)
            is_new = fabsf(cblas_sdot((int)rows, ranks, 1, kept + k * rows, 1)) < limit;
        if (is_new)
            picks[(*count)++] = (uint32_t)order[c].position;
    }
    return order != NULL;
}
