#include "core/models/effects/net_origins.h"

#include <string.h>

#include "core/base/memory.h"

/* From a value before the lookback of the `first` origin to the newest value of the `last`. Both have one. */
static bool copy_stretch(const Panel *panel, Origin first, Origin last, size_t lookback, Track *net,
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
    origin_history(panel, &last, track->channel, length, values);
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
    size_t end = series.own_record ? position + 1 : net->count, horizon = net->horizon;
    for (size_t o = position; o < end; o++) {
        Origin *origin = &net->origins[o];
        if (origin->track != first.track || origin->index < first.index)
            continue;
        last = origin->index > last.index ? *origin : last;
        series_effects_add(&series, origin, SIZE_MAX, net->ahead + o * horizon);
        origin->track = &net->tracks[position];
    }
    Track *track = &net->tracks[position];
    if (!copy_stretch(panel, first, last, model_lookback(&model->plain), track, error))
        return false;
    last.index = track_end(track) - 1;
    series_effects_remove(&series, &last, track->length, (double *)track->values);
    return true;
}

/* Each origin gets a stretch of its own, since a later one may have seen more documents about the same steps.
 */
static bool net_documents(NetOrigins *net, const Adjusted *model, const Panel *panel, GError **error)
{
    Track *tracks = net->tracks + net->count;
    DocumentSpan span = {net->origins, net->count, 0, net->horizon};
    for (size_t o = 0; o < net->count; o++) {
        Origin origin = net->origins[o], newest;
        if (!origin_rewind(&origin, &newest))
            continue;
        if (!copy_stretch(panel, origin, origin, model_lookback(&model->plain), &tracks[o], error))
            return false;
        net->origins[o].track = &tracks[o];
        span.back = MAX(span.back, (size_t)(origin.index + 1 - tracks[o].first));
    }
    g_auto(DocumentScores) scores = {0};
    net->of_documents = TRY_NEW(double, (net->count * net->horizon), error);
    if (!net->of_documents || !document_scores_start(&scores, &model->documents, panel, &span, error))
        return false;
    for (size_t o = 0; o < net->count; o++) {
        const Origin *origin = &net->origins[o];
        double *values = (double *)tracks[o].values, *ahead = net->of_documents + o * net->horizon;
        if (values &&
            (!document_scores_add(&scores, origin, tracks[o].first, tracks[o].length, -1, values, error) ||
             !document_scores_add(&scores, origin, origin->index + 1, net->horizon, 1, ahead, error)))
            return false;
    }
    for (size_t k = 0; k < net->count * net->horizon; k++)
        net->ahead[k] += net->of_documents[k];
    return true;
}

bool net_origins_start(NetOrigins *net, const Adjusted *model, const Panel *panel, const Origin *origins,
                       size_t count, GError **error)
{
    bool has_covariates = model->effects.field_count > 0;
    size_t horizon = has_covariates ? model->effects.rhythm.horizon : model->documents.horizon;
    *net = (NetOrigins){count, horizon, TRY_NEW(Origin, count, error), TRY_NEW(Track, 2 * count, error),
                        .ahead = TRY_NEW(double, (count * horizon), error)};
    if (!net->origins || !net->tracks || !net->ahead)
        return false;
    memcpy(net->origins, origins, count * sizeof *origins);
    for (size_t o = 0; o < count && has_covariates; o++) {
        Origin newest;
        bool is_due = net->origins[o].track == origins[o].track && origin_rewind(&origins[o], &newest);
        if (is_due && !net_series(net, model, panel, o, error))
            return false;
    }
    return model->documents.count == 0 || net_documents(net, model, panel, error);
}

void net_origins_clear(NetOrigins *net)
{
    for (size_t t = 0; t < 2 * net->count && net->tracks; t++)
        g_free((double *)net->tracks[t].values);
    g_free(net->origins);
    g_free(net->tracks);
    g_free(net->ahead);
    g_free(net->of_documents);
}
