/* The network of waveform against finite differences, and against its equations written out plainly. */
#include "core/models/waveform/network.h"
#include "tests/support/check.h"

enum { SAMPLES = 3, SERIES = 5, LOOKBACK = 6, HORIZON = 4, MOST_POSITIONS = 24, MOST_CHANNELS = 16 };

typedef struct {
    WaveNetwork network;
    Tape tape;
    size_t series;
    bool alone, centred;
    Dense map; /* of the linear path */
    Tensor *inputs[WAVE_MOST_BANDS], *outputs[WAVE_MOST_BANDS];
} Rig;

static WaveShape small_shape(WaveGraphKind graph, bool joint_norm)
{
    WaveShape shape = wave_shape_released(SERIES);
    shape.bands = shape.layers = shape.features = shape.neighbours = 2;
    shape.inputs[0] = 5;
    shape.inputs[1] = 23;
    shape.outputs[0] = 1;
    shape.outputs[1] = 3;
    shape.channels = MOST_CHANNELS;
    shape.skip_channels = 6;
    shape.head_channels = 7;
    shape.node_width = 3;
    shape.graph = graph;
    shape.joint_norm = shape.full_depth = joint_norm;
    shape.series_vectors = !joint_norm;
    shape.released_start = false;
    return shape;
}

/* A series has the same values however many others there are. */
static Tensor *noise(Tape *tape, Shape shape, uint64_t seed)
{
    Tensor *tensor = tape_input(tape, shape);
    for (size_t row = 0; tensor->value && row < shape.outer * shape.middle; row++) {
        Random random = random_stream(seed, row / shape.middle * 1000 + row % shape.middle);
        for (size_t i = 0; i < shape.inner; i++)
            tensor->value[row * shape.inner + i] = (float)(3 * random_uniform(&random) - 1);
    }
    return tensor;
}

static Tensor *follow(Rig *rig)
{
    Tape *tape = &rig->tape;
    Tensor *history = noise(tape, (Shape){SAMPLES, rig->series, LOOKBACK}, 20);
    WaveWindows windows = {history, noise(tape, (Shape){SAMPLES, rig->series, 1}, 21)->value, rig->centred};
    return wave_network_follow(&rig->network, tape, rig->map, windows);
}

static Tensor *error_of(Tape *tape, Tensor *x)
{
    return op_squared_error(tape, x, noise(tape, x->shape, 10), noise(tape, x->shape, 11));
}

static void rig_declare(Rig *rig, WaveShape shape)
{
    *rig = (Rig){.series = shape.series, .centred = shape.joint_norm};
    wave_network_declare(&rig->network, shape);
    rig->map = dense_declare(&rig->network.weights, LOOKBACK, HORIZON, DENSE_INNER, 1, 0);
}

static Tensor *build(Rig *rig)
{
    const WaveShape *shape = &rig->network.shape;
    Tape *tape = &rig->tape;
    for (size_t b = 0; b < shape->bands; b++)
        rig->inputs[b] = noise(tape, (Shape){SAMPLES, rig->series, shape->inputs[b] * shape->features}, b);
    (rig->alone ? wave_network_apply_alone : wave_network_apply)(&rig->network, tape, rig->inputs,
                                                                 rig->outputs);
    Tensor *loss = error_of(tape, rig->alone ? rig->outputs[0] : follow(rig));
    for (size_t b = 0; b < shape->bands; b++)
        loss = op_add(tape, loss, error_of(tape, rig->outputs[b]));
    return loss;
}

static void rig_reserve(Rig *rig)
{
    tape_init(&rig->tape, &rig->network.weights);
    tape_start_learning(&rig->tape, NULL, NULL, (Random){1});
    build(rig);
    tape_start(&rig->tape, NULL);
    build(rig);
    assert_succeeds(tape_reserve(&rig->tape, &error));
}

/* No parameter is left at a value that could hide a fault. */
static void rig_init(Rig *rig, WaveShape shape)
{
    rig_declare(rig, shape);
    for (size_t p = 0; p < rig->network.weights.count; p++)
        if (rig->network.weights.parameters[p].spread == 0)
            rig->network.weights.parameters[p].spread = 0.4F;
    assert_succeeds(wave_network_draw(&rig->network, 1, &error));
    for (size_t i = 0; i < shape.series * rig->network.graph.choices; i++)
        rig->network.graph.lags[i] = i % (LOOKBACK + 2);
    rig_reserve(rig);
}

static void rig_predict(Rig *rig)
{
    tape_start(&rig->tape, rig->network.weights.block.data);
    build(rig);
}

static void rig_clear(Rig *rig)
{
    tape_clear(&rig->tape);
    wave_network_clear(&rig->network);
}

static Tensor *learn(Rig *rig, float *gradients)
{
    tape_start_learning(&rig->tape, rig->network.weights.block.data, gradients, (Random){1});
    return build(rig);
}

/* Along the gradient plus noise, so that a slope that is missing shows as one that is wrong does. */
static void check_parameter(Rig *rig, size_t number, const float *gradients, float *spare)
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
    Rig rig;
    rig_init(&rig, shape);
    size_t size = rig.network.weights.size;
    g_autofree float *gradients = g_new0(float, 2 * size);
    tape_backward(&rig.tape, learn(&rig, gradients));
    for (size_t p = 0; p < rig.network.weights.count; p++)
        check_parameter(&rig, p, gradients, gradients + size);
    rig_clear(&rig);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    for (WaveGraphKind graph = WAVE_GRAPH_NONE; graph <= WAVE_GRAPH_SEEDED; graph++)
        for (int joint_norm = 0; joint_norm < 2; joint_norm++)
            check_gradients(small_shape(graph, joint_norm));
}

static void gradients_match_at_odd_sizes(void **state G_GNUC_UNUSED)
{
    WaveShape shape = small_shape(WAVE_GRAPH_SEEDED, false);
    shape.branches = shape.hops = shape.layers = shape.channels = 3;
    shape.series = 11;
    shape.neighbours = 9;
    shape.inputs[1] = 150;
    check_gradients(shape);
    shape.series = shape.branches = shape.hops = shape.kernels[0] = shape.inputs[0] = shape.features = 1;
    check_gradients(shape);
}

typedef struct {
    size_t positions;
    double at[SERIES][MOST_POSITIONS][MOST_CHANNELS];
} Plain;

typedef struct {
    const WaveNetwork *network;
    double operators[2][SERIES][SERIES];
    double skip[SERIES][MOST_CHANNELS];
} Reference;

static const float *values_of(const Reference *reference, size_t parameter)
{
    return weights_values(&reference->network->weights, parameter);
}

static void plain_operators(Reference *reference)
{
    size_t count;
    g_autofree WaveEdge *edges = wave_network_edges(reference->network, &count);
    assert_true(count > 0 || reference->network->shape.graph == WAVE_GRAPH_NONE);
    for (size_t e = 0; e < count; e++)
        reference->operators[0][edges[e].to][edges[e].from] =
            reference->operators[1][edges[e].from][edges[e].to] = edges[e].weight;
    for (size_t direction = 0; direction < 2; direction++)
        for (size_t v = 0; v < SERIES; v++) {
            double *row = reference->operators[direction][v], sum = 0;
            row[v] = 1;
            for (size_t w = 0; w < SERIES; w++)
                sum += row[w];
            for (size_t w = 0; w < SERIES; w++)
                row[w] /= sum;
        }
}

#define FOR_CELLS(plain, channels) \
    for (size_t v = 0; v < SERIES; v++) \
        for (size_t t = 0; t < (plain)->positions; t++) \
            for (size_t c = 0; c < (channels); c++)

static void plain_skip(Reference *reference, Dense map, const Plain *x, size_t channels)
{
    for (size_t s = 0; s < reference->network->shape.skip_channels; s++) {
        FOR_CELLS(x, channels)
        reference->skip[v][s] +=
            values_of(reference, map.weight)[(s * x->positions + t) * channels + c] * x->at[v][t][c];
        for (size_t v = 0; v < SERIES; v++)
            reference->skip[v][s] += values_of(reference, map.bias)[s];
    }
}

static Plain plain_gate(const Reference *reference, const WaveLayer *layer, const Plain *h, size_t dilation)
{
    const size_t channels = MOST_CHANNELS, share = channels / 4;
    Plain z = {.positions = h->positions - 6 * dilation};
    FOR_CELLS(&z, channels)
    {
        size_t width = reference->network->shape.kernels[c / share];
        const float *kernel = values_of(reference, layer->branches[c / share]);
        double sums[2];
        for (size_t gate = 0; gate < 2; gate++) {
            sums[gate] = values_of(reference, layer->gate_bias)[2 * c + gate];
            for (size_t j = 0; j < width; j++)
                for (size_t i = 0; i < channels; i++)
                    sums[gate] += kernel[((j * channels + i) * share + c % share) * 2 + gate] *
                                  h->at[v][t + (7 - width + j) * dilation][i];
        }
        z.at[v][t][c] = tanh(sums[0]) / (1 + exp(-sums[1]));
    }
    return z;
}

static Plain plain_mix(const Reference *reference, Dense map, const Plain *z, const Plain *residual)
{
    const size_t channels = MOST_CHANNELS;
    Shape shape = reference->network->weights.parameters[map.weight].shape;
    const float *weight = values_of(reference, map.weight);
    Plain g = {.positions = z->positions};
    FOR_CELLS(z, channels)
    g.at[v][t][c] = residual->at[v][t + residual->positions - z->positions][c];
    for (size_t direction = 0; direction < shape.outer; direction++) {
        Plain state = *z, next = *z;
        for (size_t hop = 0; hop < shape.middle; hop++, weight += shape.inner, state = next)
            FOR_CELLS(z, channels)
            {
                g.at[v][t][c] += hop == 0 ? values_of(reference, map.bias)[direction * channels + c] : 0;
                for (size_t i = 0; i < channels; i++)
                    g.at[v][t][c] += state.at[v][t][i] * weight[i * channels + c];
                next.at[v][t][c] = 0.05 * z->at[v][t][c];
                for (size_t w = 0; w < SERIES; w++)
                    next.at[v][t][c] += 0.95 * reference->operators[direction][v][w] * state.at[w][t][c];
            }
    }
    return g;
}

static void plain_norm(const Reference *reference, Norm norm, Plain *g)
{
    const size_t channels = MOST_CHANNELS;
    bool joint = reference->network->shape.joint_norm;
    double means[SERIES] = {0}, squares[SERIES] = {0},
           count = (double)((joint ? SERIES : 1) * g->positions * channels);
    FOR_CELLS(g, channels)
    {
        means[joint ? 0 : v] += g->at[v][t][c] / count;
        squares[joint ? 0 : v] += g->at[v][t][c] * g->at[v][t][c] / count;
    }
    FOR_CELLS(g, channels)
    {
        size_t group = joint ? 0 : v, at = ((joint ? v : 0) * g->positions + t) * channels + c;
        double standard =
            (g->at[v][t][c] - means[group]) / sqrt(squares[group] - pow(means[group], 2) + 1e-5);
        g->at[v][t][c] =
            standard * values_of(reference, norm.gain)[at] + values_of(reference, norm.shift)[at];
    }
}

static double plain_dense(const Reference *reference, Dense map, const double *x, size_t output, bool relu)
{
    Shape shape = reference->network->weights.parameters[map.weight].shape;
    double sum = values_of(reference, map.bias)[output];
    for (size_t i = 0; i < shape.middle; i++)
        sum += (relu ? fmax(0, x[i]) : x[i]) * values_of(reference, map.weight)[i * shape.inner + output];
    return sum;
}

static void check_band(const Rig *rig, size_t number, size_t sample)
{
    const WaveShape *shape = &rig->network.shape;
    const WaveBand *band = &rig->network.bands[number];
    Reference reference = {.network = &rig->network};
    plain_operators(&reference);
    size_t given = shape->inputs[number], padding = band->length - given, outputs = shape->outputs[number];
    Plain u = {.positions = band->length}, h = u;
    FOR_CELLS(&u, shape->features)
    if (t >= padding)
        u.at[v][t][c] =
            rig->inputs[number]->value[((sample * SERIES + v) * given + t - padding) * shape->features + c];
    FOR_CELLS(&h, shape->channels)
    h.at[v][t][c] = plain_dense(&reference, band->lift, u.at[v][t], c, false);
    plain_skip(&reference, band->first_skip, &u, shape->features);
    for (size_t l = 0; l < band->depth; l++) {
        Plain z = plain_gate(&reference, &band->layers[l], &h, (size_t)1 << l);
        plain_skip(&reference, band->layers[l].skip, &z, shape->channels);
        h = plain_mix(&reference, band->layers[l].mix, &z, &h);
        plain_norm(&reference, band->layers[l].norm, &h);
    }
    plain_skip(&reference, band->last_skip, &h, shape->channels);
    for (size_t v = 0; v < SERIES; v++) {
        double hidden[MOST_CHANNELS] = {0};
        for (size_t s = 0; shape->series_vectors && s < shape->skip_channels; s++)
            reference.skip[v][s] += values_of(&reference, band->series_vectors)[v * shape->skip_channels + s];
        for (size_t e = 0; e < shape->head_channels; e++)
            hidden[e] = plain_dense(&reference, band->hidden, reference.skip[v], e, true);
        for (size_t o = 0; o < outputs; o++)
            assert_near(rig->outputs[number]->value[(sample * SERIES + v) * outputs + o],
                        plain_dense(&reference, band->output, hidden, o, true), 2e-5);
    }
}

static void predictions_follow_the_equations(void **state G_GNUC_UNUSED)
{
    for (WaveGraphKind graph = WAVE_GRAPH_NONE; graph <= WAVE_GRAPH_SEEDED; graph++)
        for (int joint_norm = 0; joint_norm < 2; joint_norm++) {
            Rig rig;
            rig_init(&rig, small_shape(graph, joint_norm));
            assert_succeeds(wave_network_settle(&rig.network, &error));
            rig_predict(&rig);
            for (size_t band = 0; band < rig.network.shape.bands; band++)
                for (size_t sample = 0; sample < SAMPLES; sample++)
                    check_band(&rig, band, sample);
            rig_clear(&rig);
        }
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
    Rig rig;
    WaveShape shape = small_shape(WAVE_GRAPH_SEEDED, false);
    shape.series_vectors = false;
    rig_init(&rig, shape);
    memset(weights_values(&rig.network.weights, rig.network.graph.scores), 0,
           SERIES * rig.network.graph.choices * sizeof(float));
    rig_predict(&rig);
    size_t width = shape.outputs[1];
    g_autofree float *expected = g_memdup2(rig.outputs[1]->value, SERIES * width * sizeof(float));
    tape_clear(&rig.tape);
    rig.series = 2;
    rig.alone = true;
    rig_reserve(&rig);
    rig_predict(&rig);
    for (size_t i = 0; i < rig.series * width; i++)
        assert_near(rig.outputs[1]->value[i], expected[i], 1e-5);
    rig_clear(&rig);
}

/* The loss of what the bytes hold, or NaN if they are refused. */
static double loss_of_saved(WaveShape shape, const uint8_t *bytes, size_t size)
{
    Rig rig;
    rig_declare(&rig, shape);
    Archive archive = archive_for_loading(bytes, size);
    wave_network_transfer(&archive, &rig.network);
    double loss = NAN;
    if (archive_ok(&archive)) {
        rig_reserve(&rig);
        tape_start(&rig.tape, rig.network.weights.block.data);
        loss = build(&rig)->value[0];
    }
    rig_clear(&rig);
    return loss;
}

static void saved_bytes_load_whole_or_are_refused(void **state G_GNUC_UNUSED)
{
    for (WaveGraphKind graph = WAVE_GRAPH_NONE; graph <= WAVE_GRAPH_SEEDED; graph++) {
        Rig rig;
        rig_init(&rig, small_shape(graph, false));
        tape_start(&rig.tape, rig.network.weights.block.data);
        double loss = build(&rig)->value[0];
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
        rig_clear(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(gradients_match_at_odd_sizes),
        cmocka_unit_test(predictions_follow_the_equations),
        cmocka_unit_test(the_released_configuration_has_its_parameters),
        cmocka_unit_test(a_series_alone_is_one_without_edges),
        cmocka_unit_test(saved_bytes_load_whole_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
