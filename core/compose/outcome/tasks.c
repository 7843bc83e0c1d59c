#include "core/compose/outcome/tasks.h"

#include "core/compose/spec/params.h"
#include "core/models/outcome/learners.h"

const char *const task_names[] = {
    [SPEC_FORECAST] = "forecast", [SPEC_CLASSIFY] = "classify", [SPEC_REGRESS] = "regress", NULL};

static const char *const outcome_keys[] = {"label", "ignore", NULL};
static const char *const common_keys[] = {"dataset", "task",           "where", "params",
                                          "retrain", "budget_seconds", "seed",  NULL};

const ModelKind *task_kind(SpecTask task)
{
    static const ModelKind classify = {"classify", "The class of each item, with calibrated probabilities",
                                       outcome_params, .param_count = OUTCOME_PARAM_COUNT};
    static const ModelKind regress = {"regress", "A number for each item, with quantiles", outcome_params,
                                      .param_count = OUTCOME_PARAM_COUNT};
    return task == SPEC_CLASSIFY ? &classify : &regress;
}

json_t *task_describe(SpecTask task)
{
    const ModelKind *kind = task_kind(task);
    json_t *learners = json_array();
    for (const LearnerRow *row = outcome_learners; row->learner; row++)
        json_array_append_new(learners,
                              json_pack("{ss ss sb}", "name", row->learner->name, "features",
                                        outcome_family_names[row->family], "in_blend", row->share > 0));
    return json_pack("[{ss ss so so}]", "name", kind->name, "summary", kind->summary, "learners", learners,
                     "params", params_describe(kind));
}

bool task_check_key(SpecTask task, const char *key, GError **error)
{
    if (g_strv_contains(common_keys, key) || g_strv_contains(outcome_keys, key) == (task != SPEC_FORECAST))
        return true;
    if (task == SPEC_FORECAST)
        return FAIL(error, ERROR_INVALID,
                    "%s goes with \"task\": \"classify\" or \"regress\"; state one, or leave it out", key);
    const char *remedy = g_str_equal(key, "kind")          ? "choose the method with params.features"
                         : g_str_equal(key, "train_until") ? "give the items a cutoff attribute"
                                                           : "leave it out";
    return FAIL(error, ERROR_INVALID, "%s is for forecasts, and the task is %s; %s", key, task_names[task],
                remedy);
}

bool task_check_label(const Spec *spec, GError **error)
{
    if (!spec->label || !*spec->label)
        return FAIL(error, ERROR_INVALID, "the spec needs a label: the name of the attribute to %s",
                    task_names[spec->task]);
    if (g_str_equal(spec->label, CUTOFF_ATTRIBUTE) ||
        (spec->ignore && g_strv_contains((const char *const *)spec->ignore, CUTOFF_ATTRIBUTE)))
        return FAIL(
            error, ERROR_INVALID,
            "the attribute cutoff ends what is read of an item, so it can be neither the label nor ignored");
    return true;
}
