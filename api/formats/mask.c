#include "api/formats/mask.h"

#include <jansson.h>

#include "api/formats/json_size.h"
#include "core/base/account.h"

#define MOST_BYTES (1 << 20)
#define MOST_RULES 10000
#define EXAMPLE "[{\"field\": \"sales\", \"from\": \"2024-05-01\", \"to\": \"2024-05-07\"}]"

/* Items and times may be written as integers. Leaves *text alone if there is no value. */
static bool read_text(Mask *mask, const json_t *json, const char *key, const char **text, GError **error)
{
    if (!json || json_is_null(json))
        return true;
    g_autofree char *written = json_is_integer(json)
                                   ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(json))
                                   : g_strdup(json_string_value(json));
    if (!written)
        return FAIL(error, ERROR_INVALID, "%s must be a string or an integer", key);
    *text = g_string_chunk_insert_const(mask->names, written);
    return true;
}

static bool read_time(Mask *mask, const json_t *json, const char *key, const Timeline *timeline,
                      int64_t *time, GError **error)
{
    const char *text = NULL;
    return read_text(mask, json, key, &text, error) && (!text || timeline_parse(timeline, text, time, error));
}

static bool add_rule(Mask *mask, MaskRule rule, GError **error)
{
    g_array_append_val(mask->rules, rule);
    return mask->rules->len <= MOST_RULES ||
           FAIL(error, ERROR_INVALID, "at most %d times and ranges can be hidden; join them with from and to",
                MOST_RULES);
}

static bool add_times(Mask *mask, MaskRule rule, const json_t *times, const Timeline *timeline,
                      GError **error)
{
    bool is_list = json_is_array(times);
    for (size_t t = 0; t < (is_list ? json_array_size(times) : 1); t++) {
        const json_t *time = is_list ? json_array_get(times, t) : times;
        if (json_is_null(time))
            return FAIL(error, ERROR_INVALID, "a time is null; leave the key out to hide all times");
        if (!read_time(mask, time, "time", timeline, &rule.from, error))
            return false;
        rule.to = rule.from;
        if (!add_rule(mask, rule, error))
            return false;
    }
    return true;
}

/* `value` is passed over, so that listed points can be sent back as they are. */
static bool check_keys(json_t *json, GError **error)
{
    static const char *const keys[] = {"item", "field", "time", "from", "to", "value", NULL};
    if (json_object_size(json) == 0)
        return FAIL(error, ERROR_INVALID, "it must be an object that says what to hide, as in " EXAMPLE);
    const char *key;
    json_t *value;
    json_object_foreach (json, key, value)
        if (!g_strv_contains(keys, key))
            return FAIL(error, ERROR_INVALID,
                        "there is no key \"%s\"; use item, field, and time or from and to", key);
    return !json_object_get(json, "time") ||
           !(json_object_get(json, "from") || json_object_get(json, "to")) ||
           FAIL(error, ERROR_INVALID, "give either time, or from and to");
}

static bool read_entry(Mask *mask, json_t *json, const Timeline *timeline, GError **error)
{
    MaskRule rule = {.from = TIME_EARLIEST, .to = TIME_LATEST};
    if (!check_keys(json, error) ||
        !read_text(mask, json_object_get(json, "item"), "item", &rule.item, error) ||
        !read_text(mask, json_object_get(json, "field"), "field", &rule.field, error) ||
        !read_time(mask, json_object_get(json, "from"), "from", timeline, &rule.from, error) ||
        !read_time(mask, json_object_get(json, "to"), "to", timeline, &rule.to, error))
        return false;
    if (rule.from > rule.to)
        return FAIL(error, ERROR_INVALID, "from is later than to: swap them");
    const json_t *times = json_object_get(json, "time");
    return times ? add_times(mask, rule, times, timeline, error) : add_rule(mask, rule, error);
}

bool mask_read(Mask *mask, GBytes *text, const Timeline *timeline, GError **error)
{
    *mask = (Mask){g_array_new(false, false, sizeof(MaskRule)), g_string_chunk_new(256)};
    size_t size = g_bytes_get_size(text);
    if (size > MOST_BYTES)
        return FAIL(error, ERROR_TOO_LARGE, "mask may have at most %d bytes; join its times with from and to",
                    MOST_BYTES);
    if (!account_charge(size * JSON_SWELLING, error))
        return false;
    json_auto_t *json = json_loadb(g_bytes_get_data(text, NULL), size, JSON_REJECT_DUPLICATES, NULL);
    if (!json)
        return FAIL(error, ERROR_INVALID,
                    "mask must be an array of objects with no key repeated, as in " EXAMPLE);
    bool is_list = json_is_array(json);
    for (size_t e = 0; e < (is_list ? json_array_size(json) : 1); e++) {
        if (!read_entry(mask, is_list ? json_array_get(json, e) : json, timeline, error)) {
            g_prefix_error(error, "mask, entry %zu: ", e + 1);
            return false;
        }
    }
    return true;
}

void mask_clear(Mask *mask)
{
    g_clear_pointer(&mask->rules, g_array_unref);
    g_clear_pointer(&mask->names, g_string_chunk_free);
}
