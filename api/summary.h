/* Descriptions of a dataset for users. Each is a new object. */
#pragma once

#include <jansson.h>

#include "core/series/snapshot.h"
#include "storage/datasets.h"

/* Its settings, and the counts that cost nothing to tell. */
json_t *summary_brief(const DatasetRecord *dataset);
/* The frequency that these points show: a period, "irregular", or null if no series has two. */
json_t *summary_frequency(const Snapshot *points);
/* Also its items, fields, span, frequency and gaps. Reads storage. */
json_t *summary_full(Store *store, const char *name, GError **error);
