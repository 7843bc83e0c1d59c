/* The sampler's inner loops: attention over a block of paths, one to each lane of a vector. */
#pragma once

#include "core/models/tactis/attentional_kalman.h"
#include "core/tensor/gemm.h"

enum { PATHS_SUMS = 8 };

/* One head's attention for one target. A slot's score is its base, plus the slope times its level. */
typedef struct {
    size_t slots;       /* at least 1 */
    const float *drawn; /* [slots][KALMAN_PATHS] the levels */
    const float *bases; /* [slots] if the paths share them, or else as `drawn` */
    bool shared;
    float slopes[KALMAN_PATHS], top[KALMAN_PATHS], total[KALMAN_PATHS], level_sum[KALMAN_PATHS];
} PathHead;

/* Raises `top` to the largest score. */
void paths_find_top(PathHead *head);
/* Sums the first PATHS_SUMS rows of values[., slots], weighted by exp(score - top), and sets `total` and
 * `level_sum` likewise. */
void paths_weigh(PathHead *head, Matrix values, float sums[][KALMAN_PATHS]);
