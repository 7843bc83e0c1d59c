#include "core/compose/training/draft.h"

#include "core/base/memory.h"
#include "core/compose/spec/resolve.h"
#include "core/compose/training/evaluation.h"
#include "core/models/seasonal_naive.h"
#include "core/series/seasons.h"

/* The share of a series that stays before its held-out steps, when their number is chosen and when stated. */
#define KEPT_BY_DEFAULT (2.0 / 3)
#define KEPT_AT_LEAST 0.25
/* The share of a fit's progress that comes before its evaluation. */
#define FITTED 0.94

void draft_clear(Draft *draft)
{
    backtest_clear(&draft->backtest);
    g_free(draft->splits);
    panel_free(draft->panel);
    version_unref(draft->version);
    *draft = (Draft){0};
}

Version *version_for_spec(const Spec *spec)
{
    Version *version = version_new();
    version->min = spec->min;
    version->max = spec->max;
    version->absent_is_stated = spec->has_absent;
    version->seed = spec->seed;
    where_copy(&version->where, &spec->where);
    return version;
}

static bool targets_are_fed(const Layout *layout, GHashTable *fed_fields)
{
    for (size_t c = 0; c < layout->target_count; c++)
        if (!fed_fields || !g_hash_table_contains(fed_fields, layout->channels[c]))
            return false;
    return true;
}

static bool lay_out(Draft *draft, GError **error)
{
    Snapshot *snapshot = &draft->snapshot;
    Layout *layout = &draft->version->layout;
    if (!resolve_layout(draft->spec, snapshot, layout, error))
        return false;
    /* A feed sends its zeros, so its gaps are outages. */
    draft->version->absent_is_stated |= targets_are_fed(layout, snapshot->fed_fields);
    version_list_targets(draft->version);
    int64_t until = draft->version->newest = layout_newest_target(layout, snapshot);
    draft->issued = layout_issue_time(layout, &layout->grid, grid_index(&layout->grid, until));
    draft->panel = panel_new_until(snapshot, layout, until, error);
    return draft->panel &&
           (draft->panel->track_count > 0 ||
            FAIL(error, ERROR_UNPROCESSABLE,
                 "the points do not fill one step of the frequency; post more, or use a finer one%s",
                 layout->rates ? " (a counter's first reading gives no rate)" : ""));
}

static FitShape shape_of(const Panel *panel, const Spec *spec, const Lengths *lengths)
{
    FitShape shape = {.items = panel->item_count,
                      .channels = panel->layout->channel_count,
                      .targets = panel->layout->target_count,
                      .known = panel->layout->known_count,
                      .irregular = panel->layout->irregular,
                      .documents = panel->document_count,
                      .embedding_width = panel->embedding_width,
                      .horizon = lengths->horizon,
                      .lookback = lengths->lookback,
                      .params = spec->params};
    for (size_t i = 0; i < panel->item_count; i++) {
        shape.documents += panel->items[i].document_count;
        shape.attributes += panel->items[i].attributes.count;
    }
    shape.attributes = (shape.attributes + shape.items - 1) / MAX(shape.items, 1);
    int64_t newest = layout_last_step(&panel->layout->grid, panel->until);
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        if (!panel_is_target(panel, track))
            continue;
        shape.series++;
        shape.steps += track->length;
        shape.ended += track_end(track) + (int64_t)shape.horizon <= newest;
        for (size_t k = 0; k < track->length; k++) {
            shape.zeros += track->values[k] == 0;
            shape.gaps += isnan(track->values[k]) != 0;
        }
    }
    shape.ended /= (double)shape.series;
    shape.gaps /= (double)shape.steps;
    shape.zeros /= (double)shape.steps;
    shape.seconds = resolve_fit_seconds(spec, shape.steps);
    return shape;
}

static size_t longest_target(const Panel *panel)
{
    size_t longest = 0;
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++)
        longest = panel_is_target(panel, track) ? MAX(longest, track->length) : longest;
    return longest;
}

static bool hold_out(Draft *draft, GError **error)
{
    Panel *panel = draft->panel;
    const Grid *grid = &panel->layout->grid;
    Lengths lengths;
    if (!resolve_lengths(draft->spec, grid, &lengths, error) ||
        !(draft->splits = TRY_NEW(int64_t, panel->track_count, error)))
        return false;
    draft->version->horizon = lengths.horizon;
    draft->validation = lengths.validation ? lengths.validation : holdout_choose(panel, lengths.horizon);
    double kept = lengths.validation ? KEPT_AT_LEAST : KEPT_BY_DEFAULT;
    if (draft->holds_out_half) {
        draft->validation = longest_target(panel) / 2;
        kept = 0.5;
    }
    holdout_split(panel, draft->validation, kept, draft->splits);
    for (size_t t = 0; t < panel->track_count; t++)
        track_set_scale(&panel->tracks[t], draft->splits[t]);

    FitTask *task = &draft->task;
    *task = (FitTask){shape_of(panel, draft->spec, &lengths), panel, draft->splits, .seed = draft->spec->seed,
                      .source = draft};
    task->shape.season_count = seasons_find(panel, task->shape.seasons);
    return version_learn_series(draft->version, panel, error) &&
           likeness_learn(&draft->version->likeness, panel, error);
}

bool draft_start(Draft *draft, GError **error)
{
    draft->version = version_for_spec(draft->spec);
    return lay_out(draft, error) && hold_out(draft, error);
}

bool draft_fit(Draft *draft, const Work *work, GError **error)
{
    Version *version = draft->version;
    double params[MODEL_MAX_PARAMS];
    draft->task.work = work_part(work, 0, FITTED);
    FitTask baseline = draft->task;
    baseline.shape.params = params_unset(params);
    if (!backtest_start(&draft->backtest, &draft->task, error) ||
        !model_fit(&version->fallback.model, &seasonal_naive_kind, &baseline, error) ||
        !model_fit(&version->main.model, draft->spec->kind, &draft->task, error))
        return false;
    version->reads_documents =
        draft->task.shape.documents > 0 && (model_reads(&version->main.model) & USES_DOCUMENTS);
    if (version->reads_documents)
        repertoire_learn(&version->repertoire, &draft->snapshot);
    draft->fitted = evaluation_run(version, &draft->backtest, work->crew, &draft->report, error);
    return draft->fitted;
}

void draft_hold_out_nothing(Draft *draft)
{
    holdout_split(draft->panel, 0, 1, draft->splits);
}

bool draft_refit(Draft *draft, const Work *work, GError **error)
{
    if (!draft->spec->refit || draft->refitted || work_signal(work) == WORK_OUT_OF_TIME)
        return true;
    Fitted *model = &draft->version->main.model, refitted;
    FitTask task = draft->task;
    task.previous = model->state;
    task.work = *work;
    draft_hold_out_nothing(draft);
    if (!model_fit(&refitted, model->kind, &task, error))
        return false;
    model_clear(model);
    *model = refitted;
    draft->refitted = true;
    return true;
}
