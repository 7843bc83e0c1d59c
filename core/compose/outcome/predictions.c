#include "core/compose/outcome/predictions.h"

#include "core/base/memory.h"
#include "core/compose/outcome/contributions.h"
#include "core/compose/version/parts.h"

const char *version_label(const Version *version)
{
    return version->outcome ? version->outcome->labelling.name : NULL;
}

/* Fills numbers[classes], or numbers[level_count] for a regression. */
static Prediction predict(const Outcome *outcome, const double *outputs, const PredictionQuery *query,
                          double *numbers)
{
    const Labelling *labelling = &outcome->labelling;
    Prediction row = {.value = NAN, .numbers = numbers};
    if (!labelling->class_count) {
        row.value = labelling_decode(labelling, outputs[0]);
        for (size_t q = 0; q < query->level_count; q++)
            numbers[q] = labelling_decode(
                labelling, outcome_errors_quantile(&outcome->errors, outputs[0], query->levels[q]));
        return row;
    }
    outcome_probabilities(outputs, labelling->class_count, numbers);
    for (size_t k = 1; k < labelling->class_count; k++)
        row.likeliest = numbers[k] > numbers[row.likeliest] ? k : row.likeliest;
    if (labelling_is_flag(labelling))
        row.value = numbers[1];
    return row;
}

Predictions *predictions_compute(const Version *version, const Snapshot *snapshot,
                                 const PredictionQuery *query, GError **error)
{
    const Outcome *outcome = version->outcome;
    const Labelling *labelling = &outcome->labelling;
    g_autoptr(Cases) cases = outcome_cases(outcome, snapshot, query->items, error);
    g_autofree double *outputs = cases ? outcome_outputs(outcome, cases, NULL, error) : NULL;
    if (!outputs)
        return NULL;
    size_t classes = labelling->class_count, each = classes ? classes : query->level_count;
    g_autoptr(Predictions) predictions = g_new(Predictions, 1);
    *predictions = (Predictions){
        (const char *const *)labelling->classes,  classes,      labelling->numeric,
        TRY_NEW(Prediction, cases->count, error), cases->count, TRY_NEW(double, cases->count *each, error)};
    if (!predictions->rows || !predictions->numbers)
        return NULL;
    for (size_t c = 0; c < cases->count; c++) {
        Prediction *row = &predictions->rows[c];
        *row = predict(outcome, outputs + c * outcome_width(classes), query, predictions->numbers + c * each);
        row->item = query->items[c];
        row->actual = attribute_find(snapshot_attributes(snapshot, row->item), labelling->name);
        row->trained_on = outcome_trained_on(outcome, row->item);
    }
    return g_steal_pointer(&predictions);
}

void predictions_free(Predictions *predictions)
{
    if (!predictions)
        return;
    g_free(predictions->rows);
    g_free(predictions->numbers);
    g_free(predictions);
}

static json_t *explain_case(const Outcome *outcome, const Cases *cases, size_t position,
                            const double *outputs, size_t top, GError **error)
{
    json_t *parts = outcome_contributions(outcome, cases, position, outputs, top, error);
    if (!parts)
        return NULL;
    double numbers[OUTCOME_MOST_CLASSES] = {0};
    Prediction row = predict(outcome, outputs, &(PredictionQuery){0}, numbers);
    const char *item = cases->cases[position].item;
    json_t *value =
        isnan(row.value) ? labelling_class_to_json(&outcome->labelling, row.likeliest) : json_real(row.value);
    json_t *entry = json_pack("{ss so? sb}", "item", item, "value", value, "trained_on",
                              outcome_trained_on(outcome, item));
    json_object_update_new(entry, parts);
    return entry;
}

json_t *predictions_explain(const Version *version, const Snapshot *snapshot, const char *const *items,
                            size_t top, GError **error)
{
    const Outcome *outcome = version->outcome;
    g_autoptr(Cases) cases = outcome_cases(outcome, snapshot, items, error);
    g_autofree double *outputs = cases ? outcome_outputs(outcome, cases, NULL, error) : NULL;
    if (!outputs)
        return NULL;
    size_t classes = outcome->labelling.class_count;
    json_auto_t *entries = json_array(), *report = version_report(version);
    for (size_t c = 0; c < cases->count; c++) {
        json_t *entry = explain_case(outcome, cases, c, outputs + c * outcome_width(classes), top, error);
        if (!entry)
            return NULL;
        json_array_append_new(entries, entry);
    }
    const char *units = classes == 2 ? "log-odds" : classes ? "logit" : "label";
    return json_pack("{ss ss ss sO? sO}", "task", version_kind(version), "label", version_label(version),
                     "units", units, "importances", json_object_get(report, "importances"), "predictions",
                     entries);
}
