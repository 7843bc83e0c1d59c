/* The network of waveform against its equations, written out plainly in doubles. */
#include "tests/models/wave_rig.h"
#include "tests/support/check.h"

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

static void check_band(const WaveRig *rig, size_t number, size_t sample)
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
            WaveRig rig;
            wave_rig_init(&rig, wave_rig_shape(graph, joint_norm));
            assert_succeeds(wave_network_settle(&rig.network, &error));
            wave_rig_predict(&rig);
            for (size_t band = 0; band < rig.network.shape.bands; band++)
                for (size_t sample = 0; sample < SAMPLES; sample++)
                    check_band(&rig, band, sample);
            wave_rig_clear(&rig);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(predictions_follow_the_equations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
