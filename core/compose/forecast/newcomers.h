/* Items that have attributes but no point of any target yet, and the series that are forecast in their place.
 * Only an item that the query names is one: a row of attributes may as well be of a shop that has closed, and
 * must not add to the totals. Private to core/compose. */
#pragma once

#include "core/compose/forecast/request.h"

/* Fills the request's `blanks`. */
bool newcomers_list(ForecastRequest *request, const Catalog *catalog, GHashTable *channels, GError **error);
/* Moves the series of new items from the request's `wanted` to its `newcomers`, and fills its `peers`. */
bool newcomers_find_peers(ForecastRequest *request, const Catalog *catalog, GError **error);
