/* Reading a spec from JSON, and checking it. */
#include "core/compose/spec.h"

#include <string.h>

#include "core/base/text_hash.h"
#include "core/compose/auto.h"
#include "core/compose/json_values.h"
#include "core/compose/kinds.h"
#include "core/compose/outcome/tasks.h"
#include "core/compose/retrain.h"
#include "core/compose/spec/params.h"
#include "core/compose/spec/transform.h"

#define DEFAULT_BUDGET 300
#define LONGEST_BUDGET (7 * 86400)
#define LARGEST_BOUND 1e290

/* One key of the JSON object, on its way into the spec. */
typedef struct {
    Spec *spec;
    const char *key;
    const json_t *json;
    void *member;
} Entry;

static bool parse_text(const Entry *entry, GError **error)
{
    const json_t *json = entry->json;
    *(char **)entry->member = json_is_integer(json)
                                  ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(json))
                                  : g_strdup(json_string_value(json));
    return *(char **)entry->member || FAIL(error, ERROR_INVALID, "%s must be a string", entry->key);
}

static bool parse_kind(const Entry *entry, GError **error)
{
    g_autofree const char **names = g_new0(const char *, model_kind_count + 1);
    for (size_t k = 0; k < model_kind_count; k++)
        names[k] = model_kinds[k]->name;
    size_t position;
    if (!value_choice(entry->json, entry->key, names, &position, error))
        return false;
    entry->spec->kind = model_kinds[position];
    return true;
}

static bool parse_task(const Entry *entry, GError **error)
{
    size_t position;
    if (!value_choice(entry->json, entry->key, task_names, &position, error))
        return false;
    entry->spec->task = position;
    if (position != SPEC_FORECAST)
        entry->spec->kind = task_kind(position);
    return true;
}

static bool parse_params(const Entry *entry, GError **error)
{
    return params_parse(entry->spec->kind, entry->json, entry->spec->params, error);
}

static bool read_period(const Entry *entry, int64_t least, GError **error)
{
    Period *period = entry->member;
    if (json_is_string(entry->json)) {
        if (!period_parse(json_string_value(entry->json), period, error)) {
            g_prefix_error(error, "%s: ", entry->key);
            return false;
        }
    } else {
        double steps;
        *period = (Period){PERIOD_STEPS,
                           value_whole(entry->json, entry->key, 0, 1e15, &steps, NULL) ? (int64_t)steps : -1};
    }
    return period->count >= least ||
           FAIL(error, ERROR_INVALID,
                "%s must be a whole number of steps, at least %d, or a duration such as \"7d\"", entry->key,
                (int)least);
}

static bool parse_period(const Entry *entry, GError **error)
{
    return read_period(entry, 1, error);
}

static bool parse_frequency(const Entry *entry, GError **error)
{
    Spec *spec = entry->spec;
    spec->irregular = g_strcmp0(json_string_value(entry->json), "irregular") == 0;
    if (!spec->irregular)
        return parse_period(entry, error);
    for (size_t k = 0; k < model_kind_count && spec->kind == &auto_kind; k++)
        if (model_kinds[k]->infer)
            spec->kind = model_kinds[k];
    if (spec->kind->infer)
        return true;
    g_autofree char *able = kinds_that_infer();
    return FAIL(
        error, ERROR_INVALID,
        "the kind %s needs a regular frequency, such as \"1h\"; the kinds that take \"irregular\" are: %s",
        spec->kind->name, able);
}

static bool parse_issue_lag(const Entry *entry, GError **error)
{
    entry->spec->has_issue_lag = true;
    return read_period(entry, 0, error);
}

static bool parse_names(const Entry *entry, GError **error)
{
    bool single = json_is_string(entry->json);
    size_t count = single ? 1 : json_array_size(entry->json);
    char **names = *(char ***)entry->member = g_new0(char *, count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(string_hash, g_str_equal);
    for (size_t k = 0; k < count; k++) {
        names[k] = g_strdup(json_string_value(single ? entry->json : json_array_get(entry->json, k)));
        if (!names[k])
            return FAIL(error, ERROR_INVALID, "%s must hold field names, as strings", entry->key);
        if (!g_hash_table_add(seen, names[k]))
            return FAIL(error, ERROR_INVALID, "%s names the field \"%s\" twice", entry->key, names[k]);
    }
    return single || json_is_array(entry->json) ||
           FAIL(error, ERROR_INVALID, "%s must be an array of field names", entry->key);
}

static bool parse_boolean(const Entry *entry, GError **error)
{
    return value_boolean(entry->json, entry->key, entry->member, error);
}

static bool parse_absent(const Entry *entry, GError **error)
{
    size_t position;
    entry->spec->has_absent = value_choice(entry->json, entry->key, absent_names, &position, error);
    entry->spec->absent_is_zero = position == 1;
    return entry->spec->has_absent;
}

static bool parse_aggregate(const Entry *entry, GError **error)
{
    size_t position;
    entry->spec->has_aggregate = value_choice(entry->json, entry->key, aggregate_names, &position, error);
    entry->spec->aggregate = position;
    return entry->spec->has_aggregate;
}

static bool parse_transform(const Entry *entry, GError **error)
{
    entry->spec->transform = json_deep_copy(entry->json);
    return transform_check(entry->json, error);
}

static bool parse_bound(const Entry *entry, GError **error)
{
    Bound *bound = entry->member;
    bound->stated = true;
    return json_is_null(entry->json) ||
           value_number(entry->json, entry->key, -LARGEST_BOUND, LARGEST_BOUND, &bound->value, error);
}

static bool parse_where(const Entry *entry, GError **error)
{
    return where_parse(entry->member, entry->json, error);
}

static bool parse_retrain(const Entry *entry, GError **error)
{
    return retrain_parse(entry->json, entry->member, error);
}

static bool parse_budget(const Entry *entry, GError **error)
{
    return value_number(entry->json, entry->key, 0.1, LONGEST_BUDGET, entry->member, error);
}

static bool parse_seed(const Entry *entry, GError **error)
{
    double seed;
    if (!value_whole(entry->json, entry->key, 0, 0x1p53, &seed, error))
        return false;
    entry->spec->seed = (uint64_t)seed;
    return true;
}

static bool parse_skip_closed(const Entry *entry, GError **error)
{
    entry->spec->has_skip_closed = true;
    return parse_boolean(entry, error);
}

/* Read in this order, so `params` can rely on `kind`, which `frequency` can settle. */
static const struct {
    const char *name;
    bool (*parse)(const Entry *entry, GError **error);
    size_t member;
} keys[] = {
    {"dataset", parse_text, offsetof(Spec, dataset)},
    {"where", parse_where, offsetof(Spec, where)},
    {"task", parse_task, 0},
    {"label", parse_text, offsetof(Spec, label)},
    {"ignore", parse_names, offsetof(Spec, ignore)},
    {"kind", parse_kind, 0},
    {"frequency", parse_frequency, offsetof(Spec, frequency)},
    {"skip_closed", parse_skip_closed, offsetof(Spec, skip_closed)},
    {"params", parse_params, 0},
    {"horizon", parse_period, offsetof(Spec, horizon)},
    {"lookback", parse_period, offsetof(Spec, lookback)},
    {"validation", parse_period, offsetof(Spec, validation)},
    {"targets", parse_names, offsetof(Spec, targets)},
    {"past", parse_names, offsetof(Spec, past)},
    {"known", parse_names, offsetof(Spec, known)},
    {"documents", parse_boolean, offsetof(Spec, documents)},
    {"issue_lag", parse_issue_lag, offsetof(Spec, issue_lag)},
    {"absent", parse_absent, 0},
    {"aggregate", parse_aggregate, 0},
    {"transform", parse_transform, 0},
    {"min", parse_bound, offsetof(Spec, min)},
    {"max", parse_bound, offsetof(Spec, max)},
    {"train_until", parse_text, offsetof(Spec, train_until)},
    {"refit", parse_boolean, offsetof(Spec, refit)},
    {"retrain", parse_retrain, offsetof(Spec, retrain)},
    {"budget_seconds", parse_budget, offsetof(Spec, budget_seconds)},
    {"seed", parse_seed, 0},
};

static bool check_keys(const json_t *json, GError **error)
{
    if (!json_is_object(json))
        return FAIL(error, ERROR_INVALID,
                    "a spec is a JSON object, such as {\"dataset\": \"sales\", \"horizon\": 12}");
    const char *names[G_N_ELEMENTS(keys) + 1] = {0}, *key;
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        names[k] = keys[k].name;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        if (g_strv_contains(names, key))
            continue;
        g_autofree char *list = g_strjoinv(", ", (char **)names);
        return FAIL(error, ERROR_INVALID, "a spec has no key \"%s\"; its keys are %s", key, list);
    }
    return true;
}

static bool check_apart(char **names, const char *key, char **others, const char *other_key, GError **error)
{
    for (; others && names && *names; names++)
        if (g_strv_contains((const char *const *)others, *names))
            return FAIL(error, ERROR_INVALID, "the field \"%s\" is in both %s and %s; keep it in one", *names,
                        key, other_key);
    return true;
}

static bool check_together(const Spec *spec, GError **error)
{
    if (!spec->dataset)
        return FAIL(error, ERROR_INVALID, "the spec needs a dataset: the name of the one to forecast");
    if (spec->task != SPEC_FORECAST)
        return task_check_label(spec, error);
    if (spec->horizon.count == 0)
        return FAIL(error, ERROR_INVALID,
                    "the spec needs a horizon: how many steps ahead, or a duration such as \"7d\"");
    if (spec->targets && !spec->targets[0])
        return FAIL(error, ERROR_INVALID,
                    "targets is empty; name a field, or leave it out to forecast them all");
    if (spec->min.value > spec->max.value)
        return FAIL(error, ERROR_INVALID, "min is above max");
    if (spec->has_skip_closed && !spec->frequency.count)
        return FAIL(error, ERROR_INVALID,
                    "skip_closed needs a frequency such as \"1h\"; an inferred one always skips closed time");
    if (spec->irregular && (spec->absent_is_zero || spec->has_aggregate))
        return FAIL(error, ERROR_INVALID,
                    "%s needs steps, and the frequency \"irregular\" has none; leave it out, or state a "
                    "frequency such as \"1h\"",
                    spec->has_aggregate ? "aggregate" : "\"absent\": \"zero\"");
    return check_apart(spec->targets, "targets", spec->past, "past", error) &&
           check_apart(spec->targets, "targets", spec->known, "known", error) &&
           check_apart(spec->past, "past", spec->known, "known", error);
}

Spec *spec_parse(const json_t *json, GError **error)
{
    g_autoptr(Spec) spec = g_new(Spec, 1);
    *spec = (Spec){.kind = &auto_kind,
                   .documents = true,
                   .min.value = -INFINITY,
                   .max.value = INFINITY,
                   .refit = true,
                   .retrain = retrain_default(),
                   .budget_seconds = DEFAULT_BUDGET};
    params_unset(spec->params);
    if (!check_keys(json, error))
        return NULL;
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        Entry entry = {spec, keys[k].name, json_object_get(json, keys[k].name),
                       (char *)spec + keys[k].member};
        bool is_default = !entry.json || (json_is_null(entry.json) && keys[k].parse != parse_bound);
        if (!is_default && (!task_check_key(spec->task, entry.key, error) || !keys[k].parse(&entry, error)))
            return NULL;
    }
    if (!retrain_suit_task(json_object_get(json, "retrain"), spec->task, &spec->retrain, error))
        return NULL;
    return check_together(spec, error) ? g_steal_pointer(&spec) : NULL;
}
