#include <string.h>

#include "api/data.h"
#include "api/endpoints.h"
#include "api/server/reply.h"
#include "api/summary.h"
#include "service/service.h"

static bool list_datasets(Request *request, GError **error)
{
    size_t limit = DEFAULT_PAGE;
    if (!request_size(request, "limit", 1, LARGEST_PAGE, &limit, error))
        return false;
    const char *after = request_param(request, "after");
    g_autoptr(GPtrArray) datasets = store_datasets(request_storage(request));
    json_t *page = json_array();
    for (size_t i = 0; i < datasets->len; i++) {
        const DatasetRecord *dataset = datasets->pdata[i];
        if (after && strcmp(dataset->name, after) <= 0)
            continue;
        if (json_array_size(page) == limit) {
            reply_next_page(request, "after", "%s", after);
            break;
        }
        json_array_append_new(page, summary_brief(dataset));
        after = dataset->name;
    }
    return reply_json(request, 200, page);
}

static bool get_dataset(Request *request, GError **error)
{
    json_t *summary = summary_full(request_storage(request), request_name(request), error);
    json_t *embedder = json_object_get(summary, "embedder");
    g_autofree char *failure = service_embedder_failure(request_service(request));
    if (failure && json_integer_value(json_object_get(embedder, "waiting")))
        json_object_set_new(embedder, "error", json_string(failure));
    return summary && reply_json(request, 200, summary);
}

static bool read_zone(const json_t *value, DatasetSettings *settings, GError **error)
{
    Timeline timeline = {0};
    if (!json_is_string(value) && !json_is_null(value))
        return FAIL(error, ERROR_INVALID, "it must be a name such as \"Europe/Berlin\", or null for UTC");
    if (json_is_string(value) && !timeline_set_zone(&timeline, json_string_value(value), error))
        return false;
    settings->sets_zone = true;
    settings->zone = timeline.zone;
    return true;
}

static bool read_retention(const json_t *value, DatasetSettings *settings, GError **error)
{
    settings->sets_retention = true;
    if (json_is_null(value))
        return true;
    /* Taken for minutes, "6m" would at once delete what someone meant to keep for months. */
    if (json_is_string(value) && g_str_has_suffix(json_string_value(value), "m"))
        return FAIL(error, ERROR_INVALID, "write min for minutes, or mo for months");
    g_autofree char *steps = g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!period_parse(json_is_string(value) ? json_string_value(value) : steps, &settings->retention, error))
        return false;
    return settings->retention.count > 0 || FAIL(error, ERROR_INVALID,
                                                 "it must be a duration such as \"90d\", a number of steps "
                                                 "above 0, or null to keep everything");
}

static bool read_settings(json_t *body, DatasetSettings *settings, GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach (body, key, value) {
        bool is_zone = g_str_equal(key, "timezone");
        if (!is_zone && !g_str_equal(key, "retention"))
            return FAIL(error, ERROR_INVALID,
                        "unknown key \"%s\"; a dataset's settings are timezone and retention", key);
        if (!(is_zone ? read_zone : read_retention)(value, settings, error)) {
            g_prefix_error(error, "%s: ", key);
            return false;
        }
    }
    return true;
}

static bool put_dataset(Request *request, GError **error)
{
    json_auto_t *body = request_json(request, error);
    DatasetSettings settings = {0};
    return body && read_settings(body, &settings, error) &&
           store_configure_dataset(request_storage(request), request_name(request), &settings, error) &&
           get_dataset(request, error);
}

static bool delete_dataset(Request *request, GError **error)
{
    return store_delete_dataset(request_storage(request), request_name(request), error) &&
           reply_nothing(request);
}

const Endpoint datasets_list_endpoint = {
    .handle = list_datasets, .lane = LANE_READ, .params = NAMES("after", "limit")};
const Endpoint dataset_get_endpoint = {.handle = get_dataset, .lane = LANE_READ};
const Endpoint dataset_put_endpoint = {.handle = put_dataset, .lane = LANE_WRITE};
const Endpoint dataset_delete_endpoint = {.handle = delete_dataset, .lane = LANE_WRITE};
