/* What has been learnt from live errors. Versions that follow one another by routine retraining share a
 * vigil, which goes with the last of them. Versions are named by id. No write here changes a dataset's
 * revision or counters. */
#pragma once

#include "core/evaluate/vigil.h"
#include "core/series/grid.h"
#include "storage/store.h"

typedef struct {
    Vigil vigil;
    int64_t called;      /* when it last called for a training, on the wall clock; 0 if none is wanted */
    int64_t first, last; /* the numbers of the versions that it learns from; `last` is 0 until it has */
    int64_t seen;        /* the time of the newest point when it last learnt */
} VigilRecord;

/* One that has not been stored yet is fresh, and succeeds the model's one before. */
bool store_vigil(Store *store, int64_t version, VigilRecord *record, GError **error);

/* What a version forecasts. */
typedef struct {
    const char *dataset;
    const char *const *fields;
    const Grid *steps;
} VigilData;

/* Stores it, and its widening as holding from the first step after the data's newest point: what was forecast
 * at any moment before that stays as it was. *widened says whether that is a new widening. Does nothing if
 * the version is gone. */
bool store_put_vigil(Store *store, int64_t version, const VigilRecord *record, const VigilData *data,
                     bool *widened, GError **error);
/* The one that holds for a forecast that sees the data up to this time. */
bool store_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error);
