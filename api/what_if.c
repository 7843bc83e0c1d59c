/* POST /v1/models/{model}/forecast and /impute: the GETs of those paths, with the body laid over the stored
 * data. Nothing is stored or cached. */
#include "service/what_if.h"

#include "api/data.h"
#include "api/endpoints.h"
#include "api/forecast_reply.h"
#include "api/formats/envelope.h"
#include "api/formats/mask.h"
#include "core/base/account.h"

/* The parameters of a table that do not name its columns, which the dataset remembers. */
#define TABLE_PARAMS "timezone", "time_unit", "date_order", "first_year", "decimal", "units", "duplicates"

typedef struct {
    GBytes *parts[2]; /* the points, and the documents or the mask */
    Table *points, *documents;
    Mask mask;
    Overlay overlay;
    json_t *read_as;
} Changes;

static void changes_clear(Changes *changes)
{
    for (size_t p = 0; p < G_N_ELEMENTS(changes->parts); p++)
        g_bytes_unref(changes->parts[p]);
    table_free(changes->points);
    table_free(changes->documents);
    mask_clear(&changes->mask);
    json_decref(changes->read_as);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

static const Snapshot *read_table(Request *request, const DatasetRecord *dataset, TableKind kind,
                                  Changes *changes, GError **error)
{
    bool is_points = kind == TABLE_POINTS;
    const char *key = is_points ? "points" : "documents";
    Table *table = data_read_part(request, changes->parts[!is_points], kind, dataset,
                                  NAMES(TABLE_PARAMS, "categories"), error);
    *(is_points ? &changes->points : &changes->documents) = table;
    if (!table) {
        g_prefix_error(error, "%s: ", key);
        return NULL;
    }
    json_object_set(changes->read_as, key, table->read_as);
    json_array_extend(json_object_get(changes->read_as, "warnings"),
                      json_object_get(table->read_as, "warnings"));
    return table->snapshot;
}

static bool read_parts(Request *request, const DatasetRecord *dataset, bool imputes, Changes *changes,
                       GError **error)
{
    Overlay *overlay = &changes->overlay;
    g_autofree char *charset = data_charset(request);
    if (!envelope_split(request_body(request), request_body_limit(request), charset,
                        NAMES("points", imputes ? "mask" : "documents"), changes->parts, error))
        return false;
    if (changes->parts[0] && !(overlay->points = read_table(request, dataset, TABLE_POINTS, changes, error)))
        return false;
    if (!changes->parts[1])
        return true;
    if (!imputes)
        return (overlay->documents = read_table(request, dataset, TABLE_DOCUMENTS, changes, error));
    if (!mask_read(&changes->mask, changes->parts[1], &dataset->state.timeline, error))
        return false;
    overlay->mask = (const MaskRule *)changes->mask.rules->data;
    overlay->mask_count = changes->mask.rules->len;
    return true;
}

static void add_warnings(Changes *changes, const GPtrArray *warnings)
{
    for (size_t w = 0; w < warnings->len; w++)
        json_array_append_new(json_object_get(changes->read_as, "warnings"), json_string(warnings->pdata[w]));
}

static bool read_changes(Request *request, int64_t version, bool imputes, Changes *changes, GError **error)
{
    Service *service = request_service(request);
    g_autofree char *name = service_model_dataset(service, request_name(request), version, error);
    g_autoptr(DatasetRecord) dataset = name ? store_dataset(request_storage(request), name, error) : NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    changes->read_as = json_pack("{s[]}", "warnings");
    if (!dataset || !read_parts(request, dataset, imputes, changes, error) ||
        (changes->documents && !service_embed_overlay(service, request_name(request), version,
                                                      changes->documents->snapshot, error)) ||
        !service_review_overlay(service, request_name(request), version, &changes->overlay, warnings, error))
        return false;
    add_warnings(changes, warnings);
    return true;
}

static bool answer(Request *request, bool imputes, GError **error)
{
    int64_t version;
    ForecastParams params;
    g_auto(Changes) changes = {0};
    if (!forecast_version_read(request, &version, error) ||
        !forecast_params_read(request, version, imputes, &params, error) ||
        !read_changes(request, version, imputes, &changes, error))
        return false;
    params.query.overlay = &changes.overlay;
    g_auto(ServedForecast) served = {0};
    if (!forecast_serve(request, version, &params, &served, error))
        return false;
    add_warnings(&changes, served.what_if_warnings);
    ForecastSource source = {request_name(request), served.version, served.kind, changes.read_as,
                             .warning = served.warning};
    return forecast_reply(request, served.forecast, &params, &source, error);
}

static bool answer_forecast(Request *request, GError **error)
{
    return answer(request, false, error);
}

static bool has_documents(Request *request)
{
    g_auto(Changes) changes = {0};
    g_autofree char *charset = data_charset(request);
    size_t used = account_used();
    bool is_split = envelope_split(request_body(request), request_body_limit(request), charset,
                                   NAMES("points", "documents"), changes.parts, NULL);
    account_refund(account_used() - used);
    return is_split && changes.parts[1];
}

/* A slow embedding server must not hold the threads of other forecasts. */
static bool post_forecast(Request *request, GError **error)
{
    if (service_embeds_by_server(request_service(request)) && has_documents(request))
        return request_move(request, LANE_EMBED, answer_forecast);
    return answer_forecast(request, error);
}

static bool post_impute(Request *request, GError **error)
{
    return answer(request, true, error);
}

const Endpoint forecast_post_endpoint = {
    .handle = post_forecast,
    .lane = LANE_FORECAST,
    .params = NAMES(MODEL_FORECAST_PARAMS, TABLE_PARAMS),
    .repeatable = NAMES(SERIES_REPEATABLE, "categories", FORECAST_REPEATABLE),
};
const Endpoint impute_post_endpoint = {
    .handle = post_impute,
    .lane = LANE_FORECAST,
    .params = NAMES(IMPUTE_PARAMS, TABLE_PARAMS),
    .repeatable = NAMES("categories", IMPUTE_REPEATABLE),
};
