#include "core/models/tactis/flow_block.h"

#include <string.h>

#include "core/tensor/fast_math.h"

/* The least slope, and how far an inner layer's result is squeezed away from 0 and 1. */
#define EPSILON 1e-6F
/* Floors of exponents, which keep a layer's density far above the least float. */
#define LEAST_LOG_SHARE (-30.0F)
#define LEAST_LOG_TAIL (-60.0F)
/* The gradient of a slope grows with the value, so that one outlier would swamp the optimiser's moments for
 * hundreds of steps. A unit that is wide enough to explain the outlier stays below this cap. */
#define MOST_LEVERAGE 32.0F

FAST_INLINE void lanes_load(float *lanes, const float *from, size_t count)
{
    if (count == FLOW_LANES) {
        memcpy(lanes, from, sizeof(Lanes));
        return;
    }
    memset(lanes, 0, sizeof(Lanes));
    memcpy(lanes, from, count * sizeof(float));
}

FAST_INLINE void lanes_store(float *restrict to, const float *restrict lanes, size_t count, bool add)
{
    if (count == FLOW_LANES && !add)
        memcpy(to, lanes, sizeof(Lanes));
    else
        for (size_t i = 0; i < count; i++)
            to[i] = (add ? to[i] : 0) + lanes[i];
}

FAST_INLINE float exp_from(float x, float least)
{
    return fast_exp(x < least ? least : x);
}

VECTORISED static void activate(FlowUnit *units, size_t count)
{
    Lanes top, sum = {0};
    memcpy(top, units[0].share, sizeof top);
    for (FlowUnit *unit = units; unit < units + count; unit++) {
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++) {
            float setting = unit->slope[i], small = exp_from(-fabsf(setting), LEAST_LOG_SHARE);
            float rounded = 1 + small, inverse = 1 / rounded;
            float log1p_small = fast_log(rounded) + (small - (rounded - 1)) * inverse;
            unit->slope[i] = (setting < 0 ? 0 : setting) + log1p_small + EPSILON;
            unit->slope_rate[i] = setting < 0 ? small * inverse : inverse;
            top[i] = MAX(top[i], unit->share[i]);
        }
    }
    for (FlowUnit *unit = units; unit < units + count; unit++) {
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++) {
            unit->share[i] = exp_from(unit->share[i] - top[i], LEAST_LOG_SHARE);
            sum[i] += unit->share[i];
        }
    }
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        sum[i] = 1 / sum[i];
    for (FlowUnit *unit = units; unit < units + count; unit++) {
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++)
            unit->share[i] *= sum[i];
    }
}

VECTORISED static void load_layer(FlowUnit *units, size_t unit_count, const float *settings, size_t stride,
                                  size_t count)
{
    for (size_t k = 0; k < unit_count; k++) {
        lanes_load(units[k].slope, settings + k * stride, count);
        lanes_load(units[k].shift, settings + (unit_count + k) * stride, count);
        lanes_load(units[k].share, settings + (2 * unit_count + k) * stride, count);
    }
}

/* Where a layer's settings of the block's tokens start. */
static size_t layer_offset(const FlowBlock *block, size_t layer)
{
    return layer * 3 * block->unit_count * block->stride + block->first;
}

void flow_block_load(FlowBlock *block, FlowShape shape, const Tensor *settings, size_t first)
{
    block->layer_count = shape.layers;
    block->unit_count = shape.units;
    block->first = first;
    block->stride = settings->shape.inner;
    block->count = MIN(FLOW_LANES, block->stride - first);
    for (size_t l = 0; l < shape.layers; l++) {
        FlowUnit *units = block->units + l * shape.units;
        load_layer(units, shape.units, settings->value + layer_offset(block, l), block->stride, block->count);
        activate(units, shape.units);
    }
}

/* The derivative of a sigmoid at r is about exp(-|r|), which underflows for an outlier. So the units'
 * densities are taken relative to that at the least |r|. */
VECTORISED static void evaluate_layer(FlowLayer *restrict layer, FlowUnit *restrict units, size_t count,
                                      float *restrict log_density)
{
    Lanes nearest, common, below = {0}, above = {0}, density = {0};
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        nearest[i] = INFINITY;
    for (FlowUnit *unit = units; unit < units + count; unit++) {
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++) {
            unit->below[i] = unit->slope[i] * layer->x[i] + unit->shift[i];
            nearest[i] = MIN(nearest[i], fabsf(unit->below[i]));
        }
    }
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        common[i] = exp_from(-nearest[i], LEAST_LOG_TAIL);
    for (FlowUnit *unit = units; unit < units + count; unit++) {
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++) {
            float r = unit->below[i], relative = exp_from(nearest[i] - fabsf(r), LEAST_LOG_TAIL);
            float tail = relative * common[i], large = 1 / (1 + tail), small = tail * large;
            unit->below[i] = r < 0 ? small : large;
            unit->above[i] = r < 0 ? large : small;
            unit->density[i] = unit->share[i] * unit->slope[i] * large * large * relative;
            below[i] += unit->share[i] * unit->below[i];
            above[i] += unit->share[i] * unit->above[i];
            density[i] += unit->density[i];
        }
    }
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        layer->below[i] = below[i] > 1 ? 1 : below[i];
        layer->above[i] = above[i] > 1 ? 1 : above[i];
        layer->density[i] = density[i];
        log_density[i] += fast_log(density[i]) - nearest[i];
    }
}

FAST_INLINE float squeeze(float p)
{
    return (1 - EPSILON) * p + EPSILON / 2;
}

VECTORISED static void take_logit(const FlowLayer *restrict layer, float *restrict next,
                                  float *restrict log_density)
{
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        float below = fast_log(squeeze(layer->below[i])), above = fast_log(squeeze(layer->above[i]));
        next[i] = below - above;
        log_density[i] -= below + above + EPSILON;
    }
}

void flow_block_evaluate(FlowBlock *block, const float *x)
{
    lanes_load(block->layers[0].x, x, block->count);
    memset(block->log_density, 0, sizeof(Lanes));
    for (size_t l = 0; l < block->layer_count; l++) {
        if (l > 0)
            take_logit(&block->layers[l - 1], block->layers[l].x, block->log_density);
        evaluate_layer(&block->layers[l], block->units + l * block->unit_count, block->unit_count,
                       block->log_density);
    }
}

/* `carried` comes as the gradient of the layer's p, and leaves as that of its x. */
VECTORISED static void layer_backward(const FlowBlock *block, size_t l, float *restrict carried,
                                      float by_log_density, float *gradient, bool add)
{
    const FlowLayer *layer = &block->layers[l];
    size_t count = block->unit_count, stride = block->stride;
    Lanes by_density, by_x = {0};
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++)
        by_density[i] = 1 / layer->density[i];
    for (size_t k = 0; k < count; k++) {
        const FlowUnit *unit = &block->units[l * count + k];
        Lanes by_slope, by_shift, by_share;
#pragma omp simd
        for (size_t i = 0; i < FLOW_LANES; i++) {
            float below = unit->below[i], above = unit->above[i], weighed = carried[i] * unit->share[i];
            float part = by_log_density * (unit->density[i] * by_density[i]);
            float leverage = unit->slope_rate[i] * layer->x[i];
            leverage = leverage > MOST_LEVERAGE ? MOST_LEVERAGE : leverage;
            leverage = leverage < -MOST_LEVERAGE ? -MOST_LEVERAGE : leverage;
            by_shift[i] = part * (above - below) + weighed * below * above;
            by_slope[i] = by_shift[i] * leverage + part * unit->slope_rate[i] / unit->slope[i];
            by_share[i] = part - by_log_density * unit->share[i] +
                          weighed * (below * layer->above[i] - above * layer->below[i]);
            by_x[i] += by_shift[i] * unit->slope[i];
        }
        lanes_store(gradient + k * stride, by_slope, block->count, add);
        lanes_store(gradient + (count + k) * stride, by_shift, block->count, add);
        lanes_store(gradient + (2 * count + k) * stride, by_share, block->count, add);
    }
    memcpy(carried, by_x, sizeof by_x);
}

VECTORISED static void logit_backward(const FlowLayer *restrict layer, float *restrict carried,
                                      float by_log_density)
{
#pragma omp simd
    for (size_t i = 0; i < FLOW_LANES; i++) {
        float below = squeeze(layer->below[i]), above = squeeze(layer->above[i]);
        carried[i] = (1 - EPSILON) / (below * above) * (carried[i] + by_log_density * (below - above));
    }
}

void flow_block_backward(const FlowBlock *block, const float *by_level, float by_log_density, float *gradient,
                         bool add)
{
    Lanes carried = {0};
    if (by_level)
        lanes_load(carried, by_level, block->count);
    for (size_t l = block->layer_count; l-- > 0;) {
        layer_backward(block, l, carried, by_log_density, gradient + layer_offset(block, l), add);
        if (l > 0)
            logit_backward(&block->layers[l - 1], carried, by_log_density);
    }
}
