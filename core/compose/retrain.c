#include "core/compose/retrain.h"

#include <string.h>

#include "core/compose/json_values.h"

#define LONGEST_INTERVAL (3660 * G_TIME_SPAN_DAY)

Retrain retrain_default(void)
{
    return (Retrain){.every = G_TIME_SPAN_DAY, .at_minute = -1, .needs_new_data = true, .on_drift = true};
}

static bool parse_every(const json_t *json, Retrain *retrain, GError **error)
{
    Period period = {0};
    bool parsed = json_is_string(json) && period_parse(json_string_value(json), &period, NULL);
    double length = parsed && period.unit != PERIOD_STEPS ? period_length(period) : 0;
    if (length < G_TIME_SPAN_SECOND || length > LONGEST_INTERVAL || period.unit == PERIOD_BUSINESS_DAYS)
        return FAIL(error, ERROR_INVALID, "retrain.every must be a duration from 1s to 10y, such as \"6h\"");
    retrain->every = (int64_t)length;
    return true;
}

static bool parse_at(const json_t *json, Retrain *retrain, GError **error)
{
    const char *text = json_string_value(json);
    if (!text || !g_regex_match_simple("^([01]?[0-9]|2[0-3]):[0-5][0-9]$", text, G_REGEX_DOLLAR_ENDONLY, 0))
        return FAIL(error, ERROR_INVALID, "retrain.at must be a time of day, such as \"02:30\"");
    char *colon;
    int64_t hour = g_ascii_strtoll(text, &colon, 10);
    retrain->at_minute = (int)(60 * hour + g_ascii_strtoll(colon + 1, NULL, 10));
    return true;
}

static bool parse_key(const char *key, const json_t *json, Retrain *retrain, GError **error)
{
    if (strcmp(key, "every") == 0)
        return parse_every(json, retrain, error);
    if (strcmp(key, "at") == 0)
        return parse_at(json, retrain, error);
    if (strcmp(key, "if_new_data") == 0)
        return value_boolean(json, "retrain.if_new_data", &retrain->needs_new_data, error);
    if (strcmp(key, "on_drift") == 0)
        return value_boolean(json, "retrain.on_drift", &retrain->on_drift, error);
    if (strcmp(key, "after_points") != 0)
        return FAIL(error, ERROR_INVALID,
                    "retrain has no key \"%s\"; use every, at, after_points, on_drift or if_new_data", key);
    double points;
    if (!value_whole(json, "retrain.after_points", 1, 1e15, &points, error))
        return false;
    retrain->after_points = (size_t)points;
    return true;
}

bool retrain_parse(const json_t *json, Retrain *retrain, GError **error)
{
    *retrain = json_is_true(json) ? retrain_default() : (Retrain){.at_minute = -1};
    if (json_is_boolean(json))
        return true;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        if (!parse_key(key, value, retrain, error))
            return false;
    }
    return retrain_is_automatic(retrain) ||
           FAIL(error, ERROR_INVALID,
                "retrain must be false, or an object with every, at, after_points or \"on_drift\": true");
}

bool retrain_suit_task(const json_t *json, SpecTask task, Retrain *retrain, GError **error)
{
    if (task == SPEC_FORECAST)
        return true;
    retrain->on_drift = false;
    return !json_is_true(json_object_get(json, "on_drift")) ||
           FAIL(error, ERROR_INVALID,
                "retrain.on_drift is for forecasts, which alone are scored as actuals arrive; use every, at "
                "or after_points");
}

json_t *retrain_to_json(const Retrain *retrain)
{
    json_t *object = json_object();
    if (retrain->every) {
        char text[PERIOD_TEXT_SIZE];
        Period period = retrain->every % G_TIME_SPAN_DAY
                            ? (Period){PERIOD_MICROSECONDS, retrain->every}
                            : (Period){PERIOD_DAYS, retrain->every / G_TIME_SPAN_DAY};
        json_object_set_new(object, "every", json_string(period_format(period, text)));
    }
    if (retrain->at_minute >= 0)
        json_object_set_new(object, "at",
                            json_sprintf("%02d:%02d", retrain->at_minute / 60, retrain->at_minute % 60));
    if (retrain->after_points)
        json_object_set_new(object, "after_points", json_integer((json_int_t)retrain->after_points));
    if (retrain->on_drift)
        json_object_set_new(object, "on_drift", json_true());
    if (json_object_size(object) == 0) {
        json_decref(object);
        return json_false();
    }
    if (retrain->needs_new_data)
        json_object_set_new(object, "if_new_data", json_true());
    return object;
}
