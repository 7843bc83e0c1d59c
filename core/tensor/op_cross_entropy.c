/* The loss of a classifier. The forward pass leaves each row's gradient in the scratch. */
#include "core/tensor/sequence.h"

static float logistic_loss(float logit, float class, float *slope)
{
    float lesser = expf(-fabsf(logit));
    *slope = (logit > 0 ? 1 : lesser) / (1 + lesser) - class;
    return log1pf(lesser) + fmaxf(logit, 0) - class * logit;
}

static float softmax_loss(const float *logits, size_t count, size_t class, float *slopes)
{
    size_t top = 0;
    for (size_t i = 1; i < count; i++)
        top = logits[i] > logits[top] ? i : top;
    kernel_softmax(slopes, logits, count, 1);
    float loss = logits[top] - logits[class] - logf(slopes[top]);
    slopes[class] -= 1;
    return loss;
}

static size_t row_count(const Tensor *logits)
{
    return logits->shape.outer * logits->shape.middle;
}

static void forward(Tensor *self)
{
    const Tensor *logits = self->inputs[0];
    size_t width = logits->shape.inner;
    float sum = 0;
    for (size_t row = 0; row < row_count(logits); row++) {
        float class = self->inputs[1]->value[row % logits->shape.middle],
              *slopes = self->scratch + row * width;
        sum += width == 1 ? logistic_loss(logits->value[row], class, slopes)
                          : softmax_loss(logits->value + row * width, width, (size_t) class, slopes);
    }
    self->value[0] = sum / (float)row_count(logits);
}

static void backward(Tensor *self)
{
    Tensor *logits = self->inputs[0];
    kernel_add_scaled(tensor_gradient(logits), self->scratch, self->gradient[0] / (float)row_count(logits),
                      shape_size(logits->shape));
}

Tensor *op_cross_entropy(Tape *tape, Tensor *logits, Tensor *classes)
{
    static const Op op = {forward, backward};
    g_assert(shape_size(classes->shape) == logits->shape.middle && !classes->needs_gradient);
    return tape_apply(tape, (Tensor){.shape = {1, 1, 1},
                                     .op = &op,
                                     .inputs = {logits, classes},
                                     .scratch = tape_take(tape, shape_size(logits->shape))});
}
