#include "core/compose/spec/params.h"

#include <string.h>

#include "core/compose/json_values.h"

static bool parse_value(const Param *param, const json_t *json, double *value, GError **error)
{
    g_autofree char *key = g_strconcat("params.", param->name, NULL);
    if (param->type == PARAM_INTEGER)
        return value_whole(json, key, param->low, param->high, value, error);
    if (param->type == PARAM_NUMBER)
        return value_number(json, key, param->low, param->high, value, error);
    bool flag = false;
    size_t position = 0;
    bool valid = param->type == PARAM_BOOLEAN ? value_boolean(json, key, &flag, error)
                                              : value_choice(json, key, param->choices, &position, error);
    *value = (double)(flag + position);
    return valid;
}

bool params_parse(const ModelKind *kind, const json_t *json, double *values, GError **error)
{
    if (!json_is_object(json))
        return FAIL(error, ERROR_INVALID, "params must be an object");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        size_t p = 0;
        while (p < kind->param_count && strcmp(kind->params[p].name, key) != 0)
            p++;
        if (p == kind->param_count)
            return FAIL(error, ERROR_INVALID, "the kind %s has no parameter \"%s\"; GET /v1/kinds lists them",
                        kind->name, key);
        if (!json_is_null(value) && !parse_value(&kind->params[p], value, &values[p], error))
            return false;
    }
    return true;
}

json_t *params_to_json(const ModelKind *kind, const double *values)
{
    json_t *object = json_object();
    for (size_t p = 0; p < kind->param_count; p++) {
        const Param *param = &kind->params[p];
        if (isnan(values[p]))
            continue;
        json_t *value = param->type == PARAM_BOOLEAN  ? json_boolean(values[p] != 0)
                        : param->type == PARAM_CHOICE ? json_string(param->choices[(size_t)values[p]])
                                                      : value_to_json(values[p]);
        json_object_set_new(object, param->name, value);
    }
    return object;
}

json_t *params_describe(const ModelKind *kind)
{
    static const char *const types[] = {[PARAM_INTEGER] = "integer",
                                        [PARAM_NUMBER] = "number",
                                        [PARAM_BOOLEAN] = "boolean",
                                        [PARAM_CHOICE] = "choice"};
    json_t *array = json_array();
    for (const Param *param = kind->params; param < kind->params + kind->param_count; param++) {
        json_t *entry =
            json_pack("{ss ss ss}", "name", param->name, "type", types[param->type], "help", param->help);
        if (param->type == PARAM_CHOICE) {
            json_object_set_new(entry, "choices",
                                strings_to_json(param->choices, g_strv_length((char **)param->choices)));
        } else if (param->type != PARAM_BOOLEAN) {
            json_object_set_new(entry, "min", value_to_json(param->low));
            json_object_set_new(entry, "max", value_to_json(param->high));
        }
        json_array_append_new(array, entry);
    }
    return array;
}
