/* The query string of a request: checked once against its endpoint, then read by name. */
#include "api/exchange.h"

#include <math.h>

typedef struct {
    Request *request;
    GError *error;
} Collector;

static bool lists(const char *const *names, const char *name)
{
    return names && g_strv_contains(names, name);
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

static enum MHD_Result collect(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                               size_t name_size, const char *value, size_t value_size)
{
    Collector *collector = context;
    if (name_size == 0 && value_size == 0) /* a stray & */
        return MHD_YES;
    value = value ? value : "";
    if (!g_utf8_validate_len(name, name_size, NULL) || !g_utf8_validate_len(value, value_size, NULL))
        return FAIL(&collector->error, ERROR_INVALID,
                    "the query parameter \"%s\" must be percent-encoded UTF-8 text without NUL", name);
    return add_param(collector->request, name, value, &collector->error);
}

bool request_read_query(Request *request, GError **error)
{
    int count = MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    if (count <= 0)
        return true;
    request->params = g_new(Param, count);
    Collector collector = {.request = request};
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, collect, &collector);
    if (collector.error)
        g_propagate_error(error, collector.error);
    return !collector.error;
}

const char *request_param(const Request *request, const char *name)
{
    for (size_t i = 0; i < request->param_count; i++)
        if (g_str_equal(request->params[i].name, name))
            return request->params[i].value;
    return NULL;
}

const char *const *request_params(Request *request, const char *name)
{
    if (!request_param(request, name))
        return NULL;
    const char **values = g_new0(const char *, request->param_count + 1);
    for (size_t i = 0, count = 0; i < request->param_count; i++)
        if (g_str_equal(request->params[i].name, name))
            values[count++] = request->params[i].value;
    if (!request->lent)
        request->lent = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(request->lent, values);
    return values;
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

bool request_time(const Request *request, const char *name, const Timeline *timeline, int64_t *value,
                  GError **error)
{
    g_autofree char *text = g_strdup(request_param(request, name));
    if (!text)
        return true;
    /* A time pasted from a reply into a URL has the + of its offset decoded to a space. */
    char *space = strrchr(text, ' ');
    if (space && memchr(text, ':', space - text) && g_ascii_isdigit(space[1]))
        *space = '+';
    if (timeline_parse(timeline, text, value, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}
