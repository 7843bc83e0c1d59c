#include "api/guard.h"

#include <string.h>

#include "api/exchange.h"

void guard_set_token(Guard *guard, const char *token)
{
    *guard = (Guard){0};
    g_strlcpy(guard->token, token ? token : "", sizeof guard->token);
}

/* The time taken depends on the length of what was presented, and on nothing else. */
static bool is_the_token(const Guard *guard, const char *presented)
{
    size_t length = strlen(presented);
    if (length > TOKEN_MAX_LENGTH)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i <= length; i++)
        difference |= presented[i] ^ guard->token[i];
    return difference == 0;
}

/* What follows the scheme; NULL if the header has another. */
static const char *credentials_of(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);
    if (!authorization || g_ascii_strncasecmp(authorization, scheme, length) != 0)
        return NULL;
    return authorization + length + strspn(authorization + length, " ");
}

static bool admit_password(const Guard *guard, const char *encoded, GError **error)
{
    size_t size;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);
    g_autofree char *pair = g_strndup((const char *)bytes, size);
    const char *colon = strchr(pair, ':');
    return (colon && is_the_token(guard, colon + 1)) ||
           FAIL(error, ERROR_UNAUTHORIZED, "the password is wrong: it must be the token");
}

/* InfluxDB's clients have only the schemes Token and Basic. */
static bool admit_token(const Guard *guard, const char *authorization, GError **error)
{
    const char *basic = credentials_of(authorization, "Basic ");
    if (basic)
        return admit_password(guard, basic, error);
    const char *presented = credentials_of(authorization, "Bearer ");
    presented = presented ? presented : credentials_of(authorization, "Token ");
    if (!presented)
        return FAIL(error, ERROR_UNAUTHORIZED, "this call needs the header \"Authorization: Bearer TOKEN\"");
    return is_the_token(guard, presented) || FAIL(error, ERROR_UNAUTHORIZED, "the bearer token is wrong");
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

static bool comes_from_another_page(const Request *request, const char *host)
{
    const char *origin = request_header(request, "Origin");
    if (origin) {
        const char *authority = strstr(origin, "://");
        return !authority || !host || g_ascii_strcasecmp(authority + strlen("://"), host) != 0;
    }
    /* Images, scripts and frames are fetched without an Origin. Following a link is the user's own act. */
    const char *site = request_header(request, "Sec-Fetch-Site");
    return site && g_str_has_suffix(site, "-site") &&
           g_strcmp0(request_header(request, "Sec-Fetch-Dest"), "document") != 0;
}

bool guard_admit(const Guard *guard, const Request *request, GError **error)
{
    const char *authorization = request_header(request, "Authorization");
    if (guard->token[0] && !admit_token(guard, authorization, error))
        return false;
    /* A browser that a proxy has asked for the password sends it again for any page. */
    if (guard->token[0] && !credentials_of(authorization, "Basic "))
        return true;

    const char *host = request_header(request, "Host");
    if (!guard->token[0] && host && !is_beyond_rebinding(host))
        return FAIL(error, ERROR_FORBIDDEN,
                    "without a token the daemon answers only to localhost or its address, not to the Host "
                    "\"%s\"; use one of those, or set a token",
                    host);
    if (!request->named_origin && comes_from_another_page(request, host))
        return FAIL(
            error, ERROR_FORBIDDEN,
            "a web page of another origin may not call the daemon, unless the setting cors-origins names it");
    return true;
}
