#include "core/models/outcome/case_network.h"

#include <string.h>

#define DROPOUT 0.2F
#define HEAD_GAIN 0.1F /* so that an untrained network says little more than its bias */
#define HEAD_DECAY 0.1F
#define FIRST_FULL_PACE_INPUTS 16
#define DIRECT_PACE 0.5F

static void declare_encoder(CaseNetwork *network, Weights *weights, size_t inputs, size_t steps)
{
    CaseDesign design = network->design;
    size_t first = weights->count;
    network->encoder = sequence_encoder_declare(
        weights, (SequenceDesign){design.cell, design.pooling, inputs, design.units, steps});
    /* The first layer has most of the weights, and overfits first unless it starts large and moves slowly. */
    weights->parameters[first].spread *= 2;
    weights->parameters[first].pace = MIN(1, FIRST_FULL_PACE_INPUTS / (float)inputs);
}

Weights *case_network_declare(CaseNetwork *network, size_t fields, size_t steps)
{
    CaseDesign design = network->design;
    Weights *weights = &network->weights[network->copies++];
    network->statics = trait_layer_declare(weights, &network->traits);
    size_t units = design.units, statics = network->statics.width, inputs = case_steps_inputs(fields);
    declare_encoder(network, weights, inputs + (design.role == CASE_STEPWISE ? statics : 0), steps);
    if (design.role == CASE_AUTOENCODER) {
        network->output = dense_declare(weights, units, design.outputs, DENSE_INNER, 1, 0);
        network->hidden = dense_declare(weights, design.outputs, units, DENSE_INNER, 1, 0);
        network->decoder = recurrent_declare(weights, RECURRENT_GRU, design.outputs, units);
        network->each_step = dense_declare(weights, units, fields, DENSE_INNER, 1, 0);
        return weights;
    }
    network->each_step = dense_declare(weights, units, design.outputs, DENSE_INNER, HEAD_GAIN, HEAD_DECAY);
    if (design.role == CASE_STEPWISE) {
        network->output = dense_declare(weights, 2 * design.outputs, design.outputs, DENSE_INNER, 0, 0);
        return weights;
    }
    size_t pooled = (design.pooling == POOL_ATTENTION ? 2 : 1) * units + statics;
    network->hidden = dense_declare(weights, pooled, units, DENSE_INNER, 1, HEAD_DECAY);
    network->output =
        dense_declare(weights, pooled + units, design.outputs, DENSE_INNER, HEAD_GAIN, HEAD_DECAY);
    network->direct =
        dense_declare(weights, 2 * inputs + statics, design.outputs, DENSE_INNER, 0, HEAD_DECAY);
    weights->parameters[network->direct.weight].pace = DIRECT_PACE;
    return weights;
}

void case_network_transfer(Archive *archive, CaseNetwork *network, const CaseSteps *plan)
{
    size_t copies = network->copies;
    archive_raw(archive, network->scales, plan->choice.count * sizeof(FieldScale));
    archive_raw(archive, network->centres, case_steps_inputs(plan->choice.count) * sizeof(float));
    traits_transfer(archive, &network->traits);
    archive_size(archive, &copies, CASE_MOST_COPIES);
    archive_require(archive,
                    copies > 0 && kernel_all_finite(network->centres, G_N_ELEMENTS(network->centres)));
    for (size_t c = 0; c < copies && archive_ok(archive); c++)
        weights_transfer(archive, archive->loading
                                      ? case_network_declare(network, plan->choice.count, plan->steps)
                                      : &network->weights[c]);
}

void case_network_clear(CaseNetwork *network)
{
    traits_clear(&network->traits);
    for (size_t c = 0; c < network->copies; c++)
        weights_clear(&network->weights[c]);
}

CaseBatch case_network_batch(Tape *tape, const CaseNetwork *network, size_t samples)
{
    SequenceDesign design = network->encoder.design;
    size_t inputs = design.inputs - (network->design.role == CASE_STEPWISE ? network->statics.width : 0);
    CaseBatch batch = {.steps = tape_input(tape, (Shape){design.steps, samples, inputs})};
    batch.traits = tape_input(tape, (Shape){1, samples, network->traits.count});
    batch.labels = tape_input(tape, (Shape){1, samples, 1});
    return batch;
}

typedef struct {
    Tensor *outcome;
    Tensor *stepwise; /* [steps, samples, outputs], or NULL */
} Predictions;

static Predictions predict_stepwise(Tape *tape, const CaseNetwork *network, Tensor *steps, Tensor *statics)
{
    size_t count = steps->shape.outer;
    Tensor *states = sequence_encoder_apply(tape, &network->encoder,
                                            op_concat(tape, steps, op_repeat(tape, statics, count)), DROPOUT);
    Tensor *each = dense_apply(tape, network->each_step, op_dropout(tape, states, DROPOUT));
    Tensor *last = op_steps(tape, each, count - 1, 1), *summary = last;
    if (network->design.pooling == POOL_ATTENTION)
        summary = op_attend_steps(tape, tape_parameter(tape, network->encoder.query), states, each);
    return (Predictions){
        op_add(tape, summary, dense_apply(tape, network->output, op_concat(tape, summary, last))), each};
}

static Tensor *last_step(Tape *tape, Tensor *steps)
{
    return op_steps(tape, steps, steps->shape.outer - 1, 1);
}

/* A linear path from the inputs' means and last values, which leaves the encoder only what needs more. */
static Tensor *predict_directly(Tape *tape, const CaseNetwork *network, Tensor *steps, Tensor *statics)
{
    Shape in = steps->shape;
    Tensor *mean = tape_input(tape, (Shape){1, in.middle, in.inner});
    size_t size = shape_size(mean->shape);
    if (!tape_is_measuring(tape)) {
        memset(mean->value, 0, size * sizeof(float));
        for (size_t t = 0; t < in.outer; t++)
            kernel_add_scaled(mean->value, steps->value + t * size, 1 / (float)in.outer, size);
    }
    return dense_apply(tape, network->direct,
                       op_concat(tape, op_concat(tape, mean, last_step(tape, steps)), statics));
}

static Predictions predict_pooled(Tape *tape, const CaseNetwork *network, Tensor *steps, Tensor *statics)
{
    Tensor *states = sequence_encoder_apply(tape, &network->encoder, steps, DROPOUT);
    Tensor *pooled = sequence_encoder_pool(tape, &network->encoder, states);
    if (network->design.pooling == POOL_ATTENTION)
        pooled = op_concat(tape, pooled, last_step(tape, states));
    Tensor *both = op_concat(tape, op_dropout(tape, pooled, DROPOUT), statics);
    Tensor *features = op_concat(tape, both, dense_apply_relu(tape, network->hidden, both, DROPOUT));
    Tensor *outcome = dense_apply(tape, network->output, features);
    outcome = op_add(tape, outcome, predict_directly(tape, network, steps, statics));
    return (Predictions){outcome, tape->learning ? dense_apply(tape, network->each_step, states) : NULL};
}

static Predictions predict(Tape *tape, const CaseNetwork *network, CaseBatch batch)
{
    if (network->design.role == CASE_AUTOENCODER) {
        Tensor *states = sequence_encoder_apply(tape, &network->encoder, batch.steps, 0);
        return (Predictions){dense_apply(tape, network->output, last_step(tape, states)), NULL};
    }
    Shape in = batch.steps->shape;
    for (size_t row = 0; !tape_is_measuring(tape) && row < in.outer * in.middle; row++)
        kernel_add_scaled(batch.steps->value + row * in.inner, network->centres, -1, in.inner);
    Tensor *statics = trait_layer_apply(tape, &network->statics, &network->traits, batch.traits);
    return (network->design.role == CASE_STEPWISE ? predict_stepwise : predict_pooled)(tape, network,
                                                                                       batch.steps, statics);
}

Tensor *case_network_apply(Tape *tape, const CaseNetwork *network, CaseBatch batch)
{
    return predict(tape, network, batch).outcome;
}

static Tensor *label_loss(Tape *tape, const CaseNetwork *network, Tensor *outputs, Tensor *labels)
{
    if (!network->design.regresses)
        return op_cross_entropy(tape, outputs, labels);
    Tensor *weights = tape_input(tape, outputs->shape);
    for (size_t i = 0; !tape_is_measuring(tape) && i < shape_size(weights->shape); i++)
        weights->value[i] = 1;
    return op_squared_error(tape, outputs, op_repeat(tape, labels, outputs->shape.outer), weights);
}

/* The newest step first, as it is the easiest to recall. A value counts as much as it is fresh. */
static Tensor *recall_loss(Tape *tape, const CaseNetwork *network, Tensor *code, const Tensor *steps)
{
    Shape in = steps->shape;
    Tensor *states = recurrent_apply(tape, network->decoder, op_repeat(tape, code, in.outer),
                                     dense_apply(tape, network->hidden, code));
    Tensor *recalled = dense_apply(tape, network->each_step, states);
    Tensor *targets = tape_input(tape, recalled->shape), *weights = tape_input(tape, recalled->shape);
    size_t fields = recalled->shape.inner;
    for (size_t t = 0; !tape_is_measuring(tape) && t < in.outer; t++)
        for (size_t s = 0; s < in.middle; s++) {
            const float *step = steps->value + ((in.outer - 1 - t) * in.middle + s) * in.inner;
            memcpy(targets->value + (t * in.middle + s) * fields, step + STEP_VALUE * fields,
                   fields * sizeof(float));
            memcpy(weights->value + (t * in.middle + s) * fields, step + STEP_FRESH * fields,
                   fields * sizeof(float));
        }
    return op_squared_error(tape, recalled, targets, weights);
}

Tensor *case_network_loss(Tape *tape, const CaseNetwork *network, CaseBatch batch)
{
    Predictions predictions = predict(tape, network, batch);
    if (network->design.role == CASE_AUTOENCODER)
        return recall_loss(tape, network, predictions.outcome, batch.steps);
    Tensor *loss = label_loss(tape, network, predictions.outcome, batch.labels);
    if (!tape->learning || !predictions.stepwise)
        return loss;
    return op_add(tape, loss, label_loss(tape, network, predictions.stepwise, batch.labels));
}
