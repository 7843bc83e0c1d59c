/* A series' points at rest, in chunks that do not overlap. Private to storage/; failures stick to `sql`. */
#pragma once

#include "storage/chunk_rows.h"

/* `extent` is that of all the series' chunks. */

/* Appends to `run` the points from `from` to `to`, until it holds `limit` of them or a few more. */
void chunks_read(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t limit, Run *run);
/* As chunks_read, reaching back before `from` until `run` holds `at_least` points or more. */
void chunks_read_back(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t at_least,
                      Run *run);

/* The time by which the chunks from `from` on hold about `count` points, or `to` if that is earlier. They
 * hold at least one by then. */
int64_t chunks_reach(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t count);

/* These keep `extent` up to date. The batch must hold no chunk of the series, and may do so afterwards. */
void chunks_upsert(ChunkBatch *batch, int64_t series, Extent *extent, Run run);
/* The series must have a point outside the span. */
void chunks_delete(ChunkBatch *batch, int64_t series, Extent *extent, int64_t from, int64_t to);
