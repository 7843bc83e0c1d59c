/* Writing, listing and deleting the attributes of items. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/filter.h"
#include "storage/store.h"

/* Upserts the table's attributes by item and name, creating the dataset if need be. `reading` is as in
 * store_write_points. */
bool store_write_attributes(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                            GError **error);

/* The attributes of at most `limit` items that come after the item `after` (NULL for the first page). */
Snapshot *store_list_attributes(Store *store, const char *dataset, const Filter *filter, const char *after,
                                size_t limit, bool *more, GError **error);

bool store_delete_attributes(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                             GError **error);
