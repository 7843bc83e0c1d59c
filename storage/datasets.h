/* Datasets: their settings and counters. A call on one that does not exist is ERROR_NOT_FOUND, unless it says
 * that it creates it. */
#pragma once

#include "core/series/period.h"
#include "storage/store.h"

typedef struct {
    /* Changes with every write, deletion and setting, before that call returns. Never 0 and never used twice,
     * even by a dataset that is deleted and made again. */
    uint64_t revision;
    uint64_t points_written; /* ever, rewrites included */
    uint64_t writes;         /* ever: posts and deletions that changed points, documents or attributes */
    Timeline timeline;
} DatasetState;

/* Never blocks. False if there is no such dataset. */
bool store_dataset_state(Store *store, const char *name, DatasetState *state);

/* The embeddings that models get from a dataset. While any of its documents came with one, they get those
 * alone. Otherwise they get what the store's embedder makes of the texts. */
typedef struct {
    const char *embedder; /* as in a Snapshot */
    size_t width;         /* 0 if there is no embedding */
    size_t embedded;
    size_t waiting, refused; /* texts that the server has yet to embed, and that it will not */
    size_t ignored;          /* texts beside users' own embeddings */
} EmbeddingState;

/* Never blocks. Zeroed if there is no such dataset. */
EmbeddingState store_embedding_state(Store *store, const char *name);

typedef struct {
    char *name;
    DatasetState state;
    bool has_times;         /* until the first point or document, it may yet count steps or not */
    Period retention;       /* a count of 0 keeps everything */
    int64_t created;        /* microseconds since 1970 */
    char *reading;          /* how its tables' columns were read, as JSON; may be NULL */
    size_t series, points;  /* `points` may count a rewritten point twice */
    size_t live_series;     /* those that have not ended */
    size_t points_over_cap; /* ever refused of feeds, for the cap on series */
    size_t documents, attributes;
    EmbeddingState embedding;
    bool has_categories; /* in any field */
} DatasetRecord;

void dataset_record_free(DatasetRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DatasetRecord, dataset_record_free)

DatasetRecord *store_dataset(Store *store, const char *name, GError **error);
/* Of DatasetRecord, by name, without their `reading`. */
GPtrArray *store_datasets(Store *store);

typedef struct {
    bool sets_zone, sets_retention; /* a setting that is not set stays as it is */
    GTimeZone *zone;                /* from a Timeline */
    Period retention;
} DatasetSettings;

/* Creates the dataset if need be. What a new retention leaves out is deleted in the same commit. */
bool store_configure_dataset(Store *store, const char *name, const DatasetSettings *settings, GError **error);
/* ERROR_CONFLICT names the models that still use it. */
bool store_delete_dataset(Store *store, const char *name, GError **error);
