#include "core/models/mstl/loess.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "core/base/simd.h"

/* Values that huddle closer than this share of a window's radius tell no slope. */
#define LEAST_SPREAD 0.05

/* The present values nearest to the position being fitted, and their weights. */
typedef struct {
    const double *positions; /* [present] ascending */
    size_t present;
    size_t first, count; /* among `positions` */
    double *weights;     /* [count] */
    bool is_centred;     /* unbroken and symmetric: all such neighbourhoods have the same weights */
} Neighbours;

/* Sets weights whose sum with the values is the fit at `at`. */
static inline void weigh(const Loess *loess, Neighbours *near, double at)
{
    const double *positions = near->positions + near->first;
    double *weights = near->weights;
    size_t count = near->count, widening = (loess->window - count) / 2;
    double radius = MAX(at - positions[0], positions[count - 1] - at) + (double)widening;
    /* Beside a gap the nearest values may lie almost as far off as the farthest, and must still count. */
    if (positions[count - 1] - positions[0] >= (double)count || count < 3)
        radius += 1;
    double inverse = 1 / radius, total = 0, first = 0, second = 0;
#pragma omp simd reduction(+ : total, first, second)
    for (size_t k = 0; k < count; k++) {
        double u = (positions[k] - at) * inverse, w = 1 - fabs(u * u * u);
        weights[k] = w = w * w * w;
        total += w;
        first += w * u;
        second += w * u * u;
    }
    double share = 1 / total, mean = first * share, variance = second * share - mean * mean;
    double tilt = loess->degree && variance > LEAST_SPREAD * LEAST_SPREAD ? -mean / variance : 0;
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        weights[k] *= share * (1 + tilt * ((positions[k] - at) * inverse - mean));
}

static inline void move_to(const Loess *loess, Neighbours *near, double at)
{
    const double *positions = near->positions;
    while (near->first + near->count < near->present &&
           positions[near->first + near->count] - at < at - positions[near->first])
        near->first++;
    double left = at - positions[near->first], right = positions[near->first + near->count - 1] - at;
    bool is_centred = left == right && left + right + 1 == (double)near->count;
    if (!is_centred || !near->is_centred)
        weigh(loess, near, at);
    near->is_centred = is_centred;
}

static inline double fit_one(const Neighbours *near, const double *packed)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < near->count; k++)
        sum += near->weights[k] * packed[near->first + k];
    return sum;
}

static inline void fit_lanes(const Neighbours *near, Lanes series, double *restrict out)
{
    for (size_t l = 0; l < series.lanes; l++)
        out[l] = 0;
    for (size_t k = 0; k < near->count; k++) {
        const double *row = series.values + (ptrdiff_t)near->positions[near->first + k] * series.stride;
        for (size_t l = 0; l < series.lanes; l++)
            out[l] += near->weights[k] * row[l];
    }
}

/* Fills the rows between `from` and the one `gap` rows on. */
static inline void join(Lanes series, double *from, size_t gap)
{
    for (size_t l = 0; l < series.lanes && gap > 1; l++) {
        double start = from[l], slope = (from[gap * series.stride + l] - start) / (double)gap;
        for (int k = 1; k < (int)gap; k++)
            from[k * series.stride + l] = start + slope * k;
    }
}

VECTORISED void loess_smooth(const Loess *loess, Lanes series, double *out)
{
    g_autofree double *positions = g_new(double, 3 * series.count + 1);
    double *packed = positions + series.count;
    size_t present = 0, last = series.count + 2 * loess->margin - 1;
    for (size_t p = 0; p < series.count; p++) {
        positions[present] = (double)p;
        packed[present] = series.values[p * series.stride];
        present += !isnan(series.values[p * series.stride]);
    }
    if (present == 0) {
        for (size_t row = 0; row <= last; row++)
            for (size_t l = 0; l < series.lanes; l++)
                out[row * series.stride + l] = NAN;
        return;
    }
    Neighbours near = {positions, present, .count = MIN(loess->window, present),
                       .weights = packed + series.count};
    for (size_t row = 0, gap = 0;; gap = MIN(loess->jump, last - row), row += gap) {
        move_to(loess, &near, (double)row - (double)loess->margin);
        if (series.lanes == 1)
            out[row * series.stride] = fit_one(&near, packed);
        else
            fit_lanes(&near, series, out + row * series.stride);
        join(series, out + (row - gap) * series.stride, gap);
        if (row == last)
            break;
    }
}
