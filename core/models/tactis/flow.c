#include "core/models/tactis/flow.h"

#include <string.h>

#include "core/models/tactis/flow_block.h"

#define OUTPUT_GAIN 0.05F
/* With shifts spread over (-1, 1), these give the first layer a variance of 1, and make the later ones nearly
 * the identity. */
#define FIRST_SLOPE 1.9F
#define LATER_SLOPE 1.06F
/* What a unit costs, in the multiplications of a matrix product that take as long. */
enum { UNIT_COST = 40 };

static size_t setting_count(FlowShape shape)
{
    return shape.layers * 3 * shape.units;
}

Flow flow_declare(Weights *weights, FlowShape shape, size_t code_width)
{
    g_assert(shape.layers <= FLOW_MOST_LAYERS && shape.units <= FLOW_MOST_UNITS &&
             shape.mlp_layers <= MLP_MOST_HIDDEN);
    Flow flow = {shape, {.hidden = shape.mlp_layers}};
    size_t inputs = code_width;
    for (size_t i = 0; i < shape.mlp_layers; i++, inputs = shape.mlp_width)
        flow.mlp.layers[i] = dense_declare(weights, inputs, shape.mlp_width, DENSE_INNER, 1, 0);
    flow.mlp.layers[shape.mlp_layers] =
        dense_declare(weights, inputs, setting_count(shape), DENSE_TO_OUTER, OUTPUT_GAIN, 0);
    return flow;
}

/* What is added to the learnt bias. Units that started alike would stay alike. */
static Tensor *resting_settings(Tape *tape, FlowShape shape)
{
    Tensor *resting = tape_input(tape, (Shape){1, 1, setting_count(shape)});
    for (size_t l = 0; !tape_is_measuring(tape) && l < shape.layers; l++) {
        float *slopes = resting->value + l * 3 * shape.units, *shifts = slopes + shape.units;
        float slope = logf(expm1f(l == 0 ? FIRST_SLOPE : LATER_SLOPE));
        for (size_t k = 0; k < shape.units; k++) {
            slopes[k] = slope;
            shifts[k] = (float)(2 * k + 1) / (float)shape.units - 1;
            shifts[shape.units + k] = 0;
        }
    }
    return resting;
}

Tensor *flow_settings(Tape *tape, const Flow *flow, Tensor *codes)
{
    for (size_t i = 0; i < flow->mlp.hidden; i++)
        codes = dense_apply_relu(tape, flow->mlp.layers[i], codes, 0);
    Dense last = flow->mlp.layers[flow->mlp.hidden];
    Tensor *bias = op_add(tape, tape_parameter(tape, last.bias), resting_settings(tape, flow->shape));
    return op_dense(tape, codes, tape_parameter(tape, last.weight), bias, last.axis);
}

static size_t token_count(const Tensor *self)
{
    return self->inputs[0]->shape.inner;
}

/* The backward passes call this again: that is quicker than keeping seven numbers for each unit and token. */
static void evaluate(FlowBlock *block, const Tensor *self, size_t first)
{
    FlowShape shape = {.layers = self->sizes[0], .units = self->sizes[1]};
    flow_block_load(block, shape, self->inputs[0], first);
    flow_block_evaluate(block, self->inputs[1]->value + first);
}

static void backward(Tensor *self, const float *by_level, float by_log_density)
{
    Tensor *settings = self->inputs[0];
    bool add = tensor_reach(settings);
    FlowBlock block;
    for (size_t first = 0; first < token_count(self); first += FLOW_LANES) {
        evaluate(&block, self, first);
        flow_block_backward(&block, by_level ? by_level + first : NULL, by_log_density, settings->gradient,
                            add);
    }
}

static Tensor *apply(Tape *tape, FlowShape shape, Tensor tensor)
{
    g_assert(tensor.inputs[0]->shape.outer == setting_count(shape));
    g_assert(shape_size(tensor.inputs[1]->shape) == token_count(&tensor) &&
             !tensor.inputs[1]->needs_gradient);
    tensor.sizes[0] = shape.layers;
    tensor.sizes[1] = shape.units;
    tape->multiplications += (double)(UNIT_COST * shape.layers * shape.units * token_count(&tensor));
    return tape_apply(tape, tensor);
}

static void loss_forward(Tensor *self)
{
    FlowBlock block;
    double sum = 0;
    for (size_t first = 0; first < token_count(self); first += FLOW_LANES) {
        evaluate(&block, self, first);
        sum -= kernel_sum(block.log_density, block.count);
    }
    self->value[0] = (float)sum * self->inputs[2]->value[0];
}

static void loss_backward(Tensor *self)
{
    backward(self, NULL, -self->gradient[0] * self->inputs[2]->value[0]);
}

Tensor *flow_loss(Tape *tape, FlowShape shape, Tensor *settings, Tensor *values, float weight)
{
    static const Op op = {loss_forward, loss_backward};
    Tensor *factor = tape_input(tape, (Shape){1, 1, 1});
    if (!tape_is_measuring(tape))
        factor->value[0] = weight;
    return apply(tape, shape, (Tensor){.shape = {1, 1, 1}, .op = &op, .inputs = {settings, values, factor}});
}

static void levels_forward(Tensor *self)
{
    FlowBlock block;
    for (size_t first = 0; first < token_count(self); first += FLOW_LANES) {
        evaluate(&block, self, first);
        memcpy(self->value + first, flow_block_result(&block)->below, block.count * sizeof(float));
    }
}

static void levels_backward(Tensor *self)
{
    backward(self, self->gradient, 0);
}

Tensor *flow_levels(Tape *tape, FlowShape shape, Tensor *settings, Tensor *values)
{
    static const Op op = {levels_forward, levels_backward};
    return apply(tape, shape,
                 (Tensor){.shape = {1, settings->shape.inner, 1}, .op = &op, .inputs = {settings, values}});
}
