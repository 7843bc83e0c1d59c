/* Reads the chunks of many short series. Series that were posted together have ids in the order of their
 * names, so one pass over the index mostly serves them all. Private to storage/; failures stick to `sql`. */
#pragma once

#include "storage/chunk_rows.h"

/* Starts zeroed but for `query.sql`. A connection has one at a time. */
typedef struct {
    Query query;
    int64_t series; /* of the row that it stands on */
    Run points;     /* of the series that was read last; the caller may change them */
} ChunkScan;

void chunk_scan_end(ChunkScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChunkScan, chunk_scan_end)

/* Reads all of a series' chunks, which hold `count` points. Gives the id of its only chunk, or else 0. */
int64_t chunk_scan_read(ChunkScan *scan, int64_t series, size_t count);
