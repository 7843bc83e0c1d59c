/* What training and forecasts read: the catalog, which is in memory, and snapshots. */
#pragma once

#include "core/series/selection.h"
#include "storage/datasets.h"

/* The series of `items` (NULL-terminated) and of the item "", or all series if `items` is NULL. */
Catalog *store_catalog(Store *store, const char *dataset, const char *const *items, GError **error);

/* The whole catalog with exact counts, for which it reads the chunks that rewritten points fall in. */
Catalog *store_census(Store *store, const char *dataset, GError **error);

/* The time of the newest point that any item has in these fields (NULL-terminated, or NULL for all);
 * TIME_EARLIEST if there is none, or no such dataset. */
int64_t store_newest(Store *store, const char *dataset, const char *const *fields);

FieldType store_field_type(Store *store, const char *dataset, const char *field);

/* Reads only the chunks that the ranges reach.  */
Snapshot *store_snapshot(Store *store, const char *dataset, const Selection *selection, GError **error);

/* The earliest `time` of a document that is later than `after`; TIME_LATEST if there is none. */
bool store_next_document(Store *store, const char *dataset, int64_t after, int64_t *time, GError **error);
