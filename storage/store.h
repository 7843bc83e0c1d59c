/* The data directory: one SQLite file, one writer at a time, and a catalog of it in memory.
 *
 * These rules hold for every header in storage/. Calls are safe on any thread and block, so the event loop
 * makes only those marked "never blocks". A write is all or nothing, shares its commit with the writes of
 * other threads, and returns once it is durable. A read sees one commit, and every write that has returned.
 * Any write may fail with ERROR_NO_SPACE; a deletion that a full disk has no room for is made in several
 * commits. Arguments are borrowed; results belong to the caller. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

#define STORE_FILE "forecastd.db"
#define STORE_SPARE_FILE "forecastd.spare"
#define STORE_MOST_SERIES 2000000

typedef struct Store Store;

/* A zero takes the default. */
typedef struct {
    uint64_t reserve_bytes; /* free space that new data must leave on the disk; 64 MB */
    uint64_t most_bytes;    /* size of the file at which the disk counts as full; no limit */
    size_t log_points;      /* points in the log at which it is folded; 500,000. It holds four times that */
    size_t most_series;     /* in each dataset, not counting those that have ended */
    const char *embedder;   /* the name of the server's model that embeds text; the built-in embedder */
    size_t document_bytes;  /* memory for the vectors that forecasts read lately; no limit */
    size_t point_bytes;     /* likewise for the newest points of series; 16 MB */
} StoreOptions;

/* Creates the directory and the file if need be; `options` may be NULL. ERROR_CONFLICT if another daemon has
 * the directory, or if the file is another program's or a newer release's, which is left untouched. */
Store *store_open(const char *directory, const StoreOptions *options, GError **error);
/* No other call may be running. */
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)
const char *store_directory(const Store *store);

/* Called by the thread that wrote, after each commit that gives a dataset a new revision or deletes it. It
 * must be brief, and may make only the calls that never block. Once store_on_change has returned, the
 * previous callback is not running and will not run again. NULL for none. */
typedef void StoreChanged(const char *dataset, void *context);
void store_on_change(Store *store, StoreChanged *changed, void *context);

typedef struct {
    uint64_t datasets, series, points, documents;  /* `points` may count a rewritten point twice */
    uint64_t documents_waiting, documents_refused; /* as in EmbeddingState */
    uint64_t log_points, file_bytes, wal_bytes, free_bytes;
    uint64_t commits, failed_writes, points_written, folds; /* since opening */
    double commit_seconds;                                  /* since opening */
} StoreFigures;

/* Never blocks. */
StoreFigures store_figures(Store *store);

/* A consistent copy of the database, taken while writes go on: a descriptor of a file that has no name and is
 * gone once closed. -1 on failure. */
int store_backup(Store *store, uint64_t *size, GError **error);
