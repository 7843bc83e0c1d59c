/* Chooses each series' strongest sources. An edge weighs tanh(score) if its score is positive. The choice is
 * made on the scores, which still differ where tanh has reached 1, and is constant in the backward pass. */
#include "core/models/waveform/graph.h"

#include "core/models/waveform/band.h"
#include "core/models/waveform/band_ops.h"

#define SATURATION 3.0F
#define UNSEEDED_SCORE 0.3F
#define GAIN_PACE 10 /* a gain may have to reach 1 within a hundred steps */
enum { CHOICES_PER_EDGE = 2, SCORED_ROWS = 48 };

static void declare_embeddings(WaveGraph *graph, Weights *weights, const WaveShape *shape)
{
    float series = (float)shape->series, width = (float)shape->node_width;
    /* This keeps scores near 0.3, where tanh lets gradients through. */
    float unsaturated = sqrtf(0.2F / sqrtf(2 * width) / SATURATION);
    for (size_t side = 0; side < 2; side++) {
        Parameter embedding = {.shape = {1, shape->series, shape->node_width},
                               .spread =
                                   shape->released_start ? sqrtf(6 / (series + width)) : unsaturated / 2,
                               .pace = 1};
        graph->embeddings[side] = weights_add(weights, embedding);
        graph->maps[side] = dense_declare(weights, shape->node_width, shape->node_width, DENSE_INNER, 1, 0);
        if (shape->released_start)
            wave_start_as_released(weights, graph->maps[side], 2 * shape->node_width);
    }
}

void wave_graph_declare(WaveGraph *graph, Weights *weights, const WaveShape *shape)
{
    *graph = (WaveGraph){0};
    if (shape->graph == WAVE_GRAPH_NONE)
        return;
    graph->kept = MIN(shape->neighbours, shape->series - 1);
    if (shape->graph == WAVE_GRAPH_EMBEDDED) {
        declare_embeddings(graph, weights, shape);
        return;
    }
    graph->choices = MIN(CHOICES_PER_EDGE * shape->neighbours, shape->series - 1);
    graph->scores = weights_add(
        weights,
        (Parameter){.shape = {1, shape->series, graph->choices}, .centre = UNSEEDED_SCORE, .pace = 1});
    graph->gains =
        weights_add(weights, (Parameter){.shape = {1, shape->series, graph->choices}, .pace = GAIN_PACE});
}

bool wave_graph_start(WaveGraph *graph, const WaveShape *shape, GError **error)
{
    g_free(graph->candidates);
    g_free(graph->lags);
    graph->lags = TRY_NEW(uint32_t, shape->series * graph->choices, error);
    graph->candidates = TRY_NEW(uint32_t, shape->series * graph->choices, error);
    for (size_t i = 0; graph->candidates && i < shape->series * graph->choices; i++)
        graph->candidates[i] = (i / graph->choices + 1 + i % graph->choices) % shape->series;
    return graph->candidates && graph->lags;
}

void wave_keep_strongest(const float *scores, size_t count, size_t kept, float *best, uint32_t *indices)
{
    for (size_t place = 0; place < kept; place++)
        best[place] = indices[place] = 0;
    float weakest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(scores[i] > weakest))
            continue;
        size_t place = kept - 1;
        for (; place > 0 && scores[i] > best[place - 1]; place--) {
            best[place] = best[place - 1];
            indices[place] = indices[place - 1];
        }
        best[place] = scores[i];
        indices[place] = i;
        weakest = best[kept - 1];
    }
}

static float *after_sources(const Tensor *edges)
{
    return edges->scratch + floats_in_whole_lines(shape_size(edges->shape));
}

static void choose_row(Tensor *self, size_t row, const float *scores, size_t count, uint32_t *indices)
{
    size_t kept = self->shape.inner;
    float *weights = self->value + row * kept;
    wave_keep_strongest(scores, count, kept, weights, indices + row * kept);
    for (size_t e = 0; e < kept; e++)
        weights[e] = tanhf(weights[e]);
}

static float score_gradient(const Tensor *self, size_t edge)
{
    float weight = self->value[edge];
    return weight > 0 ? self->gradient[edge] * (1 - weight * weight) : 0;
}

static void seeded_forward(Tensor *self)
{
    const uint32_t *candidates = self->detail;
    uint32_t *chosen = (uint32_t *)after_sources(self);
    size_t kept = self->shape.inner, choices = self->inputs[0]->shape.inner;
    for (size_t v = 0; v < self->shape.middle; v++) {
        choose_row(self, v, self->inputs[0]->value + v * choices, choices, chosen);
        for (size_t e = v * kept; e < (v + 1) * kept; e++) {
            chosen[e] += v * choices;
            wave_edge_sources(self)[e] = candidates[chosen[e]];
        }
    }
}

static void seeded_backward(Tensor *self)
{
    const uint32_t *chosen = (uint32_t *)after_sources(self);
    float *dscores = tensor_gradient(self->inputs[0]);
    for (size_t e = 0; e < shape_size(self->shape); e++)
        dscores[chosen[e]] += score_gradient(self, e);
}

/* The score of w for v is SATURATION (first[v] . second[w] - second[v] . first[w]). */
typedef struct {
    Matrix sides[2], transposed[2], scores;
} Codes;

static Codes codes_of(const Tensor *self)
{
    size_t series = self->shape.middle, width = self->inputs[0]->shape.inner, size = series * width;
    float *at = after_sources(self);
    return (Codes){{matrix_of(at, series, width), matrix_of(at + size, series, width)},
                   {matrix_of(at + 2 * size, width, series), matrix_of(at + 3 * size, width, series)},
                   matrix_of(at + 4 * size, SCORED_ROWS, series)};
}

VECTORISED static void saturate(float *restrict codes, const float *restrict mapped, size_t count)
{
    for (size_t i = 0; i < count; i++)
        codes[i] = 2 / (1 + wave_bounded_exp(-2 * SATURATION * mapped[i])) - 1;
}

static void embedded_forward(Tensor *self)
{
    Codes codes = codes_of(self);
    size_t series = self->shape.middle, size = shape_size(self->inputs[0]->shape);
    for (size_t side = 0; side < 2; side++) {
        saturate(codes.sides[side].data, self->inputs[side]->value, size);
        wave_copy_transposed(codes.transposed[side].data, codes.sides[side]);
        for (size_t i = 0; i < size; i++)
            codes.transposed[side].data[i] *= side ? SATURATION : -SATURATION;
    }
    for (size_t first = 0; first < series; first += SCORED_ROWS) {
        Matrix scores = matrix_rows(codes.scores, 0, MIN(SCORED_ROWS, series - first));
        for (size_t side = 0; side < 2; side++)
            gemm(scores, matrix_rows(codes.sides[side], first, scores.rows), codes.transposed[!side], side);
        for (size_t i = 0; i < scores.rows; i++) {
            scores.data[i * series + first + i] = 0; /* which rounding may have missed */
            choose_row(self, first + i, scores.data + i * series, series, wave_edge_sources(self));
        }
    }
}

/* Adds the gradient of factor (a . b) to that of what `a` was before it saturated. */
VECTORISED static void add_code_gradient(float *restrict dmapped, const float *a, const float *b,
                                         float factor, size_t width)
{
    for (size_t i = 0; i < width; i++)
        dmapped[i] += factor * b[i] * SATURATION * (1 - a[i] * a[i]);
}

static void embedded_backward(Tensor *self)
{
    Codes codes = codes_of(self);
    size_t width = codes.sides[0].columns;
    for (size_t side = 0; side < 2; side++) {
        float *dmapped = tensor_gradient(self->inputs[side]);
        const float *own = codes.sides[side].data, *other = codes.sides[!side].data;
        for (size_t e = 0; dmapped && e < shape_size(self->shape); e++) {
            size_t v = e / self->shape.inner * width, w = wave_edge_sources(self)[e] * width;
            float factor = score_gradient(self, e) * (side ? -SATURATION : SATURATION);
            add_code_gradient(dmapped + v, own + v, other + w, factor, width);
            add_code_gradient(dmapped + w, own + w, other + v, -factor, width);
        }
    }
}

static Tensor *choose_edges(const WaveNetwork *network, Tape *tape)
{
    static const Op seeded = {seeded_forward, seeded_backward},
                    embedded = {embedded_forward, embedded_backward};
    const WaveGraph *graph = &network->graph;
    size_t series = network->shape.series, width = network->shape.node_width;
    size_t lines = floats_in_whole_lines(series * graph->kept);
    Tensor edges = {.shape = {1, series, graph->kept}};
    if (network->shape.graph == WAVE_GRAPH_SEEDED) {
        edges.op = &seeded;
        edges.inputs[0] = tape_parameter(tape, graph->scores);
        edges.detail = graph->candidates;
        edges.scratch = tape_take(tape, 2 * lines);
        return tape_apply(tape, edges);
    }
    edges.op = &embedded;
    for (size_t side = 0; side < 2; side++)
        edges.inputs[side] =
            dense_apply(tape, graph->maps[side], tape_parameter(tape, graph->embeddings[side]));
    edges.scratch = tape_take(tape, lines + series * (4 * width + SCORED_ROWS));
    /* The scores of all pairs are a product of the forward pass alone. */
    return tape_charge(tape, (double)series * (double)series * (double)width, tape_apply(tape, edges));
}

static Tensor *recall_edges(const WaveNetwork *network, Tape *tape)
{
    Shape shape = {1, network->shape.series, network->graph.kept};
    Tensor *edges = tape_apply(tape, (Tensor){.shape = shape, .scratch = tape_take(tape, shape_size(shape))});
    for (size_t e = 0; edges->value && e < shape_size(shape); e++) {
        edges->value[e] = network->graph.settled[e].weight;
        wave_edge_sources(edges)[e] = network->graph.settled[e].from;
    }
    return edges;
}

Tensor *wave_graph_edges(const WaveNetwork *network, Tape *tape)
{
    bool is_settled = network->graph.settled && tape->read_values == network->weights.block.data;
    return is_settled ? recall_edges(network, tape) : choose_edges(network, tape);
}

Tensor *wave_graph_apply(const WaveNetwork *network, Tape *tape)
{
    return network->graph.kept ? wave_op_operators(tape, wave_graph_edges(network, tape)) : NULL;
}

bool wave_network_settle(WaveNetwork *network, GError **error)
{
    WaveGraph *graph = &network->graph;
    g_clear_pointer(&graph->settled, g_free);
    if (graph->kept == 0)
        return true;
    g_auto(Tape) tape;
    tape_init(&tape, &network->weights);
    tape_start(&tape, NULL);
    size_t count = shape_size(choose_edges(network, &tape)->shape);
    if (!tape_reserve(&tape, error))
        return false;
    tape_start(&tape, network->weights.block.data);
    const Tensor *edges = choose_edges(network, &tape);
    graph->settled = TRY_NEW(WaveEdge, count, error);
    for (size_t e = 0; graph->settled && e < count; e++)
        graph->settled[e] = (WaveEdge){wave_edge_sources(edges)[e], e / graph->kept, edges->value[e]};
    return graph->settled != NULL;
}

WaveEdge *wave_network_edges(const WaveNetwork *network, size_t *count)
{
    size_t most = network->shape.series * network->graph.kept;
    g_assert(most == 0 || network->graph.settled);
    WaveEdge *edges = g_new(WaveEdge, most);
    *count = 0;
    for (size_t e = 0; e < most; e++)
        if (network->graph.settled[e].weight > 0)
            edges[(*count)++] = network->graph.settled[e];
    return edges;
}
