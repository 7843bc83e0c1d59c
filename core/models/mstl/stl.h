/* Seasonal-trend decomposition by loess: STL (Cleveland et al. 1990) for one season, and MSTL (Bandara et al.
 * 2021) for several. Values may be NaN; the components have a value at every step. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t period; /* at least 2, and at most half the number of values */
    size_t window; /* how many cycles shape the season at any one time; odd, at least 3 */
} StlSeason;

/* Fills seasonal[count] and trend[count]. At least one value must be present. The season is locally constant
 * from cycle to cycle, the trend locally linear, and the other settings are those that the paper advises. */
void stl_decompose(const double *values, size_t count, StlSeason season, double *seasonal, double *trend);

/* Takes at least one season, in ascending order. Fills seasonal[season_count][count] and trend[count], and
 * takes the seasons out of `values`. */
void stl_remove_seasons(double *values, size_t count, const StlSeason *seasons, size_t season_count,
                        double *seasonal, double *trend);
