#include "tests/support/json_path.h"

json_t *json_at(const json_t *json, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    const json_t *value = json;
    for (char **key = keys; *key; key++)
        value = json_is_array(value) ? json_array_get(value, g_ascii_strtoull(*key, NULL, 10))
                                     : json_object_get(value, *key);
    if (!value)
        fail_msg("there is no %s in %s", path, json_dumps(json, 0));
    return (json_t *)value;
}

int64_t integer_at(const json_t *json, const char *path)
{
    if (!json_is_integer(json_at(json, path)))
        fail_msg("%s is no integer in %s", path, json_dumps(json, 0));
    return json_integer_value(json_at(json, path));
}

const char *text_at(const json_t *json, const char *path)
{
    if (!json_is_string(json_at(json, path)))
        fail_msg("%s is no string in %s", path, json_dumps(json, 0));
    return json_string_value(json_at(json, path));
}
