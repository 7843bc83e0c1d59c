/* Draws from the copula. Keys and values are linear in the level, so all paths share their part that comes
 * from the codes, and a path keeps only its levels. The first layer's attention to the seen tokens is shared
 * whole. A task draws a block of paths, one to each lane of a vector. */
#include <float.h>
#include <stdatomic.h>
#include <string.h>

#include "core/base/integers.h"
#include "core/models/tactis/attentional_attend.h"
#include "core/models/tactis/attentional_bins.h"
#include "core/models/tactis/attentional_guide.h"
#include "core/models/tactis/attentional_parts.h"
#include "core/models/tactis/attentional_paths.h"

enum { LANES = KALMAN_PATHS };

typedef struct {
    const Attentional *copula;
    const Weights *weights;
    const Tokens *tokens;
    Draws draws;
    size_t width;
    Prepared prepared;
    Bins bins;
    Tensor *memories[ATTENTIONAL_MOST_LAYERS]; /* as if every target's level were 0 */
    Tensor *of_seen;                           /* what the first layer recalls of the seen tokens */
    uint32_t *place_of;                        /* [tokens] in Tokens.hidden */
    atomic_bool short_of_memory;
} Sampler;

typedef struct {
    const Sampler *sampler;
    Tape tape;
    const RosterGroup *group;
    size_t target;
    float *drawn; /* [slots][LANES]; 0 at seen tokens, whose levels the memories hold */
    float *bases; /* [most_slots][LANES] */
} Block;

static float level_weight(const Sampler *sampler, size_t layer, size_t row)
{
    size_t inputs = sampler->copula->code_width + 1;
    return weights_values(sampler->weights,
                          sampler->copula->layers[layer].memory.weight)[(row + 1) * inputs - 1];
}

/* queries[LANES, head_width] are scaled already. */
static void score_slots(const Block *block, Matrix queries, Matrix keys, PathHead *head)
{
    if (head->shared)
        gemm(matrix_of(block->bases, 1, head->slots), matrix_rows(queries, 0, 1), keys, false);
    else
        gemm(matrix_of(block->bases, head->slots, LANES), matrix_transpose(keys), matrix_transpose(queries),
             false);
    paths_find_top(head);
}

/* queries and recalled are [LANES][D]; `room` holds head_width * LANES. */
VECTORISED static void recall_head(const Block *block, size_t layer, size_t number, const float *queries,
                                   float *recalled, float *room)
{
    const Sampler *sampler = block->sampler;
    const AttentionalShape *shape = &sampler->copula->shape;
    const RosterGroup *group = block->group;
    size_t width = sampler->width, count = shape->head_width, first = number * count;
    size_t skipped = layer == 0 ? group->seen : 0, slot = group->first_slot + skipped;
    PathHead head = {.slots = group->seen - skipped + block->target - group->first_target,
                     .drawn = block->drawn + slot * LANES,
                     .bases = block->bases,
                     .shared = layer == 0};
    const Tensor *memory = sampler->memories[layer];
    Matrix rows = {memory->value + slot, 2 * width, head.slots, memory->shape.inner, false};
    float seen_score = skipped ? sampler->of_seen->scratch[block->target * shape->heads + number] : -FLT_MAX;
    float scale = 1 / sqrtf((float)count), seen_weight[LANES], sums[PATHS_SUMS][LANES];
    for (size_t d = 0; d < count; d++) {
        float slope = level_weight(sampler, layer, first + d);
#pragma omp simd
        for (size_t p = 0; p < LANES; p++) {
            room[d * LANES + p] = queries[p * width + first + d] * scale;
            head.slopes[p] += room[d * LANES + p] * slope;
        }
    }
    for (size_t p = 0; p < LANES; p++)
        head.top[p] = seen_score;
    score_slots(block, matrix_transpose(matrix_of(room, count, LANES)), matrix_rows(rows, first, count),
                &head);
#pragma omp simd
    for (size_t p = 0; p < LANES; p++)
        seen_weight[p] = softmax_term(seen_score - head.top[p]);
    for (size_t d = 0; d < count; d++) {
        if (d % PATHS_SUMS == 0)
            paths_weigh(&head, matrix_rows(rows, width + first + d, count - d), sums);
        float slope = level_weight(sampler, layer, width + first + d), *sum = sums[d % PATHS_SUMS];
        float of_seen = skipped ? sampler->of_seen->value[block->target * width + first + d] : 0;
#pragma omp simd
        for (size_t p = 0; p < LANES; p++)
            sum[p] = (sum[p] + slope * head.level_sum[p] + seen_weight[p] * of_seen) /
                     (head.total[p] + seen_weight[p]);
        for (size_t p = 0; p < LANES; p++)
            recalled[p * width + first + d] = sum[p];
    }
}

/* [LANES][bins] for the block's target. The first of a group gets zeros. */
static float *block_logits(Block *block)
{
    const Sampler *sampler = block->sampler;
    const Attentional *copula = sampler->copula;
    Tape *tape = &block->tape;
    tape_start(tape, sampler->weights->block.data);
    bool real = !tape_is_measuring(tape);
    if (real && block->target == block->group->first_target)
        return memset(tape_take(tape, LANES * copula->shape.bins), 0,
                      LANES * copula->shape.bins * sizeof(float));
    Tensor *queries = tape_input(tape, (Shape){1, LANES, sampler->width});
    float *room = tape_take(tape, copula->shape.head_width * LANES);
    for (size_t p = 0; real && p < LANES; p++)
        memcpy(queries->value + p * sampler->width,
               sampler->prepared.queries->value + block->target * sampler->width,
               sampler->width * sizeof(float));
    for (size_t layer = 0; layer < copula->shape.layers; layer++) {
        Tensor *recalled = tape_input(tape, queries->shape);
        for (size_t head = 0; real && head < copula->shape.heads; head++)
            recall_head(block, layer, head, queries->value, recalled->value, room);
        queries = attentional_digest(tape, copula, layer, queries, recalled);
    }
    return mlp_apply(tape, &copula->logits, queries, 0)->value;
}

static float *drawn_row(const Block *block, const RosterGroup *group, size_t i)
{
    return block->drawn + (group->first_slot + group->seen + i) * LANES;
}

/* A path spends one uniform number on each target. */
static void draw_targets(Block *block, size_t first_path)
{
    const Sampler *sampler = block->sampler;
    const Roster *roster = &sampler->prepared.roster;
    Random streams[LANES];
    for (size_t p = 0; p < LANES; p++)
        streams[p] = random_stream(sampler->draws.seed, first_path + p);
    for (block->group = roster->groups; block->group < roster->groups + roster->group_count; block->group++)
        for (size_t i = 0; i < block->group->targets; i++) {
            double shares[LANES];
            for (size_t p = 0; p < LANES; p++)
                shares[p] = random_uniform(&streams[p]);
            block->target = block->group->first_target + i;
            bins_invert(&sampler->bins, block_logits(block), shares, drawn_row(block, block->group, i));
        }
}

static void hand_over(const Block *block, size_t first_path)
{
    const Sampler *sampler = block->sampler;
    const Roster *roster = &sampler->prepared.roster;
    size_t paths = sampler->draws.paths;
    for (const RosterGroup *group = roster->groups; group < roster->groups + roster->group_count; group++)
        for (size_t i = 0; i < group->targets; i++) {
            const float *row = drawn_row(block, group, i);
            float *out =
                sampler->draws.levels + sampler->place_of[roster->targets[group->first_target + i]] * paths;
            for (size_t p = 0; p < MIN(LANES, paths - first_path); p++)
                out[first_path + p] = fminf(fmaxf(row[p], 0x1p-24F), 1 - 0x1p-24F);
        }
}

static void draw_block(void *context, size_t index)
{
    Sampler *sampler = context;
    const Roster *roster = &sampler->prepared.roster;
    Block block = {.sampler = sampler};
    Floats memory = {0};
    tape_init(&block.tape, sampler->weights);
    block_logits(&block);
    if (tape_reserve(&block.tape, NULL) &&
        floats_take(&memory, (roster->slot_count + roster->most_slots) * LANES, NULL)) {
        block.drawn = memory.data;
        block.bases = block.drawn + roster->slot_count * LANES;
        unsigned mode = denormals_flush();
        draw_targets(&block, index * LANES);
        if (sampler->copula->shape.guided)
            guide_colour(sampler->prepared.outcomes, block.drawn);
        hand_over(&block, index * LANES);
        denormals_restore(mode);
    } else {
        sampler->short_of_memory = true;
    }
    floats_clear(&memory);
    tape_clear(&block.tape);
}

/* All that the paths share. */
static void prepare(Sampler *sampler, Tape *tape, const float *codes, const float *levels)
{
    const Attentional *copula = sampler->copula;
    const Tokens *tokens = sampler->tokens;
    size_t count = tokens_count(tokens);
    tape_start(tape, sampler->weights->block.data);
    Tensor *all_codes = tape_input(tape, (Shape){1, count, copula->code_width});
    Tensor *seen_levels = tape_input(tape, (Shape){1, count, 1});
    sampler->place_of = TAPE_NEW(tape, uint32_t, count);
    if (!tape_is_measuring(tape)) {
        memcpy(all_codes->value, codes, shape_size(all_codes->shape) * sizeof(float));
        for (size_t token = 0; token < count; token++)
            seen_levels->value[token] =
                tokens->roles[token] == TOKEN_SEEN && !copula->shape.guided ? levels[token] : 0;
        for (size_t i = 0; i < tokens->hidden_count; i++)
            sampler->place_of[tokens->hidden[i]] = i;
    }
    sampler->prepared = attentional_prepare(tape, copula, tokens, all_codes, seen_levels);
    const Prepared *prepared = &sampler->prepared;
    Tensor *slot_levels = op_gather(tape, seen_levels, prepared->roster.slots, prepared->roster.slot_count);
    for (size_t layer = 0; layer < copula->shape.layers; layer++)
        sampler->memories[layer] =
            attentional_memory(tape, &copula->layers[layer], prepared->slot_codes, slot_levels);
    if (!copula->shape.guided)
        sampler->of_seen = op_recall(tape, &prepared->roster, prepared->queries, sampler->memories[0],
                                     copula->shape.heads, RECALL_SEEN);
    sampler->bins = bins_make(tape, copula->shape.bins, copula->shape.guided);
}

bool attentional_sample(const Attentional *copula, const Weights *weights, const Tokens *tokens,
                        const float *codes, const float *levels, Draws draws, GError **error)
{
    Sampler sampler = {.copula = copula,
                       .weights = weights,
                       .tokens = tokens,
                       .draws = draws,
                       .width = copula->shape.heads * copula->shape.head_width};
    g_auto(Tape) tape;
    tape_init(&tape, weights);
    prepare(&sampler, &tape, codes, levels);
    if (!tape_reserve(&tape, error))
        return false;
    prepare(&sampler, &tape, codes, levels);
    crew_run(draws.crew, ceil_divide(draws.paths, LANES), draw_block, &sampler);
    return !sampler.short_of_memory ||
           FAIL(error, ERROR_TOO_LARGE, "there is not enough memory to draw these sample paths");
}

double attentional_sample_seconds(const AttentionalShape *shape, size_t seen, size_t hidden, size_t paths)
{
    const double per_score = 5e-10, per_multiplication = 5e-11, per_draw = 2e-7, usual_steps = 12;
    double targets = (double)hidden, layers = (double)shape->layers;
    double lanes = ceil((double)paths / LANES) * LANES;
    double steps = fmax(usual_steps, shape->rows > 0 ? targets / (double)shape->rows : 0);
    double earlier = (shape->guided ? fmin(targets, steps * ROSTER_GROUP_SERIES) : targets) / 2;
    double before = shape->guided ? 0 : (double)seen;
    double scores = before + lanes * (earlier + (layers - 1) * 1.5 * (before + earlier));
    double passes = (double)shape->heads * ceil((double)shape->head_width / PATHS_SUMS);
    double width = (double)(shape->heads * shape->head_width), mlp_width = (double)shape->mlp_width;
    double multiplications =
        2 * layers * width * width +
        mlp_width * (width + (double)shape->bins + mlp_width * fmax((double)shape->mlp_layers - 1, 0));
    return targets *
           (scores * passes * per_score + lanes * (multiplications * per_multiplication + per_draw));
}
