#include "core/tensor/layers.h"

/* Adam moves every weight equally far, so an output moves in proportion to the number of its inputs. Slowing
 * the layers that have more than this lets one learning rate serve all sizes. */
#define FULL_PACE_INPUTS 64.0F

Dense dense_declare(Weights *weights, size_t inputs, size_t outputs, DenseAxis axis, float gain, float decay)
{
    Parameter weight = {.shape = axis == DENSE_TO_OUTER ? (Shape){1, outputs, inputs}
                                                        : (Shape){1, inputs, outputs},
                        .spread = gain * sqrtf(3 / (float)inputs),
                        .pace = MIN(1, FULL_PACE_INPUTS / (float)inputs),
                        .decay = decay};
    Dense dense = {.weight = weights_add(weights, weight), .axis = axis};
    dense.bias = weights_add(weights, (Parameter){.shape = {1, 1, outputs}, .pace = weight.pace});
    return dense;
}

Tensor *dense_apply(Tape *tape, Dense dense, Tensor *x)
{
    return op_dense(tape, x, tape_parameter(tape, dense.weight), tape_parameter(tape, dense.bias),
                    dense.axis);
}

Tensor *dense_apply_relu(Tape *tape, Dense dense, Tensor *x, float dropout)
{
    return op_dense_relu(tape, x, tape_parameter(tape, dense.weight), tape_parameter(tape, dense.bias),
                         dense.axis, dropout);
}

Norm norm_declare(Weights *weights, size_t outer, size_t inner)
{
    Shape shape = {outer, 1, inner};
    Norm norm = {.gain = weights_add(weights, (Parameter){.shape = shape, .centre = 1, .pace = 1})};
    norm.shift = weights_add(weights, (Parameter){.shape = shape, .pace = 1});
    return norm;
}

Tensor *norm_apply(Tape *tape, Norm norm, Tensor *x)
{
    return op_layer_norm(tape, x, tape_parameter(tape, norm.gain), tape_parameter(tape, norm.shift));
}
