#include "core/models/waveform/excerpt.h"

#include <string.h>

#include "core/tensor/gemm.h"

#define LEFT_OUT UINT32_MAX

/* The released network's norm joins all series, and an embedded graph is seldom in pieces. */
static bool is_indivisible(const Cohort *cohort)
{
    return cohort->design.released || cohort->design.graph == WAVE_GRAPH_EMBEDDED;
}

static uint32_t find_root(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node) {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

void cohort_mark_linked(const Cohort *cohort, bool *marked)
{
    const WaveGraph *graph = &cohort->network.graph;
    uint32_t parents[COHORT_MOST_SERIES] = {0};
    for (uint32_t node = 0; node < cohort->count && !is_indivisible(cohort); node++)
        parents[node] = node;
    for (size_t e = 0; e < cohort->count * graph->kept; e++)
        if (graph->settled[e].weight > 0) {
            uint32_t root = find_root(parents, graph->settled[e].from);
            parents[root] = find_root(parents, graph->settled[e].to);
        }
    for (uint32_t node = 0; node < cohort->count; node++)
        marked[find_root(parents, node)] |= marked[node];
    for (uint32_t node = 0; node < cohort->count; node++)
        marked[node] = marked[find_root(parents, node)];
}

typedef struct {
    size_t count;
    uint32_t nodes[COHORT_MOST_SERIES];  /* of the whole, for each of the excerpt */
    uint32_t places[COHORT_MOST_SERIES]; /* the inverse, or LEFT_OUT */
} Cut;

/* A few nodes are padded with others, so that their products round as the whole cohort's do. */
static Cut choose_nodes(const bool *marked, size_t count)
{
    size_t padding = GEMM_THIN;
    for (size_t node = 0; node < count && padding > 0; node++)
        padding -= marked[node];
    Cut cut = {0};
    for (uint32_t node = 0; node < count; node++) {
        cut.places[node] = LEFT_OUT;
        if (!marked[node] && padding == 0)
            continue;
        padding -= !marked[node];
        cut.places[node] = (uint32_t)cut.count;
        cut.nodes[cut.count++] = node;
    }
    return cut;
}

static void copy_rows(void *out, const void *rows, size_t row_bytes, const Cut *cut)
{
    for (size_t k = 0; k < cut->count && row_bytes > 0; k++)
        memcpy((char *)out + k * row_bytes, (const char *)rows + cut->nodes[k] * row_bytes, row_bytes);
}

/* For g_free. */
static void *take_rows(const void *rows, size_t row_bytes, const Cut *cut)
{
    void *out = g_malloc_n(cut->count, row_bytes);
    copy_rows(out, rows, row_bytes, cut);
    return out;
}

static bool has_a_row_for_each_node(const Cohort *cohort, size_t parameter)
{
    const WaveNetwork *network = &cohort->network;
    for (size_t band = 0; band < network->shape.bands; band++)
        if (parameter == network->bands[band].series_vectors)
            return true;
    return (cohort->design.context && parameter == cohort->context.series_vectors) ||
           (cohort->design.graph == WAVE_GRAPH_SEEDED &&
            (parameter == network->graph.scores || parameter == network->graph.gains));
}

static bool cut_weights(Weights *weights, const Cohort *whole, const Cut *cut, GError **error)
{
    const Weights *all = &whole->network.weights;
    for (size_t p = 0; p < all->count; p++) {
        Parameter parameter = all->parameters[p];
        if (has_a_row_for_each_node(whole, p))
            parameter.shape.middle = cut->count;
        weights_add(weights, parameter);
    }
    if (!floats_take(&weights->block, weights->size, error))
        return false;
    for (size_t p = 0; p < all->count; p++) {
        Shape shape = all->parameters[p].shape;
        if (has_a_row_for_each_node(whole, p))
            copy_rows(weights_values(weights, p), weights_values(all, p), shape.inner * sizeof(float), cut);
        else
            memcpy(weights_values(weights, p), weights_values(all, p), shape_size(shape) * sizeof(float));
    }
    return true;
}

/* Replaces the arrays that `graph` has borrowed. Only a node that is there as padding loses an edge. */
static void cut_graph(WaveGraph *graph, const Cut *cut)
{
    graph->lags = take_rows(graph->lags, graph->choices * sizeof *graph->lags, cut);
    graph->candidates = take_rows(graph->candidates, graph->choices * sizeof *graph->candidates, cut);
    graph->settled = take_rows(graph->settled, graph->kept * sizeof *graph->settled, cut);
    for (size_t c = 0; c < cut->count * graph->choices; c++)
        graph->candidates[c] = cut->places[graph->candidates[c]];
    for (size_t e = 0; e < cut->count * graph->kept; e++) {
        WaveEdge edge = graph->settled[e];
        uint32_t from = cut->places[edge.from];
        graph->settled[e] = (WaveEdge){from, cut->places[edge.to], from == LEFT_OUT ? 0 : edge.weight};
    }
}

static void cut_shared(Cohort *excerpt, const Cohort *whole, const Cut *cut)
{
    excerpt->shared = g_new(SharedNode, whole->shared_count);
    excerpt->shared_count = 0;
    for (size_t s = 0; s < whole->shared_count; s++) {
        SharedNode shared = whole->shared[s];
        shared.node = cut->places[shared.node];
        if (shared.node != LEFT_OUT)
            excerpt->shared[excerpt->shared_count++] = shared;
    }
}

bool cohort_excerpt(Cohort *excerpt, const Cohort *whole, const bool *marked, GError **error)
{
    g_assert(!is_indivisible(whole));
    Cut cut = choose_nodes(marked, whole->count);
    *excerpt = *whole;
    excerpt->count = excerpt->cycles.series = excerpt->network.shape.series = cut.count;
    excerpt->ids = take_rows(whole->ids, sizeof *whole->ids, &cut);
    excerpt->cycles.values =
        take_rows(whole->cycles.values, cycles_size(&whole->cycles) / whole->count * sizeof(float), &cut);
    cut_shared(excerpt, whole, &cut);
    cut_graph(&excerpt->network.graph, &cut);
    excerpt->network.weights = (Weights){0};
    return cut_weights(&excerpt->network.weights, whole, &cut, error);
}
