#include "core/models/effects/adjusted.h"

#include <string.h>

#include "core/base/memory.h"

size_t adjusted_lookback(const void *state)
{
    const Adjusted *model = state;
    size_t own = model_lookback(&model->plain), reach = effects_reach(&model->effects);
    return MAX(own, MIN(own + reach, MODEL_MAX_LOOKBACK));
}

unsigned adjusted_reads(const void *state)
{
    const Adjusted *model = state;
    return model_reads(&model->plain) | effects_reads(&model->effects);
}

/* The plain kind reads ahead only what the effects do. */
bool adjusted_reads_known(const void *state, size_t channel)
{
    return effects_source(&((const Adjusted *)state)->effects, channel) != NULL;
}

/* Origins as the plain kind is to see them: on stretches of their tracks that are rid of the effects. */
typedef struct {
    size_t count;
    Origin *origins; /* [count] */
    Track *tracks;   /* [count], of which those with values own them */
    double *ahead;   /* [count][horizon] the effects that follow each */
} NetOrigins;

static void net_origins_clear(NetOrigins *net)
{
    for (size_t o = 0; o < net->count && net->tracks; o++)
        g_free((double *)net->tracks[o].values);
    g_free(net->origins);
    g_free(net->tracks);
    g_free(net->ahead);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NetOrigins, net_origins_clear)

/* From a value before the lookback of the `first` origin to the newest value of the `last`. Both have one. */
static bool net_track(const SeriesEffects *series, Origin first, Origin last, size_t lookback, Track *net,
                      GError **error)
{
    const Track *track = first.track;
    origin_rewind(&first, &first);
    origin_rewind(&last, &last);
    first.index = MAX(first.index - (int64_t)lookback, track->first);
    origin_rewind(&first, &first);
    size_t length = (size_t)(last.index + 1 - first.index);
    double *values = TRY_NEW(double, length, error);
    if (!values)
        return false;
    origin_history(series->panel, &last, track->channel, length, values);
    series_effects_remove(series, &last, length, values);
    *net = *track;
    net->first = first.index;
    net->length = length;
    net->values = values;
    return true;
}

/* Does the origin at `position`, and the later ones that can share its stretch. */
static bool net_series(NetOrigins *net, const Adjusted *model, const Panel *panel, size_t position,
                       GError **error)
{
    Origin first = net->origins[position], last = first;
    g_auto(SeriesEffects) series = series_effects_at(&model->effects, panel, &first);
    size_t end = series.own_record ? position + 1 : net->count, horizon = model->effects.rhythm.horizon;
    for (size_t o = position; o < end; o++) {
        Origin *origin = &net->origins[o];
        if (origin->track != first.track || origin->index < first.index)
            continue;
        last = origin->index > last.index ? *origin : last;
        series_effects_add(&series, origin, SIZE_MAX, net->ahead + o * horizon);
        origin->track = &net->tracks[position];
    }
    return net_track(&series, first, last, model_lookback(&model->plain), &net->tracks[position], error);
}

static bool net_origins_start(NetOrigins *net, const Adjusted *model, const Panel *panel,
                              const Origin *origins, size_t count, GError **error)
{
    *net = (NetOrigins){count, TRY_NEW(Origin, count, error), TRY_NEW(Track, count, error),
                        TRY_NEW(double, (count * model->effects.rhythm.horizon), error)};
    if (!net->origins || !net->tracks || !net->ahead)
        return false;
    memcpy(net->origins, origins, count * sizeof *origins);
    for (size_t o = 0; o < count; o++) {
        Origin newest;
        bool is_due = net->origins[o].track == origins[o].track && origin_rewind(&origins[o], &newest);
        if (is_due && !net_series(net, model, panel, o, error))
            return false;
    }
    return true;
}

bool adjusted_predict(const void *state, const Panel *panel, const Origin *origins, size_t count,
                      double *mean, GError **error)
{
    const Adjusted *model = state;
    const Fitted *plain = &model->plain;
    if (model->effects.field_count == 0)
        return plain->kind->predict(plain->state, panel, origins, count, mean, error);
    g_auto(NetOrigins) net = {0};
    if (!net_origins_start(&net, model, panel, origins, count, error) ||
        !plain->kind->predict(plain->state, panel, net.origins, count, mean, error))
        return false;
    for (size_t k = 0; k < count * model->effects.rhythm.horizon; k++)
        mean[k] += net.ahead[k];
    return true;
}

static bool is_first_of_its_channel(const FieldEffects *field, size_t term)
{
    for (size_t k = 0; k < term; k++)
        if (field->terms[k].source.channel == field->terms[term].source.channel)
            return false;
    return true;
}

static void explain_effects(const Adjusted *model, const Explanation *explanation, size_t position)
{
    const Origin *origin = &explanation->origins[position];
    g_auto(SeriesEffects) series = series_effects_at(&model->effects, explanation->panel, origin);
    for (size_t k = 0; k < series.field->count; k++) {
        size_t channel = series.field->terms[k].source.channel;
        if (!is_first_of_its_channel(series.field, k) || channel >= explanation->panel->layout->channel_count)
            continue;
        g_autofree double *values = g_new0(double, explanation->horizon);
        series_effects_add(&series, origin, channel, values);
        const char *name =
            channel == EFFECT_CALENDAR ? "calendar" : explanation->panel->layout->channels[channel];
        explain_part(explanation, position, name, values);
    }
}

static bool explain_plain(const Fitted *plain, const Explanation *explanation, GError **error)
{
    return !plain->kind->explain || plain->kind->explain(plain->state, explanation, error);
}

bool adjusted_explain(const void *state, const Explanation *explanation, GError **error)
{
    const Adjusted *model = state;
    if (model->effects.field_count == 0)
        return explain_plain(&model->plain, explanation, error);
    size_t count = explanation->count, horizon = explanation->horizon;
    g_auto(NetOrigins) net = {0};
    g_autofree Account *accounts = TRY_NEW(Account, count, error);
    if (!accounts || !net_origins_start(&net, model, explanation->panel, explanation->origins, count, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        double *point = net.ahead + o * horizon;
        for (size_t step = 0; step < horizon; step++)
            point[step] = explanation->accounts[o].point[step] - point[step];
        accounts[o] = (Account){point, explanation->accounts[o].entry};
    }
    Explanation own = *explanation;
    own.origins = net.origins;
    own.accounts = accounts;
    explain_in_words(explanation,
                     "The effects of covariates are taken out of each series first, and added to its "
                     "forecast as parts of their own.");
    if (!explain_plain(&model->plain, &own, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        if (!json_object_get(accounts[o].entry, "parts"))
            explain_change(&own, o, accounts[o].point);
        explain_effects(model, explanation, o);
    }
    return true;
}

json_t *adjusted_describe(const void *state)
{
    return model_describe(&((const Adjusted *)state)->plain);
}

json_t *adjusted_report(const void *state)
{
    const Fitted *plain = &((const Adjusted *)state)->plain;
    return plain->kind->report ? plain->kind->report(plain->state) : json_object();
}

void adjusted_transfer(const ModelKind *plain, Archive *archive, Adjusted *model)
{
    if (archive->loading)
        model->plain = (Fitted){plain, g_malloc0(plain->model_size)};
    plain->transfer(archive, model->plain.state);
    if (archive->format >= 2)
        effects_transfer(archive, &model->effects);
}

void adjusted_clear(void *state)
{
    Adjusted *model = state;
    model_clear(&model->plain);
    effects_clear(&model->effects);
}
