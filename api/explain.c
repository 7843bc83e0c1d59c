/* GET /v1/models/{model}/explain */
#include "api/endpoints.h"
#include "api/forecast_query.h"
#include "api/reply.h"
#include "service/forecasts.h"

static bool get_explanation(Request *request, GError **error)
{
    int64_t version;
    ForecastParams params;
    if (!forecast_version_read(request, &version, error) ||
        !forecast_params_read(request, version, false, &params, error))
        return false;
    size_t next;
    json_t *explanation = service_explain(request_service(request), request_name(request), version,
                                          &params.query, &next, error);
    if (!explanation)
        return false;
    if (next)
        reply_next_page(request, "offset", "%zu", next);
    return reply_json(request, 200, explanation);
}

const Endpoint explain_get_endpoint = {
    .handle = get_explanation,
    .lane = LANE_FORECAST,
    .params = NAMES("horizon", "as_of", "version", "offset", "limit"),
    .repeatable = NAMES("item", "field"),
};
