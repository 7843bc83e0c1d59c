/* Draws from the copula. Keys and values are linear in the level, so all paths share their part that comes
 * from the codes, and a path keeps only its levels. The first layer's attention to the seen tokens is shared
 * whole. A task draws a block of paths, one to each lane of a vector. */
#include <float.h>
#include <stdatomic.h>
#include <string.h>

#include "core/models/tactis/attentional_attend.h"
#include "core/models/tactis/attentional_bins.h"
#include "core/models/tactis/attentional_guide.h"
#include "core/models/tactis/attentional_parts.h"
#include "core/tensor/gemm.h"

enum { LANES = KALMAN_PATHS, SUMS = 8 };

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
    float *drawn;  /* [slots][LANES]; 0 at seen tokens, whose levels the memories hold */
    float *scores; /* [most_slots][LANES] */
    float *shared; /* [most_slots] */
} Block;

/* One head's attention for one target, over the slots that differ by path. */
typedef struct {
    size_t slots;
    const float *drawn;
    float slopes[LANES]; /* of the scores in the level */
    float top[LANES], total[LANES], level_sum[LANES];
} Head;

static float level_weight(const Sampler *sampler, size_t layer, size_t row)
{
    size_t inputs = sampler->copula->code_width + 1;
    return weights_values(sampler->weights,
                          sampler->copula->layers[layer].memory.weight)[(row + 1) * inputs - 1];
}

/* Adds the levels' part to the scores, whose rest is `shared` by the paths or else already in place. */
VECTORISED static void finish_scores(Head *head, const float *restrict shared, float *restrict scores)
{
    const float *restrict drawn = head->drawn;
    size_t slots = head->slots;
    if (shared)
#pragma omp simd
        for (size_t p = 0; p < LANES; p++) {
            float top = head->top[p], slope = head->slopes[p];
            size_t j = 0;
            do {
                float score = scores[j * LANES + p] = shared[j] + slope * drawn[j * LANES + p];
                top = score > top ? score : top;
            } while (++j < slots);
            head->top[p] = top;
        }
    else
        for (size_t j = 0; j < slots; j++)
#pragma omp simd
            for (size_t p = 0; p < LANES; p++) {
                float score = scores[j * LANES + p] += head->slopes[p] * drawn[j * LANES + p];
                head->top[p] = score > head->top[p] ? score : head->top[p];
            }
}

/* Weighs the first SUMS rows of values[., slots] into sums[SUMS][LANES], with every sum in a register. */
VECTORISED static void weigh_values(Head *restrict head, const float *restrict scores, Matrix values,
                                    float sums[restrict][LANES])
{
    const float *restrict drawn = head->drawn, *rows[SUMS];
    size_t slots = head->slots;
    for (size_t d = 0; d < SUMS; d++)
        rows[d] = values.data + MIN(d, values.rows - 1) * values.stride;
#pragma omp simd
    for (size_t p = 0; p < LANES; p++) {
        float top = head->top[p], total = 0, level_sum = 0;
        float s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
        size_t j = 0;
        do {
            float weight = softmax_term(scores[j * LANES + p] - top);
            total += weight;
            level_sum += weight * drawn[j * LANES + p];
            s0 += weight * rows[0][j], s1 += weight * rows[1][j], s2 += weight * rows[2][j];
            s3 += weight * rows[3][j], s4 += weight * rows[4][j], s5 += weight * rows[5][j];
            s6 += weight * rows[6][j], s7 += weight * rows[7][j];
        } while (++j < slots);
        head->total[p] = total, head->level_sum[p] = level_sum;
        sums[0][p] = s0, sums[1][p] = s1, sums[2][p] = s2, sums[3][p] = s3;
        sums[4][p] = s4, sums[5][p] = s5, sums[6][p] = s6, sums[7][p] = s7;
    }
}

/* queries[LANES, head_width] are scaled already; in the first layer they are all the same. */
static void score_slots(const Block *block, size_t layer, Matrix queries, Matrix keys, Head *head)
{
    if (layer == 0)
        gemm(matrix_of(block->shared, 1, head->slots), matrix_rows(queries, 0, 1), keys, false);
    else
        gemm(matrix_of(block->scores, head->slots, LANES), matrix_transpose(keys), matrix_transpose(queries),
             false);
    finish_scores(head, layer == 0 ? block->shared : NULL, block->scores);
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
    Head head = {.slots = group->seen - skipped + block->target - group->first_target,
                 .drawn = block->drawn + slot * LANES};
    const Tensor *memory = sampler->memories[layer];
    Matrix rows = {memory->value + slot, 2 * width, head.slots, memory->shape.inner, false};
    float seen_score = skipped ? sampler->of_seen->scratch[block->target * shape->heads + number] : -FLT_MAX;
    float scale = 1 / sqrtf((float)count), seen_weight[LANES], sums[SUMS][LANES];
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
    score_slots(block, layer, matrix_transpose(matrix_of(room, count, LANES)),
                matrix_rows(rows, first, count), &head);
#pragma omp simd
    for (size_t p = 0; p < LANES; p++)
        seen_weight[p] = softmax_term(seen_score - head.top[p]);
    for (size_t d = 0; d < count; d++) {
        if (d % SUMS == 0)
            weigh_values(&head, block->scores, matrix_rows(rows, width + first + d, count - d), sums);
        float slope = level_weight(sampler, layer, width + first + d), *sum = sums[d % SUMS];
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
        floats_take(&memory, (roster->slot_count + roster->most_slots) * LANES + roster->most_slots, NULL)) {
        block.drawn = memory.data;
        block.scores = block.drawn + roster->slot_count * LANES;
        block.shared = block.scores + roster->most_slots * LANES;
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
    crew_run(draws.crew, (draws.paths + LANES - 1) / LANES, draw_block, &sampler);
    return !sampler.short_of_memory ||
           FAIL(error, ERROR_TOO_LARGE, "there is not enough memory to draw these sample paths");
}

double attentional_sample_seconds(const AttentionalShape *shape, size_t seen, size_t hidden, size_t paths)
{
    /* With AVX2. A guided group is taken to have some 25 steps of each series. */
    const double per_score = 5e-10, per_multiplication = 5e-11, per_draw = 5e-7;
    double targets = (double)hidden, layers = (double)shape->layers,
           lanes = ceil((double)paths / LANES) * LANES;
    double width = (double)(shape->heads * shape->head_width), mlp_width = (double)shape->mlp_width;
    double earlier = (shape->guided ? fmin(targets, 25 * ROSTER_GROUP_SERIES) : targets) / 2;
    double before = shape->guided ? 0 : (double)seen;
    double scores = before + lanes * (earlier + (layers - 1) * 1.5 * (before + earlier));
    double multiplications =
        2 * layers * width * width +
        mlp_width * (width + (double)shape->bins + mlp_width * fmax((double)shape->mlp_layers - 1, 0));
    return targets * (scores * (double)shape->heads * ceil((double)shape->head_width / SUMS) * per_score +
                      lanes * (multiplications * per_multiplication + per_draw));
}
