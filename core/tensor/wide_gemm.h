/* The product of matrices. Beyond what wide_vector.h asks for, the includer defines the tile sizes that its
 * registers hold, and sum_each. The tile functions are always inlined with constant sizes, so that their sums
 * are registers. */
#pragma once

#include "core/tensor/wide_vector.h"

enum {
    TILE_ROWS = 8, /* but for a panel of full width, which leaves registers for: */
    FULL_TILE_ROWS = 6,
    PANEL_WIDTH = TILE_VECTORS * LANES,
    PANEL_DEPTH = 6144 / PANEL_WIDTH, /* 24 KB, which stays in the first cache */
    DOT_COLUMNS = 4,
};

/* Rows for the next tile: the last two tiles share what is left, as a thin tile is slow. */
INLINE size_t tile_height(size_t left, size_t most)
{
    return left <= most ? left : MIN(most, (left + 1) / 2);
}

/* A panel of b is copied to the stack, and each element of `a` scales a row. */
typedef struct {
    Vector rows[PANEL_DEPTH][TILE_VECTORS];
    Vector bias[TILE_VECTORS];
    size_t depth, width;
    size_t ahead, pace; /* where a narrow tile fetches the part of `a` that comes later */
    GemmEnding ending;
} Panel;

INLINE void panel_tile(Matrix c, Matrix a, const Panel *panel, size_t height, size_t vectors)
{
    size_t down = a.transposed ? 1 : a.stride, across = a.transposed ? a.stride : 1;
    Vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLL (8)
        for (size_t i = 0; i < height; i++)
            UNROLL (8)
                for (size_t v = 0; v < vectors; v++) {
                    sums[i][v] = (Vector){0};
                    __builtin_prefetch(c.data + i * c.stride + v * LANES, 1);
                }
    for (size_t p = 0; p < panel->depth; p++) {
        UNROLL (8)
            for (size_t i = 0; i < height; i++)
                UNROLL (8)
                    for (size_t v = 0; v < vectors; v++)
                        sums[i][v] += a.data[i * down + p * across] * panel->rows[p][v];
        if (vectors < TILE_VECTORS)
            __builtin_prefetch(a.data + panel->ahead + p * panel->pace, 0, 2);
    }
    size_t last = panel->width - (vectors - 1) * LANES;
    GemmEnding ending = panel->ending;
    /* All loads come first: one that overlaps the store of a narrow row would wait for it. */
    if (ending.accumulate)
        UNROLL (8)
            for (size_t i = 0; i < height; i++)
                UNROLL (8)
                    for (size_t v = 0; v < vectors; v++)
                        sums[i][v] += load(c.data + i * c.stride + v * LANES, v + 1 < vectors ? LANES : last);
    UNROLL (8)
        for (size_t i = 0; i < height; i++)
            UNROLL (8)
                for (size_t v = 0; v < vectors; v++)
                    store(c.data + i * c.stride + v * LANES, v + 1 < vectors ? LANES : last,
                          larger(splat(ending.floor), sums[i][v] + panel->bias[v]));
}

INLINE void panel_tiles(Matrix c, Matrix a, const Panel *panel, size_t vectors)
{
    size_t most = vectors < TILE_VECTORS ? TILE_ROWS : FULL_TILE_ROWS, i = 0;
    for (; i + 2 * most <= c.rows; i += most)
        panel_tile(matrix_rows(c, i, most), matrix_rows(a, i, most), panel, most, vectors);
    for (size_t height; i < c.rows; i += height) {
        height = tile_height(c.rows - i, most);
        UNROLL (8)
            for (size_t constant = 1; constant <= most; constant++)
                if (height == constant)
                    panel_tile(matrix_rows(c, i, height), matrix_rows(a, i, height), panel, constant,
                               vectors);
    }
}

/* For a transposed b. What lands beyond its edges reaches no result. */
TARGET static void copy_columns(Panel *panel, Matrix b)
{
    _Static_assert(PANEL_DEPTH % LANES == 0, "whole blocks are written");
    for (size_t j = 0; j < b.columns; j += LANES)
        for (size_t p = 0; p < b.rows; p += LANES) {
            Vector block[LANES];
            UNROLL (16)
                for (size_t k = 0; k < LANES; k++)
                    block[k] = load(b.data + MIN(j + k, b.columns - 1) * b.stride + p, b.rows - p);
            transpose(block, block);
            UNROLL (16)
                for (size_t k = 0; k < LANES; k++)
                    panel->rows[p + k][j / LANES] = block[k];
        }
}

TARGET static void multiply_panel(Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    Panel panel;
    panel.depth = b.rows;
    panel.width = b.columns;
    panel.ending = ending;
    panel.ahead = a.stride * (a.transposed ? b.rows : 64);
    panel.pace = a.transposed ? a.stride : TILE_ROWS;
    if (b.transposed)
        copy_columns(&panel, b);
    UNROLL (8)
        for (size_t vectors = 1; vectors <= TILE_VECTORS; vectors++) {
            if (vectors != (b.columns + LANES - 1) / LANES)
                continue;
            for (size_t p = 0; !b.transposed && p < b.rows; p++)
                UNROLL (8)
                    for (size_t v = 0; v < vectors; v++)
                        panel.rows[p][v] = load(b.data + p * b.stride + v * LANES, b.columns - v * LANES);
            for (size_t v = 0; v < vectors; v++)
                panel.bias[v] =
                    ending.bias ? load(ending.bias + v * LANES, b.columns - v * LANES) : (Vector){0};
            panel_tiles(c, a, &panel, vectors);
        }
}

TARGET static void multiply_by_panels(Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    for (size_t p = 0, depth; p < b.rows; p += depth) {
        depth = tile_height(b.rows - p, PANEL_DEPTH);
        for (size_t j = 0; j < c.columns; j += PANEL_WIDTH) {
            size_t width = MIN(PANEL_WIDTH, c.columns - j);
            GemmEnding part = {.accumulate = ending.accumulate || p > 0, .floor = -INFINITY};
            if (p + depth == b.rows)
                part = (GemmEnding){part.accumulate, ending.bias ? ending.bias + j : NULL, ending.floor};
            multiply_panel(matrix_columns(c, j, width), matrix_columns(a, p, depth),
                           matrix_columns(matrix_rows(b, p, depth), j, width), part);
        }
    }
}

/* When b's columns are contiguous, as a's rows are: each element of c is a dot product, with no copying. */
INLINE void dot_step(Vector sums[][DOT_COLUMNS], Matrix a, const float *const *columns, size_t p,
                     size_t count)
{
    UNROLL (8)
        for (size_t j = 0; j < DOT_COLUMNS; j++) {
            Vector column = load(columns[j] + p, count);
            UNROLL (8)
                for (size_t i = 0; i < a.rows; i++)
                    sums[i][j] += load(a.data + i * a.stride + p, count) * column;
        }
}

INLINE void dot_tile(Matrix c, Matrix a, const float *const *columns, bool accumulate)
{
    Vector sums[DOT_ROWS][DOT_COLUMNS] = {0};
    size_t p = 0;
    for (; p + LANES <= a.columns; p += LANES)
        dot_step(sums, a, columns, p, LANES);
    if (p < a.columns)
        dot_step(sums, a, columns, p, a.columns % LANES);
    UNROLL (8)
        for (size_t i = 0; i < a.rows; i++) {
            float *out = c.data + i * c.stride;
            __m128 dots = sum_each(sums[i]);
            if (c.columns == DOT_COLUMNS)
                _mm_storeu_ps(out, dots + (accumulate ? _mm_loadu_ps(out) : _mm_setzero_ps()));
            else
                for (size_t j = 0; j < c.columns; j++)
                    out[j] = accumulate ? out[j] + dots[j] : dots[j];
        }
}

TARGET static void multiply_by_dots(Matrix c, Matrix a, Matrix b, bool accumulate)
{
    for (size_t j = 0; j < c.columns; j += DOT_COLUMNS) {
        Matrix strip = matrix_columns(c, j, MIN(DOT_COLUMNS, c.columns - j));
        const float *columns[DOT_COLUMNS];
        for (size_t k = 0; k < DOT_COLUMNS; k++)
            columns[k] = b.data + MIN(j + k, c.columns - 1) * b.stride;
        for (size_t i = 0, height; i < c.rows; i += height) {
            height = tile_height(c.rows - i, DOT_ROWS);
            UNROLL (8)
                for (size_t constant = 1; constant <= DOT_ROWS; constant++)
                    if (height == constant)
                        dot_tile(matrix_rows(strip, i, constant), matrix_rows(a, i, constant), columns,
                                 accumulate);
        }
    }
}

TARGET void GEMM_NAME(Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    enum { BAND = 128 }; /* rows of `a` that stay in the second cache while b passes */
    if (b.transposed)
        ending = (GemmEnding){ending.accumulate, NULL, -INFINITY};
    /* A thin result neither repays a transposed panel nor fills its vectors, but short dots are slower still.
     */
    size_t thinness = MIN(c.rows, c.columns);
    bool by_dots = b.transposed && thinness < GEMM_THIN && b.rows >= 4 * thinness;
    if (!by_dots)
        multiply_by_panels(c, a, b, ending);
    for (size_t i = 0; by_dots && i < c.rows; i += BAND) {
        size_t rows = MIN(BAND, c.rows - i);
        multiply_by_dots(matrix_rows(c, i, rows), matrix_rows(a, i, rows), b, ending.accumulate);
    }
}
