#include "api/server/guard.h"

#include <string.h>

#include "api/server/exchange.h"

/* What follows the scheme; NULL if the header has another. */
static const char *credentials_of(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);
    if (!authorization || g_ascii_strncasecmp(authorization, scheme, length) != 0)
        return NULL;
    return authorization + length + strspn(authorization + length, " ");
}

static bool identify_password(const Tokens *tokens, const char *encoded, Rights *held, GError **error)
{
    size_t size;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);
    g_autofree char *pair = g_strndup((const char *)bytes, size);
    const char *colon = strchr(pair, ':');
    *held = colon ? tokens_rights(tokens, colon + 1) : 0;
    return *held || FAIL(error, ERROR_UNAUTHORIZED, "the password is wrong: it must be the token");
}

/* InfluxDB's clients have only the schemes Token and Basic. */
static bool identify(const Tokens *tokens, const char *authorization, Rights *held, GError **error)
{
    const char *basic = credentials_of(authorization, "Basic ");
    if (basic)
        return identify_password(tokens, basic, held, error);
    const char *presented = credentials_of(authorization, "Bearer ");
    presented = presented ? presented : credentials_of(authorization, "Token ");
    if (!presented)
        return FAIL(error, ERROR_UNAUTHORIZED, "this call needs the header \"Authorization: Bearer TOKEN\"");
    *held = tokens_rights(tokens, presented);
    return *held || FAIL(error, ERROR_UNAUTHORIZED, "the bearer token is wrong");
}

static const char *describe_token(Rights held)
{
    if (held & RIGHT_WORK)
        return "this token is for workers";
    return held & RIGHT_WRITE ? "this token may read and write" : "this token may only read";
}

/* Any valid token may learn that there is no such route. */
static bool admit_token(const Tokens *tokens, const Route *route, const char *authorization, GError **error)
{
    Rights held = 0;
    if (!identify(tokens, authorization, &held, error))
        return false;
    return !route || held & route->needs ||
           FAIL(error, ERROR_FORBIDDEN, "%s, and %s %s needs a %s token", describe_token(held), route->method,
                route->path,
                route->needs == RIGHT_WORK    ? "worker"
                : route->needs == RIGHT_WRITE ? "write"
                                              : "read");
}

/* A page's author can point any name of theirs at loopback, but neither an address nor localhost. */
static bool is_beyond_rebinding(const char *host)
{
    if (host[0] == '[')
        return true;
    size_t length = strcspn(host, ":");
    return strspn(host, G_CSET_DIGITS ".") == length ||
           (length == strlen("localhost") && g_ascii_strncasecmp(host, "localhost", length) == 0);
}

/* These lead to loopback, but a browser does not count them as such, and so sends no Sec-Fetch-Site: another
 * site's <img> would look like curl. They are spelt as browsers spell them. */
static bool is_loopback_in_disguise(const char *host)
{
    return g_str_has_prefix(host, "0.0.0.0") || g_str_has_prefix(host, "[::]") ||
           g_str_has_prefix(host, "[::ffff:");
}

static bool admit_host(const char *host, GError **error)
{
    return !host || (is_beyond_rebinding(host) && !is_loopback_in_disguise(host)) ||
           FAIL(error, ERROR_FORBIDDEN,
                "without a token the daemon answers only to localhost or its address, such as 127.0.0.1, not "
                "to the Host \"%s\"; use one of those, or set a token",
                host);
}

/* The linking page cannot see the reply. But a script can navigate as well as a user, so it is for reads. */
static bool follows_link(const Request *request)
{
    return g_strcmp0(request_header(request, "Sec-Fetch-Dest"), "document") == 0 &&
           (!request->route || request->route->needs == RIGHT_READ);
}

static bool comes_from_another_page(const Request *request, const char *host)
{
    /* "same-site" is another port of the same host. Unlike Host, this also tells http from https, which a
     * proxy in between may hide from the daemon. */
    const char *site = request_header(request, "Sec-Fetch-Site");
    bool is_foreign = site && g_str_has_suffix(site, "-site");
    const char *origin = request_header(request, "Origin");
    if (origin) {
        const char *authority = strstr(origin, "://");
        return is_foreign || !authority || !host || g_ascii_strcasecmp(authority + strlen("://"), host) != 0;
    }
    /* A prefetch looks like a link, or even like a typed address. */
    if (request_header(request, "Sec-Purpose"))
        return g_strcmp0(site, "same-origin") != 0;
    /* Images, scripts and frames are fetched without an Origin. */
    return is_foreign && !follows_link(request);
}

bool guard_admit(const Tokens *tokens, const Request *request, GError **error)
{
    if (request->route && request->route->needs == RIGHT_OPEN)
        return true;
    const char *host = request_header(request, "Host");
    if (tokens_are_set(tokens)) {
        const char *authorization = request_header(request, "Authorization");
        if (!admit_token(tokens, request->route, authorization, error))
            return false;
        /* A browser that a proxy has asked for the password sends it again for any page. */
        if (!credentials_of(authorization, "Basic "))
            return true;
    } else if (!admit_host(host, error)) {
        return false;
    }
    if (!request->named_origin && comes_from_another_page(request, host))
        return FAIL(
            error, ERROR_FORBIDDEN,
            "a web page of another origin may not call the daemon, unless the setting cors-origins names it");
    return true;
}
