#include "core/models/tactis/flow.h"

#include "core/tensor/fast_math.h"
#include "tests/support/check.h"

enum { TOKENS = 37 }; /* two blocks and a part */

/* Flows of which the settings are themselves the one parameter. */
typedef struct {
    FlowShape shape;
    Weights weights;
    Floats gradients;
    Tape tape;
    float values[TOKENS];
    Tensor *loss, *levels;
} Rig;

static Tensor *input_of(Tape *tape, const float *values)
{
    Tensor *tensor = tape_input(tape, (Shape){1, TOKENS, 1});
    if (!tape_is_measuring(tape))
        memcpy(tensor->value, values, TOKENS * sizeof(float));
    return tensor;
}

/* Gives the loss plus a function of the levels. */
static Tensor *evaluate(Rig *rig)
{
    Tape *tape = &rig->tape;
    tape_start_learning(tape, rig->weights.block.data, rig->gradients.data, (Random){0});
    Tensor *settings = tape_parameter(tape, 0), *values = input_of(tape, rig->values);
    rig->loss = flow_loss(tape, rig->shape, settings, values, 1.0F / TOKENS);
    rig->levels = flow_levels(tape, rig->shape, settings, values);
    return op_add(tape, rig->loss, op_squared_error(tape, rig->levels, values, values));
}

static void evaluate_all_at(Rig *rig, float x)
{
    for (size_t i = 0; i < TOKENS; i++)
        rig->values[i] = x;
    evaluate(rig);
}

static void rig_init(Rig *rig, size_t layers, size_t units, float spread)
{
    *rig = (Rig){.shape = {.layers = layers, .units = units}};
    weights_add(&rig->weights, (Parameter){.shape = {layers * 3 * units, 1, TOKENS}, .spread = spread});
    assert_succeeds(weights_draw(&rig->weights, layers + units, &error));
    assert_succeeds(floats_take(&rig->gradients, rig->weights.size, &error));
    tape_init(&rig->tape, &rig->weights);
    evaluate(rig);
    assert_succeeds(tape_reserve(&rig->tape, &error));
}

static void rig_clear(Rig *rig)
{
    tape_clear(&rig->tape);
    floats_clear(&rig->gradients);
    weights_clear(&rig->weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

static void set_all(Rig *rig, const float *settings)
{
    for (size_t i = 0; i < shape_size(rig->weights.parameters[0].shape); i++)
        rig->weights.block.data[i] = settings[i / TOKENS];
}

static void find_quantiles(Rig *rig, const double *levels, size_t count, float *quantiles)
{
    evaluate(rig);
    flow_quantiles(rig->shape, tape_parameter(&rig->tape, 0), levels, count, quantiles);
}

static void fast_functions_match_the_c_library(void **state G_GNUC_UNUSED)
{
    for (int i = -8700; i <= 8800; i++) {
        float x = (float)i / 100, y = expf(x);
        assert_near(fast_exp(x) / exp((double)x), 1, 4e-7);
        assert_near(fast_log(y), log((double)y), 3e-7 * fabsf(x));
    }
    assert_true(isnan(fast_exp(NAN)) && isnan(fast_log(NAN)));
}

static void values_match_those_worked_in_double_precision(void **state G_GNUC_UNUSED)
{
    g_auto(Rig) rig;
    rig_init(&rig, 2, 2, 0);
    set_all(&rig, (float[]){0, 1, -1, 0.5F, 0.2F, -0.3F, 0.5F, -0.5F, 0, 1, 0, 0.7F});
    evaluate_all_at(&rig, -2);
    assert_near(rig.levels->value[TOKENS - 1], 0.3528874, 1e-6);
    assert_near(rig.loss->value[0], 2.273315, 1e-5);
    evaluate_all_at(&rig, 0.3F);
    assert_near(rig.levels->value[0], 0.6324553, 1e-6);
    assert_near(rig.loss->value[0], 2.177290, 1e-5);
    evaluate_all_at(&rig, 1000);
    assert_near(rig.levels->value[0], 0.9997467, 1e-6);
    float quantiles[TOKENS];
    find_quantiles(&rig, (double[]){0.9}, 1, quantiles);
    assert_near(quantiles[TOKENS - 1], 4.1508, 2e-4);
}

static void check_gradients(size_t layers, size_t units)
{
    g_auto(Rig) rig;
    rig_init(&rig, layers, units, 1.5F);
    for (size_t i = 0; i < TOKENS; i++)
        rig.values[i] = (float)i / 9 - 2;
    tape_backward(&rig.tape, evaluate(&rig));
    double error = 0, size = 0;
    for (size_t i = 0; i < layers * 3 * units * TOKENS; i++) {
        float *setting = &rig.weights.block.data[i], kept = *setting, step = 0x1p-5F;
        *setting = kept + step;
        double above = evaluate(&rig)->value[0];
        *setting = kept - step;
        double expected = (above - evaluate(&rig)->value[0]) / (2 * step);
        *setting = kept;
        error = hypot(error, rig.gradients.data[i] - expected);
        size = hypot(size, expected);
    }
    assert_between(error / size, 0, 0.003);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    check_gradients(1, 1);
    check_gradients(1, 5);
    check_gradients(3, 3);
}

static void levels_rise_with_the_value(void **state G_GNUC_UNUSED)
{
    g_auto(Rig) rig;
    rig_init(&rig, 3, 8, 4);
    float before[TOKENS] = {0};
    for (int step = -150; step <= 150; step++) {
        evaluate_all_at(&rig, sinhf((float)step / 20));
        for (size_t i = 0; i < TOKENS; i++) {
            assert_between(rig.levels->value[i], before[i] * (1 - 1e-6), 1);
            before[i] = rig.levels->value[i];
        }
    }
}

/* Gives how many of the levels lay outside their flow's range. */
static size_t check_inverse(size_t layers, size_t units, float spread)
{
    static const double levels[] = {1e-9, 0.001, 0.05, 0.5, 0.5, 0.500001, 0.8, 0.999, 1 - 1e-9};
    enum { COUNT = G_N_ELEMENTS(levels) };
    g_auto(Rig) rig;
    rig_init(&rig, layers, units, spread);
    float quantiles[TOKENS][COUNT], lowest[TOKENS], highest[TOKENS];
    find_quantiles(&rig, levels, COUNT, &quantiles[0][0]);
    evaluate_all_at(&rig, -FLOW_REACH);
    memcpy(lowest, rig.levels->value, sizeof lowest);
    evaluate_all_at(&rig, FLOW_REACH);
    memcpy(highest, rig.levels->value, sizeof highest);
    size_t outside = 0;
    for (size_t q = 0; q < COUNT; q++) {
        for (size_t i = 0; i < TOKENS; i++)
            rig.values[i] = quantiles[i][q];
        evaluate(&rig);
        for (size_t i = 0; i < TOKENS; i++) {
            double reachable = CLAMP(levels[q], lowest[i] + FLOW_MARGIN, highest[i] - FLOW_MARGIN);
            outside += fabs(reachable - levels[q]) > 0.01;
            assert_near(rig.levels->value[i], reachable, 2e-5);
            assert_between(quantiles[i][q], q ? quantiles[i][q - 1] : -FLOW_REACH, FLOW_REACH);
        }
    }
    return outside;
}

static void quantiles_invert_the_levels_within_their_range(void **state G_GNUC_UNUSED)
{
    check_inverse(1, 8, 10);
    check_inverse(2, FLOW_MOST_UNITS, 1);
    assert_true(check_inverse(FLOW_MOST_LAYERS, 3, 3) > 0);
}

static void a_level_out_of_range_does_not_give_the_end_of_the_search(void **state G_GNUC_UNUSED)
{
    g_auto(Rig) rig;
    rig_init(&rig, 2, 1, 0);
    set_all(&rig, (float[]){1, 0, 0, -2, 0, 0}); /* spans 0.14 to 0.86 */
    float quantiles[TOKENS][2];
    find_quantiles(&rig, (double[]){0.001, 0.999}, 2, &quantiles[0][0]);
    assert_between(quantiles[0][0], -20, -10);
    assert_between(quantiles[0][1], 10, 20);
}

/* One unit is a logistic distribution, of which the tails are known. Two such layers cancel but for the
 * squeeze, and 1 - p taken by subtraction would be off by a tenth at 13. */
static void both_tails_keep_their_precision(void **state G_GNUC_UNUSED)
{
    const float unit = logf(expm1f(1));
    g_auto(Rig) one, two;
    rig_init(&one, 1, 1, 0);
    set_all(&one, (float[]){unit, 0, 0});
    rig_init(&two, 2, 1, 0);
    set_all(&two, (float[]){unit, 0, 0, unit, 0, 0});
    for (int sign = -1; sign <= 1; sign += 2) {
        evaluate_all_at(&one, (float)sign * 1000);
        assert_near(one.loss->value[0], 1000, 0.01);
        evaluate_all_at(&two, (float)sign * 13);
        assert_near(two.loss->value[0], 13, 1e-4);
    }
}

static void outliers_and_extreme_settings_stay_finite(void **state G_GNUC_UNUSED)
{
    const float values[] = {0, 1e3F, -1e3F, 1e8F}, spreads[] = {1, 10, 300};
    for (size_t s = 0; s < G_N_ELEMENTS(spreads); s++) {
        g_auto(Rig) rig;
        rig_init(&rig, 3, 8, spreads[s]);
        for (size_t v = 0; v < G_N_ELEMENTS(values); v++) {
            evaluate_all_at(&rig, values[v]);
            assert_true(isfinite(rig.loss->value[0]));
            tape_backward(&rig.tape, rig.loss);
            assert_true(kernel_all_finite(rig.gradients.data, rig.weights.size));
            for (size_t i = 0; s == 0 && i < rig.weights.size; i++)
                assert_near(rig.gradients.data[i] * TOKENS, 0, 50);
        }
        float quantiles[TOKENS][2];
        find_quantiles(&rig, (double[]){0.01, 0.99}, 2, &quantiles[0][0]);
        for (size_t i = 0; i < TOKENS; i++)
            assert_between(quantiles[i][0], -FLOW_REACH, MIN(quantiles[i][1], FLOW_REACH));
    }
}

static Tensor *settings_of_noise(Tape *tape, const Flow *flow, size_t width)
{
    tape_start(tape, tape->weights->block.data);
    Tensor *codes = tape_input(tape, (Shape){1, TOKENS, width});
    Random random = {1};
    for (size_t i = 0; !tape_is_measuring(tape) && i < TOKENS * width; i++)
        codes->value[i] = (float)random_normal(&random);
    return flow_settings(tape, flow, codes);
}

static void a_fresh_flow_is_nearly_the_logistic_of_unit_variance(void **state G_GNUC_UNUSED)
{
    const double levels[] = {0.01, 0.25, 0.5, 0.9};
    for (size_t layers = 1; layers <= 3; layers++) {
        Weights weights = {0};
        Flow flow = flow_declare(&weights, (FlowShape){layers, 8, layers - 1, 32}, 16);
        assert_succeeds(weights_draw(&weights, 1, &error));
        Tape tape;
        tape_init(&tape, &weights);
        settings_of_noise(&tape, &flow, 16);
        assert_succeeds(tape_reserve(&tape, &error));
        float quantiles[TOKENS][4];
        flow_quantiles(flow.shape, settings_of_noise(&tape, &flow, 16), levels, 4, &quantiles[0][0]);
        for (size_t i = 0; i < TOKENS; i++)
            for (size_t q = 0; q < 4; q++) {
                double expected = log(levels[q] / (1 - levels[q])) * sqrt(3) / M_PI;
                assert_near(quantiles[i][q], expected, 0.05 + 0.1 * fabs(expected));
            }
        tape_clear(&tape);
        weights_clear(&weights);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_functions_match_the_c_library),
        cmocka_unit_test(values_match_those_worked_in_double_precision),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(levels_rise_with_the_value),
        cmocka_unit_test(quantiles_invert_the_levels_within_their_range),
        cmocka_unit_test(a_level_out_of_range_does_not_give_the_end_of_the_search),
        cmocka_unit_test(both_tails_keep_their_precision),
        cmocka_unit_test(outliers_and_extreme_settings_stay_finite),
        cmocka_unit_test(a_fresh_flow_is_nearly_the_logistic_of_unit_variance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
