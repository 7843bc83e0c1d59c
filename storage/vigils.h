/* What has been learnt from each version's live errors. Versions are named by id, and take it with them. No
 * write here changes a dataset's revision or counters. */
#pragma once

#include "core/evaluate/vigil.h"
#include "storage/store.h"

typedef struct {
    Vigil vigil;
    int64_t called; /* when it last called for a training, on the wall clock; 0 for never */
} VigilRecord;

/* A version that has none yet gets a fresh one, which succeeds that of the version before. */
bool store_vigil(Store *store, int64_t version, VigilRecord *record, GError **error);
/* Stores it, and its widening as holding from just after the newest point that these fields of the dataset
 * have: what was forecast from any stored point stays as it was. *widened says whether that is a new
 * widening. Does nothing if the version is gone. */
bool store_put_vigil(Store *store, int64_t version, const VigilRecord *record, const char *dataset,
                     const char *const *fields, bool *widened, GError **error);
/* The one that holds for a forecast that sees the data up to this time. */
bool store_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error);
