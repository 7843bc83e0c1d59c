/* GET /v1/models/{model}/forecast and /impute. Each starts on the event loop, which answers from the cache if
 * it can. Otherwise the first request with this URL and stamp computes in the pool, comes back to the loop,
 * and shares its result with the identical requests that have been parked meanwhile. One that was quick the
 * last time is computed on the loop, if it has not grown and all that it reads is in memory: that costs less
 * than the hand-offs. */
#include <gnutls/crypto.h>
#include <inttypes.h>

#include "api/endpoints.h"
#include "api/forecast_reply.h"
#include "api/server/cache.h"
#include "api/server/exchange.h"
#include "api/server/reply.h"
#include "core/base/haste.h"

#define QUICK_MICROSECONDS 400
/* New items or a backfill can make the same URL many times the work. */
#define MOST_GROWTH 2

/* The state of the request that computes. The pool fills `rendering` or `error`, and leaves `entry` alone. */
typedef struct {
    CacheEntry *entry;
    int64_t version;
    Rendering rendering;
    GError *error;
} Computation;

static void computation_free(void *data)
{
    Computation *computation = data;
    cache_entry_unref(computation->entry);
    g_free(computation);
}

static bool answer_from(Request *request, const CacheEntry *entry, GError **error)
{
    if (entry->error) {
        g_propagate_error(error, g_error_copy(entry->error));
        return false;
    }
    const char *held = request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    bool unchanged = held && (strstr(held, entry->rendering.etag) || g_str_equal(held, "*"));
    return reply_borrow(request, unchanged ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, entry->rendering.response,
                        entry->rendering.size);
}

static bool answer_after_waiting(Request *request, GError **error)
{
    return answer_from(request, request_data(request), error);
}

static bool share_result(Request *request, GError **error)
{
    Computation *computation = request_data(request);
    CacheEntry *entry = computation->entry;
    entry->rendering = computation->rendering;
    entry->error = computation->error;
    entry->maker = NULL;
    cache_finish(request->api->cache, entry);
    for (GSList *waiter = entry->waiters; waiter; waiter = waiter->next)
        request_resume(waiter->data, LANE_LOOP, answer_after_waiting);
    g_clear_slist(&entry->waiters, NULL);
    return answer_from(request, entry, error);
}

static bool share_refusal(Request *request, GError **error)
{
    Computation *computation = request_data(request);
    computation->error = g_steal_pointer(error);
    return share_result(request, error);
}

/* Sets the whole reply, and returns a reference to its body. */
static GBytes *answer(Request *request, int64_t version, ForecastStamp *stamp, GError **error)
{
    ForecastParams params;
    g_auto(ServedForecast) served = {0};
    bool imputes = request->route->endpoint == &impute_get_endpoint;
    if (!forecast_params_read(request, version, imputes, &params, error) ||
        !forecast_serve(request, version, &params, &served, error))
        return NULL;
    ForecastSource source = {.model = request_name(request),
                             .version = served.version,
                             .kind = served.kind,
                             .warning = served.warning};
    GBytes *body = forecast_render(request, served.forecast, &params, &source, error);
    if (!body)
        return NULL;
    *stamp = served.stamp;
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    reply_bytes(request, MHD_HTTP_OK, format_content_type(params.format), g_bytes_ref(body));
    return body;
}

static bool answer_afresh(Request *request, GError **error)
{
    int64_t version;
    ForecastStamp stamp;
    g_autoptr(GBytes) body =
        forecast_version_read(request, &version, error) ? answer(request, version, &stamp, error) : NULL;
    return body != NULL;
}

/* A tag made from the bytes outlives restarts, and writes that leave this forecast as it was. GnuTLS hashes
 * with the processor's own instructions, which GLib does not. */
static bool make_etag(GBytes *body, char etag[ETAG_SIZE])
{
    uint64_t digest[4];
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, g_bytes_get_data(body, NULL), g_bytes_get_size(body), digest) !=
        0)
        return false;
    g_snprintf(etag, ETAG_SIZE, "\"%016" PRIx64 "%016" PRIx64 "\"", digest[0], digest[1]);
    return true;
}

static bool render(Request *request, GError **error)
{
    Computation *computation = request_data(request);
    Rendering *rendering = &computation->rendering;
    int64_t start = g_get_monotonic_time();
    size_t load = haste_load();
    g_autoptr(GBytes) body = answer(request, computation->version, &rendering->stamp, error);
    if (!body || !haste_allows(true, error))
        return false;

    if (!make_etag(body, rendering->etag))
        return FAIL(error, ERROR_INTERNAL, "the reply could not be hashed");
    reply_header(request, MHD_HTTP_HEADER_ETAG, "%s", rendering->etag);
    rendering->response = reply_detach(request, &rendering->size);
    rendering->quick_load = g_get_monotonic_time() - start <= QUICK_MICROSECONDS ? haste_load() - load : 0;
    return rendering->response || FAIL(error, ERROR_UNAVAILABLE, "there is no memory for the reply");
}

static bool compute(Request *request, GError **error G_GNUC_UNUSED)
{
    Computation *computation = request_data(request);
    render(request, &computation->error);
    account_settle(&request->account, computation->rendering.size);
    return request_move(request, LANE_LOOP, share_result);
}

static bool begin_computation(Request *request, CacheEntry *entry, int64_t version, GError **error)
{
    Computation *computation = g_new(Computation, 1);
    *computation = (Computation){.entry = entry, .version = version};
    entry->maker = request;
    request_set_data(request, computation, computation_free);
    if (entry->earlier_load &&
        request_try_at_once(request, LANE_FORECAST, render, MOST_GROWTH * entry->earlier_load))
        return share_result(request, error);
    request->if_refused = share_refusal;
    return request_move(request, LANE_FORECAST, compute);
}

/* A kept response has its encoding and its CORS headers built in. NULL if it has neither. */
static char *variant_key(const Request *request)
{
    if (!request->takes_gzip && !request->named_origin)
        return NULL;
    return g_strconcat(request->takes_gzip ? "gzip " : " ",
                       request->named_origin ? request->named_origin : "", " ", request->target, NULL);
}

static bool get_forecast(Request *request, GError **error)
{
    int64_t version;
    if (!forecast_version_read(request, &version, error))
        return false;

    /* Its leads count from the clock, so no two replies are the same. */
    if (g_strcmp0(request_param(request, "format"), "prometheus") == 0)
        return request_move(request, LANE_FORECAST, answer_afresh);

    Cache *cache = request->api->cache;
    g_autofree char *variant = variant_key(request);
    const char *key = variant ? variant : request->target;
    ForecastStamp stamp;
    CacheEntry *entry = NULL;
    if (service_forecast_stamp(request_service(request), request_name(request), version, &stamp))
        entry = cache_find(cache, key, &stamp);
    else
        stamp = (ForecastStamp){.version_id = -1}; /* matches no request that comes later */

    if (!entry)
        return request_may_wait(request, error) &&
               begin_computation(request, cache_begin(cache, key, &stamp), version, error);
    request_set_data(request, entry, cache_entry_unref);
    if (entry->rendering.response)
        return answer_from(request, entry, error);
    if (!request_may_wait(request, error))
        return false;
    entry->maker->serves_others = true;
    request_park(request);
    entry->waiters = g_slist_prepend(entry->waiters, request);
    return true;
}

const Endpoint forecast_get_endpoint = {
    .handle = get_forecast,
    .lane = LANE_LOOP,
    .params = NAMES(MODEL_FORECAST_PARAMS),
    .repeatable = NAMES(SERIES_REPEATABLE, FORECAST_REPEATABLE),
};
const Endpoint impute_get_endpoint = {
    .handle = get_forecast,
    .lane = LANE_LOOP,
    .params = NAMES(IMPUTE_PARAMS),
    .repeatable = NAMES(IMPUTE_REPEATABLE),
};
