/* Writing, listing and deleting points. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/filter.h"
#include "storage/store.h"

/* Upserts the table's series, creating the dataset if need be. The first table with times decides whether
 * the dataset counts steps, and gives it its zone unless one was set; a later one of the other kind is
 * ERROR_CONFLICT, as is a field of numbers for one of categories or the reverse. `reading`, unless NULL, is a
 * JSON object that is merged, key by key at every depth, into what the dataset remembers of its tables.
 */
bool store_write_points(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                        GError **error);

typedef struct {
    const char *item, *field;
    int64_t time;
} PointKey;

/* At most `limit` points, by item, field and time, that come after `after` (NULL for the first page). */
Snapshot *store_list_points(Store *store, const char *dataset, const Filter *filter, const PointKey *after,
                            size_t limit, bool *more, GError **error);

bool store_delete_points(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                         GError **error);
