/* As much of InfluxDB's API as its writers use. A database or a bucket is a dataset. */
#include "api/endpoints.h"
#include "api/feeds/delivery.h"
#include "api/feeds/line_protocol.h"
#include "api/formats/sheet.h"
#include "api/routes.h"
#include "api/server/reply.h"
#include "storage/datasets.h"

#define LONGEST_FORM 4096
#define CREATE_DATABASE "^\\s*CREATE\\s+DATABASE\\s+(\"?)([^\"\\s;]+)\\1[\\s;]*$"
#define SHOW_DATABASES "^\\s*SHOW\\s+DATABASES[\\s;]*$"

/* Clients take an answer without this for a proxy's. */
static void claim_version(Request *request)
{
    reply_header(request, "X-Influxdb-Version", "forecastd-" PACKAGE_VERSION);
}

static bool write_lines(Request *request, const char *parameter, GError **error)
{
    const char *named = request_param(request, parameter);
    if (!named)
        return FAIL(error, ERROR_INVALID, "name the dataset with the query parameter %s", parameter);
    /* A bucket may be DATABASE/RETENTION_POLICY. */
    g_autofree char *dataset = g_strndup(named, strcspn(named, "/"));
    int64_t unit, now = g_get_real_time();
    if (!routes_check_name(dataset, error) ||
        !line_protocol_unit(request_param(request, "precision"), &unit, error))
        return false;

    size_t size;
    const char *body = g_bytes_get_data(request_body(request), &size);
    g_auto(Output) buffer = {0};
    Cell text;
    if (!sheet_body_bytes(body, size, request_body_limit(request), &buffer, &text, error))
        return false;
    g_autoptr(FeedBatch) batch = feed_batch_new(now);
    line_protocol_read(text.text, text.length, unit, now - now % MAX(unit / 1000, 1), batch);
    return feed_deliver(request, dataset, batch, error);
}

static bool write_or_refuse(Request *request, const char *parameter, GError **error)
{
    GError *failure = NULL;
    claim_version(request);
    return write_lines(request, parameter, &failure) || feed_reply_failure(request, failure, error);
}

static bool post_write(Request *request, GError **error)
{
    return write_or_refuse(request, "db", error);
}

static bool post_write_v2(Request *request, GError **error)
{
    return write_or_refuse(request, "bucket", error);
}

/* From the URL, or else from a form. */
static char *read_statement(Request *request)
{
    size_t size;
    const char *body = g_bytes_get_data(request_body(request), &size);
    if (request_param(request, "q") || size > LONGEST_FORM)
        return g_strdup(request_param(request, "q"));
    g_autoptr(GHashTable) form = g_uri_parse_params(body, (gssize)size, "&", G_URI_PARAMS_WWW_FORM, NULL);
    return form ? g_strdup(g_hash_table_lookup(form, "q")) : NULL;
}

static bool show_databases(Request *request)
{
    g_autoptr(GPtrArray) datasets = store_datasets(request_storage(request));
    json_t *names = json_array();
    for (size_t i = 0; i < datasets->len; i++)
        json_array_append_new(names, json_pack("[s]", ((const DatasetRecord *)datasets->pdata[i])->name));
    return reply_json(request, 200,
                      json_pack("{s[{si s[{ss s[s] so}]}]}", "results", "statement_id", 0, "series", "name",
                                "databases", "columns", "name", "values", names));
}

static bool run_statement(Request *request, GError **error)
{
    g_autofree char *statement = read_statement(request);
    if (statement && g_regex_match_simple(SHOW_DATABASES, statement, G_REGEX_CASELESS, 0))
        return show_databases(request);
    g_autoptr(GRegex) create = g_regex_new(CREATE_DATABASE, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!statement || !g_regex_match(create, statement, 0, &match))
        return FAIL(error, ERROR_INVALID,
                    "q must be CREATE DATABASE NAME or SHOW DATABASES; points are read and retention is set "
                    "at /v1/datasets");
    g_autofree char *dataset = g_match_info_fetch(match, 2);
    return routes_check_name(dataset, error) &&
           store_write_feed(request_storage(request), dataset, &(Feed){0}, &(FeedOutcome){0}, error) &&
           reply_json(request, 200, json_pack("{s[{si}]}", "results", "statement_id", 0));
}

static bool post_query(Request *request, GError **error)
{
    GError *failure = NULL;
    claim_version(request);
    return run_statement(request, &failure) || feed_reply_failure(request, failure, error);
}

static bool get_ping(Request *request, GError **error G_GNUC_UNUSED)
{
    claim_version(request);
    return reply_nothing(request);
}

const Endpoint influx_write_endpoint = {.handle = post_write,
                                        .lane = LANE_WRITE,
                                        .params = NAMES("db", "precision", "rp", "consistency", "u", "p")};
const Endpoint influx_write_v2_endpoint = {
    .handle = post_write_v2, .lane = LANE_WRITE, .params = NAMES("bucket", "precision", "org", "orgID")};
const Endpoint influx_query_endpoint = {.handle = post_query,
                                        .lane = LANE_WRITE,
                                        .params =
                                            NAMES("q", "db", "rp", "epoch", "chunked", "params", "u", "p")};
const Endpoint influx_ping_endpoint = {.handle = get_ping, .lane = LANE_LOOP};
