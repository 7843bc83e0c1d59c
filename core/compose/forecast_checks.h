/* The queries that a version cannot answer, each with its remedy. Private to core/compose. */
#pragma once

#include "core/compose/forecast_scope.h"

/* What can be told before any data is read. */
bool forecast_check_query(const Version *version, const ForecastQuery *query, GError **error);
/* For a reply of `places` times in all, and of `most_places` in any one series. */
bool forecast_check_size(const ForecastQuery *query, size_t entries, size_t places, size_t most_places,
                         GError **error);
/* What only the data tells. */
bool forecast_check_scope(const Scope *scope, GError **error);
