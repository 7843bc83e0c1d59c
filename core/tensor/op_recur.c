/* An LSTM or a GRU over a whole sequence. Only the product with the state has to go step by step: the others
 * take a band of steps at once, while its gates are in the cache. */
#include <string.h>

#include "core/tensor/sequence.h"
#include "core/tensor/wide.h"

enum { BAND_ROWS = 96 };
enum { X, INPUT_WEIGHT, STATE_WEIGHT, BIAS, START };

typedef struct {
    Tensor *self;
    const WideKernels *kernels;
    bool lstm;
    size_t samples, units, band; /* the last in steps */
    size_t kept;                 /* steps whose gates and memories are kept: all, or else one band */
    /* Parts of the scratch: */
    float *gates, *memories, *zeros, *dstate, *dmemory, *state_back, *input_back;
    size_t scratch_size;
} Unrolled;

static float *carve(Unrolled *layer, size_t count)
{
    float *part = layer->self->scratch ? layer->self->scratch + layer->scratch_size : NULL;
    layer->scratch_size += floats_in_whole_lines(count);
    return part;
}

static Unrolled unroll(Tensor *self)
{
    Unrolled layer = {self,
                      wide_kernels(),
                      self->mode == RECURRENT_LSTM,
                      self->shape.middle,
                      self->shape.inner,
                      .band = MAX(1, BAND_ROWS / self->shape.middle)};
    size_t step = layer.samples * layer.units;
    layer.kept = self->needs_gradient ? MAX(self->shape.outer, 1) : layer.band;
    layer.gates = carve(&layer, layer.kept * 4 * step);
    layer.memories = carve(&layer, layer.lstm ? layer.kept * step : 0);
    layer.zeros = carve(&layer, step);
    if (self->needs_gradient) {
        layer.dstate = carve(&layer, step);
        layer.dmemory = carve(&layer, step);
        layer.state_back = carve(&layer, shape_size(self->inputs[STATE_WEIGHT]->shape));
        layer.input_back = carve(
            &layer, self->inputs[X]->needs_gradient ? shape_size(self->inputs[INPUT_WEIGHT]->shape) : 0);
    }
    return layer;
}

static Matrix steps_of(const Tensor *tensor, float *data, size_t first, size_t count)
{
    size_t samples = tensor->shape.middle, width = tensor->shape.inner;
    return matrix_of(data + first * samples * width, count * samples, width);
}

static Matrix weight_of(const Unrolled *layer, size_t which)
{
    const Tensor *weight = layer->self->inputs[which];
    return steps_of(weight, weight->value, 0, 1);
}

static Matrix gates_of(const Unrolled *layer, size_t first, size_t count)
{
    size_t width = 4 * layer->units;
    return matrix_of(layer->gates + first % layer->kept * layer->samples * width, count * layer->samples,
                     width);
}

/* The input feeds the first gates, and the state the last. In an LSTM both feed all. */
static Matrix fed_by(const Unrolled *layer, size_t weight, Matrix gates)
{
    size_t width = layer->self->inputs[weight]->shape.inner;
    return matrix_columns(gates, weight == INPUT_WEIGHT ? 0 : gates.columns - width, width);
}

static Matrix state_before(const Unrolled *layer, size_t t)
{
    const Tensor *self = layer->self, *start = self->inputs[START];
    return t ? steps_of(self, self->value, t - 1, 1)
             : steps_of(self, start ? start->value : layer->zeros, 0, 1);
}

static CellStep cell_step(const Unrolled *layer, size_t t)
{
    size_t size = layer->samples * layer->units;
    CellStep step = {layer->samples, layer->units, gates_of(layer, t, 1).data, state_before(layer, t).data,
                     .state = layer->self->value + t * size};
    if (layer->lstm)
        step.memory = layer->memories + t % layer->kept * size;
    if (layer->lstm && t > 0)
        step.before = layer->memories + (t - 1) % layer->kept * size;
    return step;
}

static void project_inputs(const Unrolled *layer, size_t first, size_t count)
{
    const Tensor *x = layer->self->inputs[X];
    Matrix gates = gates_of(layer, first, count), fed = fed_by(layer, INPUT_WEIGHT, gates);
    float *bias = layer->self->inputs[BIAS]->value;
    gemm_ending(fed, steps_of(x, x->value, first, count), weight_of(layer, INPUT_WEIGHT),
                (GemmEnding){.bias = bias, .floor = -INFINITY});
    for (size_t row = 0; !layer->lstm && row < gates.rows; row++)
        memcpy(gates.data + row * gates.stride + fed.columns, bias + fed.columns,
               layer->units * sizeof(float));
}

static void forward(Tensor *self)
{
    g_assert(self->scratch);
    Unrolled layer = unroll(self);
    const CellKernels *cell = layer.lstm ? &layer.kernels->lstm : &layer.kernels->gru;
    memset(layer.zeros, 0, layer.samples * layer.units * sizeof(float));
    for (size_t t = 0; t < self->shape.outer; t++) {
        if (t % layer.band == 0)
            project_inputs(&layer, t, MIN(layer.band, self->shape.outer - t));
        Matrix sums = fed_by(&layer, STATE_WEIGHT, gates_of(&layer, t, 1));
        layer.kernels->add_product(sums, state_before(&layer, t), weight_of(&layer, STATE_WEIGHT));
        cell->forward(cell_step(&layer, t));
    }
}

/* Adds to a weight's gradient, from what it was applied to at these steps. */
static void learn_weight(const Unrolled *layer, size_t which, Matrix applied_to, size_t first)
{
    Tensor *weight = layer->self->inputs[which];
    if (weight->gradient && applied_to.rows > 0)
        gemm(steps_of(weight, weight->gradient, 0, 1), matrix_transpose(applied_to),
             fed_by(layer, which, gates_of(layer, first, applied_to.rows / layer->samples)),
             tensor_reach(weight));
}

static void finish_band(const Unrolled *layer, size_t first, size_t count, bool add_to_x)
{
    Tensor *self = layer->self, *x = self->inputs[X];
    Matrix dgates = gates_of(layer, first, count), fed = fed_by(layer, INPUT_WEIGHT, dgates);
    if (self->inputs[BIAS]->gradient)
        layer->kernels->sum_rows(tensor_gradient(self->inputs[BIAS]), dgates);
    learn_weight(layer, INPUT_WEIGHT, steps_of(x, x->value, first, count), first);
    size_t later = MAX(first, 1);
    learn_weight(layer, STATE_WEIGHT, steps_of(self, self->value, later - 1, first + count - later), later);
    if (x->gradient)
        gemm(steps_of(x, x->gradient, first, count), fed,
             matrix_of(layer->input_back, fed.columns, x->shape.inner), add_to_x);
}

static void backward(Tensor *self)
{
    g_assert(self->scratch && self->needs_gradient);
    Unrolled layer = unroll(self);
    const CellKernels *cell = layer.lstm ? &layer.kernels->lstm : &layer.kernels->gru;
    Tensor *x = self->inputs[X], *start = self->inputs[START];
    size_t size = layer.samples * layer.units;
    Matrix dstate = steps_of(self, layer.dstate, 0, 1);
    Matrix back = layer.kernels->transposed_copy(layer.state_back, weight_of(&layer, STATE_WEIGHT));
    if (x->gradient)
        layer.kernels->transposed_copy(layer.input_back, weight_of(&layer, INPUT_WEIGHT));
    memset(layer.dstate, 0, size * sizeof(float));
    memset(layer.dmemory, 0, size * sizeof(float));
    bool add_to_x = tensor_reach(x);
    for (size_t t = self->shape.outer; t-- > 0;) {
        cell->backward(cell_step(&layer, t),
                       (CellGradients){self->gradient + t * size, layer.dstate, layer.dmemory});
        layer.kernels->add_product(dstate, fed_by(&layer, STATE_WEIGHT, gates_of(&layer, t, 1)), back);
        if (t % layer.band == 0)
            finish_band(&layer, t, MIN(layer.band, self->shape.outer - t), add_to_x);
    }
    if (!start)
        return;
    learn_weight(&layer, STATE_WEIGHT, state_before(&layer, 0), 0);
    kernel_add_scaled(layer.dstate, layer.dmemory, 1, size);
    tensor_add_gradient(start, layer.dstate);
}

Tensor *op_recur(Tape *tape, RecurrentCell cell, Tensor *x, RecurrentWeights weights, Tensor *start)
{
    static const Op op = {forward, backward};
    size_t units = weights.state->shape.middle, gates = (cell == RECURRENT_LSTM ? 4 : 3) * units;
    g_assert(weights.input->shape.middle == x->shape.inner && weights.input->shape.inner == gates);
    g_assert(weights.state->shape.inner == gates && shape_size(weights.bias->shape) == 4 * units);
    g_assert(!start || shape_size(start->shape) == x->shape.middle * units);
    Tensor states = {.shape = {x->shape.outer, x->shape.middle, units},
                     .op = &op,
                     .inputs = {x, weights.input, weights.state, weights.bias, start},
                     .mode = cell};
    states.needs_gradient = tensor_has_learnt_input(&states);
    states.scratch = tape_take(tape, unroll(&states).scratch_size);
    double products = (double)(x->shape.outer * x->shape.middle * gates) * (double)(x->shape.inner + units);
    return tape_charge(tape, products, tape_apply(tape, states));
}
