/* One series of a fan chart, with its axes, as SVG elements of the classes that forecast_chart.c styles. */
#pragma once

#include "api/formats/forecast_window.h"
#include "api/formats/output.h"

typedef struct {
    const Forecast *forecast;
    const ForecastQuery *query;
    const ForecastEntry *entry;
    ForecastWindow window;
    double left, top, width, height; /* of the box that it fills, labels included */
} ChartPlot;

void chart_plot_write(Output *output, const ChartPlot *plot);

/* Band b lies between the level b and the b-th from the top. */
static inline size_t chart_band_count(const ForecastQuery *query)
{
    return query->level_count / 2;
}

/* Each band is laid over the wider ones. */
static inline double chart_band_opacity(const ForecastQuery *query)
{
    return 0.54 / (double)MAX(chart_band_count(query), 2);
}

/* The level whose line is drawn: the median's, or the only one. SIZE_MAX for the mean. */
size_t chart_line_level(const ForecastQuery *query);
