/* A chunk as a row of its table. Private to storage/; failures stick to `sql`. */
#pragma once

#include "storage/run.h"
#include "storage/sql.h"

/* A full chunk whose values are not packed fills its pages almost exactly. */
#define CHUNK_POINTS 1000

/* So short a series has few chunks, and passing over them costs less than a search. */
#define SHORT_SERIES 128

/* What a chunk holds, or those of a series together. The times mean nothing if `count` is 0. */
typedef struct {
    int64_t first, last;
    size_t count;
} Extent;

/* `run` is not empty. */
static inline Extent extent_of(Run run)
{
    return (Extent){run.times[0], run.times[run.count - 1], run.count};
}

typedef struct {
    int64_t id;
    Extent extent;
} Chunk;

#define CHUNK_COLUMNS "SELECT id, first, last, count"
#define WHOLE_CHUNK CHUNK_COLUMNS ", encoding, data, checksum"

/* Of a row that begins with CHUNK_COLUMNS. */
Chunk chunk_of(const Query *query);
/* Appends the points of a row that begins with WHOLE_CHUNK. */
bool chunk_decode(const Query *query, Run *run);

#define CHUNK_VALUES 8
#define LARGEST_CHUNK_BYTES (CHUNK_POINTS * (sizeof(int64_t) + sizeof(double)))

/* Chunks that wait to be written by one statement. No query sees them until it is flushed. */
typedef struct {
    Sql *sql;
    size_t count, used;
    bool rewrites;
    SqlValue values[SQL_BATCH_ROWS * CHUNK_VALUES];
    char data[2 * LARGEST_CHUNK_BYTES]; /* [used] */
} ChunkBatch;

void chunk_batch_begin(ChunkBatch *batch, Sql *sql);
/* Copies `run` as the chunk `id`, or with 0 as a new one. Of a run that is too long for a chunk it takes the
 * first points, more than half as many as a chunk can hold. Gives how many it took. */
size_t chunk_batch_add(ChunkBatch *batch, int64_t id, int64_t series, Run run);
void chunk_batch_flush(ChunkBatch *batch);
