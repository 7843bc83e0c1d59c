#include "core/compose/spec.h"

#include "core/compose/json_values.h"
#include "core/compose/outcome/tasks.h"
#include "core/compose/retrain.h"
#include "core/compose/spec/params.h"

const char *const aggregate_names[] = {
    [AGGREGATE_MEAN] = "mean", [AGGREGATE_SUM] = "sum", [AGGREGATE_LAST] = "last",
    [AGGREGATE_MIN] = "min",   [AGGREGATE_MAX] = "max", NULL};
const char *const absent_names[] = {"missing", "zero", NULL};

void spec_free(Spec *spec)
{
    if (!spec)
        return;
    g_free(spec->dataset);
    where_clear(&spec->where);
    g_free(spec->label);
    g_strfreev(spec->ignore);
    g_strfreev(spec->targets);
    g_strfreev(spec->past);
    g_strfreev(spec->known);
    json_decref(spec->transform);
    g_free(spec->train_until);
    g_free(spec);
}

json_t *period_to_json(Period period)
{
    char text[PERIOD_TEXT_SIZE];
    return period.unit == PERIOD_STEPS ? json_integer(period.count)
                                       : json_string(period_format(period, text));
}

/* These give NULL for what was not stated, which json_pack leaves out. */
static json_t *stated_period(Period period)
{
    return period.count ? period_to_json(period) : NULL;
}

static json_t *stated_names(char **names)
{
    return names ? strings_to_json((const char *const *)names, g_strv_length(names)) : NULL;
}

static json_t *stated_bound(Bound bound)
{
    return !bound.stated ? NULL : isinf(bound.value) ? json_null() : value_to_json(bound.value);
}

static json_t *outcome_spec_to_json(const Spec *spec)
{
    // clang-format off
    return json_pack("{ss so* ss ss so* so so sI so}",
        "dataset", spec->dataset,
        "where", where_to_json(&spec->where),
        "task", task_names[spec->task],
        "label", spec->label,
        "ignore", stated_names(spec->ignore),
        "retrain", retrain_to_json(&spec->retrain),
        "budget_seconds", value_to_json(spec->budget_seconds),
        "seed", (json_int_t)spec->seed,
        "params", params_to_json(spec->kind, spec->params));
    // clang-format on
}

json_t *spec_to_json(const Spec *spec)
{
    if (spec->task != SPEC_FORECAST)
        return outcome_spec_to_json(spec);
    // clang-format off
    return json_pack("{ss so* ss so so* so* so* so* so* so* so* ss* ss* so* so* so* sb so* ss* sb so so sI so}",
        "dataset", spec->dataset,
        "where", where_to_json(&spec->where),
        "kind", spec->kind->name,
        "horizon", period_to_json(spec->horizon),
        "lookback", stated_period(spec->lookback),
        "validation", stated_period(spec->validation),
        "targets", stated_names(spec->targets),
        "past", stated_names(spec->past),
        "known", stated_names(spec->known),
        "frequency", spec->irregular ? json_string("irregular") : stated_period(spec->frequency),
        "skip_closed", spec->has_skip_closed ? json_boolean(spec->skip_closed) : NULL,
        "aggregate", spec->has_aggregate ? aggregate_names[spec->aggregate] : NULL,
        "absent", spec->has_absent ? absent_names[spec->absent_is_zero] : NULL,
        "transform", json_deep_copy(spec->transform),
        "min", stated_bound(spec->min),
        "max", stated_bound(spec->max),
        "documents", spec->documents,
        "issue_lag", spec->has_issue_lag ? period_to_json(spec->issue_lag) : NULL,
        "train_until", spec->train_until,
        "refit", spec->refit,
        "retrain", retrain_to_json(&spec->retrain),
        "budget_seconds", value_to_json(spec->budget_seconds),
        "seed", (json_int_t)spec->seed,
        "params", params_to_json(spec->kind, spec->params));
    // clang-format on
}
