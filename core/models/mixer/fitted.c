#include "core/models/mixer/fitted.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/models/mixer/pass.h"
#include "core/models/wild_values.h"

enum { MOST_CHANNELS = 1 << 24 };

size_t mixer_lookback(const void *model)
{
    return ((const Mixer *)model)->networks->design.window.lookback;
}

unsigned mixer_reads(const void *model)
{
    const Design *design = &((const Mixer *)model)->networks->design;
    return USES_PAST_COVARIATES | (design->components ? USES_DOCUMENTS : 0) |
           (design->known ? USES_KNOWN_COVARIATES : 0) | (design->traits ? USES_ATTRIBUTES : 0);
}

bool mixer_reads_known(const void *model, size_t channel)
{
    const Mixer *mixer = model;
    const Design *design = &mixer->networks->design;
    size_t k = channel - (design->channels - design->known);
    return k < design->known && isfinite(mixer->scales[k].scale);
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

/* Adds `share` of the pass's forecasts to those of the origins. */
static void scatter(const Pass *pass, const Tensor *forecast, const Origin *origins, size_t count,
                    double share, double *mean)
{
    size_t horizon = forecast->shape.inner;
    for (size_t i = 0, sample = 0; i < count; i++) {
        sample += !share_a_sample(&origins[i], &pass->origins[sample]);
        size_t row = origins[i].track->channel * pass->count + sample;
        Frame frame = pass->frames[row];
        for (size_t h = 0; h < horizon; h++)
            mean[i * horizon + h] +=
                share * (frame.centre + frame.scale * forecast->value[row * horizon + h]);
    }
}

/* Fills out[targets, samples, lookback]. */
static bool read_past_effects(const Pass *pass, const DocumentScores *effects, double *out, GError **error)
{
    const Design *design = &pass->network->design;
    size_t lookback = design->window.lookback, rows = design->targets * pass->count;
    memset(out, 0, rows * lookback * sizeof *out);
    for (size_t row = 0; row < rows; row++) {
        Origin origin = pass->origins[row % pass->count];
        origin.track = panel_track(pass->panel, origin.track->item, row / pass->count);
        if (origin.track && !document_scores_add(effects, &origin, origin.index + 1 - (int64_t)lookback,
                                                 lookback, 1, out + row * lookback, error))
            return false;
    }
    return true;
}

bool mixer_predict_net(const Mixer *mixer, const Panel *panel, const DocumentScores *effects,
                       const Origin *origins, size_t count, double *mean, GError **error)
{
    const Design *design = &mixer->networks->design;
    if (design->channels != panel->layout->channel_count || design->targets != panel->layout->target_count ||
        design->known > panel->layout->known_count)
        return FAIL(error, ERROR_DAMAGED,
                    "the stored network does not match its fields; train the model again");
    size_t most = design_samples(design), horizon = design->window.horizon;
    g_auto(News) news = {0};
    Pass pass = {.network = mixer->networks, .news = &news, .scales = mixer->scales, .panel = panel};
    g_auto(Tape) tape;
    tape_init(&tape, &mixer->networks->weights);
    tape_start(&tape, NULL);
    gather(&pass, origins, count, most);
    pass_forecast(&pass, &tape);
    if (!tape_reserve(&tape, error) ||
        !news_start(&news, design, &mixer->basis, panel, origins, count, error))
        return false;
    g_autofree double *past =
        effects ? TRY_NEW(double, (design->targets * most * design->window.lookback), error) : NULL;
    if (effects && !past)
        return false;
    pass.past_effects = past;
    memset(mean, 0, count * horizon * sizeof *mean);
    for (size_t done = 0, covered; done < count; done += covered) {
        covered = gather(&pass, origins + done, count - done, most);
        if (effects && !read_past_effects(&pass, effects, past, error))
            return false;
        for (size_t m = 0; m < mixer->members; m++) {
            tape_start(&tape, mixer->networks[m].weights.block.data);
            scatter(&pass, pass_forecast(&pass, &tape), origins + done, covered, 1 / (double)mixer->members,
                    mean + done * horizon);
        }
    }
    wild_values_void(panel, origins, count, design->window.lookback, horizon, mean);
    return true;
}

bool mixer_predict(const void *model, const Panel *panel, const Origin *origins, size_t count, double *mean,
                   GError **error)
{
    return mixer_predict_net(model, panel, NULL, origins, count, mean, error);
}

void mixer_describe_shared(const Mixer *mixer, json_t **values)
{
    const Design *design = &mixer->networks->design;
    values[MIXER_HIDDEN] = json_integer((json_int_t)design->hidden);
    values[MIXER_DROPOUT] = json_real(design->dropout);
    values[MIXER_NORMALISE] = json_boolean(design->window.normalised);
    values[MIXER_RATE] = json_real(mixer->rate);
    values[MIXER_STEPS] = json_integer((json_int_t)mixer->steps);
    values[MIXER_CALENDAR] = json_boolean(design->calendar);
}

static bool design_transfer(Archive *archive, Design *design)
{
    archive_size(archive, &design->channels, MOST_CHANNELS);
    archive_size(archive, &design->targets, design->channels);
    ARCHIVE_REQUIRE_SHARED(archive, design->channels == archive->shared->channels &&
                                        design->targets == archive->shared->targets);
    archive_size(archive, &design->window.lookback, MODEL_MAX_LOOKBACK);
    archive_horizon(archive, &design->window.horizon, MODEL_MAX_HORIZON);
    archive_bool(archive, &design->window.normalised);
    archive_size(archive, &design->blocks, NETWORK_MOST_BLOCKS);
    archive_size(archive, &design->hidden, NETWORK_MOST_HIDDEN);
    archive_size(archive, &design->latents, design->window.lookback);
    ARCHIVE_VALUE(archive, design->dropout);
    return archive_require(archive, design->targets && design->window.lookback && design->hidden &&
                                        (design->latents || !design->components));
}

static bool decoding_transfer(Archive *archive, Mixer *mixer, Design *design)
{
    archive_size(archive, &design->known, design->channels - design->targets);
    ARCHIVE_REQUIRE_SHARED(archive, design->known <= archive->shared->known);
    ARCHIVE_ARRAY(archive, mixer->scales, design->known);
    traits_transfer(archive, &mixer->traits);
    design->traits = mixer->traits.count ? &mixer->traits : NULL;
    archive_bool(archive, &design->calendar);
    archive_bool(archive, &design->slow_cycles);
    for (size_t s = 0; s < NETWORK_SEASONS; s++)
        archive_size(archive, &design->seasons[s], design->window.lookback);
    archive_bool(archive, &design->recurrent);
    archive_bool(archive, &design->attends);
    ARCHIVE_ENUM(archive, design->cell, SEQUENCE_CNN_LSTM);
    return archive_require(archive, design->seasons[0] > 0 || !design_decodes(design));
}

void mixer_transfer(Archive *archive, void *model)
{
    Mixer *mixer = model;
    ARCHIVE_VALUE(archive, mixer->rate);
    archive_size(archive, &mixer->steps, SIZE_MAX);
    archive_size(archive, &mixer->best_step, mixer->steps);
    embedding_basis_transfer(archive, &mixer->basis);
    Design design = mixer->networks->design;
    design.components = mixer->basis.components;
    if (!design_transfer(archive, &design) ||
        (archive->format >= 2 && !decoding_transfer(archive, mixer, &design)))
        return;
    if (archive->format >= 3) {
        archive_bool(archive, &design.by_step);
        archive_size(archive, &design.codes, NETWORK_MOST_CODES);
        archive_size(archive, &mixer->members, MIXER_MOST_MEMBERS);
    } else if (archive->loading) {
        mixer->members = 1;
    }
    if (archive->in_transit)
        archive_bool(archive, &design.cautious);
    for (size_t m = 0; archive_require(archive, mixer->members > 0) && m < mixer->members; m++) {
        if (archive->loading)
            network_declare(&mixer->networks[m], design);
        weights_transfer(archive, &mixer->networks[m].weights);
    }
}

void mixer_clear(void *model)
{
    Mixer *mixer = model;
    for (size_t m = 0; m < mixer->members; m++)
        weights_clear(&mixer->networks[m].weights);
    embedding_basis_clear(&mixer->basis);
    traits_clear(&mixer->traits);
    g_free(mixer->scales);
}
