#include <float.h>
#include <math.h>
#include <string.h>

#include "core/tensor/quantise.h"

/* How strongly a row is pulled toward its code, beside the pull of the code toward the row. */
#define COMMITMENT 0.25F

static size_t nearest_code(const float *row, const float *codes, size_t count, size_t width, float *distance)
{
    size_t nearest = 0;
    *distance = INFINITY;
    for (size_t k = 0; k < count; k++, codes += width) {
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < width; i++)
            squares += (row[i] - codes[i]) * (row[i] - codes[i]);
        if (squares < *distance) {
            *distance = squares;
            nearest = k;
        }
    }
    return nearest;
}

/* The scratch holds the number of each row's code. */
static void quantise_forward(Tensor *self)
{
    const Tensor *x = self->inputs[0], *codes = self->inputs[1];
    size_t width = self->shape.inner;
    for (size_t row = 0; row < self->shape.middle; row++) {
        float distance;
        size_t code =
            nearest_code(x->value + row * width, codes->value, codes->shape.middle, width, &distance);
        self->scratch[row] = (float)code;
        memcpy(self->value + row * width, codes->value + code * width, width * sizeof(float));
    }
}

static void quantise_backward(Tensor *self)
{
    const float *x = self->inputs[0]->value;
    float *dx = tensor_gradient(self->inputs[0]), *dcodes = tensor_gradient(self->inputs[1]);
    size_t width = self->shape.inner, size = shape_size(self->shape);
    for (size_t i = 0; i < size; i++) {
        float pull = 2 * (x[i] - self->value[i]) / (float)size;
        if (dx)
            dx[i] += self->gradient[i] + COMMITMENT * pull;
        if (dcodes)
            dcodes[(size_t)self->scratch[i / width] * width + i % width] -= pull;
    }
}

Tensor *op_quantise(Tape *tape, Tensor *x, Tensor *codes)
{
    static const Op op = {quantise_forward, quantise_backward};
    g_assert(x->shape.outer == 1 && codes->shape.outer == 1 && codes->shape.inner == x->shape.inner);
    return tape_apply(tape, (Tensor){.shape = x->shape,
                                     .op = &op,
                                     .inputs = {x, codes},
                                     .scratch = tape_take(tape, x->shape.middle)});
}

static size_t draw_by_weight(const float *weights, size_t count, Random *random)
{
    double left = 0;
    for (size_t i = 0; i < count; i++)
        left += weights[i];
    left *= random_uniform(random);
    size_t drawn = 0;
    for (; drawn + 1 < count && left >= weights[drawn]; drawn++)
        left -= weights[drawn];
    return drawn;
}

void codes_seed(float *codes, size_t count, size_t width, const float *rows, size_t row_count, bool anew,
                Random *random)
{
    g_autofree float *distances = g_new(float, row_count);
    g_autofree bool *used = g_new0(bool, count);
    for (size_t r = 0; r < row_count; r++) {
        distances[r] = FLT_MAX;
        if (!anew)
            used[nearest_code(rows + r * width, codes, count, width, &distances[r])] = true;
    }
    for (size_t k = 0; k < count; k++) {
        if (used[k])
            continue;
        float *code = codes + k * width, distance;
        memcpy(code, rows + draw_by_weight(distances, row_count, random) * width, width * sizeof *code);
        for (size_t r = 0; r < row_count; r++) {
            nearest_code(rows + r * width, code, 1, width, &distance);
            distances[r] = fminf(distances[r], distance);
        }
    }
}
