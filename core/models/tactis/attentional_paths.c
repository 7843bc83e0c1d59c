/* GCC keeps sums in vector registers only if they are scalars of a loop over the paths, around a loop that
 * surely runs. `shared` is a constant wherever these are inlined. */
#include "core/models/tactis/attentional_paths.h"

#include "core/models/tactis/attentional_attend.h"

FAST_INLINE void find_top(PathHead *restrict head, bool shared)
{
    const float *restrict drawn = head->drawn, *restrict bases = head->bases;
    size_t slots = head->slots;
#pragma omp simd
    for (size_t p = 0; p < KALMAN_PATHS; p++) {
        float top = head->top[p], slope = head->slopes[p];
        size_t j = 0;
        do {
            float score = bases[shared ? j : j * KALMAN_PATHS + p] + slope * drawn[j * KALMAN_PATHS + p];
            top = score > top ? score : top;
        } while (++j < slots);
        head->top[p] = top;
    }
}

VECTORISED void paths_find_top(PathHead *head)
{
    if (head->shared)
        find_top(head, true);
    else
        find_top(head, false);
}

FAST_INLINE void weigh(PathHead *restrict head, Matrix values, float sums[restrict][KALMAN_PATHS],
                       bool shared)
{
    const float *restrict drawn = head->drawn, *restrict bases = head->bases, *rows[PATHS_SUMS];
    size_t slots = head->slots;
    for (size_t d = 0; d < PATHS_SUMS; d++)
        rows[d] = values.data + MIN(d, values.rows - 1) * values.stride;
#pragma omp simd
    for (size_t p = 0; p < KALMAN_PATHS; p++) {
        float top = head->top[p], slope = head->slopes[p], total = 0, level_sum = 0;
        float s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
        size_t j = 0;
        do {
            float level = drawn[j * KALMAN_PATHS + p];
            float weight = softmax_term(bases[shared ? j : j * KALMAN_PATHS + p] + slope * level - top);
            total += weight;
            level_sum += weight * level;
            s0 += weight * rows[0][j], s1 += weight * rows[1][j], s2 += weight * rows[2][j];
            s3 += weight * rows[3][j], s4 += weight * rows[4][j], s5 += weight * rows[5][j];
            s6 += weight * rows[6][j], s7 += weight * rows[7][j];
        } while (++j < slots);
        head->total[p] = total, head->level_sum[p] = level_sum;
        sums[0][p] = s0, sums[1][p] = s1, sums[2][p] = s2, sums[3][p] = s3;
        sums[4][p] = s4, sums[5][p] = s5, sums[6][p] = s6, sums[7][p] = s7;
    }
}

VECTORISED void paths_weigh(PathHead *head, Matrix values, float sums[][KALMAN_PATHS])
{
    if (head->shared)
        weigh(head, values, sums, true);
    else
        weigh(head, values, sums, false);
}
