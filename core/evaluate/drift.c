#include "core/evaluate/drift.h"

#include <math.h>

#include "core/base/integers.h"

/* Steps this far apart share a slot, which only understates the drift of a backtest so long that it has
 * little. */
#define SLOTS 1024

/* A one-way analysis of variance by date. */
double drift_variance(const double *errors, const int64_t *indices, size_t count, size_t horizon)
{
    double sums[SLOTS] = {0}, counts[SLOTS] = {0}, total = (double)count, mean = 0, squares = 0;
    for (size_t n = 0; n < count; n++)
        mean += errors[n] / total;
    for (size_t n = 0; n < count; n++) {
        size_t slot = (size_t)floor_modulo(indices[n], SLOTS);
        sums[slot] += errors[n] - mean;
        counts[slot]++;
        squares += pow(errors[n] - mean, 2);
    }
    double between = 0, dates = 0, crowding = 0;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        between += counts[slot] > 0 ? sums[slot] * sums[slot] / counts[slot] : 0;
        dates += counts[slot] > 0;
        crowding += counts[slot] * counts[slot];
    }
    if (total <= dates)
        return 0;
    double within = (squares - between) / (total - dates), shared = (between - (dates - 1) * within) / total;
    double horizons = total * total / crowding / (double)horizon;
    return fmax(shared, 0) / fmax(horizons, 1);
}
