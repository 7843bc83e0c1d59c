/* Made-up data, and training and forecasting on it without a daemon. Anything unexpected fails the test. */
#pragma once

#include "core/base/random.h"
#include "core/compose/forecast.h"
#include "core/compose/train.h"
#include "core/series/panel.h"
#include "tests/support/check.h"

#define COUNTS_STEPS ((Timeline){.counts_steps = true})

/* Adds a series with values[k] at first + k * spacing, leaving out NaNs. Returns it, valid until the next
 * add. */
Series *add_series(Snapshot *snapshot, const char *item, const char *field, int64_t first, int64_t spacing,
                   const double *values, size_t count);
/* Documents must be added in order of time. Each has the embedding {value, 1}. */
void add_document(Snapshot *snapshot, const char *item, int64_t time, int64_t about, float value);

/* A wave of this period and height around `level`, plus normal noise. For g_free. */
double *make_wave(Random *random, size_t count, double level, size_t period, double height, double noise);
/* A walk from 0 with unit steps. For g_free. */
double *make_walk(Random *random, size_t count);

/* `keys` are the members of a spec without braces or dataset, with ' for ". */
Spec *try_spec(const char *keys, GError **error);
bool try_training(const char *keys, const Snapshot *snapshot, const Version *active, Trained *trained,
                  GError **error);
Version *train_on(const char *keys, const Snapshot *snapshot);
/* As a training would lay it out. The panel borrows `layout`, which this fills. */
Panel *lay_panel(const Snapshot *snapshot, const char *keys, Layout *layout);

/* The deciles 0.1, 0.5 and 0.9 of every series. */
ForecastQuery usual_query(void);
/* Reads from the snapshot only what the forecast selects, as storage would. */
Forecast *try_forecast(const Version *version, const Snapshot *snapshot, const ForecastQuery *query,
                       GError **error);
Forecast *forecast_from(const Version *version, const Snapshot *snapshot, const ForecastQuery *query);
/* With usual_query. */
Forecast *forecast_all(const Version *version, const Snapshot *snapshot);

static inline double quantile_at(const ForecastEntry *entry, size_t level, size_t step)
{
    return entry->quantiles[level * entry->steps + step];
}

/* From the first quantile to the third. */
static inline double band_width(const ForecastEntry *entry, size_t step)
{
    return quantile_at(entry, 2, step) - quantile_at(entry, 0, step);
}
