#include "core/models/tactis/attentional_attend.h"

#include <float.h>

#include "core/tensor/gemm.h"

enum { TILE_TARGETS = 48 };

/* Some targets of one group, for one head. */
typedef struct {
    const Tensor *self;
    size_t head, heads, head_width;
    size_t first_target, first_slot;
    size_t reach, growth; /* row i recalls reach + i * growth slots */
    float scale;
    Matrix weights, pulls; /* [targets, slots], with rows padded to whole lines */
    float *log_totals;     /* row i's is at i * heads */
} Tile;

/* The tile's part of an array that is shaped as the queries: [targets, head_width]. */
static Matrix of_targets(const Tile *tile, float *data)
{
    size_t width = tile->heads * tile->head_width;
    return (Matrix){data + tile->first_target * width + tile->head * tile->head_width, tile->weights.rows,
                    tile->head_width, width, false};
}

/* Its part of one that is shaped as the memory: [head_width, slots]. */
static Matrix of_slots(const Tile *tile, float *data, bool values)
{
    size_t slots = tile->self->inputs[1]->shape.inner;
    size_t row = (values * tile->heads + tile->head) * tile->head_width;
    return (Matrix){data + row * slots + tile->first_slot, tile->head_width, tile->weights.columns, slots,
                    false};
}

static void score(const Tile *tile)
{
    Tensor *const *inputs = tile->self->inputs;
    gemm(tile->weights, of_targets(tile, inputs[0]->value), of_slots(tile, inputs[1]->value, false), false);
}

/* Leaves the weights unnormalised, and gives each row's factor. */
VECTORISED static void exponentiate(const Tile *tile, float *factors)
{
    int padded = (int)tile->weights.stride;
    float scale = tile->scale;
    for (size_t i = 0; i < tile->weights.rows; i++) {
        float *row = tile->weights.data + i * padded, top = -FLT_MAX, total = 0;
        int reach = (int)(tile->reach + i * tile->growth);
#pragma omp simd reduction(max : top)
        for (int j = 0; j < padded; j++) {
            float score = row[j], open = j < reach ? score : -FLT_MAX;
            top = open > top ? open : top;
        }
#pragma omp simd reduction(+ : total)
        for (int j = 0; j < padded; j++) {
            float term = softmax_term((row[j] - top) * scale);
            row[j] = j < reach ? term : 0;
            total += row[j];
        }
        factors[i] = reach > 0 ? 1 / total : 0;
        tile->log_totals[i * tile->heads] = reach > 0 ? top * scale + fast_log(total) : -FLT_MAX;
    }
}

static void tile_forward(const Tile *tile)
{
    float factors[TILE_TARGETS];
    Matrix out = of_targets(tile, tile->self->value);
    score(tile);
    exponentiate(tile, factors);
    gemm(out, tile->weights, matrix_transpose(of_slots(tile, tile->self->inputs[1]->value, true)), false);
    for (size_t i = 0; i < out.rows; i++)
        for (size_t d = 0; d < out.columns; d++)
            out.data[i * out.stride + d] *= factors[i];
}

/* Turns the scores into weights, and the weights' gradient into the scores'. */
VECTORISED static void softmax_backward(const Tile *tile)
{
    Matrix out = of_targets(tile, tile->self->value), pull = of_targets(tile, tile->self->gradient);
    int padded = (int)tile->weights.stride;
    float scale = tile->scale;
    for (size_t i = 0; i < out.rows; i++) {
        float *row = tile->weights.data + i * padded, *pulls = tile->pulls.data + i * padded;
        float mean_pull = 0, log_total = tile->log_totals[i * tile->heads];
        int reach = (int)(tile->reach + i * tile->growth);
        for (size_t d = 0; d < out.columns; d++)
            mean_pull += out.data[i * out.stride + d] * pull.data[i * out.stride + d];
#pragma omp simd
        for (int j = 0; j < padded; j++) {
            float weight = softmax_term(row[j] * scale - log_total);
            row[j] = j < reach ? weight : 0;
            pulls[j] = row[j] * (pulls[j] - mean_pull) * scale;
        }
    }
}

static void tile_backward(const Tile *tile)
{
    Tensor *queries = tile->self->inputs[0], *memory = tile->self->inputs[1];
    Matrix pull = of_targets(tile, tile->self->gradient);
    score(tile);
    gemm(tile->pulls, pull, of_slots(tile, memory->value, true), false);
    softmax_backward(tile);
    if (queries->gradient)
        gemm(of_targets(tile, tensor_gradient(queries)), tile->pulls,
             matrix_transpose(of_slots(tile, memory->value, false)), true);
    if (!tensor_gradient(memory))
        return;
    gemm(of_slots(tile, memory->gradient, true), matrix_transpose(pull), tile->weights, true);
    gemm(of_slots(tile, memory->gradient, false), matrix_transpose(of_targets(tile, queries->value)),
         tile->pulls, true);
}

static size_t tile_floats(const Roster *roster)
{
    return TILE_TARGETS * floats_in_whole_lines(roster->most_slots);
}

static void each_tile(const Tensor *self, void (*visit)(const Tile *tile))
{
    const Roster *roster = self->detail;
    Tile tile = {.self = self, .heads = self->sizes[0], .growth = self->mode == RECALL_EARLIER};
    tile.head_width = self->shape.inner / tile.heads;
    tile.scale = 1 / sqrtf((float)tile.head_width);
    float *room = self->scratch + floats_in_whole_lines(roster->target_count * tile.heads);
    for (const RosterGroup *group = roster->groups; group < roster->groups + roster->group_count; group++)
        for (tile.head = 0; tile.head < tile.heads; tile.head++)
            for (size_t first = 0; first < group->targets; first += TILE_TARGETS) {
                size_t rows = MIN(TILE_TARGETS, group->targets - first);
                tile.first_target = group->first_target + first;
                tile.first_slot = group->first_slot;
                tile.reach = group->seen + first * tile.growth;
                size_t slots = MAX(1, tile.reach + rows * tile.growth);
                tile.weights = tile.pulls = (Matrix){room, rows, slots, floats_in_whole_lines(slots), false};
                tile.pulls.data += tile_floats(roster);
                tile.log_totals = self->scratch + tile.first_target * tile.heads + tile.head;
                visit(&tile);
            }
}

static void recall_forward(Tensor *self)
{
    each_tile(self, tile_forward);
}

static void recall_backward(Tensor *self)
{
    each_tile(self, tile_backward);
}

Tensor *op_recall(Tape *tape, const Roster *roster, Tensor *queries, Tensor *memory, size_t heads,
                  Recall recall)
{
    static const Op op = {recall_forward, recall_backward};
    Roster *kept = TAPE_NEW(tape, Roster, 1);
    if (kept)
        *kept = *roster;
    float *scratch =
        tape_take(tape, floats_in_whole_lines(roster->target_count * heads) + 2 * tile_floats(roster));
    double per_group = (double)roster->target_count / (double)roster->group_count;
    double recalled = MAX(0, (double)roster->slot_count / (double)roster->group_count - per_group / 2);
    tape->multiplications += 3 * (double)shape_size(queries->shape) * recalled;
    return tape_apply(tape, (Tensor){.shape = queries->shape,
                                     .op = &op,
                                     .inputs = {queries, memory},
                                     .mode = recall,
                                     .sizes = {heads},
                                     .detail = kept,
                                     .scratch = scratch});
}
