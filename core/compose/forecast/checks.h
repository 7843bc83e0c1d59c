/* The queries that a version cannot answer, each with its remedy. Private to core/compose. */
#pragma once

#include "core/compose/forecast/scope.h"

/* What can be told before any data is read. */
bool forecast_check_query(const Version *version, const ForecastQuery *query, GError **error);
/* For a reply of `places` times in all, and of `most_places` in any one series. */
bool forecast_check_size(const ForecastQuery *query, size_t entries, size_t places, size_t most_places,
                         GError **error);
/* For what lies behind a reply, which may itself be small, as a total is. */
bool forecast_check_work(const Version *version, size_t series, size_t places, size_t paths, GError **error);
/* What only the data tells. */
bool forecast_check_scope(const Scope *scope, GError **error);
