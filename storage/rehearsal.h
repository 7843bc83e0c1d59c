/* Whether storage would take a post. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/store.h"

/* Fails as writing these points, documents or attributes would. Stores and creates nothing. */
bool store_rehearse_post(Store *store, const char *dataset, const Snapshot *table, GError **error);
