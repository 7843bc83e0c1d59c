/* A series' points at rest, in chunks that do not overlap. Private to storage/; failures stick to `sql`. */
#pragma once

#include "storage/run.h"
#include "storage/sql.h"

/* A full chunk whose values are not packed fills its pages almost exactly. */
#define CHUNK_POINTS 1000

/* What the chunks of a series hold together. The times mean nothing if `count` is 0. */
typedef struct {
    int64_t first, last;
    size_t count;
} Extent;

/* `extent` is that of all the series' chunks. */

/* Appends to `run` the points from `from` to `to`, until it holds `limit` of them or a few more. */
void chunks_read(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t limit, Run *run);
/* As chunks_read, reaching back before `from` until `run` holds `at_least` points or more. */
void chunks_read_back(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t at_least,
                      Run *run);

/* The time by which the chunks from `from` on hold about `count` points, or `to` if that is earlier. They
 * hold at least one by then. */
int64_t chunks_reach(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t count);

/* These keep `extent` up to date. */
void chunks_upsert(Sql *sql, int64_t series, Extent *extent, Run run);
void chunks_delete(Sql *sql, int64_t series, Extent *extent, int64_t from, int64_t to);
