/* Deletes points from many series, each at most once, in few statements. Private to storage/, and for the
 * writer alone. The mirror is changed at once, and the file by eraser_finish at the latest. */
#pragma once

#include "storage/chunk_scan.h"
#include "storage/log.h"

typedef struct {
    Log *log;
    ChunkScan scan;
    ChunkBatch batch;
    Run points;                     /* scratch */
    GPtrArray *shortened;           /* series whose rows are yet to be saved */
    int64_t gone_first, gone_count; /* a run of ids whose rows and chunks are yet to be deleted */
} Eraser;

void eraser_begin(Eraser *eraser, Log *log);
void eraser_finish(Eraser *eraser);

/* Returns how many points were deleted. */
size_t eraser_delete(Eraser *eraser, StoredSeries *series, int64_t from, int64_t to);
/* Deletes a series from the file alone. */
void eraser_drop(Eraser *eraser, int64_t series);
