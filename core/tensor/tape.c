#include "core/tensor/tape.h"

#include <string.h>

void tape_init(Tape *tape, const Weights *weights)
{
    *tape = (Tape){.weights = weights,
                   .parameters = g_new0(Tensor, weights->count),
                   .tensors = g_ptr_array_new_with_free_func(g_free)};
}

bool tape_reserve(Tape *tape, GError **error)
{
    return floats_take_scratch(&tape->arena, tape->capacity, error);
}

void tape_clear(Tape *tape)
{
    g_free(tape->parameters);
    g_clear_pointer(&tape->tensors, g_ptr_array_unref);
    floats_clear(&tape->arena);
    *tape = (Tape){0};
}

static void start_pass(Tape *tape, float *values, float *gradients, bool learning)
{
    tape->count = tape->used = tape->reused = 0;
    tape->multiplications = 0;
    tape->learning = learning;
    bool unchanged = !learning && values && values == tape->read_values;
    tape->read_values = learning ? NULL : values;
    for (size_t p = 0; !unchanged && p < tape->weights->count; p++) {
        const Parameter *parameter = &tape->weights->parameters[p];
        tape->parameters[p] =
            (Tensor){.shape = parameter->shape,
                     .value = values ? values + parameter->offset : NULL,
                     .gradient = gradients && !parameter->frozen ? gradients + parameter->offset : NULL,
                     .needs_gradient = learning && !parameter->frozen};
    }
}

void tape_start(Tape *tape, float *values)
{
    start_pass(tape, values, NULL, false);
}

void tape_start_learning(Tape *tape, float *values, float *gradients, Random random)
{
    start_pass(tape, values, gradients, true);
    tape->random = random;
}

float *tape_take(Tape *tape, size_t count)
{
    size_t start = tape->used;
    tape->used += floats_in_whole_lines(count);
    if (tape_is_measuring(tape)) {
        tape->capacity = MAX(tape->capacity, tape->used);
        return NULL;
    }
    g_assert(tape->used <= tape->capacity);
    return tape->arena.data + start;
}

bool tensor_has_learnt_input(const Tensor *tensor)
{
    for (size_t i = 0; i < OP_MAX_INPUTS; i++)
        if (tensor->inputs[i] && tensor->inputs[i]->needs_gradient)
            return true;
    return false;
}

Tensor *tape_apply(Tape *tape, Tensor tensor)
{
    tensor.needs_gradient |= tensor_has_learnt_input(&tensor);
    tensor.value = tape_take(tape, shape_size(tensor.shape));
    if (tensor.needs_gradient)
        tensor.gradient = tape_take(tape, shape_size(tensor.shape));
    if (tape->count == tape->tensors->len)
        g_ptr_array_add(tape->tensors, g_new(Tensor, 1));
    Tensor *recorded = tape->tensors->pdata[tape->count++];
    *recorded = tensor;
    if (tensor.op && !tape_is_measuring(tape))
        tensor.op->forward(recorded);
    return recorded;
}

Tensor *tape_charge(Tape *tape, double multiplications, Tensor *tensor)
{
    /* The unit is a product together with the two of its backward pass. */
    tape->multiplications += tensor->needs_gradient ? multiplications : multiplications / 3;
    return tensor;
}

Tensor *tape_keep_only(Tape *tape, size_t mark, Tensor *result)
{
    if (result->needs_gradient)
        return result;
    size_t size = shape_size(result->shape), used = tape->used;
    tape->used = mark;
    float *kept = tape_take(tape, size);
    if (kept)
        result->value = memmove(kept, result->value, size * sizeof(float));
    g_assert(tape->used <= used);
    tape->reused += used - tape->used;
    return result;
}

Tensor *tape_input(Tape *tape, Shape shape)
{
    return tape_apply(tape, (Tensor){.shape = shape});
}

Tensor *tape_parameter(Tape *tape, size_t parameter)
{
    return &tape->parameters[parameter];
}

Dropout tape_dropout(Tape *tape, float share)
{
    if (!tape->learning)
        return (Dropout){.scale = 1};
    return (Dropout){(uint32_t)random_next(&tape->random), (uint32_t)(share * 0x1p32), 1 / (1 - share)};
}

bool tensor_reach(Tensor *tensor)
{
    bool reached = tensor->reached;
    tensor->reached = true;
    return reached;
}

float *tensor_gradient(Tensor *tensor)
{
    if (tensor->gradient && !tensor_reach(tensor))
        memset(tensor->gradient, 0, shape_size(tensor->shape) * sizeof(float));
    return tensor->gradient;
}

void tensor_add_gradient(Tensor *tensor, const float *gradient)
{
    if (!tensor->gradient)
        return;
    if (tensor_reach(tensor))
        kernel_add_scaled(tensor->gradient, gradient, 1, shape_size(tensor->shape));
    else
        memcpy(tensor->gradient, gradient, shape_size(tensor->shape) * sizeof(float));
}

/* Gradients that the backward pass has just finished with, the latest last. They are still in the cache,
 * where a tensor's own is not. */
enum { MOST_SPARES = 8 };

typedef struct {
    struct {
        float *data;
        size_t size;
    } of[MOST_SPARES];
    size_t count;
} Spares;

static void spares_remove(Spares *spares, size_t i)
{
    memmove(&spares->of[i], &spares->of[i + 1], (--spares->count - i) * sizeof spares->of[0]);
}

static void spares_add(Spares *spares, const Tensor *finished)
{
    if (spares->count == MOST_SPARES)
        spares_remove(spares, 0);
    spares->of[spares->count].data = finished->gradient;
    spares->of[spares->count++].size = shape_size(finished->shape);
}

static void spares_lend(Spares *spares, Tensor *tensor)
{
    if (!tensor || !tensor->op || !tensor->gradient || tensor->reached)
        return;
    for (size_t i = spares->count; i-- > 0;)
        if (spares->of[i].size == shape_size(tensor->shape)) {
            tensor->gradient = spares->of[i].data;
            spares_remove(spares, i);
            return;
        }
}

void tape_backward(Tape *tape, Tensor *loss)
{
    g_assert(loss->gradient && shape_size(loss->shape) == 1);
    loss->gradient[0] = 1;
    loss->reached = true;
    Spares spares = {0};
    for (size_t i = tape->count; i-- > 0;) {
        Tensor *tensor = tape->tensors->pdata[i];
        if (!tensor->gradient || !tensor->reached)
            continue;
        for (size_t k = 0; k < OP_MAX_INPUTS; k++)
            spares_lend(&spares, tensor->inputs[k]);
        tensor->op->backward(tensor);
        spares_add(&spares, tensor);
    }
    /* Clears those that the loss does not depend on. */
    for (size_t p = 0; p < tape->weights->count; p++)
        tensor_gradient(&tape->parameters[p]);
}
