/* How points reach the disk. Small writes go to an append-only log, one row a write however many series it
 * touches, and to their series' tails in the mirror. Folding moves a tail into chunks; once a round of folds
 * has passed over every tail, the rows from before the round are deleted.
 *
 * Private to storage/, and for the writer alone. Failures stick to `sql`. */
#pragma once

#include "storage/mirror.h"

typedef struct {
    int64_t last_id;
    size_t rows, points;
} LogSize;

typedef struct {
    LogSize size;
    bool holds_deleted; /* points that were deleted since the last round began */
    bool folding;
    LogSize round; /* the size when the round began */
    size_t done;   /* how many of `waiting` the round has passed */
} LogState;

typedef struct {
    Sql *sql;
    Mirror *mirror;
    size_t fold_points;
    LogState now, next; /* as in the mirror */
    GArray *waiting;    /* the ids of the series that had a tail when the round began */
} Log;

/* Fills the tails of a freshly loaded mirror. */
void log_replay(Log *log, int64_t last_folded);

void log_write(Log *log, Dataset *dataset, const Snapshot *table);
/* Moves the tail, and `newer` over it, into the chunks. The caller flushes the batch and saves the series'
 * row. */
void log_fold_series(Log *log, ChunkBatch *batch, StoredSeries *series, Run newer);

bool log_wants_folding(const Log *log);
/* Begins a round or goes on with it, until it ends or the monotonic clock passes `deadline`. It must be alone
 * in its transaction. */
void log_fold(Log *log, int64_t deadline);
