#include "tests/support/made_up.h"

#include <stdlib.h>

#include "core/compose/in_memory.h"
#include "core/compose/spec/resolve.h"
#include "core/tensor/blas.h"

/* As the daemon does, so that OpenBLAS keeps to the calling thread. */
__attribute__((constructor)) static void start_blas(void)
{
    if (!blas_start(NULL))
        abort();
}

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

Series *add_series(Snapshot *snapshot, const char *item, const char *field, int64_t first, int64_t spacing,
                   const double *values, size_t count)
{
    Series series = {g_strdup(item), g_strdup(field), 0, g_new(int64_t, count), g_new(double, count)};
    for (size_t k = 0; k < count; k++) {
        series.times[series.count] = first + (int64_t)k * spacing;
        series.values[series.count] = values[k];
        series.count += !isnan(values[k]);
    }
    snapshot->series = g_renew(Series, snapshot->series, snapshot->series_count + 1);
    snapshot->series[snapshot->series_count++] = series;
    qsort(snapshot->series, snapshot->series_count, sizeof series, compare_series);
    return (Series *)snapshot_find(snapshot, item, field);
}

void add_document(Snapshot *snapshot, const char *item, int64_t time, int64_t about, float value)
{
    float embedding[] = {value, 1};
    snapshot->embedding_width = G_N_ELEMENTS(embedding);
    snapshot->documents = g_renew(Document, snapshot->documents, snapshot->document_count + 1);
    snapshot->documents[snapshot->document_count++] =
        (Document){.item = g_strdup(item),
                   .time = time,
                   .about = about,
                   .embedding = g_memdup2(embedding, sizeof embedding)};
}

double *make_wave(Random *random, size_t count, double level, size_t period, double height, double noise)
{
    double *values = g_new(double, count);
    for (size_t t = 0; t < count; t++)
        values[t] = level + height * sin(2 * M_PI * (double)(t % period) / (double)period) +
                    noise * random_normal(random);
    return values;
}

double *make_walk(Random *random, size_t count)
{
    double *values = g_new0(double, count);
    for (size_t t = 1; t < count; t++)
        values[t] = values[t - 1] + random_normal(random);
    return values;
}

Spec *try_spec(const char *keys, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'dataset': 'd', %s}", keys), "'", '"');
    json_auto_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);
    return spec_parse(json, error);
}

bool try_training(const char *keys, const Snapshot *snapshot, const Version *active, Trained *trained,
                  GError **error)
{
    g_autoptr(Spec) spec = try_spec(keys, error);
    return spec && train(spec, snapshot, active, &(Work){0}, trained, error);
}

Version *train_on(const char *keys, const Snapshot *snapshot)
{
    g_auto(Trained) trained = {0};
    assert_succeeds(try_training(keys, snapshot, NULL, &trained, &error));
    return version_ref(trained.version);
}

ForecastQuery usual_query(void)
{
    static const double levels[] = {0.1, 0.5, 0.9};
    return (ForecastQuery){.levels = levels,
                           .level_count = G_N_ELEMENTS(levels),
                           .above = NAN,
                           .below = NAN,
                           .now = TIME_LATEST,
                           .limit = FORECAST_PAGE};
}

Forecast *try_forecast(const Version *version, const Snapshot *snapshot, const ForecastQuery *query,
                       GError **error)
{
    return in_memory_forecast(version, snapshot, query, error);
}

Forecast *forecast_from(const Version *version, const Snapshot *snapshot, const ForecastQuery *query)
{
    Forecast *forecast = NULL;
    assert_succeeds(forecast = try_forecast(version, snapshot, query, &error));
    return forecast;
}

Forecast *forecast_all(const Version *version, const Snapshot *snapshot)
{
    ForecastQuery query = usual_query();
    return forecast_from(version, snapshot, &query);
}

Panel *lay_panel(const Snapshot *snapshot, const char *keys, Layout *layout)
{
    g_autoptr(Spec) spec = try_spec(keys, NULL);
    Panel *panel = NULL;
    assert_succeeds(resolve_layout(spec, snapshot, layout, &error));
    assert_succeeds(panel = panel_new(snapshot, layout, &error));
    return panel;
}
