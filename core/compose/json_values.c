#include "core/compose/json_values.h"

#include <math.h>

bool value_boolean(const json_t *json, const char *key, bool *value, GError **error)
{
    *value = json_is_true(json);
    return json_is_boolean(json) || FAIL(error, ERROR_INVALID, "%s must be true or false", key);
}

static bool is_within(const json_t *json, double low, double high)
{
    return json_is_number(json) && json_number_value(json) >= low && json_number_value(json) <= high;
}

bool value_number(const json_t *json, const char *key, double low, double high, double *value, GError **error)
{
    *value = json_number_value(json);
    return is_within(json, low, high) ||
           FAIL(error, ERROR_INVALID, "%s must be a number from %.16g to %.16g", key, low, high);
}

bool value_whole(const json_t *json, const char *key, double low, double high, double *value, GError **error)
{
    *value = json_number_value(json);
    return (is_within(json, low, high) && *value == floor(*value)) ||
           FAIL(error, ERROR_INVALID, "%s must be a whole number from %.16g to %.16g", key, low, high);
}

bool value_choice(const json_t *json, const char *key, const char *const *choices, size_t *position,
                  GError **error)
{
    for (*position = 0; choices[*position]; ++*position)
        if (g_strcmp0(json_string_value(json), choices[*position]) == 0)
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    if (json_is_string(json))
        return FAIL(error, ERROR_INVALID, "%s cannot be \"%s\"; use one of %s", key, json_string_value(json),
                    list);
    return FAIL(error, ERROR_INVALID, "%s must be one of %s", key, list);
}

json_t *value_to_json(double value)
{
    return value == floor(value) && fabs(value) <= 0x1p53 ? json_integer((json_int_t)value)
                                                          : json_real(value);
}

json_t *time_to_json(const Timeline *timeline, int64_t time)
{
    char text[TIME_TEXT_SIZE];
    timeline_format(timeline, time, text);
    return timeline->counts_steps ? json_integer(time) : json_string(text);
}

json_t *strings_to_json(const char *const *strings, size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, json_string(strings[k]));
    return array;
}
