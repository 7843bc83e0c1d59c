/* The kernels of every vector width that this processor runs, against plain sums in double. */
#include "core/tensor/wide.h"

#include "core/base/random.h"
#include "tests/support/check.h"

enum { MOST = 40, MOST_ROWS = 160, ROUNDS = 60 };

/* Not a float more than asked for, so that AddressSanitizer sees an overrun. */
static float *random_floats(GPtrArray *owner, size_t count, double spread, Random *random)
{
    float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(spread * random_normal(random));
    g_ptr_array_add(owner, values);
    return values;
}

static float *cell(Matrix m, size_t i, size_t j)
{
    return m.data + i * m.stride + j;
}

static double row_product(Matrix a, size_t i, Matrix b, size_t j)
{
    double sum = 0;
    for (size_t c = 0; c < a.columns; c++)
        sum += (double)*cell(a, i, c) * *cell(b, j, c);
    return sum;
}

enum { DQUERIES, DKEYS, DVALUES, RESULT, OUTPUTS };

static void attend_plainly(const Head *head, Matrix dresult, size_t i, double out[OUTPUTS][MOST][MOST])
{
    size_t length = dresult.rows;
    double weights[MOST], kept[MOST], dweights[MOST], sum = 0, level = 0,
                                                      root = sqrt((double)dresult.columns);
    for (size_t j = 0; j < length; j++) {
        weights[j] = exp(row_product(head->queries, i, head->keys, j) / root + head->barriers[j]);
        kept[j] = dropout_factor(head->dropout, i + length * j);
        dweights[j] = kept[j] * row_product(dresult, i, head->values, j);
        sum += weights[j];
        level += weights[j] * dweights[j];
    }
    for (size_t j = 0; j < length; j++)
        for (size_t c = 0; c < dresult.columns; c++) {
            double weight = weights[j] / sum, dscore = weight * (dweights[j] - level / sum) / root;
            out[RESULT][i][c] += weight * kept[j] * *cell(head->values, j, c);
            out[DVALUES][j][c] += weight * kept[j] * *cell(dresult, i, c);
            out[DQUERIES][i][c] += dscore * *cell(head->keys, j, c);
            out[DKEYS][j][c] += dscore * *cell(head->queries, i, c);
        }
}

static void check_head(const WideKernels *kernels, size_t round, Random *random)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    size_t length = 1 + random_below(random, MOST), width = 1 + random_below(random, MOST),
           stride = width + round % 3;
    Matrix in[4], out[OUTPUTS];
    for (size_t k = 0; k < 4; k++) {
        double spread = k == 0 && round % 5 == 0 ? 40 : 1; /* scores beyond the range of expf */
        in[k] = out[k] = (Matrix){NULL, length, width, stride, false};
        in[k].data = random_floats(owner, (length - 1) * stride + width, spread, random);
        out[k].data = random_floats(owner, (length - 1) * stride + width, 1, random);
    }
    float barriers[MOST] = {0};
    for (size_t j = 0; j < length; j++)
        barriers[j] = j != round % length && random_below(random, 4) == 0 ? -INFINITY : 0;
    Floats scratch;
    assert_succeeds(floats_take(&scratch, head_scratch_size(length, width), &error));
    for (size_t i = 0; i < head_scratch_size(length, width); i++)
        scratch.data[i] = NAN;
    Head head = {
        in[0],       in[1], in[2], barriers, round % 2 ? (Dropout){7, 1U << 31, 2} : (Dropout){.scale = 1},
        scratch.data};
    kernels->attend(&head, out[RESULT]);
    kernels->attend_backward(&head, in[3], out);
    double expected[OUTPUTS][MOST][MOST] = {0};
    for (size_t i = 0; i < length; i++)
        attend_plainly(&head, in[3], i, expected);
    for (size_t k = 0; k < OUTPUTS; k++)
        for (size_t i = 0; i < length * width; i++)
            assert_near(*cell(out[k], i / width, i % width), expected[k][i / width][i % width],
                        round % 5 ? 2e-5 : 5e-3);
    floats_clear(&scratch);
}

/* Adds the row's share of the gradients of gain and shift to `dsettings`. */
static void check_row(RowNorm norm, size_t at, const float *y, const float *dy, const float *dx,
                      double dsettings[2][MOST])
{
    double z[MOST], width = (double)norm.width, mean = 0, variance = 1e-5, level = 0, slope = 0;
    for (size_t i = 0; i < norm.width; i++) {
        z[i] = norm.x[at + i] + norm.branch[at + i];
        mean += z[i] / width;
    }
    for (size_t i = 0; i < norm.width; i++)
        variance += (z[i] - mean) * (z[i] - mean) / width;
    for (size_t i = 0; i < norm.width; i++) {
        z[i] = (z[i] - mean) / sqrt(variance);
        level += dy[at + i] * norm.gain[i] / width;
        slope += dy[at + i] * norm.gain[i] * z[i] / width;
        dsettings[0][i] += dy[at + i] * z[i];
        dsettings[1][i] += dy[at + i];
    }
    for (size_t i = 0; i < norm.width; i++) {
        assert_near(y[at + i], z[i] * norm.gain[i] + norm.shift[i], 1e-4);
        assert_near(dx[at + i] * sqrt(variance), dy[at + i] * norm.gain[i] - level - slope * z[i], 1e-4);
    }
}

static void check_norm(const WideKernels *kernels, Random *random)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    size_t rows = 1 + random_below(random, MOST_ROWS), width = 1 + random_below(random, MOST),
           size = rows * width;
    float means[MOST_ROWS], inverses[MOST_ROWS], dgain[MOST] = {0}, dshift[MOST] = {0}, *arrays[7];
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        arrays[k] = random_floats(owner, k == 2 || k == 3 ? width : size, 1, random);
    RowNorm norm = {rows, width, arrays[0], arrays[1], arrays[2], arrays[3], means, inverses};
    float *y = arrays[4], *dy = arrays[5], *dx = arrays[6];
    kernels->norm(norm, y);
    kernels->norm_backward(norm, dy, (RowNormGradients){.x = dx, .gain = dgain, .shift = dshift});
    double dsettings[2][MOST] = {0};
    for (size_t at = 0; at < size; at += width)
        check_row(norm, at, y, dy, dx, dsettings);
    for (size_t i = 0; i < width; i++) {
        assert_near(dgain[i], dsettings[0][i], 1e-4);
        assert_near(dshift[i], dsettings[1][i], 1e-4);
    }
}

static void attention_matches_plain_sums(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    for (GemmKernels kernels = GEMM_BLAS; kernels <= gemm_best_kernels(); kernels++)
        for (size_t round = 0; round < ROUNDS; round++)
            check_head(wide_kernels_of(kernels), round, &random);
}

static void norm_matches_plain_sums(void **state G_GNUC_UNUSED)
{
    Random random = {2};
    for (GemmKernels kernels = GEMM_BLAS; kernels <= gemm_best_kernels(); kernels++)
        for (size_t round = 0; round < ROUNDS; round++)
            check_norm(wide_kernels_of(kernels), &random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(attention_matches_plain_sums),
                                       cmocka_unit_test(norm_matches_plain_sums)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
