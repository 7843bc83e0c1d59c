#include "core/models/linear/moments.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

#define EDGE_BATCH 32

bool moments_start(Moments *moments, size_t lookback, size_t horizon, GError **error)
{
    size_t width = lookback + horizon;
    *moments = (Moments){.lookback = lookback, .width = width};
    moments->gram = TRY_NEW(double, (lookback * width), error);
    moments->spread = TRY_NEW(double, width, error);
    moments->edges = TRY_NEW(double, 2 * EDGE_BATCH * width, error);
    return moments->gram && moments->spread && moments->edges;
}

void moments_clear(Moments *moments)
{
    g_free(moments->gram);
    g_free(moments->spread);
    g_free(moments->edges);
    *moments = (Moments){0};
}

/* Until moments_finish, row 0 of `gram` holds its final sums, and each later entry its step from the entry
 * above and to the left. */
static void flush_edges(Moments *moments)
{
    int width = (int)moments->width, rows = (int)moments->lookback - 1;
    for (size_t side = 0; side < 2 && moments->edge_count > 0 && rows > 0; side++) {
        const double *edges = moments->edges + side * EDGE_BATCH * moments->width;
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, width - 1, (int)moments->edge_count,
                    side ? 1 : -1, edges, width, edges, width, 1, moments->gram + width + 1, width);
    }
    moments->edge_count = 0;
}

static void window_deviations(const double *values, size_t windows, size_t lookback, double *out)
{
    double sum = 0, squares = 0;
    for (size_t t = 0; t < windows + lookback - 1; t++) {
        sum += values[t];
        squares += values[t] * values[t];
        if (t + 1 < lookback)
            continue;
        size_t window = t + 1 - lookback;
        double mean = sum / (double)lookback;
        out[window] = sqrt(fmax(squares / (double)lookback - mean * mean, 0));
        sum -= values[window];
        squares -= values[window] * values[window];
    }
}

void moments_add(Moments *moments, const double *values, size_t count, double *scratch)
{
    size_t width = moments->width;
    if (count < width)
        return;
    size_t windows = count - width + 1;
    window_deviations(values, windows, moments->lookback, scratch);
    moments->spread_squared += dot_product(scratch, scratch, windows);
    for (size_t j = 0; j < width; j++) {
        moments->gram[j] += dot_product(values, values + j, windows);
        moments->spread[j] += dot_product(scratch, values + j, windows);
    }
    double *start = moments->edges + moments->edge_count * width;
    memcpy(start, values, (width - 1) * sizeof *values);
    memcpy(start + EDGE_BATCH * width, values + windows, (width - 1) * sizeof *values);
    if (++moments->edge_count == EDGE_BATCH)
        flush_edges(moments);
}

void moments_finish(Moments *moments)
{
    flush_edges(moments);
    size_t width = moments->width;
    double *gram = moments->gram;
    for (size_t i = 1; i < moments->lookback; i++) {
        for (size_t j = i; j < width; j++)
            gram[i * width + j] += gram[(i - 1) * width + j - 1];
        for (size_t j = 0; j < i; j++)
            gram[i * width + j] = gram[j * width + i];
    }
}
