#include "core/models/tactis/attentional.h"

#include <string.h>

#include "core/models/tactis/attentional_attend.h"
#include "core/models/tactis/attentional_bins.h"
#include "core/models/tactis/attentional_guide.h"
#include "core/models/tactis/attentional_parts.h"

/* Small outputs start the copula next to independence. */
#define OUTPUT_GAIN 0.1F
/* A row learns only while its series is in the bag, so it learns faster. */
#define ROW_SPREAD 0.1F
#define ROW_PACE 4.0F
#define ROW_DECAY 0.02F

Attentional attentional_declare(Weights *weights, AttentionalShape shape, size_t code_width)
{
    g_assert(shape.layers >= 1 && shape.layers <= ATTENTIONAL_MOST_LAYERS);
    size_t width = shape.heads * shape.head_width;
    Attentional copula = {.shape = shape, .code_width = code_width};
    copula.query = dense_declare(weights, code_width, width, DENSE_INNER, 1, 0);
    for (AttentionalLayer *layer = copula.layers; layer < copula.layers + shape.layers; layer++) {
        layer->memory = dense_declare(weights, code_width + 1, 2 * width, DENSE_TO_OUTER, 1, 0);
        layer->hidden = dense_declare(weights, width, width, DENSE_INNER, 1, 0);
        layer->output = dense_declare(weights, width, width, DENSE_INNER, 1, 0);
    }
    copula.logits = mlp_declare(weights, width, shape.mlp_layers, shape.mlp_width, shape.bins, OUTPUT_GAIN);
    if (shape.guided)
        copula.guide =
            mlp_declare(weights, code_width, shape.mlp_layers, shape.mlp_width, GUIDE_SETTINGS, OUTPUT_GAIN);
    if (shape.guided && shape.rows > 0)
        copula.row_settings = weights_add(weights, (Parameter){.shape = {1, shape.rows, GUIDE_SETTINGS},
                                                               .spread = ROW_SPREAD,
                                                               .pace = ROW_PACE,
                                                               .decay = ROW_DECAY});
    return copula;
}

static void append_forward(Tensor *self)
{
    size_t width = self->inputs[0]->shape.inner;
    for (size_t i = 0; i < self->shape.middle; i++) {
        float *row = self->value + i * (width + 1);
        memcpy(row, self->inputs[0]->value + i * width, width * sizeof(float));
        row[width] = self->inputs[1]->value[i];
    }
}

static void append_backward(Tensor *self)
{
    size_t width = self->inputs[0]->shape.inner;
    float *rows = tensor_gradient(self->inputs[0]), *column = tensor_gradient(self->inputs[1]);
    for (size_t i = 0; i < self->shape.middle; i++) {
        const float *row = self->gradient + i * (width + 1);
        if (rows)
            kernel_add_scaled(rows + i * width, row, 1, width);
        if (column)
            column[i] += row[width];
    }
}

Tensor *attentional_memory(Tape *tape, const AttentionalLayer *layer, Tensor *slot_codes, Tensor *slot_levels)
{
    static const Op append = {append_forward, append_backward};
    Shape shape = {1, slot_codes->shape.middle, slot_codes->shape.inner + 1};
    Tensor *rows =
        tape_apply(tape, (Tensor){.shape = shape, .op = &append, .inputs = {slot_codes, slot_levels}});
    return dense_apply(tape, layer->memory, rows);
}

/* From codes alone, the guide finds the largest factor and then stalls, as a series' loadings would have to
 * pass through the whole encoder. With a row for each series it is a plain factor analysis. */
static Tensor *guide_settings(Tape *tape, const Attentional *copula, const Tokens *tokens,
                              const Roster *roster, Tensor *target_codes)
{
    Tensor *settings = mlp_apply(tape, &copula->guide, target_codes, 0);
    if (copula->shape.rows == 0)
        return settings;
    uint32_t *rows = TAPE_NEW(tape, uint32_t, roster->target_count);
    for (size_t i = 0; rows && i < roster->target_count; i++)
        rows[i] = tokens->rows[roster->targets[i] / tokens->steps];
    return op_add(tape, settings,
                  op_gather(tape, tape_parameter(tape, copula->row_settings), rows, roster->target_count));
}

Prepared attentional_prepare(Tape *tape, const Attentional *copula, const Tokens *tokens, Tensor *codes,
                             Tensor *levels)
{
    Roster roster = roster_make(tape, tokens, copula->shape.guided);
    Tensor *target_codes = op_gather(tape, codes, roster.targets, roster.target_count);
    Prepared prepared = {.roster = roster, .queries = dense_apply(tape, copula->query, target_codes)};
    if (copula->shape.guided) {
        Tensor *settings = guide_settings(tape, copula, tokens, &roster, target_codes);
        prepared.outcomes = op_guide(tape, tokens, roster.targets, settings, levels);
        prepared.slot_codes = target_codes;
    } else {
        prepared.outcomes = op_gather(tape, levels, roster.targets, roster.target_count);
        prepared.slot_codes = op_gather(tape, codes, roster.slots, roster.slot_count);
    }
    return prepared;
}

Tensor *attentional_digest(Tape *tape, const Attentional *copula, size_t layer, Tensor *queries,
                           Tensor *recalled)
{
    float dropout = (float)copula->shape.dropout;
    queries = op_norm_rows(tape, queries, op_dropout(tape, recalled, dropout), NULL, NULL);
    Tensor *hidden = dense_apply_relu(tape, copula->layers[layer].hidden, queries, dropout);
    Tensor *branch = dense_apply(tape, copula->layers[layer].output, hidden);
    return op_norm_rows(tape, queries, op_dropout(tape, branch, dropout), NULL, NULL);
}

Tensor *attentional_logits(Tape *tape, const Attentional *copula, const Prepared *prepared, Tensor *levels)
{
    const Roster *roster = &prepared->roster;
    Tensor *queries = prepared->queries;
    Tensor *slot_levels = copula->shape.guided ? prepared->outcomes
                                               : op_gather(tape, levels, roster->slots, roster->slot_count);
    for (size_t layer = 0; layer < copula->shape.layers; layer++) {
        Tensor *memory = attentional_memory(tape, &copula->layers[layer], prepared->slot_codes, slot_levels);
        Tensor *recalled = op_recall(tape, roster, queries, memory, copula->shape.heads, RECALL_EARLIER);
        queries = attentional_digest(tape, copula, layer, queries, recalled);
    }
    return mlp_apply(tape, &copula->logits, queries, 0);
}

/* The first target of a group has no histogram. */
static const float *mark_counted(Tape *tape, const Roster *roster)
{
    float *counted = tape_take(tape, roster->target_count);
    for (size_t g = 0; counted && g < roster->group_count; g++)
        for (size_t i = 0; i < roster->groups[g].targets; i++)
            counted[roster->groups[g].first_target + i] = i > 0;
    return counted;
}

Tensor *attentional_loss(Tape *tape, const Attentional *copula, const Tokens *tokens, Tensor *codes,
                         Tensor *levels, float weight)
{
    Prepared prepared = attentional_prepare(tape, copula, tokens, codes, levels);
    Tensor *logits = attentional_logits(tape, copula, &prepared, levels);
    Bins bins = bins_make(tape, copula->shape.bins, copula->shape.guided);
    return op_histogram_loss(tape, bins, logits, prepared.outcomes, mark_counted(tape, &prepared.roster),
                             weight);
}
