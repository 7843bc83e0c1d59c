#include "core/base/random.h"
#include "core/features/wavelet.h"
#include "tests/support/check.h"

static float *wiggle(size_t count)
{
    float *values = g_new(float, count);
    for (size_t t = 0; t < count; t++)
        values[t] = (float)(1 + sin((double)(t * t)));
    return values;
}

static float *noise(Random *random, size_t count)
{
    float *values = g_new(float, count);
    for (size_t t = 0; t < count; t++)
        values[t] = (float)random_normal(random);
    return values;
}

static double digest(const float *values, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += values[k] * cos((double)k);
    return sum;
}

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

static void test_both_ways_match_pywavelets(void **state)
{
    (void)state;
    /* From tests/oracles/wavelet.py. */
    static const struct {
        size_t order, levels, length, sizes[5];
        double forward, inverse;
    } cases[] = {
        {1, 3, 96, {12, 12, 24, 48}, 2.091606, 0.324610},
        {1, 3, 13, {2, 2, 4, 7}, 2.709991, 0.468835},
        {2, 2, 21, {7, 7, 12}, 3.233813, -1.394418},
        {3, 3, 50, {10, 10, 16, 27}, 4.599271, 5.534757},
        {4, 3, 97, {18, 18, 29, 52}, -4.238627, -3.719242},
        {4, 2, 3, {6, 6, 5}, 0.191608, 0.378288},
        {5, 1, 1, {5, 5}, -0.734657, 1.720966},
        {6, 4, 192, {22, 22, 33, 56, 101}, -9.577999, -0.383576},
    };
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        Wavelet wavelet = wavelet_plan(cases[c].order, cases[c].levels, cases[c].length);
        assert_memory_equal(wavelet.sizes, cases[c].sizes, sizeof cases[c].sizes);
        g_autofree float *values = wiggle(wavelet.total);
        g_autofree float *out = g_new(float, wavelet.total);
        g_autofree float *scratch = g_new(float, wavelet.scratch);
        wavelet_forward(&wavelet, values, out, scratch);
        assert_near(digest(out, wavelet.total), cases[c].forward, 3e-5);
        wavelet_inverse(&wavelet, values, out, scratch);
        assert_near(digest(out, wavelet.length), cases[c].inverse, 3e-5);
    }
}

static void test_haar_takes_sums_and_differences(void **state)
{
    (void)state;
    const float row[] = {1, 2, 3, 4, 5, 6, 7, 8};
    const double expected[] = {9 * M_SQRT2, -4 * M_SQRT2, -2,         -2,
                               -M_SQRT1_2,  -M_SQRT1_2,   -M_SQRT1_2, -M_SQRT1_2};
    Wavelet wavelet = wavelet_plan(1, 3, 8);
    float coefficients[8];
    g_autofree float *scratch = g_new(float, wavelet.scratch);
    wavelet_forward(&wavelet, row, coefficients, scratch);
    for (size_t k = 0; k < 8; k++)
        assert_near(coefficients[k], expected[k], 1e-5);
}

static void check_properties(const Wavelet *wavelet, Random *random)
{
    g_autofree float *row = noise(random, wavelet->length);
    g_autofree float *any = noise(random, wavelet->total);
    g_autofree float *back = noise(random, wavelet->length);
    g_autofree float *coefficients = noise(random, wavelet->total);
    g_autofree float *scratch = noise(random, wavelet->scratch);
    wavelet_forward(wavelet, row, coefficients, scratch);
    wavelet_inverse(wavelet, coefficients, back, scratch);
    for (size_t t = 0; t < wavelet->length; t++)
        assert_near(back[t], row[t], 2e-5);

    wavelet_inverse(wavelet, any, back, scratch);
    wavelet_inverse_adjoint(wavelet, row, coefficients, scratch);
    assert_near(dot(back, row, wavelet->length), dot(any, coefficients, wavelet->total), 1e-4);
}

static void test_the_inverse_restores_any_row_and_has_its_adjoint(void **state)
{
    (void)state;
    Random random = {1};
    for (size_t order = 1; order <= WAVELET_MOST_ORDER; order++)
        for (size_t levels = 0; levels <= WAVELET_MOST_LEVELS; levels++)
            for (size_t length = 1; length < 200; length += 1 + length / 8) {
                Wavelet wavelet = wavelet_plan(order, levels, length);
                check_properties(&wavelet, &random);
            }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_both_ways_match_pywavelets),
        cmocka_unit_test(test_haar_takes_sums_and_differences),
        cmocka_unit_test(test_the_inverse_restores_any_row_and_has_its_adjoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
