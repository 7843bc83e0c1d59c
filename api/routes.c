#include "api/routes.h"

#include "api/endpoints.h"
#include "api/server/exchange.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-"

/* Searched in order, so the busiest comes first. */
const Route routes[] = {
    {"GET", "/v1/models/{model}/forecast", &forecast_get_endpoint, RIGHT_READ},
    {"POST", "/v1/models/{model}/forecast", &forecast_post_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}/impute", &impute_get_endpoint, RIGHT_READ},
    {"POST", "/v1/models/{model}/impute", &impute_post_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}/explain", &explain_get_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}/predictions", &predictions_get_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}/accuracy", &accuracy_get_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}/anomalies", &anomalies_get_endpoint, RIGHT_READ},
    {"POST", "/v1/forecast", &instant_post_endpoint, RIGHT_READ},

    {"POST", "/v1/datasets/{dataset}/points", &points_post_endpoint, RIGHT_WRITE},
    {"GET", "/v1/datasets/{dataset}/points", &points_get_endpoint, RIGHT_READ},
    {"DELETE", "/v1/datasets/{dataset}/points", &points_delete_endpoint, RIGHT_WRITE},
    {"POST", "/v1/datasets/{dataset}/documents", &documents_post_endpoint, RIGHT_WRITE},
    {"GET", "/v1/datasets/{dataset}/documents", &documents_get_endpoint, RIGHT_READ},
    {"DELETE", "/v1/datasets/{dataset}/documents", &documents_delete_endpoint, RIGHT_WRITE},
    {"POST", "/v1/datasets/{dataset}/attributes", &attributes_post_endpoint, RIGHT_WRITE},
    {"GET", "/v1/datasets/{dataset}/attributes", &attributes_get_endpoint, RIGHT_READ},
    {"DELETE", "/v1/datasets/{dataset}/attributes", &attributes_delete_endpoint, RIGHT_WRITE},
    {"GET", "/v1/datasets/{dataset}/features", &features_get_endpoint, RIGHT_READ},
    {"GET", "/v1/datasets", &datasets_list_endpoint, RIGHT_READ},
    {"GET", "/v1/datasets/{dataset}", &dataset_get_endpoint, RIGHT_READ},
    {"PUT", "/v1/datasets/{dataset}", &dataset_put_endpoint, RIGHT_WRITE},
    {"DELETE", "/v1/datasets/{dataset}", &dataset_delete_endpoint, RIGHT_WRITE},

    {"POST", "/v1/datasets/{dataset}/prometheus", &remote_write_endpoint, RIGHT_WRITE},
    {"POST", "/write", &influx_write_endpoint, RIGHT_WRITE},
    {"POST", "/api/v2/write", &influx_write_v2_endpoint, RIGHT_WRITE},
    {"POST", "/query", &influx_query_endpoint, RIGHT_WRITE},
    {"GET", "/ping", &influx_ping_endpoint, RIGHT_OPEN},

    {"GET", "/v1/models", &models_list_endpoint, RIGHT_READ},
    {"GET", "/v1/models/{model}", &model_get_endpoint, RIGHT_READ},
    {"PUT", "/v1/models/{model}", &model_put_endpoint, RIGHT_WRITE},
    {"DELETE", "/v1/models/{model}", &model_delete_endpoint, RIGHT_WRITE},
    {"POST", "/v1/models/{model}/train", &train_post_endpoint, RIGHT_WRITE},
    {"POST", "/v1/models/{model}/backtest", &backtest_post_endpoint, RIGHT_WRITE},
    {"GET", "/v1/models/{model}/versions", &versions_list_endpoint, RIGHT_READ},
    {"PUT", "/v1/models/{model}/active", &active_put_endpoint, RIGHT_WRITE},
    {"GET", "/v1/jobs", &jobs_list_endpoint, RIGHT_READ},
    {"GET", "/v1/jobs/{id}", &job_get_endpoint, RIGHT_READ},
    {"DELETE", "/v1/jobs/{id}", &job_delete_endpoint, RIGHT_WRITE},
    {"GET", "/v1/kinds", &kinds_list_endpoint, RIGHT_READ},

    {"GET", "/v1/workers", &workers_list_endpoint, RIGHT_READ},
    {"POST", "/v1/workers", &heartbeat_post_endpoint, RIGHT_WORK},
    {"POST", "/v1/parts/{id}/lease", &lease_post_endpoint, RIGHT_WORK},
    {"DELETE", "/v1/leases/{id}", &lease_delete_endpoint, RIGHT_WORK},
    {"GET", "/v1/leases/{id}/input", &input_get_endpoint, RIGHT_WORK},
    {"PUT", "/v1/leases/{id}/result", &result_put_endpoint, RIGHT_WORK},
    {"POST", "/v1/leases/{id}/batches", &batch_post_endpoint, RIGHT_WORK},
    {"DELETE", "/v1/batches/{id}", &batch_delete_endpoint, RIGHT_WORK},
    {"POST", "/v1/batches/{id}/turn", &turn_post_endpoint, RIGHT_WORK},
    {"POST", "/v1/batches/{id}/collect", &collect_post_endpoint, RIGHT_WORK},

    /* It takes as much disk as the database, and its free pages may hold what was deleted. */
    {"GET", "/v1/backup", &backup_get_endpoint, RIGHT_WRITE},
    {"GET", "/metrics", &metrics_get_endpoint, RIGHT_READ},
    {"GET", "/healthz", &health_get_endpoint, RIGHT_OPEN},
    {"GET", "/readyz", &ready_get_endpoint, RIGHT_OPEN},
    {"GET", "/openapi.yaml", &openapi_get_endpoint, RIGHT_OPEN},
    {"GET", "/ui/{file}", &page_file_get_endpoint, RIGHT_OPEN},
    {"GET", "/", &index_get_endpoint, RIGHT_OPEN},
};
const size_t route_count = G_N_ELEMENTS(routes);

/* What stood for the placeholder. */
typedef struct {
    const char *placeholder; /* from its opening brace on; NULL if the path has none */
    const char *text;
    size_t length;
} Capture;

/* Matches the path as it was sent: once decoded, %2F could not be told from a slash, and %00 would end it. */
static bool path_matches(const char *pattern, const char *target, Capture *capture)
{
    *capture = (Capture){0};
    while (*pattern) {
        if (*pattern == '{') {
            *capture = (Capture){pattern, target, strcspn(target, "/?")};
            if (capture->length == 0)
                return false;
            target += capture->length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *target++) {
            return false;
        }
    }
    return *target == '\0' || *target == '?';
}

static bool is_name(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    return !text[length] && length > 0 && length <= NAME_MAX_LENGTH;
}

static bool refuse_name(const char *text, size_t length, GError **error)
{
    return FAIL(error, ERROR_INVALID,
                "\"%.*s\" is not a valid name: use 1 to %d letters, digits, '_', '.' and '-'",
                (int)MIN(length, 2 * NAME_MAX_LENGTH), text, NAME_MAX_LENGTH);
}

bool routes_check_name(const char *name, GError **error)
{
    return is_name(name) || refuse_name(name, strlen(name), error);
}

static bool take_capture(Request *request, const Capture *capture, GError **error)
{
    if (!capture->placeholder)
        return true;
    int shown = MIN(capture->length, 2 * NAME_MAX_LENGTH);
    g_autofree char *text = g_uri_unescape_segment(capture->text, capture->text + capture->length, NULL);
    if (g_str_has_prefix(capture->placeholder, "{id}")) {
        if (!text || !g_ascii_string_to_signed(text, 10, 1, INT64_MAX, &request->id, NULL))
            return FAIL(error, ERROR_INVALID, "an id is a positive integer, not \"%.*s\"", shown,
                        capture->text);
        return true;
    }
    if (!text || !is_name(text))
        return refuse_name(capture->text, capture->length, error);
    g_strlcpy(request->name, text, sizeof request->name);
    return true;
}

char *routes_allowed(const char *target)
{
    GString *methods = g_string_new(NULL);
    Capture capture;
    for (const Route *route = routes; route < routes + route_count; route++)
        if (path_matches(route->path, target, &capture))
            g_string_append_printf(methods, "%s%s%s", methods->len ? ", " : "", route->method,
                                   g_str_equal(route->method, "GET") ? ", HEAD" : "");
    return g_string_free(methods, false);
}

bool routes_match(Request *request, const char *method, GError **error)
{
    const char *wanted = g_str_equal(method, "HEAD") ? "GET" : method;
    Capture capture;
    for (const Route *route = routes; route < routes + route_count; route++) {
        if (g_str_equal(route->method, wanted) && path_matches(route->path, request->target, &capture)) {
            request->route = route;
            return take_capture(request, &capture, error);
        }
    }
    g_autofree char *methods = routes_allowed(request->target);
    int length = strcspn(request->target, "?");
    if (*methods)
        return FAIL(error, ERROR_METHOD, "%.*s takes %s, not %s", length, request->target, methods, method);
    return FAIL(error, ERROR_NOT_FOUND, "there is nothing at %.*s; GET / lists the calls", length,
                request->target);
}
