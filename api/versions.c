/* A model's versions, and which of them is active. */
#include "api/endpoints.h"
#include "api/jobs.h"
#include "api/server/reply.h"
#include "service/models.h"

#define ACTIVE_USAGE "send {\"version\": 3} to pin that version, or {\"version\": null} to unpin"

static json_t *version_to_json(const VersionView *view)
{
    const VersionRecord *record = view->record;
    return json_pack("{s:I, s:b, s:b, s:s, s:o, s:o, s:I, s:O?, s:O}", "version", (json_int_t)record->number,
                     "active", view->active, "provisional", record->provisional, "kind", record->kind,
                     "created", moment_to_json(record->created), "job", serial_to_json(record->job), "bytes",
                     (json_int_t)record->size, "spec", view->spec, "report", view->report);
}

static bool list_versions(Request *request, GError **error)
{
    g_autoptr(GPtrArray) views = service_versions(request_service(request), request_name(request), error);
    if (!views)
        return false;
    json_t *list = json_array();
    for (size_t i = 0; i < views->len; i++)
        json_array_append_new(list, version_to_json(views->pdata[i]));
    return reply_json(request, 200, list);
}

static bool put_active(Request *request, GError **error)
{
    json_auto_t *body = request_json(request, error);
    if (!body)
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (body, key, value) {
        if (!g_str_equal(key, "version"))
            return FAIL(error, ERROR_INVALID, "unknown key `%s`; " ACTIVE_USAGE, key);
    }
    const json_t *version = json_object_get(body, "version");
    int64_t number = json_integer_value(version);
    if (number < 1 && !json_is_null(version))
        return FAIL(error, ERROR_INVALID, "`version` must be a version's number or null; " ACTIVE_USAGE);
    return service_pin_version(request_service(request), request_name(request), number, error) &&
           reply_model(request, 200, 0, error);
}

const Endpoint versions_list_endpoint = {.handle = list_versions, .lane = LANE_READ};
const Endpoint active_put_endpoint = {.handle = put_active, .lane = LANE_WRITE};
