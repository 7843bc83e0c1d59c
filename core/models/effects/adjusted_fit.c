#include "core/base/memory.h"
#include "core/models/effects/adjusted.h"
#include "core/series/holdout.h"

#define JUDGED_STEPS 50000
#define MOST_ORIGINS 1000
/* Past covariates must win by this much, since held-out losses are noisy. */
#define MARGIN 0.98

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adjusted, adjusted_clear)

FitCost adjusted_cost(const ModelKind *plain, bool lags_past, const FitShape *shape)
{
    FitCost own = plain->cost(shape), effects = effects_cost(shape, lags_past);
    FitCost documents = document_effects_cost(shape);
    bool fits_twice = lags_past && shape->channels > shape->targets + shape->known;
    return (FitCost){own.bytes + effects.bytes + documents.bytes,
                     (fits_twice ? 2 : 1) * own.seconds + effects.seconds + documents.seconds};
}

/* A panel whose targets are rid of their effects. It borrows all else. */
typedef struct {
    Panel panel;
    double *values;
} NetPanel;

static void net_panel_clear(NetPanel *net)
{
    g_free(net->panel.items);
    g_free(net->panel.tracks);
    g_free(net->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NetPanel, net_panel_clear)

static bool net_panel_start(NetPanel *net, const Effects *effects, const FitTask *task, GError **error)
{
    const Panel *panel = task->panel;
    net->panel = *panel;
    net->panel.items = TRY_NEW(PanelItem, panel->item_count, error);
    Track *tracks = net->panel.tracks = TRY_NEW(Track, panel->track_count, error);
    size_t steps = 0;
    for (size_t t = 0; t < panel->track_count; t++)
        steps += panel_is_target(panel, &panel->tracks[t]) ? panel->tracks[t].length : 0;
    double *values = net->values = TRY_NEW(double, steps, error);
    if (!net->panel.items || !tracks || !values)
        return false;
    for (size_t i = 0; i < panel->item_count; i++) {
        net->panel.items[i] = panel->items[i];
        net->panel.items[i].tracks = tracks + (panel->items[i].tracks - panel->tracks);
    }
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        tracks[t] = *track;
        if (!panel_is_target(panel, track))
            continue;
        g_auto(SeriesEffects) series =
            series_effects_at(effects, panel, &(Origin){track, .index = task->splits[t] - 1});
        track_copy(track, track->first, track->length, values);
        series_effects_remove(&series, &(Origin){track, .index = track_end(track) - 1}, track->length,
                              values);
        tracks[t].values = values;
        values += track->length;
    }
    return true;
}

static bool net_panel_remove_documents(NetPanel *net, const DocumentEffects *documents, GError **error)
{
    const Panel *panel = &net->panel;
    g_auto(DocumentScores) scores = {0};
    if (!document_scores_start(&scores, documents, panel, NULL, error))
        return false;
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        Origin last = origin_at(panel, track, track_end(track) - 1);
        if (panel_is_target(panel, track) && !document_scores_add(&scores, &last, track->first, track->length,
                                                                  -1, (double *)track->values, error))
            return false;
    }
    return true;
}

bool adjusted_fit_documents(DocumentEffects *documents, const DocumentEffects *previous, const Effects *terms,
                            const FitTask *task, GError **error)
{
    if (task->shape.documents == 0 || (previous && previous->count == 0))
        return true;
    g_auto(Effects) effects = {0};
    g_auto(NetPanel) net = {0};
    effects_copy_terms(&effects, terms);
    FitTask own = *task;
    own.panel = &net.panel;
    return effects_estimate(&effects, task, error) && net_panel_start(&net, &effects, task, error) &&
           document_effects_fit(documents, previous, &own, error);
}

/* The model has its terms and its documents' effects already. */
static bool fit_terms(const ModelKind *plain, const FitTask *task, Adjusted *model, GError **error)
{
    if (!effects_estimate(&model->effects, task, error))
        return false;
    const Adjusted *previous = task->previous;
    FitTask own = *task;
    own.previous = previous ? previous->plain.state : NULL;
    Effects removed = model->effects;
    removed.documents = &model->documents;
    own.effects = &removed;
    if (model->effects.field_count == 0 && model->documents.count == 0)
        return model_fit(&model->plain, plain, &own, error);
    g_auto(NetPanel) net = {0};
    own.panel = &net.panel;
    return net_panel_start(&net, &model->effects, task, error) &&
           net_panel_remove_documents(&net, &model->documents, error) &&
           model_fit(&model->plain, plain, &own, error);
}

/* The sum of the scaled errors on the held-out steps that both models forecast. */
static bool compare(const FitTask *task, const Adjusted *const models[2], double losses[2], GError **error)
{
    size_t horizon = task->shape.horizon, count;
    g_autofree Origin *origins = holdout_origins(
        task->panel, task->splits, CLAMP(JUDGED_STEPS / horizon, 50, MOST_ORIGINS), &count, error);
    if (!origins)
        return false;
    size_t cells = count * horizon;
    g_autofree double *scales = holdout_scales(task->panel, task->splits, task_season(task), error);
    g_autofree double *means = TRY_NEW(double, 2 * cells + horizon, error);
    if (!scales || !means || !adjusted_predict(models[0], task->panel, origins, count, means, error) ||
        !adjusted_predict(models[1], task->panel, origins, count, means + cells, error))
        return false;
    double *actual = means + 2 * cells;
    for (size_t o = 0; o < count; o++) {
        const double *first = means + o * horizon, *second = first + cells;
        double scale = scales[origins[o].track - task->panel->tracks];
        track_copy(origins[o].track, origins[o].index + 1, horizon, actual);
        for (size_t step = 0; step < horizon && scale > 0; step++) {
            if (isnan(actual[step] + first[step] + second[step]))
                continue;
            losses[0] += fabs(actual[step] - first[step]) / scale;
            losses[1] += fabs(actual[step] - second[step]) / scale;
        }
    }
    return true;
}

/* A lag shorter than the horizon leaves the covariate itself to be forecast, which only a backtest can judge.
 */
static bool try_past(const ModelKind *plain, const FitTask *task, Adjusted *model, GError **error)
{
    g_auto(Adjusted) rival = {0};
    effects_copy_terms(&rival.effects, &model->effects);
    if (!effects_choose_past(&rival.effects, task, error))
        return false;
    if (!(effects_reads(&rival.effects) & USES_PAST_COVARIATES))
        return true;
    document_effects_copy(&rival.documents, &model->documents);
    FitTask quiet = *task;
    quiet.work.on_progress = NULL;
    double losses[2] = {0};
    /* The model that is at hand will do if the kind refuses what the rival leaves of the series. */
    if (!fit_terms(plain, &quiet, &rival, NULL))
        return true;
    if (!compare(task, (const Adjusted *[]){model, &rival}, losses, error))
        return false;
    if (losses[1] < MARGIN * losses[0]) {
        Adjusted loser = *model;
        *model = rival;
        rival = loser;
    }
    return true;
}

bool adjusted_fit(const ModelKind *plain, bool lags_past, const FitTask *task, Adjusted *model,
                  GError **error)
{
    const Adjusted *previous = task->previous;
    if (previous || task->effects)
        effects_copy_terms(&model->effects, previous ? &previous->effects : task->effects);
    else if (!effects_choose(&model->effects, task, error))
        return false;
    if (task->effects && task->effects->documents)
        document_effects_copy(&model->documents, task->effects->documents);
    else if (!adjusted_fit_documents(&model->documents, previous ? &previous->documents : NULL,
                                     &model->effects, task, error))
        return false;
    return fit_terms(plain, task, model, error) &&
           (previous || !lags_past || try_past(plain, task, model, error));
}
