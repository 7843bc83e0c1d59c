#include "api/forecast_query.h"

#include <math.h>
#include <stdlib.h>

#include "api/formats/forecast_chart.h"
#include "service/forecasts.h"

#define DEFAULT_QUANTILES "0.1,0.5,0.9"

static int compare_levels(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool add_level(ForecastParams *params, char *text, GError **error)
{
    char *end;
    double level = g_ascii_strtod(g_strstrip(text), &end);
    if (*end || !(level > 0 && level < 1))
        return FAIL(error, ERROR_INVALID,
                    "quantiles must be numbers between 0 and 1, such as " DEFAULT_QUANTILES ", not \"%s\"",
                    text);
    for (size_t i = 0; i < params->query.level_count; i++)
        if (params->levels[i] == level)
            return true;
    if (params->query.level_count == FORECAST_MAX_LEVELS)
        return FAIL(error, ERROR_INVALID, "at most %d quantiles can be asked for", FORECAST_MAX_LEVELS);
    params->levels[params->query.level_count++] = level;
    return true;
}

/* An empty list asks for the mean alone. */
bool forecast_levels_read(const Request *request, ForecastParams *params, GError **error)
{
    const char *list = request_param(request, "quantiles");
    const char *usual = params->format == FORMAT_SVG ? CHART_QUANTILES : DEFAULT_QUANTILES;
    g_auto(GStrv) texts = g_strsplit(list ? list : usual, ",", -1);
    for (char **text = texts; *text; text++)
        if (!add_level(params, *text, error))
            return false;
    qsort(params->levels, params->query.level_count, sizeof *params->levels, compare_levels);
    params->query.levels = params->levels;
    return true;
}

static bool read_sum(Request *request, ForecastQuery *query, GError **error)
{
    for (const char *const *over = request_params(request, "sum"); over && *over; over++) {
        if (g_str_equal(*over, "items"))
            query->sum |= SUM_ITEMS;
        else if (g_str_equal(*over, "fields"))
            query->sum |= SUM_FIELDS;
        else if (g_str_equal(*over, "time"))
            query->sum |= SUM_TIME;
        else
            return FAIL(error, ERROR_INVALID,
                        "sum must be items, fields or time, not \"%s\"; repeat it to sum over several",
                        *over);
    }
    return true;
}

static bool read_horizon(const Request *request, ForecastQuery *query, GError **error)
{
    if (!request_period(request, "horizon", &query->horizon, error))
        return false;
    if (query->horizon.count == 0 && request_param(request, "horizon"))
        return FAIL(error, ERROR_INVALID, "horizon must be at least one step");
    return true;
}

static bool read_gauges(Request *request, ForecastParams *params, GError **error)
{
    GaugeOptions *gauges = &params->gauges;
    const char *const *leads = request_params(request, "lead");
    if (params->format != FORMAT_PROMETHEUS)
        return !leads || FAIL(error, ERROR_INVALID, "lead is for format=prometheus; leave it out");
    for (const char *const *name = NAMES("samples", "history", "at", "from", "to"); *name; name++)
        if (request_param(request, *name))
            return FAIL(error, ERROR_INVALID,
                        "%s does not go with format=prometheus, whose times are chosen with lead=", *name);
    if (params->query.sum & SUM_TIME)
        return FAIL(error, ERROR_INVALID,
                    "a total over time has no lead, so sum=time does not go with format=prometheus");
    gauges->above = request_param(request, "above");
    gauges->below = request_param(request, "below");
    g_autofree char *list = leads ? g_strjoinv(",", (char **)leads) : g_strdup("");
    g_auto(GStrv) texts = g_strsplit(list, ",", -1);
    for (char **text = texts; *text; text++)
        if (!gauge_options_add_lead(gauges, g_strstrip(*text), error))
            return false;
    return true;
}

static bool read_chart(Request *request, ForecastParams *params, GError **error)
{
    ForecastQuery *query = &params->query;
    if (params->format != FORMAT_SVG)
        return true;
    if (query->samples)
        return FAIL(error, ERROR_INVALID, "format=svg draws quantiles, not samples; leave samples out");
    /* Single steps are no measure for a total over time. */
    params->chooses_history = !query->imputes && !(query->sum & SUM_TIME) &&
                              !request_param(request, "history") && !request_param(request, "from");
    if (params->chooses_history)
        query->history = CHART_HISTORY;
    query->limit = CHART_SERIES;
    return request_size(request, "limit", 1, CHART_MAX_SERIES, &query->limit, error);
}

static bool read_shared(Request *request, bool imputes, ForecastParams *params, GError **error)
{
    ForecastQuery *query = &params->query;
    *params = (ForecastParams){0};
    *query = (ForecastQuery){.has_as_of = request_param(request, "as_of") != NULL,
                             .imputes = imputes,
                             .above = NAN,
                             .below = NAN,
                             .limit = FORECAST_PAGE,
                             .from = TIME_EARLIEST,
                             .to = TIME_LATEST};
    return format_parse_for_forecast(request_param(request, "format"), &params->format, error) &&
           forecast_levels_read(request, params, error) && read_sum(request, query, error) &&
           request_size(request, "samples", 0, FORECAST_MAX_SAMPLES, &query->samples, error) &&
           request_size(request, "history", 0, FORECAST_MAX_HISTORY, &query->history, error) &&
           request_number(request, "above", &query->above, error) &&
           request_number(request, "below", &query->below, error) &&
           request_size(request, "offset", 0, INT32_MAX, &query->offset, error) &&
           request_size(request, "limit", 1, FORECAST_PAGE, &query->limit, error) &&
           read_gauges(request, params, error) && read_chart(request, params, error);
}

static bool read_times(Request *request, const Timeline *timeline, ForecastQuery *query, GError **error)
{
    if (!request_time(request, "as_of", timeline, &query->as_of, error) ||
        !request_time(request, "from", timeline, &query->from, error) ||
        !request_time(request, "to", timeline, &query->to, error) ||
        !request_times(request, "at", timeline, &query->at, &query->at_count, error))
        return false;
    if (query->at && (request_param(request, "from") || request_param(request, "to")))
        return FAIL(error, ERROR_INVALID, "give either at, or from and to");
    return query->from <= query->to || FAIL(error, ERROR_INVALID, "from is later than to: swap them");
}

bool forecast_version_read(const Request *request, int64_t *version, GError **error)
{
    size_t number = VERSION_ACTIVE;
    bool valid = request_size(request, "version", 1, INT32_MAX, &number, error);
    *version = (int64_t)number;
    return valid;
}

bool forecast_params_read(Request *request, int64_t version, bool imputes, ForecastParams *params,
                          GError **error)
{
    ForecastQuery *query = &params->query;
    if (!read_shared(request, imputes, params, error) || !read_horizon(request, query, error))
        return false;
    query->items = request_params(request, "item");
    query->fields = request_params(request, "field");
    query->where = request_params(request, "where");
    query->by = request_param(request, "by");
    if (imputes && params->format == FORMAT_PROMETHEUS)
        return FAIL(error, ERROR_INVALID, "format=prometheus is for forecasts, not for imputed values");
    params->has_range = !imputes && (request_param(request, "from") || request_param(request, "to"));
    if (!imputes && !params->has_range && !query->has_as_of && !request_param(request, "at"))
        return true;
    Timeline timeline;
    if (!service_model_timeline(request_service(request), request_name(request), version, &timeline, error) ||
        !read_times(request, &timeline, query, error))
        return false;
    params->range = (ForecastRange){query->from, query->to};
    return true;
}

bool forecast_params_for_table(Request *request, const Timeline *timeline, ForecastParams *params,
                               GError **error)
{
    return read_shared(request, false, params, error) && read_times(request, timeline, &params->query, error);
}
