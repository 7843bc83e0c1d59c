/* The product of matrices, read where they lie. A recurrent step multiplies a few rows by all its weights, so
 * a copy of those would cost as much as the product. */
#pragma once

#include "core/tensor/wide_vector.h"

/* Vectors of 16 lanes come with twice as many registers. */
enum { IN_PLACE_ROWS = LANES == 16 ? 8 : 4, IN_PLACE_VECTORS = 3 };

/* Inlined with constant rows and vectors. `last` is the number of lanes in the last vector. */
INLINE void in_place_tile(Matrix c, Matrix a, Matrix b, size_t vectors, size_t last)
{
    Vector sums[IN_PLACE_ROWS][IN_PLACE_VECTORS];
    UNROLL (8)
        for (size_t i = 0; i < c.rows; i++)
            UNROLL (8)
                for (size_t v = 0; v < vectors; v++)
                    sums[i][v] = load(c.data + i * c.stride + v * LANES, v + 1 < vectors ? LANES : last);
    for (size_t p = 0; p < b.rows; p++) {
        Vector row[IN_PLACE_VECTORS];
        UNROLL (8)
            for (size_t v = 0; v < vectors; v++)
                row[v] = load(b.data + p * b.stride + v * LANES, v + 1 < vectors ? LANES : last);
        UNROLL (8)
            for (size_t i = 0; i < c.rows; i++)
                UNROLL (8)
                    for (size_t v = 0; v < vectors; v++)
                        sums[i][v] += a.data[i * a.stride + p] * row[v];
    }
    UNROLL (8)
        for (size_t i = 0; i < c.rows; i++)
            UNROLL (8)
                for (size_t v = 0; v < vectors; v++)
                    store(c.data + i * c.stride + v * LANES, v + 1 < vectors ? LANES : last, sums[i][v]);
}

INLINE void in_place_strip(Matrix c, Matrix a, Matrix b, size_t vectors, size_t last)
{
    size_t i = 0;
    UNROLL (4)
        for (int halvings = 0; halvings <= __builtin_ctz(IN_PLACE_ROWS); halvings++)
            for (size_t height = IN_PLACE_ROWS >> halvings; i + height <= c.rows; i += height)
                in_place_tile(matrix_rows(c, i, height), matrix_rows(a, i, height), b, vectors, last);
}

TARGET static void add_product(Matrix c, Matrix a, Matrix b)
{
    for (size_t j = 0, width; j < c.columns; j += width) {
        size_t whole = (c.columns - j) / LANES;
        /* Four vectors go as two and two, since a strip of one is slow. */
        size_t vectors = whole == IN_PLACE_VECTORS + 1 ? 2 : MIN(whole, IN_PLACE_VECTORS);
        width = vectors ? vectors * LANES : c.columns - j;
        Matrix strip = matrix_columns(c, j, width), factors = matrix_columns(b, j, width);
        if (vectors == IN_PLACE_VECTORS)
            in_place_strip(strip, a, factors, IN_PLACE_VECTORS, LANES);
        else if (vectors == 2)
            in_place_strip(strip, a, factors, 2, LANES);
        else
            in_place_strip(strip, a, factors, 1, width);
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
