/* Locally weighted regression on equally spaced values (Cleveland 1979), with tricube weights. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t window; /* how many of the nearest present values a fit takes; odd, at least 3 */
    int degree;    /* 0 or 1 */
    size_t jump;   /* fits are made this many positions apart, and joined by straight lines; at least 1 */
    size_t margin; /* how many positions are also estimated before the first and after the last */
} Loess;

/* Series side by side that lack values (NaN) at the same positions, and so share their weights. */
typedef struct {
    const double *values; /* lane l at position p is values[p * stride + l] */
    size_t count, lanes, stride;
} Lanes;

/* Fills out[(margin + p) * stride + l] for p from -margin to count + margin - 1, also where a value is
 * missing. Lanes with no value at all get NaN. */
void loess_smooth(const Loess *loess, Lanes series, double *out);
