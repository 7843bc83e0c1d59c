/* Normalises the graph's rows and columns. Edges of weight 0 are left out, so they cost nothing later. */
#include <string.h>

#include "core/models/waveform/graph.h"

static size_t pattern_size(size_t series, size_t entries)
{
    return series + 1 + 2 * entries;
}

WaveOperator wave_operator_of(const Tensor *operators, size_t direction)
{
    size_t series = operators->inputs[0]->shape.middle, entries = operators->shape.inner;
    uint32_t *pattern = (uint32_t *)operators->scratch + direction * pattern_size(series, entries);
    return (WaveOperator){.series = series,
                          .starts = pattern,
                          .columns = pattern + series + 1,
                          .twins = pattern + series + 1 + entries,
                          .values = operators->value + direction * entries,
                          .gradients =
                              operators->gradient ? operators->gradient + direction * entries : NULL};
}

static void list_sources(WaveOperator along, const Tensor *edges)
{
    const uint32_t *sources = wave_edge_sources(edges);
    size_t kept = edges->shape.inner, count = 0;
    for (size_t v = 0; v < along.series; v++) {
        along.starts[v] = count;
        along.columns[count] = v;
        along.values[count++] = 1;
        for (size_t e = v * kept; e < (v + 1) * kept; e++)
            if (edges->value[e] > 0) {
                along.columns[count] = sources[e];
                along.values[count++] = edges->value[e];
            }
    }
    along.starts[along.series] = count;
}

static void place_twin(WaveOperator along, WaveOperator against, size_t row, size_t entry)
{
    size_t twin = --against.starts[along.columns[entry]];
    against.columns[twin] = row;
    against.values[twin] = along.values[entry];
    against.twins[twin] = entry;
    along.twins[entry] = twin;
}

/* A counting sort, which fills each row from its end. */
static void transpose(WaveOperator along, WaveOperator against)
{
    memset(against.starts, 0, (along.series + 1) * sizeof *against.starts);
    for (size_t e = 0; e < along.starts[along.series]; e++)
        against.starts[along.columns[e]]++;
    for (size_t v = 0; v < along.series; v++)
        against.starts[v + 1] += against.starts[v];
    for (size_t v = 0; v < along.series; v++)
        for (size_t e = along.starts[v] + 1; e < along.starts[v + 1]; e++)
            place_twin(along, against, v, e);
    for (size_t v = 0; v < along.series; v++)
        place_twin(along, against, v, along.starts[v]);
}

static void normalise(WaveOperator q)
{
    for (size_t v = 0; v < q.series; v++) {
        float sum = kernel_sum(q.values + q.starts[v], q.starts[v + 1] - q.starts[v]);
        for (size_t e = q.starts[v]; e < q.starts[v + 1]; e++)
            q.values[e] /= sum;
    }
}

/* A row's first entry was 1, so it is now the inverse of the row's sum. */
static void normalise_backward(WaveOperator q)
{
    for (size_t v = 0; v < q.series; v++) {
        size_t start = q.starts[v];
        float mean = kernel_dot(q.values + start, q.gradients + start, q.starts[v + 1] - start);
        for (size_t e = start; e < q.starts[v + 1]; e++)
            q.gradients[e] = (q.gradients[e] - mean) * q.values[start];
    }
}

static void forward(Tensor *self)
{
    WaveOperator along = wave_operator_of(self, WAVE_ALONG), against = wave_operator_of(self, WAVE_AGAINST);
    list_sources(along, self->inputs[0]);
    transpose(along, against);
    normalise(along);
    normalise(against);
}

static void backward(Tensor *self)
{
    WaveOperator along = wave_operator_of(self, WAVE_ALONG), against = wave_operator_of(self, WAVE_AGAINST);
    g_assert(along.gradients && against.gradients);
    normalise_backward(along);
    normalise_backward(against);
    Tensor *edges = self->inputs[0];
    float *dedges = tensor_gradient(edges);
    size_t kept = edges->shape.inner;
    for (size_t v = 0; v < along.series; v++)
        for (size_t e = v * kept, entry = along.starts[v] + 1; e < (v + 1) * kept; e++)
            if (edges->value[e] > 0) {
                dedges[e] += along.gradients[entry] + against.gradients[along.twins[entry]];
                entry++;
            }
}

Tensor *wave_op_operators(Tape *tape, Tensor *edges)
{
    static const Op op = {forward, backward};
    size_t series = edges->shape.middle, entries = series * (edges->shape.inner + 1);
    return tape_apply(tape,
                      (Tensor){.shape = {1, WAVE_DIRECTIONS, entries},
                               .op = &op,
                               .inputs = {edges},

                               .scratch = tape_take(tape, WAVE_DIRECTIONS * pattern_size(series, entries))});
}
