#include "api/forecast_reply.h"

#include "api/formats/forecast_chart.h"
#include "api/server/reply.h"
#include "service/surroundings.h"

static bool reaches_back(const Request *request, const ForecastParams *params)
{
    return params->has_range && request_param(request, "from") && !request_param(request, "history");
}

bool forecast_serve(Request *request, int64_t version, ForecastParams *params, ServedForecast *served,
                    GError **error)
{
    Service *service = request_service(request);
    const char *model = request_name(request);
    if ((reaches_back(request, params) &&
         !service_reach_back(service, model, version, params->range.from, &params->query, error)) ||
        !service_forecast(service, model, version, &params->query, served, error))
        return false;
    if (params->query.imputes && params->format == FORMAT_SVG)
        service_surround_imputed(service, model, &params->query, served);
    return true;
}

static GBytes *render_gauges(Request *request, const Forecast *forecast, const ForecastParams *params,
                             const ForecastSource *source, GError **error)
{
    g_autoptr(Snapshot) attributes = NULL;
    if (source->model &&
        !(attributes = service_model_attributes(request_service(request), source->model, source->version,
                                                params->query.items, error)))
        return NULL;
    GaugeOptions options = params->gauges;
    options.model = source->model;
    options.attributes = attributes;
    options.now = g_get_real_time();
    return forecast_gauges(forecast, &params->query, &options, error);
}

/* Whether the limit on history has cost an entry some of the range. */
static bool lacks_actuals(const Request *request, const Forecast *forecast, const ForecastParams *params)
{
    for (size_t e = 0; reaches_back(request, params) && e < forecast->count; e++)
        if (forecast->entries[e].history_count == FORECAST_MAX_HISTORY &&
            forecast->entries[e].history_times[0] > params->range.from)
            return true;
    return false;
}

GBytes *forecast_render(Request *request, const Forecast *forecast, const ForecastParams *params,
                        const ForecastSource *source, GError **error)
{
    ForecastSource shown = *source;
    shown.range = params->has_range ? &params->range : NULL;
    g_autofree char *cut = NULL;
    if (lacks_actuals(request, forecast, params))
        cut = g_strdup_printf("%s%sonly the last %d actuals of a series are given; as_of "
                              "moves them back, and the dataset's /points has them all",
                              source->warning ? source->warning : "", source->warning ? "; " : "",
                              FORECAST_MAX_HISTORY);
    shown.warning = cut ? cut : source->warning;
    json_auto_t *warnings = json_pack("[s*]", shown.warning);
    json_array_extend(warnings, json_object_get(source->read_as, "warnings"));
    reply_warnings(request, warnings);
    if (forecast->sample_groups > 1)
        reply_header(request, "Forecastd-Sample-Groups", "%zu", forecast->sample_groups);
    if (forecast->more)
        reply_next_page(request, "offset", "%zu", params->query.offset + params->query.limit);
    if (params->format == FORMAT_PROMETHEUS)
        return render_gauges(request, forecast, params, source, error);
    if (params->format == FORMAT_SVG) {
        reply_header(request, "Content-Security-Policy", CHART_POLICY);
        return forecast_chart(forecast, &params->query, &shown, params->chooses_history, error);
    }
    return forecast_body(forecast, &params->query, &shown, params->format, error);
}

bool forecast_reply(Request *request, const Forecast *forecast, const ForecastParams *params,
                    const ForecastSource *source, GError **error)
{
    GBytes *body = forecast_render(request, forecast, params, source, error);
    return body && reply_bytes(request, 200, format_content_type(params->format), body);
}
