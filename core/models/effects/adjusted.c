#include "core/models/effects/adjusted.h"

#include "core/base/memory.h"
#include "core/models/effects/net_origins.h"

size_t adjusted_lookback(const void *state)
{
    const Adjusted *model = state;
    size_t own = model_lookback(&model->plain);
    size_t reach = MAX(effects_reach(&model->effects), document_effects_reach(&model->documents));
    return MAX(own, MIN(own + reach, MODEL_MAX_LOOKBACK));
}

unsigned adjusted_reads(const void *state)
{
    const Adjusted *model = state;
    return model_reads(&model->plain) | effects_reads(&model->effects) |
           (model->documents.count ? USES_DOCUMENTS : 0);
}

/* The plain kind reads ahead only what the effects do. */
bool adjusted_reads_known(const void *state, size_t channel)
{
    return effects_source(&((const Adjusted *)state)->effects, channel) != NULL;
}

static bool has_effects(const Adjusted *model)
{
    return model->effects.field_count > 0 || model->documents.count > 0;
}

bool adjusted_predict(const void *state, const Panel *panel, const Origin *origins, size_t count,
                      double *mean, GError **error)
{
    const Adjusted *model = state;
    const Fitted *plain = &model->plain;
    if (!has_effects(model))
        return plain->kind->predict(plain->state, panel, origins, count, mean, error);
    g_auto(NetOrigins) net = {0};
    if (!net_origins_start(&net, model, panel, origins, count, error) ||
        !plain->kind->predict(plain->state, panel, net.origins, count, mean, error))
        return false;
    for (size_t k = 0; k < count * net.horizon; k++)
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
    if (!has_effects(model))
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
    const char *causes = model->effects.field_count ? "covariates and documents" : "documents";
    explain_in_words(explanation,
                     "The effects of %s are taken out of each series first, and added to its "
                     "forecast as parts of their own.",
                     model->documents.count ? causes : "covariates");
    if (!explain_plain(&model->plain, &own, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        if (!json_object_get(accounts[o].entry, "parts"))
            explain_change(&own, o, accounts[o].point);
        explain_effects(model, explanation, o);
        if (net.of_documents)
            explain_part(explanation, o, "documents", net.of_documents + o * horizon);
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
    if (archive->format >= 3)
        document_effects_transfer(archive, &model->documents);
}

void adjusted_clear(void *state)
{
    Adjusted *model = state;
    model_clear(&model->plain);
    effects_clear(&model->effects);
    document_effects_clear(&model->documents);
}
