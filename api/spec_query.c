#include "api/spec_query.h"

#include <math.h>

/* Nobody can cancel this training, not even by hanging up. */
#define LONGEST_BUDGET 300
#define PARAMS_PREFIX "params."

/* The value as a spec's JSON would have it, so that the spec's own checks apply. */
static json_t *typed(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end != text && !*end && isfinite(number))
        return json_real(number);
    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return json_boolean(g_ascii_tolower(*text) == 't');
    return g_str_equal(text, "null") ? json_null() : json_string(text);
}

static void add_values(const Request *request, json_t *spec)
{
    const char *const *keys =
        NAMES("kind", "horizon", "lookback", "validation", "frequency", "skip_closed", "aggregate", "absent",
              "transform", "min", "max", "refit", "budget_seconds", "seed");
    json_t *params = json_object();
    const char *name;
    for (size_t i = 0; (name = request_param_name(request, i)); i++) {
        if (g_strv_contains(keys, name))
            json_object_set_new(spec, name, typed(request_param(request, name)));
        else if (g_str_has_prefix(name, PARAMS_PREFIX))
            json_object_set_new(params, name + strlen(PARAMS_PREFIX), typed(request_param(request, name)));
    }
    json_object_set_new(spec, "params", params);
}

static bool has_field(const Snapshot *table, const char *name)
{
    for (size_t i = 0; i < table->series_count; i++)
        if (g_str_equal(table->series[i].field, name))
            return true;
    return false;
}

/* Commas separate fields, unless the table has one of that very name. */
static void add_fields(Request *request, const Snapshot *table, const char *key, json_t *spec)
{
    const char *const *values = request_params(request, key);
    if (!values)
        return;
    json_t *fields = json_array();
    for (; *values; values++) {
        g_auto(GStrv) names = g_strsplit(*values, ",", has_field(table, *values) ? 1 : -1);
        for (char **name = names; *name; name++)
            json_array_append_new(fields, json_string(*name));
    }
    json_object_set_new(spec, key, fields);
}

static bool has_point_until(const Snapshot *table, int64_t time)
{
    for (size_t i = 0; i < table->series_count; i++)
        if (table->series[i].times[0] <= time)
            return true;
    return false;
}

static bool add_train_until(const Request *request, const Snapshot *table, json_t *spec, GError **error)
{
    const Timeline *timeline = &table->timeline;
    const char *name = request_param(request, "train_until") ? "train_until" : "as_of";
    int64_t time = 0;
    if (!request_param(request, name))
        return true;
    if (!request_time(request, name, timeline, &time, error))
        return false;
    if (!has_point_until(table, time))
        return FAIL(error, ERROR_UNPROCESSABLE, "%s is before the table's first point", name);
    char text[TIME_TEXT_SIZE];
    timeline_format(timeline, time, text);
    json_object_set_new(spec, "train_until", json_string(text));
    return true;
}

Spec *spec_query_read(Request *request, const Snapshot *table, GError **error)
{
    /* Errors then speak of "the dataset in the body". */
    json_auto_t *json = json_pack("{ss}", "dataset", "in the body");
    add_values(request, json);
    add_fields(request, table, "targets", json);
    add_fields(request, table, "past", json);
    add_fields(request, table, "known", json);
    if (!add_train_until(request, table, json, error))
        return NULL;
    const json_t *budget = json_object_get(json, "budget_seconds");
    if (json_number_value(budget) > LONGEST_BUDGET)
        return FAIL_NULL(error, ERROR_INVALID,
                         "budget_seconds is at most %d here; to train for longer, PUT a model",
                         LONGEST_BUDGET);
    Spec *spec = spec_parse(json, error);
    if (spec && !json_is_number(budget))
        spec_hurry(spec);
    return spec;
}
