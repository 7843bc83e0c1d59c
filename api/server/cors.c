#include "api/server/cors.h"

#include "api/server/exchange.h"
#include "api/server/reply.h"

#define PREFLIGHT_SECONDS 600

/* Browsers leave out the usual port. NULL if it is no origin. */
static char *spell_origin(const char *text)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || strpbrk(text, "*@?# ") ||
        strlen(g_uri_get_path(uri)) > strlen("/"))
        return NULL;
    const char *scheme = g_uri_get_scheme(uri);
    int port = g_uri_get_port(uri), usual = g_str_equal(scheme, "https") ? 443 : 80;
    g_autofree char *origin = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, g_uri_get_host(uri),
                                         port == usual ? -1 : port, "", NULL, NULL);
    return g_ascii_strdown(origin, -1);
}

char **cors_origins_parse(const char *list, GError **error)
{
    g_auto(GStrv) origins = g_strsplit(list, ",", -1);
    for (char **given = origins; *given; given++) {
        char *origin = spell_origin(g_strstrip(*given));
        if (!origin)
            return FAIL_NULL(error, ERROR_INVALID,
                             "cors-origins must name each origin, such as https://app.example.com or "
                             "http://localhost:3000, with no path or wildcard, not \"%s\"",
                             *given);
        g_free(*given);
        *given = origin;
    }
    return g_steal_pointer(&origins);
}

const char *cors_named_origin(char *const *origins, const Request *request)
{
    const char *origin = origins ? request_header(request, MHD_HTTP_HEADER_ORIGIN) : NULL;
    return origin && g_strv_contains((const char *const *)origins, origin) ? origin : NULL;
}

bool cors_is_preflight(const Request *request, const char *method)
{
    return g_str_equal(method, "OPTIONS") && request_header(request, MHD_HTTP_HEADER_ORIGIN) &&
           request_header(request, "Access-Control-Request-Method");
}

/* The same for every path, so that the page gets to see the 404 or 405 of the call itself. */
bool cors_answer_preflight(Request *request, GError **error)
{
    if (!request->named_origin)
        return FAIL(
            error, ERROR_FORBIDDEN,
            "a web page of another origin may not call the daemon, unless the setting cors-origins names it");
    reply_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
    reply_header(request, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, Content-Encoding, If-None-Match");
    reply_header(request, "Access-Control-Max-Age", "%d", PREFLIGHT_SECONDS);
    reply_nothing(request);
    return request->response || FAIL(error, ERROR_UNAVAILABLE, "there is no memory for the reply");
}

void cors_share(struct MHD_Response *response, const char *origin)
{
    MHD_add_response_header(response, MHD_HTTP_HEADER_ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    MHD_add_response_header(
        response, "Access-Control-Expose-Headers",
        "ETag, Link, Location, Retry-After, Content-Disposition, Forecastd-Warning, Forecastd-Sample-Groups");
}
