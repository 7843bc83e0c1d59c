#include "api/formats/forecast_body.h"

#include <math.h>

#include "api/formats/decimal.h"
#include "api/formats/rows.h"
#include "core/base/memory.h"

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

static bool asks_for_event(const ForecastQuery *query)
{
    return !isnan(query->above) || !isnan(query->below);
}

char *quantile_column_name(double level)
{
    char name[1 + DECIMAL_TEXT_SIZE] = "p";
    return g_strndup(name, 1 + decimal_write_rounded(100 * level, 14, 0, name + 1));
}

static char **flat_columns(const ForecastQuery *query)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_add_many(names, "item", "field", NULL);
    if (query->by)
        g_strv_builder_add(names, "group");
    g_strv_builder_add_many(names, "time", "actual", "mean", NULL);
    for (size_t i = 0; i < query->level_count; i++) {
        g_autofree char *name = quantile_column_name(query->levels[i]);
        g_strv_builder_add(names, name);
    }
    if (asks_for_event(query))
        g_strv_builder_add_many(names, "probability", "probability_by", NULL);
    for (size_t i = 0; i < query->samples; i++) {
        g_autofree char *name = g_strdup_printf("sample_%zu", i + 1);
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static void start_row(Rows *rows, const ForecastEntry *entry, const ForecastQuery *query, int64_t time,
                      double actual)
{
    rows_text(rows, entry->item);
    rows_text(rows, entry->field);
    if (entry->category)
        rows_text(rows, entry->category);
    else if (query->by)
        rows_number(rows, entry->number, output_exact);
    rows_time(rows, time);
    rows_number(rows, actual, output_exact);
}

static void write_actual(Rows *rows, const ForecastEntry *entry, const ForecastQuery *query, size_t t)
{
    start_row(rows, entry, query, entry->history_times[t], entry->history_values[t]);
    while (rows->next)
        rows_null(rows);
}

static void write_step(Rows *rows, const ForecastEntry *entry, const ForecastQuery *query, size_t t)
{
    start_row(rows, entry, query, entry->times[t], NAN);
    rows_number(rows, entry->mean[t], output_rounded);
    for (size_t i = 0; i < query->level_count; i++)
        rows_number(rows, entry->quantiles[i * entry->steps + t], output_rounded);
    if (asks_for_event(query)) {
        rows_number(rows, entry->probability ? entry->probability[t] : NAN, output_rounded);
        rows_number(rows, entry->probability ? entry->probability_by[t] : NAN, output_rounded);
    }
    for (size_t i = 0; i < query->samples; i++)
        rows_number(rows, entry->samples ? entry->samples[i * entry->steps + t] : NAN, output_rounded);
}

static void write_by_series(Rows *rows, const Forecast *forecast, const ForecastQuery *query)
{
    for (size_t e = 0; e < forecast->count; e++) {
        const ForecastEntry *entry = &forecast->entries[e];
        for (size_t t = 0; t < entry->history_count; t++)
            write_actual(rows, entry, query, t);
        for (size_t t = 0; t < entry->steps; t++)
            write_step(rows, entry, query, t);
    }
}

typedef struct {
    int64_t time;
    uint32_t entry, index; /* the index counts through the history, and on through the steps */
} RowPlace;

static int compare_places(const void *left, const void *right)
{
    const RowPlace *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->entry != b->entry ? (int)a->entry - (int)b->entry : (int)a->index - (int)b->index;
}

/* Grafana splits a flat table into series only if the whole table is in time order. */
static void write_by_time(Rows *rows, const Forecast *forecast, const ForecastQuery *query,
                          const ForecastRange *range)
{
    size_t most = 0, count = 0;
    for (size_t e = 0; e < forecast->count; e++)
        most += forecast->entries[e].history_count + forecast->entries[e].steps;
    g_autofree RowPlace *places = TRY_NEW(RowPlace, most, NULL);
    if (!places) {
        rows->output.failed = true;
        return;
    }
    for (size_t e = 0; e < forecast->count; e++) {
        const ForecastEntry *entry = &forecast->entries[e];
        ForecastWindow window = forecast_window(entry, range);
        for (size_t t = window.history_first; t < window.history_end; t++)
            places[count++] = (RowPlace){entry->history_times[t], e, t};
        for (size_t t = window.first; t < window.end; t++)
            places[count++] = (RowPlace){entry->times[t], e, entry->history_count + t};
    }
    qsort(places, count, sizeof *places, compare_places);
    for (const RowPlace *place = places; place < places + count; place++) {
        const ForecastEntry *entry = &forecast->entries[place->entry];
        if (place->index < entry->history_count)
            write_actual(rows, entry, query, place->index);
        else
            write_step(rows, entry, query, place->index - entry->history_count);
    }
}

GBytes *forecast_body(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                      Format format, GError **error)
{
    if (format == FORMAT_JSON)
        return nested_body(forecast, query, source, error);
    g_auto(GStrv) columns = flat_columns(query);
    Rows rows = rows_begin(format, &forecast->timeline, (const char *const *)columns);
    if (source->range)
        write_by_time(&rows, forecast, query, source->range);
    else
        write_by_series(&rows, forecast, query);
    return rows_finish(&rows, error);
}
