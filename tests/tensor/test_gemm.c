#include "core/tensor/gemm.h"

#include "core/base/random.h"
#include "core/tensor/blas.h"
#include "tests/support/check.h"

static float *element(Matrix m, size_t i, size_t j)
{
    return m.data + (m.transposed ? j * m.stride + i : i * m.stride + j);
}

static size_t extent(Matrix m)
{
    return (size_t)(element(m, m.rows - 1, m.columns - 1) - m.data) + 1;
}

/* With gaps between its rows, and not a float more than it needs, so that AddressSanitizer sees an overrun.
 */
static Matrix random_matrix(size_t rows, size_t columns, Random *random)
{
    Matrix m = {.rows = rows, .columns = columns, .transposed = random_below(random, 2)};
    m.stride = (m.transposed ? rows : columns) + random_below(random, 3);
    m.data = g_new(float, extent(m));
    for (size_t i = 0; i < extent(m); i++)
        m.data[i] = (float)random_uniform(random) - 0.5F;
    return m;
}

static void check_product(GemmKernels kernels, const size_t sizes[3], Random *random)
{
    Matrix a = random_matrix(sizes[0], sizes[2], random), b = random_matrix(sizes[2], sizes[1], random);
    Matrix c = random_matrix(sizes[0], sizes[1], random), expected = c;
    expected.data = g_memdup2(c.data, extent(c) * sizeof(float));
    bool accumulate = random_below(random, 2);
    Matrix bias = random_matrix(1, c.columns, random);
    GemmEnding ending = {accumulate, NULL, -INFINITY};
    if (random_below(random, 2))
        ending = (GemmEnding){accumulate, bias.data, -0.1F};
    for (size_t i = 0; i < c.rows; i++)
        for (size_t j = 0; j < c.columns; j++) {
            double sum = accumulate ? *element(c, i, j) : 0;
            for (size_t p = 0; p < a.columns; p++)
                sum += (double)*element(a, i, p) * *element(b, p, j);
            *element(expected, i, j) = (float)fmax(ending.floor, sum + (ending.bias ? ending.bias[j] : 0));
            if (!accumulate)
                *element(c, i, j) = NAN;
        }
    gemm_using(kernels, c, a, b, ending);
    for (size_t i = 0; i < extent(c); i++)
        assert_near(c.data[i], expected.data[i], 5e-5);
    g_free(bias.data);
    g_free(a.data);
    g_free(b.data);
    g_free(c.data);
    g_free(expected.data);
}

static void every_kernel_matches_sums_in_double(void **state G_GNUC_UNUSED)
{
    for (GemmKernels kernels = GEMM_BLAS; kernels <= gemm_best_kernels(); kernels++) {
        Random random = {kernels};
        for (size_t round = 0; round < 600; round++) {
            size_t sizes[3];
            for (size_t k = 0; k < 3; k++)
                sizes[k] = 1 + random_below(&random, round % 8 == k ? 900 : round % 3 == k ? 80 : 20);
            check_product(kernels, sizes, &random);
        }
    }
}

static int start_blas(void **state G_GNUC_UNUSED)
{
    assert_succeeds(blas_start(&error));
    assert_contains(blas_describe(), "OpenBLAS");
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_matches_sums_in_double)};
    return cmocka_run_group_tests(tests, start_blas, NULL);
}
