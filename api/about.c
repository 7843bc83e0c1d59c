/* What the daemon says of itself to anyone: the probes, the list of calls, and the reference. */
#include <string.h>

#include "api/embed.h"
#include "api/endpoints.h"
#include "api/page.h"
#include "api/routes.h"
#include "api/server/reply.h"

EMBED_TEXT(openapi_text, "openapi.yaml");

static bool reply_constant(Request *request, const char *media_type, const char *text)
{
    return reply_bytes(request, 200, media_type, g_bytes_new_static(text, strlen(text)));
}

/* The server starts after the store and the service, and answers 503 to everything once it is stopping. So
 * while it can answer a probe at all, it is both alive and ready. */
static bool get_probe(Request *request, GError **error G_GNUC_UNUSED)
{
    return reply_constant(request, MEDIA_JSON, "{\"status\":\"ok\"}\n");
}

static bool get_openapi(Request *request, GError **error G_GNUC_UNUSED)
{
    return reply_constant(request, "application/yaml", openapi_text);
}

static bool get_index(Request *request, GError **error G_GNUC_UNUSED)
{
    reply_header(request, "Vary", "Accept");
    if (page_is_wanted(request))
        return page_reply(request);
    GString *text = g_string_new(PACKAGE_STRING ". The calls below are described in /openapi.yaml.\n\n");
    for (const Route *route = routes; route < routes + route_count; route++)
        g_string_append_printf(text, "%-6s %s\n", route->method, route->path);
    return reply_bytes(request, 200, MEDIA_TEXT, g_string_free_to_bytes(text));
}

const Endpoint health_get_endpoint = {.handle = get_probe, .lane = LANE_LOOP};
const Endpoint ready_get_endpoint = {.handle = get_probe, .lane = LANE_LOOP};
const Endpoint openapi_get_endpoint = {.handle = get_openapi, .lane = LANE_LOOP};
const Endpoint index_get_endpoint = {.handle = get_index, .lane = LANE_LOOP};
