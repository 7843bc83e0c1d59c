/* Products whose result is 8, 16 or 32 wide, as most here are. gemm's tiles then spend more on
 * addresses and masks than on arithmetic; here the sizes are constants, and nothing is copied. */
#include "core/models/waveform/band_ops.h"

enum { TILE = 8, WIDEST = 32 };

/* Element (i, p) of the left factor is a[i * down + p * across].  */
typedef struct {
    float *c;
    const float *a, *b, *bias;
    size_t down, across, depth, width, b_stride, c_stride;
    bool accumulate;
} Product;

FAST_INLINE void multiply_tile(Product p, size_t first, size_t rows)
{
    float sums[TILE][WIDEST], *c = p.c + first * p.c_stride;
    const float *a = p.a + first * p.down;
    UNROLL (8)
        for (size_t i = 0; i < rows; i++)
#pragma omp simd
            for (size_t j = 0; j < p.width; j++)
                sums[i][j] = p.bias[j];
    for (size_t k = 0; k < p.depth; k++) {
        UNROLL (8)
            for (size_t i = 0; i < rows; i++)
#pragma omp simd
                for (size_t j = 0; j < p.width; j++)
                    sums[i][j] += a[i * p.down + k * p.across] * p.b[k * p.b_stride + j];
    }
    UNROLL (8)
        for (size_t i = 0; i < rows; i++)
#pragma omp simd
            for (size_t j = 0; j < p.width; j++)
                c[i * p.c_stride + j] = p.accumulate ? c[i * p.c_stride + j] + sums[i][j] : sums[i][j];
}

FAST_INLINE void multiply_rows(Product p, size_t rows)
{
    size_t first = 0;
    for (; first + TILE <= rows; first += TILE)
        multiply_tile(p, first, TILE);
    if (rows - first == TILE - 1)
        multiply_tile(p, first, TILE - 1);
    else
        for (; first < rows; first++)
            multiply_tile(p, first, 1);
}

FAST_INLINE void multiply_at_width(Matrix c, Matrix a, Matrix b, GemmEnding ending, size_t width)
{
    static const float zeros[WIDEST];
    Product p = {c.data,   a.data,   b.data,           ending.bias ? ending.bias : zeros,
                 1,        a.stride, b.rows,           width,
                 b.stride, c.stride, ending.accumulate};
    if (a.transposed) {
        multiply_rows(p, c.rows);
        return;
    }
    p.across = 1;
    if (a.stride == width && b.rows == width && b.stride == width && c.stride == width) {
        p.down = p.depth = p.b_stride = p.c_stride = width;
        multiply_rows(p, c.rows);
    } else {
        p.down = a.stride;
        multiply_rows(p, c.rows);
    }
}

VECTORISED static void multiply_narrow(Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    if (c.columns == 8)
        multiply_at_width(c, a, b, ending, 8);
    else if (c.columns == 16)
        multiply_at_width(c, a, b, ending, 16);
    else
        multiply_at_width(c, a, b, ending, 32);
}

void wave_multiply(Matrix c, Matrix a, Matrix b, bool accumulate, const float *bias)
{
    GemmEnding ending = {accumulate, bias, -INFINITY};
    /* Only AVX-512 has the registers for the wider tiles. */
    if (c.columns == 8 || ((c.columns == 16 || c.columns == 32) && gemm_best_kernels() == GEMM_AVX512))
        multiply_narrow(c, a, b, ending);
    else
        gemm_ending(c, a, b, ending);
}
