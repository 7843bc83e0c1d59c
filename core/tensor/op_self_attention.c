/* Multi-head self-attention: cuts the tokens into sequences and heads for the kernel. */
#include <string.h>

#include "core/tensor/ops.h"
#include "core/tensor/wide.h"

enum { LENGTH, SPACING, HEADS, IGNORED_MARK }; /* in Tensor.sizes */

/* The rows of a sequence and the columns of a head, in an array of `parts` blocks of heads side by side. */
static Matrix head_view(const Tensor *self, float *data, size_t parts, size_t token, size_t head)
{
    size_t width = self->shape.inner / self->sizes[HEADS], row = parts * self->shape.inner;
    return (Matrix){data + token * row + head * width, self->sizes[LENGTH], width, self->sizes[SPACING] * row,
                    false};
}

static Matrix part_view(const Tensor *self, float *data, size_t part, size_t token, size_t head)
{
    return head_view(self, data + part * self->shape.inner, 3, token, head);
}

static void raise_barriers(const Tensor *self, size_t token, float *barriers)
{
    const uint8_t *marks = self->detail;
    size_t length = self->sizes[LENGTH], ignored = 0;
    for (size_t j = 0; marks && j < length; j++)
        ignored += marks[token + j * self->sizes[SPACING]] == self->sizes[IGNORED_MARK];
    memset(barriers, 0, length * sizeof(float));
    for (size_t j = 0; ignored > 0 && ignored < length && j < length; j++)
        if (marks[token + j * self->sizes[SPACING]] == self->sizes[IGNORED_MARK])
            barriers[j] = -INFINITY;
}

/* The processor does not foresee the rows of an interleaved sequence. `data` may be NULL. */
__attribute__((always_inline)) static inline void fetch_sequence(const Tensor *self, const float *data,
                                                                 size_t width, size_t token)
{
    for (size_t j = 0; data && j < self->sizes[LENGTH]; j++)
        for (size_t i = 0; i < width; i += FLOATS_PER_LINE)
            __builtin_prefetch(data + (token + j * self->sizes[SPACING]) * width + i, 0, 2);
}

/* Tensor.mode is 0, or 1 more than the mark that a sequence is needed for. */
static bool is_needed(const Tensor *self, size_t token)
{
    const uint8_t *marks = self->detail;
    bool needed = self->mode == 0;
    for (size_t j = 0; !needed && j < self->sizes[LENGTH]; j++)
        needed = marks[token + j * self->sizes[SPACING]] == self->mode - 1;
    return needed;
}

static void clear_sequence(const Tensor *self, float *data, size_t width, size_t token)
{
    for (size_t j = 0; j < self->sizes[LENGTH]; j++)
        memset(data + (token + j * self->sizes[SPACING]) * width, 0, width * sizeof *data);
}

typedef void HeadTask(Tensor *self, const Head *head, size_t token, size_t number);

/* The scratch holds the barriers, then the kernel's own. The task writes to out[tokens][out_width]. */
static void for_each_head(Tensor *self, HeadTask *task, float *out, size_t out_width)
{
    size_t length = self->sizes[LENGTH], spacing = self->sizes[SPACING];
    float *in = self->inputs[0]->value;
    Head head = {.barriers = self->scratch,
                 .dropout = self->dropout,
                 .scratch = self->scratch + floats_in_whole_lines(length)};
    for (size_t group = 0; group < self->shape.middle; group += length * spacing)
        for (size_t token = group; token < group + spacing; token++) {
            if (!is_needed(self, token)) {
                clear_sequence(self, out, out_width, token);
                head.dropout.key += (uint32_t)(self->sizes[HEADS] * length * length);
                continue;
            }
            raise_barriers(self, token, self->scratch);
            fetch_sequence(self, in, 3 * self->shape.inner,
                           token + 1 < group + spacing ? token + 1 : group + length * spacing);
            for (size_t h = 0; h < self->sizes[HEADS]; h++) {
                head.queries = part_view(self, in, 0, token, h);
                head.keys = part_view(self, in, 1, token, h);
                head.values = part_view(self, in, 2, token, h);
                task(self, &head, token, h);
                head.dropout.key += (uint32_t)(length * length);
            }
        }
}

static void head_forward(Tensor *self, const Head *head, size_t token, size_t number)
{
    wide_kernels()->attend(head, head_view(self, self->value, 1, token, number));
}

static void head_backward(Tensor *self, const Head *head, size_t token, size_t number)
{
    Matrix gradients[3];
    for (size_t part = 0; part < 3; part++)
        gradients[part] = part_view(self, self->inputs[0]->gradient, part, token, number);
    wide_kernels()->attend_backward(head, head_view(self, self->gradient, 1, token, number), gradients);
}

static void forward(Tensor *self)
{
    for_each_head(self, head_forward, self->value, self->shape.inner);
}

static void backward(Tensor *self)
{
    bool shared = tensor_reach(self->inputs[0]);
    g_assert(!shared);
    for_each_head(self, head_backward, self->inputs[0]->gradient, 3 * self->shape.inner);
}

Tensor *op_self_attention(Tape *tape, Tensor *projected, Sequences sequences, size_t heads, float dropout)
{
    static const Op op = {forward, backward};
    Shape shape = {1, projected->shape.middle, projected->shape.inner / 3};
    g_assert(projected->shape.outer == 1 && projected->shape.inner % (3 * heads) == 0);
    g_assert(shape.middle % (sequences.length * sequences.spacing) == 0);
    size_t length = sequences.length, width = shape.inner / heads;
    float *scratch = tape_take(tape, floats_in_whole_lines(length) + head_scratch_size(length, width));
    Dropout mask = tape_dropout(tape, dropout);
    Tensor attended = {.shape = shape,
                       .op = &op,
                       .inputs = {projected},
                       .sizes = {length, sequences.spacing, heads, sequences.ignored_mark},
                       .mode = sequences.skips_unneeded ? 1 + sequences.needed_mark : 0,
                       .detail = sequences.marks,
                       .dropout = mask,
                       .scratch = scratch};
    /* Scores are computed a whole vector of queries at a time. */
    double scores = (double)(shape.middle * heads) * (double)floats_in_whole_lines(length);
    return tape_charge(tape, 2 * scores * (double)width, tape_apply(tape, attended));
}
