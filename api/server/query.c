/* The query string of a request: checked once against its endpoint, then read by name. */
#include "api/server/exchange.h"

#include <math.h>

#include "core/series/spacing.h"

/* The request and the headers of its reply, where a next page's link repeats the URL, share 32 KB. */
#define TARGET_MAX_BYTES 12288

static bool lists(const char *const *names, const char *name)
{
    const char *dot = strchr(name, '.');
    g_autofree char *group = dot ? g_strdup_printf("%.*s.NAME", (int)(dot - name), name) : NULL;
    return names && g_strv_contains(names, group ? group : name);
}

static bool refuse_unknown(const Endpoint *endpoint, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const char *const *both[] = {endpoint->repeatable, endpoint->params};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        for (const char *const *each = both[i]; each && *each; each++)
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", *each);
    return FAIL(error, ERROR_INVALID, "unknown query parameter \"%s\"; this call takes %s", name,
                known->len ? known->str : "none");
}

static bool add_param(Request *request, const char *name, const char *value, GError **error)
{
    const Endpoint *endpoint = request->route->endpoint;
    if (!lists(endpoint->repeatable, name)) {
        if (!lists(endpoint->params, name))
            return refuse_unknown(endpoint, name, error);
        if (request_param(request, name))
            return FAIL(error, ERROR_INVALID, "the query parameter \"%s\" can be given only once", name);
    }
    request->params[request->param_count++] = (Param){name, value};
    return true;
}

/* In place. False unless it comes to UTF-8 without NUL. */
static bool decode(char *text)
{
    return g_utf8_validate_len(text, MHD_http_unescape(g_strdelimit(text, "+", ' ')), NULL);
}

bool request_read_query(Request *request, GError **error)
{
    const char *mark = strchr(request->target, '?');
    if (!mark)
        return true;
    if (strlen(request->target) > TARGET_MAX_BYTES)
        return FAIL(error, ERROR_INVALID, "the URL is longer than %d bytes; ask for fewer things at a time",
                    TARGET_MAX_BYTES);
    request->pairs = g_strsplit(mark + 1, "&", -1);
    request->params = g_new(Param, g_strv_length(request->pairs));
    for (char **pair = request->pairs; *pair; pair++) {
        char *name = *pair, *value = strchrnul(name, '=');
        if (!*name)
            continue;
        if (*value)
            *value++ = '\0';
        if (!decode(name) || !decode(value))
            return FAIL(error, ERROR_INVALID,
                        "the query parameter \"%s\" must be percent-encoded UTF-8 text without NUL", name);
        if (!add_param(request, name, value, error))
            return false;
    }
    return true;
}

const char *request_param(const Request *request, const char *name)
{
    for (size_t i = 0; i < request->param_count; i++)
        if (g_str_equal(request->params[i].name, name))
            return request->params[i].value;
    return NULL;
}

const char *request_param_name(const Request *request, size_t place)
{
    return place < request->param_count ? request->params[place].name : NULL;
}

/* Frees `memory` when the request ends. */
static void *lend(Request *request, void *memory)
{
    if (!request->lent)
        request->lent = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(request->lent, memory);
    return memory;
}

const char *const *request_params(Request *request, const char *name)
{
    if (!request_param(request, name))
        return NULL;
    const char **values = g_new0(const char *, request->param_count + 1);
    for (size_t i = 0, count = 0; i < request->param_count; i++)
        if (g_str_equal(request->params[i].name, name))
            values[count++] = request->params[i].value;
    return lend(request, values);
}

bool request_size(const Request *request, const char *name, size_t min, size_t max, size_t *value,
                  GError **error)
{
    const char *text = request_param(request, name);
    guint64 number;
    if (!text)
        return true;
    if (!g_ascii_string_to_unsigned(text, 10, min, max, &number, NULL))
        return FAIL(error, ERROR_INVALID, "%s must be a whole number from %zu to %zu, not \"%s\"", name, min,
                    max, text);
    *value = number;
    return true;
}

bool request_number(const Request *request, const char *name, double *value, GError **error)
{
    const char *text = request_param(request, name);
    if (!text)
        return true;
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return FAIL(error, ERROR_INVALID, "%s must be a finite number, not \"%s\"", name, text);
    *value = number;
    return true;
}

bool request_flag(const Request *request, const char *name, bool *value, GError **error)
{
    const char *text = request_param(request, name);
    if (!text)
        return true;
    /* Python's libraries write True and False. */
    if (!*text || g_str_equal(text, "1") || g_ascii_strcasecmp(text, "true") == 0)
        *value = true;
    else if (g_str_equal(text, "0") || g_ascii_strcasecmp(text, "false") == 0)
        *value = false;
    else
        return FAIL(error, ERROR_INVALID, "%s must be true or false, not \"%s\"", name, text);
    return true;
}

bool request_choice(const Request *request, const char *name, const char *const *choices, int *value,
                    GError **error)
{
    const char *text = request_param(request, name);
    if (!text)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], text)) {
            *value = i;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return FAIL(error, ERROR_INVALID, "%s must be one of %s, not \"%s\"", name, list, text);
}

bool request_period(const Request *request, const char *name, Period *value, GError **error)
{
    const char *text = request_param(request, name);
    if (!text || period_parse(text, value, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

/* Overwrites `text`. */
static bool parse_time(char *text, const char *name, const Timeline *timeline, int64_t *value, GError **error)
{
    /* A time pasted from a reply into a URL has the + of its offset decoded to a space. */
    char *space = strrchr(text, ' ');
    if (space && memchr(text, ':', space - text) && g_ascii_isdigit(space[1]))
        *space = '+';
    if (timeline_parse(timeline, text, value, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

bool request_time(const Request *request, const char *name, const Timeline *timeline, int64_t *value,
                  GError **error)
{
    g_autofree char *text = g_strdup(request_param(request, name));
    return !text || parse_time(text, name, timeline, value, error);
}

bool request_times(Request *request, const char *name, const Timeline *timeline, const int64_t **times,
                   size_t *count, GError **error)
{
    const char *const *values = request_params(request, name);
    if (!values)
        return true;
    g_autofree char *list = g_strjoinv(",", (char **)values);
    g_auto(GStrv) texts = g_strsplit(list, ",", -1);
    size_t given = g_strv_length(texts);
    if (given == 0)
        return FAIL(error, ERROR_INVALID, "%s is empty; give one or more times", name);
    int64_t *parsed = lend(request, g_new(int64_t, given));
    for (size_t t = 0; t < given; t++)
        if (!parse_time(g_strstrip(texts[t]), name, timeline, &parsed[t], error))
            return false;
    integers_sort(parsed, given);
    *times = parsed;
    *count = 1;
    for (size_t t = 1; t < given; t++)
        if (parsed[t] != parsed[*count - 1])
            parsed[(*count)++] = parsed[t];
    return true;
}
