#include "api/forecast_reply.h"

#include "api/reply.h"

#define WARNING_HEADER "Forecastd-Warning"
/* Proxies allow a reply's headers about 4 KB. */
#define WARNING_BYTES 3000

/* The flat formats have no place for them in the body. Each is a JSON string in ASCII, as it quotes the
 * request. */
static void add_warnings(Request *request, const json_t *warnings)
{
    size_t count = json_array_size(warnings), bytes = 0;
    for (size_t i = 0; i < count; i++) {
        char text[WARNING_BYTES];
        size_t length =
            json_dumpb(json_array_get(warnings, i), text, sizeof text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        bytes += length + sizeof WARNING_HEADER;
        if (bytes > WARNING_BYTES) {
            reply_header(request, WARNING_HEADER, "\"%zu more; format=json has them all\"", count - i);
            return;
        }
        reply_header(request, WARNING_HEADER, "%.*s", (int)length, text);
    }
}

GBytes *forecast_render(Request *request, const Forecast *forecast, const ForecastParams *params,
                        const ForecastSource *source, GError **error)
{
    json_auto_t *warnings = json_pack("[s*]", source->warning);
    json_array_extend(warnings, json_object_get(source->read_as, "warnings"));
    add_warnings(request, warnings);
    if (forecast->sample_groups > 1)
        reply_header(request, "Forecastd-Sample-Groups", "%zu", forecast->sample_groups);
    if (forecast->more)
        reply_next_page(request, "offset", "%zu", params->query.offset + params->query.limit);
    return forecast_body(forecast, &params->query, source, params->format, error);
}

bool forecast_reply(Request *request, const Forecast *forecast, const ForecastParams *params,
                    const ForecastSource *source, GError **error)
{
    GBytes *body = forecast_render(request, forecast, params, source, error);
    return body && reply_bytes(request, 200, format_content_type(params->format), body);
}
