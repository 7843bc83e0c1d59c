/* GET /v1/models/{model}/predictions */
#include "api/data.h"
#include "api/endpoints.h"
#include "api/forecast_query.h"
#include "api/formats/prediction_body.h"
#include "api/server/reply.h"
#include "service/outcomes.h"

static bool get_predictions(Request *request, GError **error)
{
    int64_t version;
    ForecastParams params = {0};
    OutcomeQuery query = {.items = {request_params(request, "item"), request_param(request, "after"),
                                    .limit = DEFAULT_PAGE, .where = request_params(request, "where")}};
    if (!forecast_version_read(request, &version, error) || !forecast_levels_read(request, &params, error) ||
        !format_parse(request_param(request, "format"), &params.format, error) ||
        !request_flag(request, "all", &query.labelled_too, error) ||
        !request_size(request, "limit", 1, DEFAULT_PAGE, &query.items.limit, error))
        return false;
    query.levels = params.levels;
    query.level_count = params.query.level_count;
    g_auto(ServedPredictions) served = {0};
    if (!service_predict(request_service(request), request_name(request), version, &query, &served, error))
        return false;
    if (served.predictions->class_count && request_param(request, "quantiles"))
        return FAIL(error, ERROR_INVALID,
                    "quantiles are for regress; this model gives each class's probability");
    if (served.page.more)
        reply_next_page(request, "after", "%s", served.page.items[served.predictions->count - 1]);
    PredictionSource source = {request_name(request),
                               version_kind(served.version),
                               version_label(served.version),
                               served.number,
                               query.levels,
                               query.level_count};
    GBytes *body = prediction_body(served.predictions, &source, params.format, error);
    return body && reply_bytes(request, 200, format_content_type(params.format), body);
}

const Endpoint predictions_get_endpoint = {
    .handle = get_predictions,
    .lane = LANE_FORECAST,
    .params = NAMES("version", "quantiles", "all", "format", "after", "limit"),
    .repeatable = NAMES("item", "where"),
};
