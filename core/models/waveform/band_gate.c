/* The gated convolution. A block of positions at a time has its taps gathered into patches, which stay in the
 * cache, so that all branches and both gates are one or two products. */
#include <string.h>

#include "core/models/waveform/band_ops.h"
#include "core/tensor/wide.h"

enum { X, KERNEL };
enum { INPUTS, DILATION, IDLE_DEPTH, IDLE_COLUMNS };
enum { PATCH_FLOATS = 16384, MOST_PATCHES = 192 };

/* The kernel's rows are old, of which the first columns are idle, or new. */
typedef struct {
    size_t first, depth, column, columns;
} Part;

typedef struct {
    size_t positions, channels, depth; /* of the result, and of a patch */
    size_t count, block;               /* positions in all rows, and how many to take at once */
    size_t row_size, inputs;           /* of x */
    size_t run, step;                  /* a patch is runs of this many floats of x, this far apart */
    Part parts[2];
    size_t part_count;
} Gate;

static Gate gate_of(const Tensor *self)
{
    size_t depth = self->inputs[KERNEL]->shape.middle - 1, columns = 2 * self->shape.inner;
    size_t inputs = self->sizes[INPUTS], old = self->sizes[IDLE_DEPTH], idle = self->sizes[IDLE_COLUMNS];
    return (Gate){.positions = self->shape.middle,
                  .channels = self->shape.inner,
                  .depth = depth,
                  .count = self->shape.outer * self->shape.middle,
                  .block = MIN(MOST_PATCHES, PATCH_FLOATS / depth),
                  .row_size = shape_size(self->inputs[X]->shape) / self->shape.outer,
                  .inputs = inputs,
                  .run = self->sizes[DILATION] == 1 ? depth : inputs,
                  .step = self->sizes[DILATION] * inputs,
                  .parts = {{old, depth - old, 0, columns}, {0, old, idle, columns - idle}},
                  .part_count = old ? 2 : 1};
}

FAST_INLINE void move_piece(float *restrict x, float *restrict patch, size_t count, bool back)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        if (back)
            x[i] += patch[i];
        else
            patch[i] = x[i];
}

/* Runs are short, and pieces of constant size are single instructions. */
FAST_INLINE void move_run(float *x, float *patch, size_t count, bool back)
{
    size_t i = 0;
    for (; i + 16 <= count; i += 16)
        move_piece(x + i, patch + i, 16, back);
    UNROLL (4)
        for (size_t piece = 8; piece > 0; piece /= 2)
            if (count & piece) {
                move_piece(x + i, patch + i, piece, back);
                i += piece;
            }
}

/* Copies x to the patches from position `first` on, or adds them back to it. */
FAST_INLINE void move_runs(Gate gate, float *x, Matrix patches, size_t first, size_t run, bool back)
{
    float *row = x + first / gate.positions * gate.row_size;
    for (size_t i = 0, position = first % gate.positions; i < patches.rows; i++) {
        float *tap = row + position * gate.inputs;
        for (size_t at = 0, offset = 0; at < gate.depth; at += run, offset += gate.step)
            move_run(tap + offset, patches.data + i * gate.depth + at, run, back);
        if (++position == gate.positions) {
            position = 0;
            row += gate.row_size;
        }
    }
}

/* The usual lengths of a run get loops of their own. */
FAST_INLINE void move_patches(Gate gate, float *x, Matrix patches, size_t first, bool back)
{
    if (gate.run == 7)
        move_runs(gate, x, patches, first, 7, back);
    else if (gate.run == 8)
        move_runs(gate, x, patches, first, 8, back);
    else if (gate.run == 16)
        move_runs(gate, x, patches, first, 16, back);
    else if (gate.run == 32)
        move_runs(gate, x, patches, first, 32, back);
    else
        move_runs(gate, x, patches, first, gate.run, back);
}

VECTORISED static void gather_patches(const Gate *gate, float *x, Matrix patches, size_t first)
{
    move_patches(*gate, x, patches, first, false);
}

VECTORISED static void scatter_patches(const Gate *gate, float *dx, Matrix patches, size_t first)
{
    move_patches(*gate, dx, patches, first, true);
}

/* Replaces each filter and gate with the slope of z along it. */
VECTORISED static void activate(float *restrict z, float *restrict pairs, size_t count, Dropout dropout,
                                uint32_t position)
{
    for (size_t i = 0; i < count; i++) {
        float a = wave_bounded_exp(-2 * pairs[2 * i]), b = wave_bounded_exp(-pairs[2 * i + 1]);
        float inverse = 1 / ((1 + a) * (1 + b)), kept = dropout_factor(dropout, position++);
        float filter = (1 - a) * (1 + b) * inverse, gate = (1 + a) * inverse;
        z[i] = filter * gate * kept;
        pairs[2 * i] = (1 - filter * filter) * gate * kept;
        pairs[2 * i + 1] = z[i] * (1 - gate);
    }
}

VECTORISED static void activate_backward(float *restrict slopes, const float *restrict dz, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        slopes[2 * i] *= dz[i];
        slopes[2 * i + 1] *= dz[i];
    }
}

static Matrix columns_of(Matrix m, size_t first, size_t count)
{
    return (Matrix){m.data + first, m.rows, count, m.stride, false};
}

static Matrix kernel_part(const Gate *gate, float *kernel, Part part)
{
    Matrix whole = matrix_of(kernel, gate->depth, 2 * gate->channels);
    return columns_of(matrix_rows(whole, part.first, part.depth), part.column, part.columns);
}

/* Only a pass that goes backward keeps the pairs of more than one block. */
static Matrix pairs_of(const Tensor *self, const Gate *gate, size_t first)
{
    size_t width = 2 * gate->channels;
    return matrix_of(self->scratch + (self->needs_gradient ? first * width : 0),
                     MIN(gate->block, gate->count - first), width);
}

static void forward(Tensor *self)
{
    _Alignas(64) float buffer[PATCH_FLOATS];
    Gate gate = gate_of(self);
    float *kernel = self->inputs[KERNEL]->value, *bias = kernel + gate.depth * 2 * gate.channels;
    for (size_t first = 0; first < gate.count; first += gate.block) {
        Matrix pairs = pairs_of(self, &gate, first), patches = matrix_of(buffer, pairs.rows, gate.depth);
        gather_patches(&gate, self->inputs[X]->value, patches, first);
        for (size_t p = 0; p < gate.part_count; p++) {
            Part part = gate.parts[p];
            wave_multiply(columns_of(pairs, part.column, part.columns),
                          columns_of(patches, part.first, part.depth), kernel_part(&gate, kernel, part),
                          p > 0, p > 0 ? NULL : bias);
        }
        size_t at = first * gate.channels;
        activate(self->value + at, pairs.data, pairs.rows * gate.channels, self->dropout, at);
    }
}

static void add_kernel_gradient(const Gate *gate, float *dkernel, Matrix patches, Matrix dpairs)
{
    wide_kernels()->sum_rows(dkernel + gate->depth * dpairs.columns, dpairs);
    for (size_t p = 0; p < gate->part_count; p++) {
        Part part = gate->parts[p];
        wave_multiply(kernel_part(gate, dkernel, part),
                      matrix_transpose(columns_of(patches, part.first, part.depth)),
                      columns_of(dpairs, part.column, part.columns), true, NULL);
    }
}

static void find_patch_gradients(const Gate *gate, Matrix transposed, Matrix dpatches, Matrix dpairs)
{
    for (size_t p = 0; p < gate->part_count; p++) {
        Part part = gate->parts[p];
        wave_multiply(columns_of(dpatches, part.first, part.depth),
                      columns_of(dpairs, part.column, part.columns),
                      columns_of(matrix_rows(transposed, part.column, part.columns), part.first, part.depth),
                      false, NULL);
    }
}

static void backward(Tensor *self)
{
    _Alignas(64) float buffer[PATCH_FLOATS];
    Gate gate = gate_of(self);
    size_t width = 2 * gate.channels;
    float *dx = tensor_gradient(self->inputs[X]), *dkernel = tensor_gradient(self->inputs[KERNEL]);
    Matrix transposed = matrix_of(self->scratch + gate.count * width, width, gate.depth);
    if (dx)
        wave_copy_transposed(transposed.data, matrix_of(self->inputs[KERNEL]->value, gate.depth, width));
    for (size_t first = 0; first < gate.count; first += gate.block) {
        Matrix dpairs = pairs_of(self, &gate, first), patches = matrix_of(buffer, dpairs.rows, gate.depth);
        activate_backward(dpairs.data, self->gradient + first * gate.channels, dpairs.rows * gate.channels);
        if (dkernel) {
            gather_patches(&gate, self->inputs[X]->value, patches, first);
            add_kernel_gradient(&gate, dkernel, patches, dpairs);
        }
        if (dx) {
            find_patch_gradients(&gate, transposed, patches, dpairs);
            scatter_patches(&gate, dx, patches, first);
        }
    }
}

Tensor *wave_op_gate(Tape *tape, Tensor *x, Tensor *kernel, WaveConvolution convolution, float dropout)
{
    static const Op op = {forward, backward};
    size_t depth = kernel->shape.middle - 1, width = kernel->shape.inner, inputs = convolution.inputs;
    size_t reach = (depth / inputs - 1) * convolution.dilation, old = convolution.idle_taps * inputs;
    g_assert(depth <= PATCH_FLOATS && reach < convolution.positions);
    /* Skipping less than a vector's worth does not pay for a second product. */
    if (old < FLOATS_PER_LINE || convolution.idle_columns < FLOATS_PER_LINE)
        old = 0;
    Shape shape = {shape_size(x->shape) / convolution.positions / inputs, convolution.positions - reach,
                   width / 2};
    size_t count = shape.outer * shape.middle;
    bool learns = x->needs_gradient || kernel->needs_gradient;
    Tensor gate = {.shape = shape,
                   .op = &op,
                   .inputs = {x, kernel},
                   .sizes = {inputs, convolution.dilation, old, old ? convolution.idle_columns : 0},
                   .dropout = tape_dropout(tape, dropout),
                   .scratch = tape_take(tape, (learns ? count + depth : MOST_PATCHES) * width)};
    double products = (double)count * (double)(depth * width - old * convolution.idle_columns);
    return wave_charge(tape, products, tape_apply(tape, gate));
}
