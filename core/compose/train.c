#include "core/compose/train.h"

#include "core/base/memory.h"
#include "core/compose/evaluation.h"
#include "core/compose/json_values.h"
#include "core/compose/outcome/training.h"
#include "core/compose/promotion.h"
#include "core/compose/resolve.h"
#include "core/models/seasonal_naive.h"
#include "core/series/seasons.h"

/* The share of a series that stays before its held-out steps, when their number is chosen and when stated. */
#define KEPT_BY_DEFAULT (2.0 / 3)
#define KEPT_AT_LEAST 0.25
/* Where the stages end, as shares of the job's progress. */
#define FITTED 0.8
#define EVALUATED 0.85

typedef struct {
    const Spec *spec;
    const Work *work;
    Snapshot snapshot; /* borrows all; without the documents that training may not see */
    Version *version;
    Panel *panel;
    int64_t *splits;
    size_t validation;
    FitTask task;
    Backtest backtest;
    Report report;
    bool refitted;
} Training;

static void training_clear(Training *training)
{
    backtest_clear(&training->backtest);
    g_free(training->splits);
    panel_free(training->panel);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Training, training_clear)

static bool lay_out(Training *training, GError **error)
{
    Snapshot *snapshot = &training->snapshot;
    Layout *layout = &training->version->layout;
    if (!resolve_layout(training->spec, snapshot, layout, error))
        return false;
    version_list_targets(training->version);
    int64_t until = training->version->newest = layout_newest_target(layout, snapshot);
    int64_t issued = layout_issue_time(layout, &layout->grid, grid_index(&layout->grid, until));
    while (snapshot->document_count > 0 &&
           (!training->spec->documents || snapshot->documents[snapshot->document_count - 1].time > issued))
        snapshot->document_count--;
    training->panel = panel_new_until(snapshot, layout, until, error);
    return training->panel &&
           (training->panel->track_count > 0 ||
            FAIL(error, ERROR_UNPROCESSABLE,
                 "the points do not fill one step of the frequency; post more, or use a finer one"));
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

static bool hold_out(Training *training, GError **error)
{
    Panel *panel = training->panel;
    const Grid *grid = &panel->layout->grid;
    Lengths lengths;
    if (!resolve_lengths(training->spec, &grid->timeline, grid->period, &lengths, error) ||
        !(training->splits = TRY_NEW(int64_t, panel->track_count, error)))
        return false;
    training->version->horizon = lengths.horizon;
    training->validation = lengths.validation ? lengths.validation : holdout_choose(panel, lengths.horizon);
    holdout_split(panel, training->validation, lengths.validation ? KEPT_AT_LEAST : KEPT_BY_DEFAULT,
                  training->splits);
    for (size_t t = 0; t < panel->track_count; t++)
        track_set_scale(&panel->tracks[t], training->splits[t]);

    FitTask *task = &training->task;
    *task = (FitTask){shape_of(panel, training->spec, &lengths), panel, training->splits,
                      .seed = training->spec->seed, .work = work_part(training->work, 0, FITTED)};
    task->shape.season_count = seasons_find(panel, task->shape.seasons);
    return version_learn_series(training->version, panel, error) &&
           likeness_learn(&training->version->likeness, panel, error) &&
           backtest_start(&training->backtest, task, error);
}

static bool fit(Training *training, GError **error)
{
    Version *version = training->version;
    double params[MODEL_MAX_PARAMS];
    FitTask baseline = training->task;
    baseline.shape.params = params_unset(params);
    return model_fit(&version->fallback.model, &seasonal_naive_kind, &baseline, error) &&
           model_fit(&version->main.model, training->spec->kind, &training->task, error);
}

static bool refit(Training *training, GError **error)
{
    if (!training->spec->refit || work_signal(training->work) == WORK_OUT_OF_TIME)
        return true;
    Fitted *model = &training->version->main.model, refitted;
    FitTask task = training->task;
    task.previous = model->state;
    task.work = work_part(training->work, EVALUATED, 1);
    holdout_split(training->panel, 0, 1, training->splits);
    if (!model_fit(&refitted, model->kind, &task, error))
        return false;
    model_clear(model);
    *model = refitted;
    training->refitted = true;
    return true;
}

static json_t *describe_fields(const Layout *layout, size_t from, size_t end)
{
    g_autofree char **fields = layout_fields(layout, from, end);
    return strings_to_json((const char *const *)fields, g_strv_length(fields));
}

/* NULL if no field holds categories. */
static json_t *describe_categories(const Layout *layout)
{
    json_t *fields = NULL;
    for (size_t c = 0; c < layout->channel_count; c = layout_next_field(layout, c)) {
        if (!layout_category(layout, c))
            continue;
        json_t *learned = json_array();
        size_t end = layout_next_field(layout, c);
        for (size_t k = c; k < end && *layout_category(layout, k); k++)
            json_array_append_new(learned, json_string(layout_category(layout, k)));
        fields = fields ? fields : json_object();
        json_object_set_new(fields, layout->channels[c],
                            json_pack("{so sb sb}", "learned", learned, "other",
                                      !*layout_category(layout, end - 1), "events",
                                      layout_holds_events(layout, c)));
    }
    return fields;
}

static json_t *describe_spec(const Training *training)
{
    const Version *version = training->version;
    const Layout *layout = &version->layout;
    const Fitted *model = &version->main.model;
    size_t first_known = layout->channel_count - layout->known_count;
    json_t *spec = spec_to_json(training->spec);
    // clang-format off
    json_object_update_new(spec, json_pack("{sI sI sI so so so so* ss* ss so}",
        "horizon", (json_int_t)version->horizon,
        "lookback", (json_int_t)model_lookback(model),
        "validation", (json_int_t)training->validation,
        "targets", describe_fields(layout, 0, layout->target_count),
        "past", describe_fields(layout, layout->target_count, first_known),
        "known", describe_fields(layout, first_known, layout->channel_count),
        "frequency", layout->irregular ? NULL : period_to_json(layout->grid.period),
        "aggregate", layout->irregular ? NULL : aggregate_names[layout->aggregate],
        "absent", layout->absent_is_zero ? "zero" : "missing",
        "params", model_describe(model)));
    // clang-format on
    return spec;
}

static json_t *describe_report(const Training *training)
{
    const Fitted *model = &training->version->main.model;
    json_t *report = report_to_json(&training->report), *seasons = json_array();
    for (size_t s = 0; s < training->task.shape.season_count; s++)
        json_array_append_new(seasons, json_integer((json_int_t)training->task.shape.seasons[s]));
    bool has_covariates = training->task.shape.channels > training->task.shape.targets;
    // clang-format off
    json_object_update_new(report, json_pack("{sI so sb sb sb sb sb ss}",
        "series", (json_int_t)training->task.shape.series,
        "seasons", seasons,
        "uses_covariates", has_covariates && (model_reads(model) & (USES_PAST_COVARIATES | USES_KNOWN_COVARIATES)),
        "uses_documents", training->version->reads_documents,
        "refitted", training->refitted,
        "out_of_time", work_signal(training->work) == WORK_OUT_OF_TIME,
        "independent", false,
        "note", "these origins also chose the model's settings and calibrated its bands, so the scores are "
                "flattering; POST /v1/models/{name}/backtest scores on steps that chose nothing"));
    // clang-format on
    const Layout *layout = &training->version->layout;
    if (layout->irregular)
        json_object_set_new(report, "step", period_to_json(layout->grid.period));
    json_t *categories = describe_categories(layout);
    if (categories)
        json_object_set_new(report, "categories", categories);
    if (model->kind->report)
        json_object_update_new(report, model->kind->report(model->state));
    return report;
}

static bool run(Training *training, const Version *active, Trained *trained, GError **error)
{
    Version *version = training->version;
    if (!lay_out(training, error) || !hold_out(training, error) || !fit(training, error))
        return false;
    version->reads_documents = training->spec->documents && training->task.shape.documents > 0 &&
                               (model_reads(&version->main.model) & USES_DOCUMENTS);
    if (!evaluation_run(version, &training->backtest, training->work->crew, &training->report, error) ||
        !promotion_decide(trained, &training->backtest, active, &training->snapshot, training->work->crew,
                          error) ||
        !refit(training, error))
        return false;
    version_describe(version, describe_spec(training), describe_report(training));
    return true;
}

bool train(const Spec *spec, const Snapshot *snapshot, const Version *active, const Work *work,
           Trained *trained, GError **error)
{
    Version *version = version_new();
    version->min = spec->min;
    version->max = spec->max;
    version->absent_is_stated = spec->has_absent;
    version->seed = spec->seed;
    where_copy(&version->where, &spec->where);
    *trained = (Trained){.version = version};
    g_auto(Training) training = {spec, work, *snapshot, .version = version};
    if (spec->task == SPEC_FORECAST ? run(&training, active, trained, error)
                                    : outcome_train(spec, snapshot, active, work, trained, error))
        return true;
    trained_clear(trained);
    return false;
}

void trained_clear(Trained *trained)
{
    version_unref(trained->version);
    g_free(trained->reason);
    *trained = (Trained){0};
}
