#include "core/models/waveform/synthesis.h"

#include <string.h>

static size_t row_count(const Tensor *tensor)
{
    return tensor->shape.outer * tensor->shape.middle;
}

static void join_forward(Tensor *self)
{
    for (size_t side = 0, start = 0; side < 2; start += self->inputs[side++]->shape.inner) {
        size_t width = self->inputs[side]->shape.inner;
        for (size_t row = 0; row < row_count(self); row++)
            memcpy(self->value + row * self->shape.inner + start, self->inputs[side]->value + row * width,
                   width * sizeof(float));
    }
}

static void join_backward(Tensor *self)
{
    for (size_t side = 0, start = 0; side < 2; start += self->inputs[side++]->shape.inner) {
        size_t width = self->inputs[side]->shape.inner;
        float *gradient = tensor_gradient(self->inputs[side]);
        for (size_t row = 0; gradient && row < row_count(self); row++)
            kernel_add_scaled(gradient + row * width, self->gradient + row * self->shape.inner + start, 1,
                              width);
    }
}

/* Side by side along the inner axis. */
static Tensor *join(Tape *tape, Tensor *left, Tensor *right)
{
    static const Op op = {join_forward, join_backward};
    Shape shape = left->shape;
    shape.inner += right->shape.inner;
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {left, right}});
}

static void invert_forward(Tensor *self)
{
    const Wavelet *wavelet = self->detail;
    for (size_t row = 0; row < row_count(self); row++)
        wavelet_inverse(wavelet, self->inputs[0]->value + row * wavelet->total,
                        self->value + row * wavelet->length, self->scratch);
}

static void invert_backward(Tensor *self)
{
    const Wavelet *wavelet = self->detail;
    float *gradient = tensor_gradient(self->inputs[0]), *own = self->scratch + wavelet->scratch;
    for (size_t row = 0; row < row_count(self); row++) {
        wavelet_inverse_adjoint(wavelet, self->gradient + row * wavelet->length, own, self->scratch);
        kernel_add_scaled(gradient + row * wavelet->total, own, 1, wavelet->total);
    }
}

Tensor *op_synthesise(Tape *tape, const Wavelet *wavelet, Tensor *const *bands)
{
    static const Op op = {invert_forward, invert_backward};
    Tensor *coefficients = bands[0];
    for (size_t band = 1; band <= wavelet->levels; band++)
        coefficients = join(tape, coefficients, bands[band]);
    Shape shape = coefficients->shape;
    g_assert(shape.inner == wavelet->total);
    shape.inner = wavelet->length;
    return tape_apply(tape, (Tensor){.shape = shape,
                                     .op = &op,
                                     .inputs = {coefficients},
                                     .detail = wavelet,
                                     .scratch = tape_take(tape, wavelet->scratch + wavelet->total)});
}
