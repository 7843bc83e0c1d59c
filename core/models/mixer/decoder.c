#include "core/models/mixer/decoder.h"

#include "core/base/integers.h"
#include "core/models/mixer/circumstances.h"
#include "core/tensor/transpose.h"

enum { MIXED_WIDTH = 32, MOST_LATENTS = 32, MOST_ENCODER_STEPS = 32, POSITION_WIDTH = 2 };
#define DECAY 0.05F
#define BRANCH_GAIN 0.3F
/* The blocks' dropout may be so high as to leave nothing of a narrow layer. */
#define MOST_MIXED_DROPOUT 0.3

static size_t static_width(const Design *design)
{
    return design->traits ? INFLUENCE_STATIC_WIDTH : 0;
}

static size_t cue_width(const Design *design)
{
    return 2 * design->targets + POSITION_WIDTH + (circumstances_width(design) ? INFLUENCE_CODE_WIDTH : 0) +
           static_width(design);
}

/* A long lookback is read several values at a time, which is faster and easier to remember. */
static SignalCut encoder_cut(const Design *design)
{
    size_t lookback = design->window.lookback, patch = ceil_divide(lookback, MOST_ENCODER_STEPS);
    return (SignalCut){design->channels, lookback % patch, lookback / patch, patch};
}

static HorizonMixer horizon_mixer_declare(Weights *weights, const Design *design)
{
    size_t horizon = design->window.horizon, latents = MIN(2 * horizon, MOST_LATENTS);
    HorizonMixer mixer;
    mixer.align = dense_declare(weights, cue_width(design), MIXED_WIDTH, DENSE_INNER, 1, DECAY);
    mixer.time_norm = norm_rows_declare(weights, MIXED_WIDTH);
    mixer.to_latents = dense_declare(weights, horizon, latents, DENSE_FROM_OUTER, 1, DECAY);
    mixer.from_latents = dense_declare(weights, latents, horizon, DENSE_TO_OUTER, BRANCH_GAIN, DECAY);
    mixer.feature_norm = norm_rows_declare(weights, MIXED_WIDTH);
    mixer.to_hidden = dense_declare(weights, MIXED_WIDTH, MIXED_WIDTH, DENSE_INNER, 1, DECAY);
    mixer.from_hidden = dense_declare(weights, MIXED_WIDTH, MIXED_WIDTH, DENSE_INNER, BRANCH_GAIN, DECAY);
    return mixer;
}

Decoder decoder_declare(Weights *weights, const Design *design)
{
    Decoder decoder = {0};
    if (design->recurrent) {
        SignalCut cut = encoder_cut(design);
        SequenceDesign encoder = {design->cell, POOL_LAST, cut.channels * cut.patch + static_width(design),
                                  design->hidden, cut.steps};
        decoder.recurrent = encoder_decoder_declare(weights, encoder, cue_width(design), design->attends);
    } else {
        decoder.mixer = horizon_mixer_declare(weights, design);
    }
    decoder.output = dense_declare(weights, design->recurrent ? design->hidden : MIXED_WIDTH, design->targets,
                                   DENSE_INNER, 0, DECAY);
    return decoder;
}

static Tensor *horizon_mixer_apply(Tape *tape, const HorizonMixer *mixer, Tensor *cues, float dropout)
{
    Tensor *x = dense_apply(tape, mixer->align, cues);
    Tensor *branch =
        dense_apply_relu(tape, mixer->to_latents, norm_rows_apply(tape, mixer->time_norm, x, NULL), dropout);
    x = op_add(tape, x, dense_apply(tape, mixer->from_latents, branch));
    branch = dense_apply_relu(tape, mixer->to_hidden, norm_rows_apply(tape, mixer->feature_norm, x, NULL),
                              dropout);
    return op_add(tape, x, dense_apply(tape, mixer->from_hidden, branch));
}

/* How far ahead each step lies, on a scale for the far steps and on one for the near. */
static Tensor *positions(Tape *tape, size_t horizon, size_t samples)
{
    Tensor *x = tape_input(tape, (Shape){horizon, samples, POSITION_WIDTH});
    for (size_t row = 0; !tape_is_measuring(tape) && row < horizon * samples; row++) {
        size_t step = row / samples + 1;
        x->value[POSITION_WIDTH * row] = 2 * (float)step / (float)horizon - 1;
        x->value[POSITION_WIDTH * row + 1] = 2 / (float)step;
    }
    return x;
}

static Tensor *gather_cues(Tape *tape, const Design *design, Tensor *history, Tensor *draft,
                           Influences influences)
{
    size_t lookback = design->window.lookback, horizon = design->window.horizon;
    SignalCut whole = {design->targets, 0, horizon, 1};
    SignalCut last_cycle = {design->targets, lookback - design->seasons[0], horizon, 1};
    Tensor *cues = op_concat(tape, op_to_steps(tape, draft, whole), op_to_steps(tape, history, last_cycle));
    cues = op_concat(tape, cues, positions(tape, horizon, draft->shape.middle));
    cues = op_concat(tape, cues, op_repeat(tape, influences.statics, horizon));
    return influences.codes ? op_concat(tape, cues, op_steps(tape, influences.codes, lookback, horizon))
                            : cues;
}

Tensor *decoder_apply(Tape *tape, const Decoder *decoder, const Design *design, Tensor *history,
                      Tensor *draft, Influences influences)
{
    Tensor *x = gather_cues(tape, design, history, draft, influences);
    if (design->recurrent) {
        SignalCut cut = encoder_cut(design);
        Tensor *source =
            op_concat(tape, op_to_steps(tape, history, cut), op_repeat(tape, influences.statics, cut.steps));
        x = encoder_decoder_apply(tape, &decoder->recurrent, source, x, (float)design->dropout);
    } else {
        x = horizon_mixer_apply(tape, &decoder->mixer, x, (float)fmin(design->dropout, MOST_MIXED_DROPOUT));
    }
    return op_to_signals(tape, dense_apply(tape, decoder->output, x),
                         (SequenceCut){design->targets, .count = design->window.horizon});
}
