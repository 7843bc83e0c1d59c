#include "core/tensor/layers.h"

/* Adam moves every weight equally far, so an output moves in proportion to the number of its inputs. Slowing
 * the layers that have more than this lets one learning rate serve all sizes. */
#define FULL_PACE_INPUTS 64.0F

Parameter dense_weight(Shape shape, size_t inputs, float gain, float decay)
{
    return (Parameter){.shape = shape,
                       .spread = gain * sqrtf(3 / (float)inputs),
                       .pace = MIN(1, FULL_PACE_INPUTS / (float)inputs),
                       .decay = decay};
}

Dense dense_declare(Weights *weights, size_t inputs, size_t outputs, DenseAxis axis, float gain, float decay)
{
    Shape shape = axis == DENSE_TO_OUTER ? (Shape){1, outputs, inputs} : (Shape){1, inputs, outputs};
    Parameter weight = dense_weight(shape, inputs, gain, decay);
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

Norm norm_rows_declare(Weights *weights, size_t width)
{
    return norm_declare(weights, 1, width);
}

Tensor *norm_rows_apply(Tape *tape, Norm norm, Tensor *x, Tensor *branch)
{
    return op_norm_rows(tape, x, branch, tape_parameter(tape, norm.gain), tape_parameter(tape, norm.shift));
}

Mlp mlp_declare(Weights *weights, size_t inputs, size_t hidden, size_t width, size_t outputs, float gain)
{
    g_assert(hidden <= MLP_MOST_HIDDEN);
    Mlp mlp = {.hidden = hidden};
    for (size_t i = 0; i < hidden; i++, inputs = width)
        mlp.layers[i] = dense_declare(weights, inputs, width, DENSE_INNER, 1, 0);
    mlp.layers[hidden] = dense_declare(weights, inputs, outputs, DENSE_INNER, gain, 0);
    return mlp;
}

Tensor *mlp_apply(Tape *tape, const Mlp *mlp, Tensor *x, float dropout)
{
    for (size_t i = 0; i < mlp->hidden; i++)
        x = dense_apply_relu(tape, mlp->layers[i], x, dropout);
    return dense_apply(tape, mlp->layers[mlp->hidden], x);
}
