#include "core/models/mixer/influence.h"

#include "core/models/mixer/circumstances.h"

enum { HIDDEN = 32 };
#define DECAY 0.05F
/* Effects as large as the series' deviation must be reached within a short run. */
#define EFFECT_PACE 2

static Dense effect_declare(Weights *weights, size_t inputs, size_t targets)
{
    Dense dense = dense_declare(weights, inputs, targets, DENSE_INNER, 0, DECAY);
    weights->parameters[dense.weight].pace *= EFFECT_PACE;
    return dense;
}

Influence influence_declare(Weights *weights, const Design *design)
{
    Influence influence = {0};
    if (design->traits) {
        influence.traits = trait_layer_declare(weights, design->traits);
        influence.statics =
            dense_declare(weights, influence.traits.width, INFLUENCE_STATIC_WIDTH, DENSE_INNER, 1, DECAY);
    }
    size_t width = circumstances_width(design);
    if (width == 0)
        return influence;
    influence.first = dense_declare(weights, width + (design->traits ? INFLUENCE_STATIC_WIDTH : 0), HIDDEN,
                                    DENSE_INNER, 1, DECAY);
    influence.second = dense_declare(weights, HIDDEN, INFLUENCE_CODE_WIDTH, DENSE_INNER, 1, DECAY);
    influence.in_window_units = effect_declare(weights, INFLUENCE_CODE_WIDTH, design->targets);
    influence.in_series_units = effect_declare(weights, INFLUENCE_CODE_WIDTH + width, design->targets);
    return influence;
}

Influences influence_apply(Tape *tape, const Influence *influence, const Design *design, InfluenceInput input)
{
    Influences found = {0};
    if (design->traits)
        found.statics =
            dense_apply(tape, influence->statics,
                        trait_layer_apply(tape, &influence->traits, design->traits, input.traits));
    if (!input.circumstances)
        return found;
    Tensor *x = op_concat(tape, input.circumstances,
                          op_repeat(tape, found.statics, input.circumstances->shape.outer));
    found.codes =
        dense_apply_relu(tape, influence->second, dense_apply_relu(tape, influence->first, x, 0), 0);
    /* Some effects keep their size, and others grow and shrink with the series. */
    Tensor *fixed =
        dense_apply(tape, influence->in_series_units, op_concat(tape, found.codes, input.circumstances));
    found.effects = op_add(tape, op_gate(tape, fixed, input.units, GATE_BY_MIDDLE),
                           dense_apply(tape, influence->in_window_units, found.codes));
    return found;
}
