/* Which series a query names, and which of them share an entry. Private to core/compose. */
#pragma once

#include "core/compose/forecast/request.h"

/* Fills the request's `wanted`, in the order of the reply and with their groups. Those of new items are among
 * them. `channels` is from layout_index_channels. */
bool forecast_choose_series(ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                            GError **error);
