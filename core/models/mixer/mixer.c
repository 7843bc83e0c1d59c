#include "core/models/mixer/mixer.h"

#include "core/models/mixer/fit.h"
#include "core/models/mixer/pass.h"
#include "core/models/mixer/plan.h"

enum { MOST_CHANNELS = 1 << 24 };

/* Seasons are not known before the data is read, so this assumes those of hourly data. */
static FitCost cost(const FitShape *shape, bool routed)
{
    static const size_t seasons[] = {24, 168};
    return mixer_plan(shape, routed, seasons, G_N_ELEMENTS(seasons)).cost;
}

static FitCost tsmixer_cost(const FitShape *shape)
{
    return cost(shape, false);
}

static FitCost air_cost(const FitShape *shape)
{
    return cost(shape, true);
}

static bool tsmixer_fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, false, model, error);
}

static bool air_fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, true, model, error);
}

static size_t lookback(const void *model)
{
    return ((const Mixer *)model)->network.design.window.lookback;
}

static unsigned reads(const void *model)
{
    return USES_PAST_COVARIATES | (((const Mixer *)model)->basis.components ? USES_DOCUMENTS : 0);
}

static bool share_a_sample(const Origin *a, const Origin *b)
{
    return a->track->item == b->track->item && a->index == b->index && a->issued == b->issued;
}

/* Fills a pass of up to `most` samples from the first origins, and returns how many of them it covers. */
static size_t gather(Pass *pass, const Origin *origins, size_t count, size_t most)
{
    pass->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && share_a_sample(&origins[i - 1], &origins[i]))
            continue;
        if (pass->count == most)
            return i;
        pass->origins[pass->count++] = origins[i];
    }
    return count;
}

static void scatter(const Pass *pass, const Tensor *forecast, const Origin *origins, size_t count,
                    double *mean)
{
    size_t horizon = forecast->shape.inner;
    for (size_t i = 0, sample = 0; i < count; i++) {
        sample += !share_a_sample(&origins[i], &pass->origins[sample]);
        size_t row = origins[i].track->channel * pass->count + sample;
        Frame frame = pass->frames[row];
        for (size_t h = 0; h < horizon; h++)
            mean[i * horizon + h] = frame.centre + frame.scale * forecast->value[row * horizon + h];
    }
}

static bool predict(const void *model, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const Mixer *mixer = model;
    const Network *network = &mixer->network;
    if (network->design.channels != panel->layout->channel_count ||
        network->design.targets != panel->layout->target_count)
        return FAIL(error, ERROR_DAMAGED,
                    "the stored network does not match its fields; train the model again");
    size_t most = design_samples(&network->design);
    Pass pass = {.network = network, .basis = &mixer->basis, .panel = panel};
    g_auto(Tape) tape;
    tape_init(&tape, &network->weights);
    tape_start(&tape, NULL);
    gather(&pass, origins, count, most);
    pass_forecast(&pass, &tape);
    if (!tape_reserve(&tape, error))
        return false;
    for (size_t done = 0, covered; done < count; done += covered) {
        covered = gather(&pass, origins + done, count - done, most);
        tape_start(&tape, network->weights.block.data);
        const Tensor *forecast = pass_forecast(&pass, &tape);
        scatter(&pass, forecast, origins + done, covered, mean + done * network->design.window.horizon);
    }
    return true;
}

static json_t *describe(const void *model)
{
    const Mixer *mixer = model;
    const Design *design = &mixer->network.design;
    json_t *values[MIXER_PARAM_COUNT] = {
        [MIXER_BLOCKS] = json_integer((json_int_t)design->blocks),
        [MIXER_HIDDEN] = json_integer((json_int_t)design->hidden),
        [MIXER_DROPOUT] = json_real(design->dropout),
        [MIXER_NORMALISE] = json_boolean(design->window.normalised),
        [MIXER_RATE] = json_real(mixer->rate),
        [MIXER_STEPS] = json_integer((json_int_t)mixer->steps),
    };
    return params_object(mixer_params, values, MIXER_PARAM_COUNT);
}

static bool design_transfer(Archive *archive, Design *design)
{
    archive_size(archive, &design->channels, MOST_CHANNELS);
    archive_size(archive, &design->targets, design->channels);
    archive_size(archive, &design->window.lookback, MODEL_MAX_LOOKBACK);
    archive_size(archive, &design->window.horizon, MODEL_MAX_HORIZON);
    archive_bool(archive, &design->window.normalised);
    archive_size(archive, &design->blocks, NETWORK_MOST_BLOCKS);
    archive_size(archive, &design->hidden, NETWORK_MOST_HIDDEN);
    archive_size(archive, &design->latents, design->window.lookback);
    ARCHIVE_VALUE(archive, design->dropout);
    return archive_require(archive, design->targets && design->window.lookback && design->window.horizon &&
                                        design->hidden && (design->latents || !design->components));
}

static void transfer(Archive *archive, void *model)
{
    Mixer *mixer = model;
    ARCHIVE_VALUE(archive, mixer->rate);
    archive_size(archive, &mixer->steps, SIZE_MAX);
    archive_size(archive, &mixer->best_step, mixer->steps);
    embedding_basis_transfer(archive, &mixer->basis);
    Design design = mixer->network.design;
    design.components = mixer->basis.components;
    if (!design_transfer(archive, &design))
        return;
    if (archive->loading)
        network_declare(&mixer->network, design);
    weights_transfer(archive, &mixer->network.weights);
}

static void clear(void *model)
{
    Mixer *mixer = model;
    weights_clear(&mixer->network.weights);
    embedding_basis_clear(&mixer->basis);
}

#define SHARED_BY_MIXERS \
    .params = mixer_params, .param_count = MIXER_PARAM_COUNT, .model_size = sizeof(Mixer), \
    .lookback = lookback, .predict = predict, .describe = describe, .transfer = transfer, .clear = clear

const ModelKind tsmixer_kind = {
    .name = "tsmixer",
    .summary = "A neural network that mixes along time and across an item's fields (TSMixer).",
    .uses = USES_PAST_COVARIATES,
    .cost = tsmixer_cost,
    .fit = tsmixer_fit,
    SHARED_BY_MIXERS,
};

const ModelKind air_kind = {
    .name = "air",
    .summary =
        "TSMixer in which documents set how strongly each path is used (Adaptive Information Routing).",
    .uses = USES_PAST_COVARIATES | USES_DOCUMENTS,
    .cost = air_cost,
    .fit = air_fit,
    .reads = reads,
    SHARED_BY_MIXERS,
};
