/* POST /v1/forecast. The pool reads the table, the request is parked while a worker trains and forecasts, and
 * the pool renders the reply. */
#include "service/instant.h"

#include "api/data.h"
#include "api/endpoints.h"
#include "api/forecast_reply.h"
#include "api/spec_query.h"

typedef struct {
    Table *table;
    Spec *spec;
    ForecastParams params;
    InstantOrder order;
} Posted;

static void posted_free(void *data)
{
    Posted *posted = data;
    forecast_free(posted->order.forecast);
    g_clear_error(&posted->order.error);
    spec_free(posted->spec);
    table_free(posted->table);
    g_free(posted);
}

static bool answer(Request *request, GError **error)
{
    Posted *posted = request_data(request);
    g_autoptr(Forecast) forecast = g_steal_pointer(&posted->order.forecast);
    json_auto_t *read_as = json_incref(posted->table->read_as);
    g_clear_pointer(&posted->table, table_free);
    if (!forecast) {
        g_propagate_error(error, g_steal_pointer(&posted->order.error));
        return false;
    }
    ForecastSource source = {.kind = posted->spec->kind->name, .read_as = read_as};
    return forecast_reply(request, forecast, &posted->params, &source, error);
}

static void resume(void *request)
{
    request_resume(request, LANE_FORECAST, answer);
}

static bool read_posted(Request *request, Posted *posted, GError **error)
{
    if (!request_param(request, "horizon"))
        return FAIL(error, ERROR_INVALID, "say how far ahead to forecast, as in ?horizon=12 or ?horizon=7d");
    posted->table = data_read_lone_table(request, error);
    if (!posted->table)
        return false;
    const Snapshot *table = posted->table->snapshot;
    if (table->series_count == 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "the table holds no values to forecast from");
    posted->spec = spec_query_read(request, table, error);
    return posted->spec && forecast_params_for_table(request, &table->timeline, &posted->params, error);
}

static bool post_forecast(Request *request, GError **error)
{
    Posted *posted = g_new0(Posted, 1);
    request_set_data(request, posted, posted_free);
    if (!read_posted(request, posted, error))
        return false;
    posted->order = (InstantOrder){.spec = posted->spec,
                                   .table = posted->table->snapshot,
                                   .query = &posted->params.query,
                                   .account = account_leave(),
                                   .done = resume,
                                   .context = request};
    request_park(request);
    return service_order_instant(request_service(request), &posted->order, error);
}

const Endpoint instant_post_endpoint = {
    .handle = post_forecast,
    .lane = LANE_FORECAST,
    .params = NAMES("horizon", POINTS_PARAMS, "kind", "lookback", "validation", "frequency", "skip_closed",
                    "aggregate", "absent", "transform", "min", "max", "train_until", "refit",
                    "budget_seconds", "seed", "params.NAME", FORECAST_PARAMS),
    .repeatable = NAMES(POINTS_REPEATABLE, "targets", "past", "known", FORECAST_REPEATABLE),
};
