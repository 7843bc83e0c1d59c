/* The network of waveform: its gradients, its size and its saved form. */
#include "tests/models/wave_rig.h"
#include "tests/support/check.h"

static Tensor *learn(WaveRig *rig, float *gradients)
{
    tape_start_learning(&rig->tape, rig->network.weights.block.data, gradients, (Random){1});
    return wave_rig_loss(rig);
}

/* Along the gradient plus noise, so that a slope that is missing shows as one that is wrong does. */
static void check_parameter(WaveRig *rig, size_t number, const float *gradients, float *spare)
{
    const Parameter *parameter = &rig->network.weights.parameters[number];
    size_t size = shape_size(parameter->shape);
    float *values = weights_values(&rig->network.weights, number);
    g_autofree float *start = g_memdup2(values, size * sizeof(float)), *direction = g_new(float, size);
    const float *gradient = gradients + parameter->offset;
    Random random = {number};
    double slope = 0, best = INFINITY, norm = sqrtf(kernel_dot(gradient, gradient, size)) + 1e-12;
    for (size_t i = 0; i < size; i++) {
        direction[i] = (float)(gradient[i] / norm + random_normal(&random) / sqrt((double)size));
        slope += direction[i] * gradient[i];
    }
    double tolerance = 0.01 * norm + 1e-4;
    /* A long step may cross a ReLU's corner or change the edges, and a short one drowns in rounding. */
    for (int halvings = 5; halvings < 13 && best > tolerance; halvings++) {
        double step = ldexp(1, -halvings), losses[2];
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < size; i++)
                values[i] = (float)(start[i] + (side ? step : -step) * direction[i]);
            losses[side] = learn(rig, spare)->value[0];
        }
        best = fmin(best, fabs((losses[1] - losses[0]) / (2 * step) - slope));
    }
    for (size_t i = 0; i < size; i++)
        values[i] = start[i];
    if (!(best <= tolerance))
        fail_msg("parameter %zu has the slope %g, which is off by %g", number, slope, best);
}

static void check_gradients(WaveShape shape)
{
    WaveRig rig;
    wave_rig_init(&rig, shape);
    size_t size = rig.network.weights.size;
    g_autofree float *gradients = g_new0(float, 2 * size);
    tape_backward(&rig.tape, learn(&rig, gradients));
    for (size_t p = 0; p < rig.network.weights.count; p++)
        check_parameter(&rig, p, gradients, gradients + size);
    wave_rig_clear(&rig);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    for (WaveGraphKind graph = WAVE_GRAPH_NONE; graph <= WAVE_GRAPH_SEEDED; graph++)
        for (int joint_norm = 0; joint_norm < 2; joint_norm++)
            check_gradients(wave_rig_shape(graph, joint_norm));
}

static void gradients_match_at_odd_sizes(void **state G_GNUC_UNUSED)
{
    WaveShape shape = wave_rig_shape(WAVE_GRAPH_SEEDED, false);
    shape.branches = shape.hops = shape.layers = shape.channels = 3;
    shape.series = 11;
    shape.neighbours = 9;
    shape.inputs[1] = 150;
    check_gradients(shape);
    shape = wave_rig_shape(WAVE_GRAPH_EMBEDDED, false);
    for (shape.channels = 8; shape.channels <= 32; shape.channels *= 4) /* which have kernels of their own */
        check_gradients(shape);
    shape.graph = WAVE_GRAPH_SEEDED;
    shape.series = shape.branches = shape.hops = shape.kernels[0] = shape.inputs[0] = shape.features = 1;
    check_gradients(shape);
}

static void the_released_configuration_has_its_parameters(void **state G_GNUC_UNUSED)
{
    static const size_t counts[] = {1, 7, 21, 321, 862};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_auto(WaveNetwork) network;
        wave_network_declare(&network, wave_shape_released(counts[i]));
        assert_int_equal(wave_network_parameter_count(&network), 812912 + 17168 * counts[i]);
    }
}

static void a_series_alone_is_one_without_edges(void **state G_GNUC_UNUSED)
{
    WaveRig rig;
    WaveShape shape = wave_rig_shape(WAVE_GRAPH_SEEDED, false);
    shape.series_vectors = false;
    wave_rig_init(&rig, shape);
    memset(weights_values(&rig.network.weights, rig.network.graph.scores), 0,
           SERIES * rig.network.graph.choices * sizeof(float));
    wave_rig_predict(&rig);
    size_t width = shape.outputs[1];
    g_autofree float *expected = g_memdup2(rig.outputs[1]->value, SERIES * width * sizeof(float));
    tape_clear(&rig.tape);
    rig.series = 2;
    rig.alone = true;
    wave_rig_reserve(&rig);
    wave_rig_predict(&rig);
    for (size_t i = 0; i < rig.series * width; i++)
        assert_near(rig.outputs[1]->value[i], expected[i], 1e-5);
    wave_rig_clear(&rig);
}

/* The loss of what the bytes hold, or NaN if they are refused. */
static double loss_of_saved(WaveShape shape, const uint8_t *bytes, size_t size)
{
    WaveRig rig;
    wave_rig_declare(&rig, shape);
    Archive archive = archive_for_loading(bytes, size);
    wave_network_transfer(&archive, &rig.network);
    double loss = NAN;
    if (archive_ok(&archive)) {
        wave_rig_reserve(&rig);
        tape_start(&rig.tape, rig.network.weights.block.data);
        loss = wave_rig_loss(&rig)->value[0];
    }
    wave_rig_clear(&rig);
    return loss;
}

static void saved_bytes_load_whole_or_are_refused(void **state G_GNUC_UNUSED)
{
    for (WaveGraphKind graph = WAVE_GRAPH_NONE; graph <= WAVE_GRAPH_SEEDED; graph++) {
        WaveRig rig;
        wave_rig_init(&rig, wave_rig_shape(graph, false));
        tape_start(&rig.tape, rig.network.weights.block.data);
        double loss = wave_rig_loss(&rig)->value[0];
        Archive archive = archive_for_saving();
        wave_network_transfer(&archive, &rig.network);
        size_t size;
        g_autofree uint8_t *bytes = g_bytes_unref_to_data(archive_finish(&archive), &size);
        assert_near(loss_of_saved(rig.network.shape, bytes, size), loss, 0);
        for (size_t cut = 0; cut < size; cut += 1 + cut / 4)
            assert_true(isnan(loss_of_saved(rig.network.shape, bytes, size - 1 - cut)));
        WaveShape other = rig.network.shape;
        other.series *= 2;
        assert_true(isnan(loss_of_saved(other, bytes, size)));
        memset(bytes + size - 4, 0xff, 4); /* a weight, or a candidate */
        assert_true(isnan(loss_of_saved(rig.network.shape, bytes, size)));
        wave_rig_clear(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(gradients_match_at_odd_sizes),
        cmocka_unit_test(the_released_configuration_has_its_parameters),
        cmocka_unit_test(a_series_alone_is_one_without_edges),
        cmocka_unit_test(saved_bytes_load_whole_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
