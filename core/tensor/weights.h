/* A network's parameters: one flat block, so that optimising, copying and saving are single loops. Declare
 * every parameter with weights_add, then call weights_draw or weights_transfer. Starts zeroed. */
#pragma once

#include "core/base/archive.h"
#include "core/tensor/floats.h"

/* Row-major. A tensor of lower rank has leading sizes of 1. */
typedef struct {
    size_t outer, middle, inner;
} Shape;

static inline size_t shape_size(Shape shape)
{
    return shape.outer * shape.middle * shape.inner;
}

typedef struct {
    Shape shape;
    float centre, spread; /* starts uniform, at most `spread` from `centre` */
    float pace;           /* multiplies the learning rate */
    float decay;          /* the pull toward 0, per unit of learning rate */
    bool frozen;          /* it gets no gradient, and training leaves it bit for bit as it is */
    size_t offset;        /* in the block; set by weights_add */
    /* These of its elements start higher, by even steps up to `most`. */
    struct {
        size_t first, count;
        float most;
    } raised;
} Parameter;

typedef struct {
    Parameter *parameters;
    size_t count;
    size_t size; /* floats in the block, where each parameter starts on a cache line */
    Floats block;
} Weights;

/* Returns the parameter's number. */
size_t weights_add(Weights *weights, Parameter parameter);
/* Allocates the block, and gives each parameter its starting values. */
bool weights_draw(Weights *weights, uint64_t seed, GError **error);
/* Loading allocates the block, and fails unless the saved one has the declared size and is finite. */
void weights_transfer(Archive *archive, Weights *weights);
void weights_clear(Weights *weights);

static inline float *weights_values(const Weights *weights, size_t parameter)
{
    return weights->block.data + weights->parameters[parameter].offset;
}
