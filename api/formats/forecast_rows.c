#include "api/formats/forecast_rows.h"

#include <math.h>

#include "api/formats/decimal.h"
#include "api/formats/rows.h"
#include "core/base/memory.h"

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

GBytes *forecast_rows(const Forecast *forecast, const ForecastQuery *query, const ForecastRange *range,
                      Format format, GError **error)
{
    g_auto(GStrv) columns = flat_columns(query);
    Rows rows = rows_begin(format, &forecast->timeline, (const char *const *)columns);
    if (range)
        write_by_time(&rows, forecast, query, range);
    else
        write_by_series(&rows, forecast, query);
    return rows_finish(&rows, error);
}
