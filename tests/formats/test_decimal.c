#include <stdio.h>
#include <stdlib.h>

#include "api/formats/decimal.h"
#include "core/base/random.h"
#include "tests/support/check.h"

#define ROUNDS 200000

/* Any bits, usual magnitudes, short decimals, and the neighbours of powers of ten. */
static double draw(Random *random, size_t round)
{
    uint64_t bits = random_next(random);
    double value, power = pow(10, (double)random_below(random, 28) - 10);
    memcpy(&value, &bits, sizeof value);
    const double kinds[] = {isfinite(value) ? value : -0.0, random_normal(random) * power,
                            (double)random_below(random, 100000) / 1000,
                            nextafter(power, bits & 1   ? 0
                                             : bits & 2 ? power
                                                        : INFINITY)};
    return kinds[round % 4];
}

static void parsing_agrees_with_strtod(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[400];
        int length = snprintf(text, sizeof text, round % 3 ? "%.*g" : "%.*f", (int)random_below(&random, 22),
                              draw(&random, round));
        /* Halfway between two doubles, and next to that. */
        if (round % 5 == 0)
            length = snprintf(text, sizeof text, "%zu.%s", ((size_t)1 << 52) + random_below(&random, 1000),
                              (const char *[]){"5", "499", "501"}[round % 3]);
        double value, expected = strtod(text, NULL);
        assert_true(decimal_parse(text, (size_t)length, &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
    double value;
    for (const char *const *text =
             (const char *[]){"", "-", ".", "1e", "e5", "1.2.3", "0x1", "nan", "1 ", NULL};
         *text; text++)
        assert_false(decimal_parse(*text, strlen(*text), &value));
}

static void short_texts_are_numbers_when_strtod_takes_them_whole(void **state G_GNUC_UNUSED)
{
    static const char alphabet[] = "012345678901234567890123456789..-+e/:,\xb9\xff";
    Random random = {2};
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[12] = "", *end;
        size_t length = 1 + random_below(&random, sizeof text - 1);
        for (size_t i = 0; i < length; i++)
            text[i] = alphabet[random_below(&random, sizeof alphabet - 1)];
        double value, expected = strtod(text, &end);
        assert_int_equal(decimal_parse(text, length, &value), !*end);
        if (!*end)
            assert_memory_equal(&value, &expected, sizeof value);
    }
}

static void few_decimals_are_written_as_printf_does(void **state G_GNUC_UNUSED)
{
    Random random = {4};
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[DECIMAL_TEXT_SIZE], expected[DECIMAL_TEXT_SIZE];
        double value =
            (double)((int64_t)random_next(&random) >> (15 + round % 49)) / pow(10, (double)(round % 5));
        text[decimal_write_exact(value, text)] = '\0';
        snprintf(expected, sizeof expected, "%.15g", value);
        assert_string_equal(text, expected);
    }
}

static void written_numbers_read_back_exactly(void **state G_GNUC_UNUSED)
{
    Random random = {2};
    for (size_t round = 0; round < ROUNDS; round++) {
        char text[DECIMAL_TEXT_SIZE];
        double value = draw(&random, round);
        size_t length = decimal_write_exact(value, text);
        text[length] = '\0';
        double back = strtod(text, NULL);
        assert_memory_equal(&back, &value, sizeof value);
        assert_true(round % 4 != 2 || length <= strlen("99.999"));
        if (fabs(value) < 1e38) {
            text[decimal_write_float((float)value, text)] = '\0';
            assert_true((float)strtod(text, NULL) == (float)value);
        }
        int64_t integer = round ? (int64_t)random_next(&random) >> (round % 64) : INT64_MIN;
        text[decimal_write_integer(integer, text)] = '\0';
        assert_true(strtoll(text, NULL, 10) == integer);
    }
}

static void a_list_of_floats_is_spelt_as_each_alone(void **state G_GNUC_UNUSED)
{
    enum { MOST = 150 };
    Random random = {5};
    for (size_t round = 0; round < ROUNDS / MOST; round++) {
        float values[MOST];
        size_t count = round % MOST, length = 0;
        char text[DECIMAL_FLOATS_SIZE(MOST)], expected[DECIMAL_FLOATS_SIZE(MOST)];
        for (size_t i = 0; i < count; i++) {
            values[i] = (float)fmax(fmin(draw(&random, i), 1e38), -1e38);
            if (i)
                expected[length++] = ',';
            length += decimal_write_float(values[i], expected + length);
        }
        assert_int_equal(decimal_write_floats(values, count, text), length);
        assert_memory_equal(text, expected, length);
    }
}

static double rounded(double value)
{
    char text[DECIMAL_TEXT_SIZE];
    text[decimal_write_rounded(value, 10, 3, text)] = '\0';
    return strtod(text, NULL);
}

static void rounding_keeps_order_and_small_waves(void **state G_GNUC_UNUSED)
{
    Random random = {3};
    for (size_t round = 0; round < ROUNDS; round++) {
        double value = draw(&random, round);
        assert_near(rounded(value), value, fmin(5.1e-10 * fabs(value), 0.001));
        assert_true(rounded(value) <= rounded(nextafter(value, INFINITY)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parsing_agrees_with_strtod),
        cmocka_unit_test(short_texts_are_numbers_when_strtod_takes_them_whole),
        cmocka_unit_test(written_numbers_read_back_exactly),
        cmocka_unit_test(few_decimals_are_written_as_printf_does),
        cmocka_unit_test(a_list_of_floats_is_spelt_as_each_alone),
        cmocka_unit_test(rounding_keeps_order_and_small_waves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
