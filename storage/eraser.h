/* Deletes points from many series, each at most once, in few statements. Private to storage/, and for the
 * writer alone. The mirror is changed at once, and the file by eraser_finish at the latest. */
#pragma once

#include "storage/chunk_scan.h"
#include "storage/log.h"

/* Series with consecutive ids whose rows are to be changed alike, or without points, deleted. */
typedef struct {
    int64_t first, count;
    Extent chunks;
    int64_t folded;
} SeriesRun;

typedef struct {
    Log *log;
    ChunkScan scan;
    ChunkBatch batch;
    SeriesRun waiting;
} Eraser;

void eraser_begin(Eraser *eraser, Log *log);
void eraser_finish(Eraser *eraser);

/* Returns how many points were deleted. */
size_t eraser_delete(Eraser *eraser, StoredSeries *series, int64_t from, int64_t to);
/* Deletes a series from the file alone. */
void eraser_drop(Eraser *eraser, int64_t series);
