/* One head of self-attention. The lanes of a vector of scores are LANES queries, so a softmax runs down an
 * array of vectors. The weights of one such block of queries are all that is kept, and the backward pass
 * computes them again. */
#pragma once

#include "core/tensor/wide_vector.h"

/* A matrix copied to strips of LANES columns, each a vector for every token. Strips are padded to whole lines
 * of tokens. What is computed from the padding lands in padding. */
typedef struct {
    size_t length, width, strip;
    Vector *queries, *keys, *values, *dresult, *dkeys, *dvalues;
    Vector *weights, *dscores; /* one strip each */
} Packed;

INLINE void pack(const Packed *packed, Vector *to, Matrix from)
{
    for (size_t c = 0; c < from.columns; c += LANES, to += packed->strip)
        for (size_t i = 0; i < from.rows; i++)
            to[i] = load(from.data + i * from.stride + c, from.columns - c);
}

INLINE void unpack_strip(Matrix to, size_t column, const Vector *from)
{
    for (size_t i = 0; i < to.rows; i++)
        store(to.data + i * to.stride + column, to.columns - column, from[i]);
}

INLINE Packed pack_head(const Head *head)
{
    size_t length = head->keys.rows, width = head->keys.columns, strip = floats_in_whole_lines(length);
    size_t size = (width + LANES - 1) / LANES * strip;
    Vector *at = (Vector *)head->scratch;
    Packed packed = {length,
                     width,
                     strip,
                     .queries = at,
                     .keys = at + size,
                     .values = at + 2 * size,
                     .dresult = at + 3 * size,
                     .dkeys = at + 4 * size,
                     .dvalues = at + 5 * size,
                     .weights = at + 6 * size,
                     .dscores = at + 6 * size + strip};
    pack(&packed, packed.queries, head->queries);
    pack(&packed, packed.keys, head->keys);
    pack(&packed, packed.values, head->values);
    return packed;
}

/* Element (i, p) of the factors is lane p of vector i, or else lane i of vector p. */
typedef enum { FACTORS_BY_ROW, FACTORS_BY_COLUMN } FactorOrder;

INLINE void combine_tile(Vector *out, size_t height, const float *factors, FactorOrder order,
                         const Vector *terms, size_t depth, bool accumulate)
{
    size_t down = order == FACTORS_BY_ROW ? LANES : 1, across = order == FACTORS_BY_ROW ? 1 : LANES;
    Vector sums[12];
    UNROLL (16)
        for (size_t i = 0; i < height; i++)
            sums[i] = accumulate ? out[i] : (Vector){0};
    for (size_t p = 0; p < depth; p++) {
        UNROLL (16)
            for (size_t i = 0; i < height; i++)
                sums[i] += factors[i * down + p * across] * terms[p];
    }
    UNROLL (16)
        for (size_t i = 0; i < height; i++)
            out[i] = sums[i];
}

/* out[i] = the sum over p of factor (i, p) times terms[p], for `rows` rounded up to fours. */
INLINE void combine(Vector *out, size_t rows, const Vector *factors, FactorOrder order, const Vector *terms,
                    size_t depth, bool accumulate)
{
    for (size_t i = 0, height; i < rows; i += height) {
        size_t fours = (rows - i + 3) / 4;
        const float *first = (const float *)factors + (order == FACTORS_BY_ROW ? i * LANES : i);
        height = fours == 4 ? 8 : 4 * MIN(fours, 3);
        UNROLL (16)
            for (size_t constant = 4; constant <= 12; constant += 4)
                if (height == constant)
                    combine_tile(out + i, constant, first, order, terms, depth, accumulate);
    }
}

/* Lane i of out[j] is the product of rows[j] and block[i], both packed. */
TARGET static void multiply_block(const Packed *packed, Vector *out, const Vector *rows, const Vector *block)
{
    for (size_t c = 0, at = 0; c < packed->width; c += LANES, at += packed->strip) {
        Vector columns[LANES];
        transpose(columns, block + at);
        combine(out, packed->length, rows + at, FACTORS_BY_ROW, columns, MIN(LANES, packed->width - c),
                c > 0);
    }
}

/* Row i of `out` is the packed rows, weighted by lane i of the factors. */
TARGET static void mix_for_queries(const Packed *packed, Matrix out, const Vector *factors,
                                   const Vector *rows)
{
    for (size_t c = 0; c < packed->width; c += LANES, rows += packed->strip) {
        Vector sums[LANES];
        combine(sums, out.rows, factors, FACTORS_BY_COLUMN, rows, packed->length, false);
        unpack_strip(out, c, sums);
    }
}

/* Packed row j of `out` gains the rows of a block of queries, weighted by the lanes of factors[j]. */
TARGET static void mix_for_keys(const Packed *packed, Vector *out, const Vector *factors, const Vector *rows,
                                size_t first)
{
    for (size_t c = 0, at = 0; c < packed->width; c += LANES, at += packed->strip)
        combine(out + at, packed->length, factors, FACTORS_BY_ROW, rows + at + first,
                MIN(LANES, packed->length - first), first > 0);
}

/* The softmax over the keys, for the block of queries from `first`. */
TARGET static void weigh(const Head *head, const Packed *packed, size_t first)
{
    Vector *weights = packed->weights, top = splat(-INFINITY), sum = {0};
    size_t length = packed->length;
    const float *barriers = head->barriers, scale = (float)M_LOG2E / sqrtf((float)packed->width);
    multiply_block(packed, weights, packed->keys, packed->queries + first);
    for (size_t j = 0; j < length; j++) {
        weights[j] = weights[j] * scale + barriers[j];
        top = larger(top, weights[j]);
    }
    for (size_t j = 0; j < length; j++) {
        weights[j] = power_of_two(weights[j] - top);
        sum += weights[j];
    }
    sum = 1 / sum;
    for (size_t j = 0; j < length; j++)
        weights[j] *= sum;
}

TARGET static void drop(const Head *head, Vector *weights, size_t first)
{
    Dropout dropout = head->dropout;
    uint32_t length = head->keys.rows;
    for (uint32_t j = 0; dropout.threshold > 0 && j < length; j++) {
        float *lanes = (float *)&weights[j];
#pragma omp simd
        for (uint32_t i = 0; i < LANES; i++)
            lanes[i] *= dropout_factor(dropout, (uint32_t)first + i + length * j);
    }
}

TARGET static void attend(const Head *head, Matrix result)
{
    Packed packed = pack_head(head);
    for (size_t first = 0; first < packed.length; first += LANES) {
        weigh(head, &packed, first);
        drop(head, packed.weights, first);
        mix_for_queries(&packed, matrix_rows(result, first, MIN(LANES, packed.length - first)),
                        packed.weights, packed.values);
    }
}

/* Turns the gradient of the weights into that of the products of queries and keys. */
INLINE void softmax_backward(const Packed *packed)
{
    Vector level = {0}, *weights = packed->weights, *dscores = packed->dscores;
    size_t length = packed->length;
    float scale = 1 / sqrtf((float)packed->width);
    for (size_t j = 0; j < length; j++)
        level += weights[j] * dscores[j];
    for (size_t j = 0; j < length; j++)
        dscores[j] = (dscores[j] - level) * weights[j] * scale;
}

TARGET static void attend_backward(const Head *head, Matrix dresult, const Matrix gradients[3])
{
    Packed packed = pack_head(head);
    pack(&packed, packed.dresult, dresult);
    for (size_t first = 0; first < packed.length; first += LANES) {
        weigh(head, &packed, first);
        multiply_block(&packed, packed.dscores, packed.values, packed.dresult + first);
        drop(head, packed.dscores, first);
        softmax_backward(&packed);
        drop(head, packed.weights, first);
        mix_for_queries(&packed, matrix_rows(gradients[0], first, MIN(LANES, packed.length - first)),
                        packed.dscores, packed.keys);
        mix_for_keys(&packed, packed.dkeys, packed.dscores, packed.queries, first);
        mix_for_keys(&packed, packed.dvalues, packed.weights, packed.dresult, first);
    }
    for (size_t c = 0, at = 0; c < packed.width; c += LANES, at += packed.strip) {
        unpack_strip(gradients[1], c, packed.dkeys + at);
        unpack_strip(gradients[2], c, packed.dvalues + at);
    }
}
