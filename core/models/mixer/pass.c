#include "core/models/mixer/pass.h"

/* Between arrivals, part of the horizon may hang on a document not yet published, which blurs the lesson. */
#define ARRIVAL_SHARE 0.75
/* So that the network also learns to forecast when the documents stop coming. */
#define WITHHELD_SHARE 0.1
/* The most of its window's deviations that a series' own may count as. */
#define LARGEST_UNIT 40.0

static InfluenceInput take_influence_input(const Design *design, size_t samples, Tape *tape)
{
    InfluenceInput input = {0};
    size_t width = circumstances_width(design);
    if (width) {
        input.circumstances =
            tape_input(tape, (Shape){design->window.lookback + design->window.horizon, samples, width});
        input.units = tape_input(tape, (Shape){1, samples, design->targets});
    }
    if (design->traits)
        input.traits = tape_input(tape, (Shape){1, samples, design->traits->count});
    return input;
}

static void read_influences(const Pass *pass, size_t sample, InfluenceInput input, double *scratch)
{
    const Design *design = &pass->network->design;
    const Origin *origin = &pass->origins[sample];
    g_assert(origin->track); /* only a measuring pass has no origins */
    size_t item = origin->track->item;
    if (input.traits)
        traits_encode(design->traits, pass->panel->items[item].attributes,
                      input.traits->value + sample * design->traits->count);
    if (!input.circumstances)
        return;
    circumstances_read(design, pass->scales, pass->panel, origin, scratch, input.circumstances, sample);
    for (size_t channel = 0; channel < design->targets; channel++) {
        Frame frame = pass->frames[channel * pass->count + sample];
        input.units->value[sample * design->targets + channel] =
            isnan(frame.centre)
                ? 0
                : (float)fmin(panel_track(pass->panel, item, channel)->scale / frame.scale, LARGEST_UNIT);
    }
}

static void read_sample(Pass *pass, size_t sample, NetworkInput input, double *scratch)
{
    const Design *design = &pass->network->design;
    const Origin *origin = &pass->origins[sample];
    for (size_t channel = 0; channel < design->channels; channel++) {
        size_t row = channel * pass->count + sample;
        Frame frame = window_history(design->window, pass->panel, origin, channel, scratch,
                                     input.history->value + row * design->window.lookback);
        if (channel < design->targets)
            pass->frames[row] = frame;
    }
    read_influences(pass, sample, input.influence, scratch);
    if (!input.tokens)
        return;
    float *tokens = input.tokens->value + sample * DOCUMENT_TOKENS_MOST * input.tokens->shape.inner;
    input.counts->value[sample] =
        pass->without_documents[sample]
            ? 0
            : (float)document_tokens(pass->basis, pass->panel, origin, design->window.lookback, tokens);
}

Tensor *pass_forecast(Pass *pass, Tape *tape)
{
    const Design *design = &pass->network->design;
    NetworkInput input = {
        .history = tape_input(tape, (Shape){design->channels, pass->count, design->window.lookback}),
        .influence = take_influence_input(design, pass->count, tape)};
    if (design->components) {
        size_t width = document_token_width(design->components);
        input.tokens = tape_input(tape, (Shape){pass->count, DOCUMENT_TOKENS_MOST, width});
        input.counts = tape_input(tape, (Shape){1, 1, pass->count});
    }
    pass->frames = TAPE_NEW(tape, Frame, (design->targets * pass->count));
    double *scratch = TAPE_NEW(tape, double, design->window.lookback + design->window.horizon);
    for (size_t sample = 0; !tape_is_measuring(tape) && sample < pass->count; sample++)
        read_sample(pass, sample, input, scratch);
    return network_apply(pass->network, tape, input);
}

static void draw_origins(const Lessons *lessons, Shard shard, Pass *pass)
{
    const OriginPool *pool = shard.held_out ? lessons->held_out : lessons->fitted;
    Window window = lessons->network->design.window;
    size_t parts = shard.held_out ? lessons->held_out_shards * pass->count : 1;
    pass->panel = pool->panel;
    for (size_t sample = 0; sample < pass->count; sample++) {
        Origin origin =
            origin_pool_draw(pool, (shard.number * pass->count + sample) % parts, parts, &shard.random);
        if (lessons->favours_arrivals && random_uniform(&shard.random) < ARRIVAL_SHARE)
            origin = origin_pool_at_arrival(pool, origin, window.lookback, window.horizon);
        pass->origins[sample] = origin;
        pass->without_documents[sample] = !shard.held_out && random_uniform(&shard.random) < WITHHELD_SHARE;
    }
}

static void read_futures(const Lessons *lessons, const Pass *pass, bool held_out, float *values,
                         float *weights)
{
    const Design *design = &lessons->network->design;
    for (size_t row = 0; row < design->targets * pass->count; row++) {
        const Origin *origin = &pass->origins[row % pass->count];
        const Track *track = panel_track(pass->panel, origin->track->item, row / pass->count);
        int64_t split = track ? lessons->splits[track - pass->panel->tracks] : 0;
        Span allowed = held_out ? (Span){split, INT64_MAX} : (Span){INT64_MIN, split};
        size_t offset = row * design->window.horizon;
        window_future(design->window, track, origin->index, allowed, pass->frames[row], values + offset,
                      weights + offset);
    }
}

Tensor *lessons_loss(const void *context, Tape *tape, Shard shard)
{
    const Lessons *lessons = context;
    Pass pass = {.network = lessons->network,
                 .basis = lessons->basis,
                 .scales = lessons->scales,
                 .count = design_samples(&lessons->network->design)};
    bool measuring = tape_is_measuring(tape);
    if (!measuring)
        draw_origins(lessons, shard, &pass);
    Tensor *forecast = pass_forecast(&pass, tape);
    Tensor *future = tape_input(tape, forecast->shape), *weight = tape_input(tape, forecast->shape);
    if (!measuring)
        read_futures(lessons, &pass, shard.held_out, future->value, weight->value);
    return op_squared_error(tape, forecast, future, weight);
}
