#include "service/worker/uplink.h"

#include <string.h>

#include "service/stored.h"

#define STALL_SECONDS 30
#define JSON_MILLISECONDS 2000

struct Uplink {
    const char *url;
    Caller *caller;
};

Uplink *uplink_new(const char *url, const char *token, const char *authority, const atomic_bool *stopping)
{
    Uplink *uplink = g_new(Uplink, 1);
    *uplink = (Uplink){url, caller_new((CallerOptions){token, authority, SIZE_MAX, STALL_SECONDS, stopping})};
    return uplink;
}

void uplink_free(Uplink *uplink)
{
    caller_free(uplink->caller);
    g_free(uplink);
}

static void fail_with_problem(const Incoming *reply, GError **error)
{
    json_auto_t *problem = caller_parse_json(reply->body);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    ErrorCode code = reply->status == 409   ? ERROR_CONFLICT
                     : reply->status >= 500 ? ERROR_UNAVAILABLE
                                            : ERROR_INVALID;
    g_set_error(error, FORECASTD_ERROR, code, "the daemon answers %ld: %s", reply->status,
                detail ? detail : "is daemon-url that of a forecastd?");
}

static const char *explain(const Uplink *uplink, CURLcode code)
{
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return "its certificate is not for that name, or neither daemon-ca nor the system vouches for it";
    if (code == CURLE_GOT_NOTHING && g_str_has_prefix(uplink->url, "http:"))
        return "it hangs up, as it would if daemon-url should begin with https";
    return curl_easy_strerror(code);
}

G_GNUC_PRINTF(4, 0)
static GBytes *call(Uplink *uplink, Outgoing outgoing, GError **error, const char *format, va_list arguments)
{
    g_autofree char *path = g_strdup_vprintf(format, arguments), *url = g_strconcat(uplink->url, path, NULL);
    outgoing.url = url;
    Incoming reply;
    CURLcode code = caller_call(uplink->caller, &outgoing, &reply);
    g_autoptr(GBytes) body = reply.body;
    if (code != CURLE_OK)
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "cannot reach the daemon at %s: %s", uplink->url,
                         explain(uplink, code));
    if (reply.status / 100 == 2)
        return g_steal_pointer(&body);
    fail_with_problem(&reply, error);
    return NULL;
}

GBytes *uplink_bytes(Uplink *uplink, const char *method, GBytes *body, GError **error, const char *path, ...)
{
    Outgoing outgoing = {method, .media_type = body ? "application/octet-stream" : NULL};
    outgoing.body = body ? g_bytes_get_data(body, &outgoing.size) : NULL;
    va_list arguments;
    va_start(arguments, path);
    GBytes *reply = call(uplink, outgoing, error, path, arguments);
    va_end(arguments);
    return reply;
}

json_t *uplink_json(Uplink *uplink, json_t *body, GError **error, const char *path, ...)
{
    g_autofree char *text = stored_text(body ? body : json_object());
    Outgoing outgoing = {"POST", NULL, "application/json", text, strlen(text), JSON_MILLISECONDS};
    va_list arguments;
    va_start(arguments, path);
    g_autoptr(GBytes) reply = call(uplink, outgoing, error, path, arguments);
    va_end(arguments);
    if (!reply)
        return NULL;
    json_t *json = caller_parse_json(reply);
    return json
               ? json
               : FAIL_NULL(error, ERROR_INVALID, "the reply is not JSON; is daemon-url that of a forecastd?");
}
