#include "core/models/mixer/pass.h"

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
    g_assert(origin->track); /* only a measuring pass has no origins */
    size_t lookback = design->window.lookback;
    for (size_t channel = 0; channel < design->channels; channel++) {
        size_t row = channel * pass->count + sample;
        const Track *track = panel_track(pass->panel, origin->track->item, channel);
        if (track)
            origin_history(pass->panel, origin, channel, lookback, scratch);
        for (size_t t = 0; track && pass->past_effects && channel < design->targets && t < lookback; t++)
            scratch[t] -= pass->past_effects[row * lookback + t];
        Frame frame = window_of_values(design->window, pass->panel, track, scratch,
                                       input.history->value + row * lookback);
        if (channel < design->targets)
            pass->frames[row] = frame;
    }
    read_influences(pass, sample, input.influence, scratch);
}

static void read_news(const Pass *pass, Tape *tape, NetworkInput *input)
{
    const Design *design = &pass->network->design;
    size_t width = news_token_width(design);
    input->tokens = tape_input(tape, (Shape){pass->count, DOCUMENT_TOKENS_MOST, width});
    input->counts = tape_input(tape, (Shape){1, 1, pass->count});
    float *scratch = tape_take(tape, 1 + design->components);
    for (size_t sample = 0; !tape_is_measuring(tape) && sample < pass->count; sample++) {
        float *tokens = input->tokens->value + sample * DOCUMENT_TOKENS_MOST * width;
        input->counts->value[sample] = pass->without_documents[sample]
                                           ? 0
                                           : (float)news_tokens(pass->news, design, pass->panel,
                                                                &pass->origins[sample], scratch, tokens);
    }
}

Tensor *pass_forecast(Pass *pass, Tape *tape)
{
    const Design *design = &pass->network->design;
    NetworkInput input = {
        .history = tape_input(tape, (Shape){design->channels, pass->count, design->window.lookback}),
        .influence = take_influence_input(design, pass->count, tape)};
    if (design->components)
        read_news(pass, tape, &input);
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
    bool favours_arrivals =
        shard.held_out ? lessons->judges_arrivals : design_favours_arrivals(&lessons->network->design);
    pass->panel = pool->panel;
    for (size_t sample = 0; sample < pass->count; sample++) {
        Origin origin =
            origin_pool_draw(pool, (shard.number * pass->count + sample) % parts, parts, &shard.random);
        if (favours_arrivals && random_uniform(&shard.random) < ARRIVAL_SHARE)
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
        g_assert(origin->track);
        const Track *track = panel_track(pass->panel, origin->track->item, row / pass->count);
        int64_t split = track ? lessons->splits[track - pass->panel->tracks] : 0;
        Span allowed = held_out ? (Span){split, INT64_MAX} : (Span){INT64_MIN, split};
        size_t offset = row * design->window.horizon;
        window_future(design->window, track, origin->index, allowed, pass->frames[row], values + offset,
                      weights + offset);
    }
}

static Pass draw_pass(const Lessons *lessons, const Tape *tape, Shard shard)
{
    Pass pass = {.network = lessons->network,
                 .news = lessons->news,
                 .scales = lessons->scales,
                 .count = design_samples(&lessons->network->design)};
    if (!tape_is_measuring(tape))
        draw_origins(lessons, shard, &pass);
    return pass;
}

Tensor *lessons_news(const Lessons *lessons, Tape *tape, Shard shard)
{
    Pass pass = draw_pass(lessons, tape, shard);
    NetworkInput input = {0};
    read_news(&pass, tape, &input);
    return network_integrate(lessons->network, tape, input);
}

Tensor *lessons_loss(const void *context, Tape *tape, Shard shard)
{
    const Lessons *lessons = context;
    Pass pass = draw_pass(lessons, tape, shard);
    Tensor *forecast = pass_forecast(&pass, tape);
    Tensor *future = tape_input(tape, forecast->shape), *weight = tape_input(tape, forecast->shape);
    if (!tape_is_measuring(tape))
        read_futures(lessons, &pass, shard.held_out, future->value, weight->value);
    return op_squared_error(tape, forecast, future, weight);
}
