/* GET /v1/models/{model}/explain */
#include "api/endpoints.h"
#include "api/forecast_query.h"
#include "api/server/reply.h"
#include "service/outcomes.h"

enum { USUAL_TOP = 20, MOST_TOP = 1000000 };

static bool explain_outcomes(Request *request, int64_t version, GError **error)
{
    for (size_t place = 0; request_param_name(request, place); place++)
        if (!g_strv_contains(NAMES("item", "top", "version"), request_param_name(request, place)))
            return FAIL(error, ERROR_INVALID,
                        "%s is for forecasts; the explanation of an outcome takes item, top and version",
                        request_param_name(request, place));
    size_t top = USUAL_TOP;
    if (!request_size(request, "top", 1, MOST_TOP, &top, error))
        return false;
    json_t *explanation = service_explain_outcomes(request_service(request), request_name(request), version,
                                                   request_params(request, "item"), top, error);
    return explanation && reply_json(request, 200, explanation);
}

static bool get_explanation(Request *request, GError **error)
{
    int64_t version;
    ForecastParams params;
    bool is_outcome;
    if (!forecast_version_read(request, &version, error) ||
        !service_has_label(request_service(request), request_name(request), version, &is_outcome, error))
        return false;
    if (is_outcome)
        return explain_outcomes(request, version, error);
    if (request_param(request, "top"))
        return FAIL(error, ERROR_INVALID, "top is for models that classify or regress; leave it out");
    if (!forecast_params_read(request, version, false, &params, error))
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
    .params = NAMES("horizon", "as_of", "version", "offset", "limit", "top"),
    .repeatable = NAMES(SERIES_REPEATABLE),
};
