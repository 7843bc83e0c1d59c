#include <string.h>

#include "core/tensor/transpose.h"

/* Adds each value of the signals to its place in the sequence, or the other way round. */
static void add_between(const Tensor *self, float *signals, float *sequence, bool to_sequence)
{
    size_t first = self->sizes[0], patch = self->sizes[1], length = self->inputs[0]->shape.inner;
    size_t samples = self->shape.middle, width = self->shape.inner;
    for (size_t row = 0; row < width / patch * samples; row++) {
        float *signal = signals + row * length;
        float *step = sequence + row % samples * width + row / samples * patch;
        for (size_t t = 0, time = first; t < self->shape.outer; t++, step += samples * width)
            for (size_t k = 0; k < patch; k++, time = time + 1 < length ? time + 1 : first)
                if (to_sequence)
                    step[k] += signal[time];
                else
                    signal[time] += step[k];
    }
}

static void to_steps_forward(Tensor *self)
{
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    add_between(self, self->inputs[0]->value, self->value, true);
}

static void to_steps_backward(Tensor *self)
{
    add_between(self, tensor_gradient(self->inputs[0]), self->gradient, false);
}

Tensor *op_to_steps(Tape *tape, Tensor *x, SignalCut cut)
{
    static const Op op = {to_steps_forward, to_steps_backward};
    g_assert(cut.channels <= x->shape.outer && cut.first < x->shape.inner && cut.patch > 0);
    Shape shape = {cut.steps, x->shape.middle, cut.channels * cut.patch};
    return tape_apply(tape,
                      (Tensor){.shape = shape, .op = &op, .inputs = {x}, .sizes = {cut.first, cut.patch}});
}

static void to_signals_forward(Tensor *self)
{
    const Tensor *x = self->inputs[0];
    size_t first = self->sizes[0], reference = self->sizes[1], count = self->shape.inner;
    size_t samples = x->shape.middle, stride = samples * x->shape.inner;
    float sign = self->mode ? -1 : 1;
    for (size_t row = 0; row < stride; row++) {
        const float *column = x->value + row % samples * x->shape.inner + row / samples;
        float mean = 0;
#pragma omp simd reduction(+ : mean)
        for (size_t t = 0; t < reference; t++)
            mean += column[t * stride];
        mean /= (float)MAX(reference, 1);
        for (size_t t = 0; t < count; t++)
            self->value[row * count + t] = sign * (column[(first + t) * stride] - mean);
    }
    memset(self->value + stride * count, 0, (shape_size(self->shape) - stride * count) * sizeof(float));
}

static void to_signals_backward(Tensor *self)
{
    Tensor *x = self->inputs[0];
    size_t first = self->sizes[0], reference = self->sizes[1], count = self->shape.inner;
    size_t samples = x->shape.middle, stride = samples * x->shape.inner;
    float sign = self->mode ? -1 : 1, *gradient = tensor_gradient(x);
    for (size_t row = 0; row < stride; row++) {
        float *column = gradient + row % samples * x->shape.inner + row / samples, sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t t = 0; t < count; t++) {
            column[(first + t) * stride] += sign * self->gradient[row * count + t];
            sum += self->gradient[row * count + t];
        }
        float share = sign * sum / (float)MAX(reference, 1);
        for (size_t t = 0; t < reference; t++)
            column[t * stride] -= share;
    }
}

Tensor *op_to_signals(Tape *tape, Tensor *x, SequenceCut cut)
{
    static const Op op = {to_signals_forward, to_signals_backward};
    g_assert(cut.channels >= x->shape.inner && MAX(cut.first + cut.count, cut.reference) <= x->shape.outer);
    return tape_apply(tape, (Tensor){.shape = {cut.channels, x->shape.middle, cut.count},
                                     .op = &op,
                                     .inputs = {x},
                                     .mode = cut.negated,
                                     .sizes = {cut.first, cut.reference}});
}
