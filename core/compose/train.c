#include "core/compose/train.h"

#include "core/compose/json_values.h"
#include "core/compose/outcome/training.h"
#include "core/compose/spec/transform.h"
#include "core/compose/training/document_proof.h"
#include "core/compose/training/promotion.h"

/* Where the refit starts, as a share of the job's progress. */
#define EVALUATED 0.85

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

static json_t *describe_spec(const Draft *draft)
{
    const Version *version = draft->version;
    const Layout *layout = &version->layout;
    const Fitted *model = &version->main.model;
    size_t first_known = layout->channel_count - layout->known_count;
    json_t *spec = spec_to_json(draft->spec);
    // clang-format off
    json_object_update_new(spec, json_pack("{sI sI sI so so so so* so* ss* ss so so}",
        "horizon", (json_int_t)version->horizon,
        "lookback", (json_int_t)model_lookback(model),
        "validation", (json_int_t)draft->validation,
        "targets", describe_fields(layout, 0, layout->target_count),
        "past", describe_fields(layout, layout->target_count, first_known),
        "known", describe_fields(layout, first_known, layout->channel_count),
        "frequency", layout->irregular ? NULL : period_to_json(layout->grid.period),
        "skip_closed", grid_skips(&layout->grid) ? json_true() : NULL,
        "aggregate", layout->irregular ? NULL : aggregate_names[layout->aggregate],
        "absent", layout->absent_is_zero ? "zero" : "missing",
        "transform", transform_describe(layout),
        "params", model_describe(model)));
    // clang-format on
    return spec;
}

static json_t *describe_report(const Draft *draft, const Work *work)
{
    const Fitted *model = &draft->version->main.model;
    json_t *report = report_to_json(&draft->report), *seasons = json_array();
    for (size_t s = 0; s < draft->task.shape.season_count; s++)
        json_array_append_new(seasons, json_integer((json_int_t)draft->task.shape.seasons[s]));
    bool has_covariates = draft->task.shape.channels > draft->task.shape.targets;
    // clang-format off
    json_object_update_new(report, json_pack("{sI so sb sb sb sb sb ss}",
        "series", (json_int_t)draft->task.shape.series,
        "seasons", seasons,
        "uses_covariates", has_covariates && (model_reads(model) & (USES_PAST_COVARIATES | USES_KNOWN_COVARIATES)),
        "uses_documents", draft->version->reads_documents,
        "refitted", draft->refitted,
        "out_of_time", work_signal(work) == WORK_OUT_OF_TIME,
        "independent", false,
        "note", "these origins also chose the model's settings and calibrated its bands, so the scores are "
                "flattering; POST /v1/models/{name}/backtest scores on steps that chose nothing"));
    // clang-format on
    const Layout *layout = &draft->version->layout;
    if (layout->irregular)
        json_object_set_new(report, "step", period_to_json(layout->grid.period));
    g_autofree char *open = grid_describe_open(&layout->grid);
    if (open)
        json_object_set_new(report, "open", json_string(open));
    json_t *categories = describe_categories(layout);
    if (categories)
        json_object_set_new(report, "categories", categories);
    if (model->kind->report)
        json_object_update_new(report, model->kind->report(model->state));
    return report;
}

bool train_with_proof(DocumentProof *proof, const Version *active, const Work *work, Trained *trained,
                      GError **error)
{
    Work fitting = work_part(work, 0, EVALUATED), refitting = work_part(work, EVALUATED, 1);
    *trained = (Trained){0};
    Draft *draft = document_proof_run(proof, &fitting, error);
    if (!draft)
        return false;
    trained->version = version_ref(draft->version);
    if (!promotion_decide(trained, &draft->backtest, active, &proof->seen, work->crew, error) ||
        !draft_refit(draft, &refitting, error)) {
        trained_clear(trained);
        return false;
    }
    json_t *report = describe_report(draft, work);
    if (proof->report)
        json_object_set(report, "documents", proof->report);
    version_describe(draft->version, describe_spec(draft), report);
    return true;
}

bool train(const Spec *spec, const Snapshot *snapshot, const Version *active, const Work *work,
           Trained *trained, GError **error)
{
    if (spec->task == SPEC_FORECAST) {
        g_auto(DocumentProof) proof = {spec, .seen = *snapshot};
        return train_with_proof(&proof, active, work, trained, error);
    }
    *trained = (Trained){.version = version_for_spec(spec)};
    if (outcome_train(spec, snapshot, active, work, trained, error))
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
