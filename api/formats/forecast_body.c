#include "api/formats/forecast_body.h"

#include <math.h>

#include "api/formats/output.h"

static void write_numbers(Output *output, const char *lead, const double *values, size_t count,
                          void (*write)(Output *, double))
{
    output_text(output, lead);
    output_char(output, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            output_char(output, ',');
        write(output, values[i]);
    }
    output_char(output, ']');
}

static void write_times(Output *output, const Timeline *timeline, const int64_t *times, size_t count)
{
    output_text(output, "\"time\":[");
    for (size_t i = 0; i < count; i++) {
        if (i)
            output_char(output, ',');
        output_json_time(output, timeline, times[i]);
    }
    output_char(output, ']');
}

/* values: [steps] */
static void write_estimates(Output *output, const char *lead, const double *values, ForecastWindow window)
{
    write_numbers(output, lead, values + window.first, window.end - window.first, output_rounded);
}

static void write_distribution(Output *output, const ForecastEntry *entry, ForecastWindow window,
                               const ForecastQuery *query)
{
    write_estimates(output, ",\"mean\":", entry->mean, window);
    output_text(output, ",\"quantiles\":{");
    for (size_t i = 0; i < query->level_count; i++) {
        output_text(output, i ? ",\"" : "\"");
        output_exact(output, query->levels[i]);
        write_estimates(output, "\":", entry->quantiles + i * entry->steps, window);
    }
    output_char(output, '}');
    if (!entry->samples)
        return;
    output_text(output, ",\"samples\":[");
    for (size_t i = 0; i < query->samples; i++)
        write_estimates(output, i ? "," : "", entry->samples + i * entry->steps, window);
    output_char(output, ']');
}

static void write_event(Output *output, const ForecastEntry *entry, ForecastWindow window,
                        const Timeline *timeline)
{
    write_estimates(output, ",\"probability\":", entry->probability, window);
    write_estimates(output, ",\"probability_by\":", entry->probability_by, window);
    output_text(output, ",\"first_crossing\":");
    if (entry->first_crossing < entry->steps)
        output_json_time(output, timeline, entry->times[entry->first_crossing]);
    else
        output_text(output, "null");
}

static void write_history(Output *output, const ForecastEntry *entry, ForecastWindow window,
                          const Timeline *timeline)
{
    size_t first = window.history_first, count = window.history_end - first;
    output_text(output, ",\"history\":{");
    write_times(output, timeline, count ? entry->history_times + first : NULL, count);
    write_numbers(output, ",\"value\":", count ? entry->history_values + first : NULL, count, output_exact);
    output_char(output, '}');
}

static void write_group(Output *output, const ForecastEntry *entry)
{
    output_text(output, ",\"group\":");
    if (entry->category || isnan(entry->number))
        output_json_string(output, entry->category);
    else
        output_exact(output, entry->number);
}

static void write_documents_effect(Output *output, const ForecastEntry *entry, ForecastWindow window)
{
    g_autofree double *effect = g_new(double, entry->steps);
    for (size_t step = 0; step < entry->steps; step++)
        effect[step] = entry->mean[step] - entry->mean_without[step];
    write_estimates(output, ",\"documents\":{\"effect\":", effect, window);
    write_estimates(output, ",\"mean_without\":", entry->mean_without, window);
    output_char(output, '}');
}

static void write_entry(Output *output, const ForecastEntry *entry, ForecastWindow window,
                        const ForecastQuery *query, const Timeline *timeline)
{
    output_text(output, "{\"item\":");
    output_json_string(output, entry->item);
    output_text(output, ",\"field\":");
    output_json_string(output, entry->field);
    if (query->by)
        write_group(output, entry);
    output_char(output, ',');
    write_times(output, timeline, entry->times + window.first, window.end - window.first);
    write_distribution(output, entry, window, query);
    if (entry->mean_without)
        write_documents_effect(output, entry, window);
    if (entry->probability)
        write_event(output, entry, window, timeline);
    if (query->history)
        write_history(output, entry, window, timeline);
    if (entry->is_rate)
        output_text(output, ",\"transform\":\"rate\"");
    if (entry->fallback) {
        output_text(output, ",\"fallback\":");
        output_json_string(output, entry->fallback);
    }
    output_text(output, entry->ended ? ",\"ended\":true}" : "}");
}

static int write_dumped(const char *bytes, size_t size, void *output)
{
    output_bytes(output, bytes, size);
    return 0;
}

static GBytes *nested_body(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                           GError **error)
{
    Output output = {0};
    output_char(&output, '{');
    if (source->model) {
        output_text(&output, "\"model\":");
        output_json_string(&output, source->model);
        output_text(&output, ",\"version\":");
        output_integer(&output, source->version);
        output_char(&output, ',');
    }
    output_text(&output, "\"kind\":");
    output_json_string(&output, source->kind);
    output_text(&output, ",\"frequency\":");
    output_json_string(&output, forecast->frequency);
    if (query->by) {
        output_text(&output, ",\"by\":");
        output_json_string(&output, query->by);
    }
    if (forecast->sample_groups > 1) {
        output_text(&output, ",\"sample_groups\":");
        output_integer(&output, (int64_t)forecast->sample_groups);
    }
    if (source->warning) {
        output_text(&output, ",\"warnings\":[");
        output_json_string(&output, source->warning);
        output_text(&output, "]");
    }
    if (source->read_as) {
        output_text(&output, ",\"read_as\":");
        json_dump_callback(source->read_as, write_dumped, &output, JSON_COMPACT);
    }
    output_text(&output, ",\"forecasts\":[");
    for (size_t i = 0; i < forecast->count; i++) {
        output_text(&output, i ? ",\n" : "");
        const ForecastEntry *entry = &forecast->entries[i];
        write_entry(&output, entry, forecast_window(entry, source->range), query, &forecast->timeline);
    }
    output_text(&output, "]}\n");
    return output_finish(&output, error);
}

GBytes *forecast_body(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                      Format format, GError **error)
{
    if (format == FORMAT_JSON)
        return nested_body(forecast, query, source, error);
    return forecast_rows(forecast, query, source->range, format, error);
}
