/* What the writers of a table's features share. Each fills its own columns of a row, and returns where the
 * next writer goes on. Stored models depend on the columns' order and meaning. */
#pragma once

#include <math.h>

/* Features are of about unit size. A missing one lies below all others, so that one split sets it apart. */
#define FEATURE_MOST 1e4
#define FEATURE_MISSING (-2e4F)

static inline float feature_of(double value)
{
    if (isnan(value))
        return FEATURE_MISSING;
    return (float)(value > FEATURE_MOST ? FEATURE_MOST : value < -FEATURE_MOST ? -FEATURE_MOST : value);
}
