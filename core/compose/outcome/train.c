#include "core/base/memory.h"
#include "core/compose/json_values.h"
#include "core/compose/outcome/contributions.h"
#include "core/compose/outcome/fit.h"
#include "core/compose/outcome/lineup.h"
#include "core/compose/outcome/study.h"
#include "core/compose/outcome/training.h"
#include "core/compose/training/promotion.h"
#include "core/compose/version/parts.h"

#define LEAST_FRESH_ITEMS 20

/* The loss of one case, for a regression in the label's own units. */
static double loss_of(const Labelling *labelling, const double *outputs, size_t position,
                      const Attribute *label)
{
    size_t classes = labelling->class_count;
    if (!classes)
        return fabs(labelling_decode(labelling, outputs[position]) - label->number);
    double number = labelling_encode(labelling, label);
    return isnan(number) ? NAN : outcome_loss(outputs + position * outcome_width(classes), classes, number);
}

/* On items[count], which are the study's cases at `positions`. */
static bool compare(Trained *trained, const OutcomeFit *fit, const Outcome *rival, const Snapshot *snapshot,
                    const char *const *items, const size_t *positions, Crew *crew, GError **error)
{
    g_autoptr(Cases) cases = outcome_cases(rival, snapshot, items, error);
    g_autofree double *theirs = cases ? outcome_outputs(rival, cases, crew, error) : NULL;
    if (!theirs)
        return false;
    double count = (double)cases->count, new_loss = 0, old_loss = 0, squares = 0;
    for (size_t c = 0; c < cases->count; c++) {
        const Attribute *label =
            attribute_find(snapshot_attributes(snapshot, items[c]), rival->labelling.name);
        double new_one = loss_of(&fit->outcome->labelling, fit->held_out, positions[c], label);
        double old_one = loss_of(&rival->labelling, theirs, c, label);
        new_loss += new_one / count;
        old_loss += old_one / count;
        squares += (new_one - old_one) * (new_one - old_one) / count;
    }
    if (isnan(old_loss))
        return promotion_settle(trained, true,
                                g_strdup("the label has a class that the active version does not know"));
    double gap = new_loss - old_loss;
    bool worse = new_loss > PROMOTION_WORSE_BY * old_loss &&
                 gap > PROMOTION_ERRORS * sqrt(fmax(squares - gap * gap, 0) / count);
    return promotion_settle(
        trained, !worse,
        g_strdup_printf("it is %s the active version on the %zu items labelled since: %s %.3g against "
                        "%.3g",
                        worse ? "clearly worse than" : "not clearly worse than", cases->count,
                        rival->labelling.class_count ? "log loss" : "MAE", new_loss, old_loss));
}

/* Only items that the active version never saw can judge it. */
static bool judge(Trained *trained, const Study *study, const OutcomeFit *fit, const Outcome *rival,
                  const Snapshot *snapshot, Crew *crew, GError **error)
{
    if (!rival)
        return promotion_settle(trained, true, g_strdup("it is the first version of this spec"));
    size_t count = 0, width = outcome_width(study->labelling.class_count);
    g_autofree const char **items = TRY_NEW(const char *, study->cases->count + 1, error);
    g_autofree size_t *positions = TRY_NEW(size_t, study->cases->count, error);
    if (!items || !positions)
        return false;
    for (size_t c = 0; c < study->cases->count; c++) {
        if (isnan(fit->held_out[c * width]) || outcome_trained_on(rival, study->items[c]))
            continue;
        positions[count] = c;
        items[count++] = study->items[c];
    }
    if (count < LEAST_FRESH_ITEMS)
        return promotion_settle(
            trained, true,
            g_strdup_printf("fewer than %d labels are new, so the newer version wins", LEAST_FRESH_ITEMS));
    return compare(trained, fit, rival, snapshot, items, positions, crew, error);
}

static json_t *describe_classes(const Study *study)
{
    size_t counts[OUTCOME_MOST_CLASSES] = {0};
    json_t *classes = study->labelling.class_count ? json_object() : NULL;
    for (size_t c = 0; classes && c < study->cases->count; c++)
        counts[(size_t)study->labels[c]]++;
    for (size_t k = 0; k < study->labelling.class_count; k++)
        json_object_set_new(classes, study->labelling.classes[k], json_integer((json_int_t)counts[k]));
    return classes;
}

static void warn_if_useless(const Study *study, const json_t *report)
{
    const char *key = study->labelling.class_count ? "log_loss" : "rmse";
    double ours = json_number_value(json_object_get(json_object_get(report, "model"), key));
    if (ours > 0.99 * json_number_value(json_object_get(json_object_get(report, "constant"), key)))
        json_array_append_new(study->warnings,
                              json_string("out of fold the model is no better than a constant: what it reads "
                                          "says little about the label, or the labelled items are too few"));
}

static json_t *describe_report(const Study *study, const OutcomeFit *fit, json_t *importances,
                               const Work *work)
{
    study_warn_of_leaks(study);
    warn_if_useless(study, fit->report);
    // clang-format off
    json_object_update_new(fit->report, json_pack("{so* so so sO sb sb ss}",
        "classes", describe_classes(study),
        "fields", strings_to_json(study->cases->fields, study->cases->field_count),
        "importances", importances,
        "warnings", study->warnings,
        "out_of_time", work_signal(work) == WORK_OUT_OF_TIME,
        "independent", false,
        "note", "each item is scored by models fitted without it, but these folds also chose the learners' "
                "settings; POST /v1/models/{name}/backtest scores on items that chose nothing"));
    // clang-format on
    return json_incref(fit->report);
}

static json_t *describe_spec(const Spec *spec, size_t cases)
{
    Spec resolved = *spec;
    resolved.params[OUTCOME_FEATURES] = lineup_family(spec);
    resolved.params[OUTCOME_FOLDS] = (double)lineup_folds(spec, cases);
    return spec_to_json(&resolved);
}

bool outcome_train(const Spec *spec, const Snapshot *snapshot, const Version *active, const Work *work,
                   Trained *trained, GError **error)
{
    g_auto(Study) study = {0};
    g_auto(OutcomeFit) fit = {0};
    Work fitting = work_part(work, 0, 0.97);
    if (!study_prepare(&study, spec, snapshot, error) ||
        !outcome_fit(&fit, &(Syllabus){spec, snapshot, .study = &study}, &fitting, error) ||
        !judge(trained, &study, &fit, active ? active->outcome : NULL, snapshot, work->crew, error))
        return false;
    json_t *importances = outcome_importances(fit.outcome, study.cases, work, error);
    if (!importances)
        return false;
    version_describe(trained->version, describe_spec(spec, study.cases->count),
                     describe_report(&study, &fit, importances, work));
    fit.outcome->items = g_strdupv((char **)study.items);
    fit.outcome->item_count = study.cases->count;
    trained->version->outcome = g_steal_pointer(&fit.outcome);
    return true;
}
