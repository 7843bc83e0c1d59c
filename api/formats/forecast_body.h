/* A forecast as the body of a reply; docs/data.md shows the three forms. Pure, and safe on any thread. */
#pragma once

#include "api/formats/forecast_rows.h"

/* What made the forecast, and how much of it is wanted. */
typedef struct {
    const char *model; /* NULL leaves out the model and the version */
    int64_t version;
    const char *kind;
    const json_t *read_as;      /* of what was posted; NULL for none */
    const char *warning;        /* may be NULL */
    const ForecastRange *range; /* the times to show; NULL for all */
} ForecastSource;

/* As JSON, rows or CSV. `query` is the one that `forecast` answers. NULL with ERROR_TOO_LARGE if memory runs
 * out. */
GBytes *forecast_body(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                      Format format, GError **error);
