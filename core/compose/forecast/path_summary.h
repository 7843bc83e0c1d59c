/* What a forecast entry says about sample paths. Private to core/compose. */
#pragma once

#include "core/compose/forecast.h"

/* Each takes paths[entry->steps][count]. */
void summarise_samples(ForecastEntry *entry, const ForecastQuery *query, const double *paths, size_t count);
bool summarise_event(ForecastEntry *entry, const ForecastQuery *query, const double *paths, size_t count,
                     GError **error);
/* Reorders the paths, so it comes last. */
void summarise_quantiles(ForecastEntry *entry, const ForecastQuery *query, double *paths, size_t count);
