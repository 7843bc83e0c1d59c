/* A fixed run of writes of every kind, and a description of all that a store holds. */
#pragma once

#include "tests/storage/fixture.h"

typedef enum {
    STEP_SMALL_TABLE,
    STEP_LARGE_TABLE,
    STEP_FEED,
    STEP_DOCUMENTS,
    STEP_ATTRIBUTES,
    STEP_OVERWRITE,
    STEP_FOLD,
    STEP_MODEL,
    STEP_TRAINING,
    STEP_PROVISIONAL,
    STEP_PROMOTION,
    STEP_PIN,
    STEP_LATER_TABLE,
    STEP_DELETE_DOCUMENTS,
    STEP_DELETE_ATTRIBUTES,
    STEP_RETENTION,
    STEP_DELETE_POINTS,
    STEP_DELETE_DATASET,
    STEP_COUNT
} WorkStep;

/* In order, on an empty store. Each but the fold changes the description. */
bool workload_step(Store *store, WorkStep step, GError **error);
/* Both what is read from the file and what memory says of it. NULL if a read fails. */
char *workload_describe(Store *store, GError **error);

/* Writes `count` documents, or items with an attribute, each a KB or more long, to the dataset "d". */
bool workload_documents(Store *store, size_t count, GError **error);
bool workload_attributes(Store *store, size_t count, GError **error);
