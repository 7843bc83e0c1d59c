/* The spacing that lies behind the gaps between points, when some points are absent, stray or a little late.
 * Gaps are in any one unit, and ascend. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t *values; /* [count] */
    size_t count;
} Gaps;

void integers_sort(int64_t *values, size_t count);

/* These need at least one gap. */
int64_t gaps_median(Gaps gaps);
/* Their mean, in which a rare outage counts as an ordinary long gap. The median would follow bursts. */
double gaps_usual_length(Gaps gaps);
int64_t gaps_common_divisor(Gaps gaps);
/* Whether all but a few strays are positive multiples of `spacing`, give or take that share of it. */
bool gaps_fit(Gaps gaps, double spacing, double tolerance);
/* The longest usual gap of which the others are exact multiples; 0 if there is none. */
int64_t gaps_exact_spacing(Gaps gaps);
/* The same, allowing for jitter; 0 if there is none. */
double gaps_rough_spacing(Gaps gaps);
