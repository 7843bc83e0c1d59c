/* Principal components of the errors, kept only where they stand above what noise would give, and one more
 * factor shared equally by all series, which makes up the mean correlation that totals depend on. */
#include "core/evaluate/factors.h"

#include <cblas.h>
#include <math.h>

#include "core/base/memory.h"
#include "core/base/random.h"

#define MOST_CELLS 2000000
#define MOST_TIMES 4096
#define COMPONENTS (COPULA_MAX_FACTORS - 1)
#define POWER_ROUNDS 30

/* Each series' mean score at each of the newest held-out times, scaled to length 1; 0 where it has none. */
typedef struct {
    size_t tracks, times;
    size_t filled;  /* rows that are not all zero */
    float *rows;    /* [tracks][times] */
    float *vectors; /* [COMPONENTS][tracks] */
    double values[COMPONENTS];
    size_t components;
} ErrorTable;

static void table_clear(ErrorTable *table)
{
    g_free(table->rows);
    g_free(table->vectors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ErrorTable, table_clear)

static void table_normalise(ErrorTable *table, const float *counts)
{
    for (size_t t = 0; t < table->tracks; t++) {
        float *row = table->rows + t * table->times;
        for (size_t k = 0; k < table->times; k++)
            row[k] /= fmaxf(counts[t * table->times + k], 1);
        float length = cblas_snrm2((int)table->times, row, 1);
        if (length > 0)
            cblas_sscal((int)table->times, 1 / length, row, 1);
        table->filled += length > 0;
    }
}

static bool table_fill(ErrorTable *table, const Backtest *backtest, const float *scores, GError **error)
{
    int64_t end = INT64_MIN, held = 1;
    for (size_t o = 0; o < backtest->count; o++) {
        end = MAX(end, track_end(backtest->origins[o].track));
        held = MAX(held, track_end(backtest->origins[o].track) - backtest->origins[o].index - 1);
    }
    table->tracks = backtest->panel->track_count;
    table->times = MIN((size_t)held, CLAMP(MOST_CELLS / table->tracks, 16, MOST_TIMES));
    table->rows = TRY_NEW(float, table->tracks * table->times, error);
    table->vectors = TRY_NEW(float, COMPONENTS * table->tracks, error);
    g_autofree float *counts = TRY_NEW(float, table->tracks * table->times, error);
    if (!table->rows || !table->vectors || !counts)
        return false;
    for (size_t o = 0; o < backtest->count; o++) {
        size_t row = backtest_track(backtest, o) * table->times;
        for (size_t step = 0; step < backtest->horizon; step++) {
            size_t age = (size_t)(end - backtest->origins[o].index - 2 - (int64_t)step);
            float score = scores[o * backtest->horizon + step];
            if (age < table->times && !isnan(score)) {
                table->rows[row + age] += score;
                counts[row + age]++;
            }
        }
    }
    table_normalise(table, counts);
    return true;
}

/* The mean correlation between two different series. */
static double mean_correlation(const ErrorTable *table)
{
    double squares = 0, filled = (double)table->filled;
    for (size_t k = 0; k < table->times; k++) {
        double sum = 0;
        for (size_t t = 0; t < table->tracks; t++)
            sum += table->rows[t * table->times + k];
        squares += sum * sum;
    }
    return filled > 1 ? (squares - filled) / (filled * (filled - 1)) : 0;
}

/* Finds the strongest component by power iteration, takes it out of the rows, and returns its variance. */
static double extract_component(ErrorTable *table, float *vector)
{
    int tracks = (int)table->tracks, times = (int)table->times;
    float course[MOST_TIMES];
    Random random = {table->components};
    for (int t = 0; t < tracks; t++)
        vector[t] = (float)(1 + random_normal(&random));
    for (int round = 0; round < POWER_ROUNDS; round++) {
        cblas_sgemv(CblasRowMajor, CblasTrans, tracks, times, 1, table->rows, times, vector, 1, 0, course, 1);
        float length = cblas_snrm2(times, course, 1);
        if (!(length > 1e-6F))
            return 0;
        cblas_sscal(times, 1 / length, course, 1);
        cblas_sgemv(CblasRowMajor, CblasNoTrans, tracks, times, 1, table->rows, times, course, 1, 0, vector,
                    1);
    }
    cblas_sger(CblasRowMajor, tracks, times, -1, vector, 1, course, 1, table->rows, times);
    return cblas_sdot(tracks, vector, 1, vector, 1);
}

/* Keeps components while they exceed the largest that independent series would show (Marchenko and Pastur).
 * Returns the variance per series that is left to noise. */
static double extract_components(ErrorTable *table, double independent_times)
{
    double filled = (double)table->filled, left = filled;
    while (table->components < COMPONENTS && table->components + 1 < table->filled) {
        double rest = filled - (double)table->components;
        double value = extract_component(table, table->vectors + table->components * table->tracks);
        if (value < 0.01 || value <= left / rest * pow(1 + sqrt(rest / independent_times), 2))
            break;
        table->values[table->components++] = value;
        left -= value;
    }
    return fmax(left, 0) / fmax(filled - (double)table->components, 1);
}

/* Returns the mean correlation that these loadings give. */
static double set_component_loadings(Copula *copula, const ErrorTable *table, double noise)
{
    double pairs = 0, filled = (double)table->filled;
    for (size_t c = 0; c < table->components; c++) {
        double sum = 0, shrink = sqrt(fmax(1 - noise / table->values[c], 0));
        for (size_t t = 0; t < table->tracks; t++) {
            double loading = shrink * table->vectors[c * table->tracks + t];
            copula->loadings[t * copula->factors + c] = (float)loading;
            sum += loading;
            pairs -= loading * loading;
        }
        pairs += sum * sum;
    }
    return filled > 1 ? pairs / (filled * (filled - 1)) : 0;
}

/* A series without errors of its own, such as a new one, behaves as the average one does. */
static void set_shared_loadings(Copula *copula, const ErrorTable *table, double shared)
{
    float average[COMPONENTS] = {0};
    for (size_t t = 0; t < table->tracks; t++)
        for (size_t c = 0; c < table->components; c++)
            average[c] += copula->loadings[t * copula->factors + c] / (float)table->filled;
    int components = (int)table->components;
    for (size_t t = 0; t <= table->tracks; t++) {
        float *row = copula->loadings + t * copula->factors;
        if (cblas_sasum(components, row, 1) == 0)
            cblas_scopy(components, average, 1, row, 1);
        row[components] = (float)sqrt(fmax(fmin(shared, 1 - cblas_sdot(components, row, 1, row, 1)), 0));
    }
}

bool factors_fit(Copula *copula, const Backtest *backtest, const float *scores, double memory, GError **error)
{
    g_auto(ErrorTable) table = {0};
    if (!table_fill(&table, backtest, scores, error))
        return false;
    double correlation = mean_correlation(&table);
    double noise = extract_components(&table, fmax((double)table.times / memory, 1));
    copula->factors = table.components + 1;
    copula->loadings = TRY_NEW(float, (table.tracks + 1) * copula->factors, error);
    if (!copula->loadings)
        return false;
    set_shared_loadings(copula, &table, correlation - set_component_loadings(copula, &table, noise));
    return true;
}
