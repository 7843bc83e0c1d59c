/* Reverse-mode automatic differentiation. Each op computes its value at once and leaves its tensor on the
 * tape, which tape_backward then walks in reverse. A tape belongs to one thread at a time.
 *
 * A new tape only measures: its tensors have shapes and no values. Run the largest graph on it, then call
 * tape_reserve. From then on a pass takes its memory from one arena, and neither allocates nor fails. */
#pragma once

#include "core/base/random.h"
#include "core/tensor/kernels.h"
#include "core/tensor/weights.h"

enum { OP_MAX_INPUTS = 5 };

typedef struct Tensor Tensor;

typedef struct {
    /* Fills the tensor's value. */
    void (*forward)(Tensor *self);
    /* Adds to the gradients of those inputs that have one. May overwrite the tensor's own gradient. */
    void (*backward)(Tensor *self);
} Op;

struct Tensor {
    Shape shape;
    float *value;
    float *gradient;     /* NULL if no parameter lies behind the tensor, or the tape does not learn */
    bool needs_gradient; /* which is known while measuring, too */
    bool reached;        /* by the backward pass; until then `gradient` holds nothing */

    const Op *op; /* NULL for inputs and parameters */
    Tensor *inputs[OP_MAX_INPUTS];
    /* For the op's own use: */
    unsigned mode;
    size_t sizes[4];
    const void *detail; /* borrowed until the pass ends */
    Dropout dropout;
    float *scratch;
};

typedef struct {
    const Weights *weights;
    Tensor *parameters;       /* [weights->count] */
    const float *read_values; /* their block, unless they are set up for learning */
    GPtrArray *tensors;       /* the first `count` are in use */
    size_t count;
    Floats arena;
    size_t used, capacity;  /* floats */
    size_t reused;          /* floats that this pass took and gave back */
    double multiplications; /* in this pass's matrix products */
    bool learning;
    Random random;
} Tape;

/* Borrows `weights`, which need no block while the tape measures. */
void tape_init(Tape *tape, const Weights *weights);
bool tape_reserve(Tape *tape, GError **error);
void tape_clear(Tape *tape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tape, tape_clear)

static inline bool tape_is_measuring(const Tape *tape)
{
    return !tape->arena.data;
}

/* Each forgets the last pass and starts another, on a block laid out as the weights' own. Only a learning
 * pass has dropout and can go backward; `gradients` is such a block too. */
void tape_start(Tape *tape, float *values);
void tape_start_learning(Tape *tape, float *values, float *gradients, Random random);

/* For the caller to fill, unless the tape is measuring. */
Tensor *tape_input(Tape *tape, Shape shape);
Tensor *tape_parameter(Tape *tape, size_t parameter);
/* Overwrites the pass's gradient block with the gradient of a tensor of one element. The gradients of all but
 * parameters share memory, and hold nothing afterwards. */
void tape_backward(Tape *tape, Tensor *loss);

static inline size_t tape_mark(const Tape *tape)
{
    return tape->used;
}

/* Unless `result` needs a gradient, frees all else that was taken since the mark: no other tensor made since
 * may be used again. Returns `result`, whose values may have moved. */
Tensor *tape_keep_only(Tape *tape, size_t mark, Tensor *result);

/* For writing ops. */

/* Records a tensor of which the shape, op, inputs and the op's own fields are set, and computes it. */
Tensor *tape_apply(Tape *tape, Tensor tensor);
/* Whether tape_apply will find that the tensor needs a gradient. */
bool tensor_has_learnt_input(const Tensor *tensor);
/* Counts the multiplications of a tensor's forward pass toward the cost of training. Returns the tensor. */
Tensor *tape_charge(Tape *tape, double multiplications, Tensor *tensor);
/* Memory that lasts as long as the pass. */
float *tape_take(Tape *tape, size_t count);
#define TAPE_NEW(tape, type, count) \
    ((type *)tape_take((tape), ((count) * sizeof(type) + sizeof(float) - 1) / sizeof(float)))
/* A fresh mask that drops this share of the elements; one that keeps all unless the pass learns. */
Dropout tape_dropout(Tape *tape, float share);
/* The gradient to add to, or NULL. */
float *tensor_gradient(Tensor *tensor);
/* Adds an array of the tensor's size to its gradient, if it has one. */
void tensor_add_gradient(Tensor *tensor, const float *gradient);
/* For an op that can overwrite a gradient, which saves clearing it: whether it must add instead. */
bool tensor_reach(Tensor *tensor);
