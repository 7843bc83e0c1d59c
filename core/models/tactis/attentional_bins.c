#include "core/models/tactis/attentional_bins.h"

#include "core/base/statistics.h"
#include "core/models/tactis/attentional_attend.h"
#include "core/models/tactis/attentional_score.h"

/* The normal bins are even in asinh of the residual, and would end at sinh of this. */
#define NORMAL_REACH 2.4

Bins bins_make(Tape *tape, size_t count, bool normal)
{
    Bins bins = {.count = count, .normal = normal, .edges = TAPE_NEW(tape, double, count + 1)};
    bins.below = TAPE_NEW(tape, double, count + 1);
    bins.log_masses = tape_take(tape, count);
    if (tape_is_measuring(tape))
        return bins;
    for (size_t b = 0; b <= count; b++) {
        double share = (double)b / (double)count;
        bins.edges[b] = normal ? sinh(NORMAL_REACH * (2 * share - 1)) : share;
        bins.below[b] = normal && b > 0 && b < count ? normal_cdf(bins.edges[b]) : share;
    }
    for (size_t b = 0; b < count; b++)
        bins.log_masses[b] = (float)log(bins.below[b + 1] - bins.below[b]);
    return bins;
}

static size_t bin_of(const Bins *bins, float value)
{
    size_t bin = 0;
    for (size_t b = 1; b < bins->count; b++)
        bin += value >= bins->edges[b];
    return bin;
}

/* Turns logits[rows][count] into masses, of which each row's largest is 1. */
VECTORISED static void weigh_bins(const Bins *bins, const float *logits, size_t rows, float *masses)
{
    size_t count = bins->count;
    for (size_t row = 0; row < rows; row++) {
        float top = -INFINITY, *out = masses + row * count;

#pragma omp simd reduction(max : top)
        for (size_t b = 0; b < count; b++) {
            out[b] = logits[row * count + b] + bins->log_masses[b];
            top = out[b] > top ? out[b] : top;
        }
        for (size_t b = 0; b < count; b++)
            out[b] -= top;
    }
#pragma omp simd
    for (size_t n = 0; n < rows * count; n++)
        masses[n] = softmax_term(masses[n]);
}

static float row_total(const float *masses, size_t count)
{
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t b = 0; b < count; b++)
        total += masses[b];
    return total;
}

typedef struct {
    Bins bins;
    const float *counted;
    float weight;
} Histogram;

/* Leaves the logits' gradient in the scratch. */
static void histogram_forward(Tensor *self)
{
    const Histogram *histogram = self->detail;
    const Tensor *logits = self->inputs[0], *outcomes = self->inputs[1];
    size_t count = histogram->bins.count, targets = logits->shape.middle;
    double sum = kernel_sum(outcomes->value + targets, shape_size(outcomes->shape) - targets);
    weigh_bins(&histogram->bins, logits->value, targets, self->scratch);
    for (size_t i = 0; i < targets; i++) {
        float *masses = self->scratch + i * count, total = row_total(masses, count);
        float counted = histogram->counted[i];
        size_t bin = bin_of(&histogram->bins, outcomes->value[i]);
        sum += counted * (histogram->bins.log_masses[bin] - logf(masses[bin] / total));
        for (size_t b = 0; b < count; b++)
            masses[b] *= counted / total;
        masses[bin] -= counted;
    }
    self->value[0] = (float)(sum * histogram->weight);
}

static void histogram_backward(Tensor *self)
{
    const Histogram *histogram = self->detail;
    Tensor *logits = self->inputs[0], *outcomes = self->inputs[1];
    float pull = self->gradient[0] * histogram->weight;
    if (logits->gradient)
        kernel_add_scaled(tensor_gradient(logits), self->scratch, pull, shape_size(logits->shape));
    float *costs = tensor_gradient(outcomes);
    for (size_t i = logits->shape.middle; costs && i < shape_size(outcomes->shape); i++)
        costs[i] += pull;
}

Tensor *op_histogram_loss(Tape *tape, Bins bins, Tensor *logits, Tensor *outcomes, const float *counted,
                          float weight)
{
    static const Op op = {histogram_forward, histogram_backward};
    Histogram *histogram = TAPE_NEW(tape, Histogram, 1);
    if (histogram)
        *histogram = (Histogram){bins, counted, weight};
    float *scratch = tape_take(tape, shape_size(logits->shape));
    return tape_apply(tape, (Tensor){.shape = {1, 1, 1},
                                     .op = &op,
                                     .inputs = {logits, outcomes},
                                     .detail = histogram,
                                     .scratch = scratch});
}

/* Each lane's base probability below the value that has its share of masses[lane][count] below it. */
FAST_INLINE void find_levels(const Bins *bins, const float *masses, const double *shares, double *levels)
{
    size_t count = bins->count;
    double left[KALMAN_PATHS] = {0};
    for (size_t p = 0; p < KALMAN_PATHS; p++) {
        for (size_t b = 0; b < count; b++)
            left[p] += masses[p * count + b];
        left[p] *= shares[p];
        levels[p] = 0;
    }
    for (size_t b = 0; b < count; b++)
#pragma omp simd
        for (size_t p = 0; p < KALMAN_PATHS; p++) {
            double mass = masses[p * count + b], filled = left[p] / mass;
            levels[p] += CLAMP(filled, 0, 1) * (bins->below[b + 1] - bins->below[b]);
            left[p] -= mass;
        }
}

VECTORISED void bins_invert(const Bins *bins, float *logits, const double *shares, float *values)
{
    double levels[KALMAN_PATHS];
    bool normal = bins->normal;
    weigh_bins(bins, logits, KALMAN_PATHS, logits);
    find_levels(bins, logits, shares, levels);
#pragma omp simd
    for (size_t p = 0; p < KALMAN_PATHS; p++)
        values[p] = normal ? fast_normal_score(levels[p]) : (float)levels[p];
}
