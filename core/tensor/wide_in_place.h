/* The product of matrices, read where they lie. A recurrent step multiplies a few rows by all its weights, so
 * a copy of those would cost as much as the product. */
#pragma once

#include "core/tensor/wide_vector.h"

/* Vectors of 16 lanes come with twice as many registers. */
enum { BLOCK_ROWS = LANES == 16 ? 8 : 4, BLOCK_VECTORS = 3 };

/* Inlined with constant rows, vectors and `last`, the lanes of the last vector, where that is whole. */
INLINE void multiply_block(Matrix c, Matrix a, Matrix b, Matrix base, size_t vectors, size_t last)
{
    size_t down = a.transposed ? 1 : a.stride, across = a.transposed ? a.stride : 1;
    Vector sums[BLOCK_ROWS][BLOCK_VECTORS];
#pragma GCC unroll 8
    for (size_t i = 0; i < c.rows; i++)
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            sums[i][v] = base.data ? load(base.data + i * base.stride + v * LANES, v + 1 < vectors ? LANES : last)
                                   : (Vector){0};
    for (size_t p = 0; p < b.rows; p++) {
        Vector row[BLOCK_VECTORS];
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            row[v] = load(b.data + p * b.stride + v * LANES, v + 1 < vectors ? LANES : last);
#pragma GCC unroll 8
        for (size_t i = 0; i < c.rows; i++)
#pragma GCC unroll 8
            for (size_t v = 0; v < vectors; v++)
                sums[i][v] += a.data[i * down + p * across] * row[v];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < c.rows; i++)
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            store(c.data + i * c.stride + v * LANES, v + 1 < vectors ? LANES : last, sums[i][v]);
}

/* A part of a matrix that is not transposed, and may have no data. */
INLINE Matrix part_from(Matrix m, size_t row, size_t column)
{
    m.data = m.data ? m.data + row * m.stride + column : NULL;
    return m;
}

INLINE void multiply_strip(Matrix c, Matrix a, Matrix b, Matrix base, size_t vectors, size_t last)
{
    size_t i = 0;
#pragma GCC unroll 4
    for (int halvings = 0; halvings <= __builtin_ctz(BLOCK_ROWS); halvings++)
        for (size_t height = BLOCK_ROWS >> halvings; i + height <= c.rows; i += height)
            multiply_block(matrix_rows(c, i, height), matrix_rows(a, i, height), b, part_from(base, i, 0), vectors,
                           last);
}

TARGET static void multiply_in_place(Matrix c, Matrix a, Matrix b, Matrix base)
{
    for (size_t j = 0, width; j < c.columns; j += width) {
        size_t whole = (c.columns - j) / LANES;
        /* Four vectors go as two and two, since a strip of one is slow. */
        size_t vectors = whole == BLOCK_VECTORS + 1 ? 2 : MIN(whole, BLOCK_VECTORS);
        width = vectors ? vectors * LANES : c.columns - j;
        Matrix strip = part_from(c, 0, j), factors = part_from(b, 0, j), start = part_from(base, 0, j);
        if (vectors == BLOCK_VECTORS)
            multiply_strip(strip, a, factors, start, BLOCK_VECTORS, LANES);
        else if (vectors == 2)
            multiply_strip(strip, a, factors, start, 2, LANES);
        else
            multiply_strip(strip, a, factors, start, 1, width);
    }
}

TARGET static Matrix transposed_copy(float *to, Matrix m)
{
    Vector block[LANES] = {0};
    for (size_t i = 0; i < m.rows; i += LANES)
        for (size_t j = 0; j < m.columns; j += LANES) {
            for (size_t k = 0; k < MIN(LANES, m.rows - i); k++)
                block[k] = load(m.data + (i + k) * m.stride + j, m.columns - j);
            transpose(block, block);
            for (size_t k = 0; k < MIN(LANES, m.columns - j); k++)
                store(to + (j + k) * m.rows + i, m.rows - i, block[k]);
        }
    return matrix_of(to, m.columns, m.rows);
}
