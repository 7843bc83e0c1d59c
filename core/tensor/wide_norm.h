/* Layer norm and sums of narrow rows. The norm takes LANES rows together, so that their sums and roots share
 * vectors. */
#pragma once

#include "core/tensor/wide_vector.h"

#define NORM_EPSILON 1e-5F

typedef struct {
    size_t first, rows;
} RowBlock;

INLINE Vector load_sum(const RowNorm *norm, size_t row, size_t column, size_t count)
{
    size_t at = row * norm->width + column;
    return norm->branch ? load(norm->x + at, count) + load(norm->branch + at, count)
                        : load(norm->x + at, count);
}

INLINE Vector load_standard(const RowNorm *norm, size_t row, size_t column, size_t count)
{
    return (load_sum(norm, row, column, count) - norm->means[row]) * norm->inverses[row];
}

INLINE Vector load_gain(const RowNorm *norm, size_t column, size_t count)
{
    return norm->gain ? load(norm->gain + column, count) : splat(1);
}

INLINE void add_values(const RowNorm *norm, RowBlock block, Vector *sums, size_t column, size_t count)
{
    for (size_t i = 0; i < block.rows; i++)
        sums[i] = load_sum(norm, block.first + i, column, count) + (column ? sums[i] : (Vector){0});
}

INLINE void add_squares(const RowNorm *norm, RowBlock block, Vector *sums, size_t column, size_t count)
{
    Vector ones = splat(1), inside = load((const float *)&ones, count);
    for (size_t i = 0; i < block.rows; i++) {
        Vector centred =
            load_sum(norm, block.first + i, column, count) - inside * norm->means[block.first + i];
        sums[i] = centred * centred + (column ? sums[i] : (Vector){0});
    }
}

INLINE void write_normed(const RowNorm *norm, RowBlock block, float *y, size_t column, size_t count)
{
    Vector gain = load_gain(norm, column, count);
    Vector shift = norm->shift ? load(norm->shift + column, count) : (Vector){0};
    for (size_t row = block.first; row < block.first + block.rows; row++)
        store(y + row * norm->width + column, count, load_standard(norm, row, column, count) * gain + shift);
}

INLINE RowBlock block_at(size_t first, size_t end)
{
    return (RowBlock){first, MIN(LANES, end - first)};
}

/* Each block's sums are one long chain, so several blocks go through each stage together. */
TARGET static void norm_rows(RowNorm norm, float *y)
{
    enum { BAND = 64 };
    Vector sums[LANES] = {0};
    float share = 1 / (float)norm.width;
    for (size_t band = 0; band < norm.rows; band += BAND) {
        size_t end = MIN(band + BAND, norm.rows);
        for (size_t first = band; first < end; first += LANES) {
            FOR_STRIPS(norm.width, add_values, &norm, block_at(first, end), sums);
            store(norm.means + first, LANES, sum_lanes(sums) * share);
        }
        for (size_t first = band; first < end; first += LANES) {
            FOR_STRIPS(norm.width, add_squares, &norm, block_at(first, end), sums);
            store(norm.inverses + first, LANES, sum_lanes(sums) * share + NORM_EPSILON);
        }
#pragma omp simd
        for (size_t row = band; row < end; row++)
            norm.inverses[row] = 1 / sqrtf(norm.inverses[row]);
        FOR_STRIPS(norm.width, write_normed, &norm, (RowBlock){band, end - band}, y);
    }
}

/* For each row, the sums of the standardised values' gradient, plain and times those values. */
typedef struct {
    const float *dy;
    RowNormGradients to;
    Vector levels[LANES], slopes[LANES];
} NormTrend;

INLINE void put(float *array, size_t at, size_t count, Vector v, bool add)
{
    if (array)
        store(array + at, count, add ? load(array + at, count) + v : v);
}

INLINE void add_trend(const RowNorm *norm, RowBlock block, NormTrend *trend, size_t column, size_t count)
{
    Vector gain = load_gain(norm, column, count), dgain = {0}, dshift = {0};
    for (size_t i = 0, row = block.first; i < block.rows; i++, row++) {
        Vector dy = load(trend->dy + row * norm->width + column, count);
        Vector product = dy * load_standard(norm, row, column, count);
        dshift += dy;
        dgain += product;
        trend->levels[i] = dy * gain + (column ? trend->levels[i] : (Vector){0});
        trend->slopes[i] = product * gain + (column ? trend->slopes[i] : (Vector){0});
    }
    put(trend->to.gain, column, count, dgain, true);
    put(trend->to.shift, column, count, dshift, true);
}

/* By now the first of the levels and of the slopes hold each row's mean. */
INLINE void write_detrended(const RowNorm *norm, RowBlock block, NormTrend *trend, size_t column,
                            size_t count)
{
    Vector gain = load_gain(norm, column, count);
    RowNormGradients to = trend->to;
    const float *levels = (const float *)trend->levels, *slopes = (const float *)trend->slopes;
    for (size_t i = 0, row = block.first; i < block.rows; i++, row++) {
        size_t at = row * norm->width + column;
        Vector line = levels[i] + slopes[i] * load_standard(norm, row, column, count);
        Vector dx = (load(trend->dy + at, count) * gain - line) * norm->inverses[row];
        put(to.x, at, count, dx, to.add_to_x);
        put(to.branch, at, count, dx, to.add_to_branch);
    }
}

TARGET static void norm_rows_backward(RowNorm norm, const float *dy, RowNormGradients gradients)
{
    NormTrend trend = {.dy = dy, .to = gradients};
    float share = 1 / (float)norm.width;
    for (size_t first = 0; first < norm.rows; first += LANES) {
        RowBlock block = block_at(first, norm.rows);
        FOR_STRIPS(norm.width, add_trend, &norm, block, &trend);
        trend.levels[0] = sum_lanes(trend.levels) * share;
        trend.slopes[0] = sum_lanes(trend.slopes) * share;
        FOR_STRIPS(norm.width, write_detrended, &norm, block, &trend);
    }
}

INLINE void sum_strip(float *sums, Matrix rows, size_t column, size_t count)
{
    Vector sum = load(sums + column, count);
    for (size_t i = 0; i < rows.rows; i++)
        sum += load(rows.data + i * rows.stride + column, count);
    store(sums + column, count, sum);
}

TARGET static void sum_rows(float *sums, Matrix rows)
{
    FOR_STRIPS(rows.columns, sum_strip, sums, rows);
}
