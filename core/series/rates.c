#include "core/series/rates.h"

#include <math.h>

#include "core/base/memory.h"

Series *rates_of(const Series *counter, const Timeline *timeline, GError **error)
{
    size_t count = counter->count - 1, size = sizeof(Series) + count * sizeof(double);
    Series *rates = (Series *)TRY_NEW(char, size, error);
    if (!rates)
        return NULL;
    *rates = (Series){counter->item, counter->field, count, counter->times + 1, (double *)(rates + 1)};
    double unit = timeline->counts_steps ? 1 : (double)SECOND;
    for (size_t k = 0; k < count; k++) {
        double before = counter->values[k], after = counter->values[k + 1];
        double increase = after >= before ? after - before : fmax(after, 0);
        rates->values[k] = increase / ((double)(counter->times[k + 1] - counter->times[k]) / unit);
    }
    return rates;
}

double rates_mean(const Series *rates, size_t first, size_t count, const Grid *grid)
{
    const int64_t *readings = rates->times - 1;
    size_t end = first + count;
    /* A rate that spans an outage tells of other steps than this one. */
    if ((double)(readings[first + 1] - readings[first]) > period_length(grid->period))
        first++;
    double increase = 0;
    for (size_t k = first; k < end; k++)
        increase += rates->values[k] * (double)(readings[k + 1] - readings[k]);
    return increase / (double)(readings[end] - readings[first]);
}
