/* The actuals that lead up to a forecast. Private to core/compose. */
#pragma once

#include "core/compose/forecast/scope.h"

/* Gives the entry the history of the scope's series from `first` to before `end`. */
bool forecast_add_history(ForecastEntry *entry, const Scope *scope, size_t first, size_t end, GError **error);
