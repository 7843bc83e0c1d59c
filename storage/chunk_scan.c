#include "storage/chunk_scan.h"

/* Passing over more series than this costs more than a search. */
#define LONGEST_STRIDE 4
#define SERIES_COLUMN 7

void chunk_scan_end(ChunkScan *scan)
{
    query_end(&scan->query);
    run_clear(&scan->points);
}

/* Moves to the next chunk of a series that must have one. */
static bool advance(ChunkScan *scan, int64_t series)
{
    while (query_next(&scan->query) && (scan->series = query_int(&scan->query, SERIES_COLUMN)) <= series)
        if (scan->series == series)
            return true;
    return sql_check(scan->query.sql, SQLITE_CORRUPT);
}

int64_t chunk_scan_read(ChunkScan *scan, int64_t series, size_t count)
{
    Run *run = &scan->points;
    run->count = 0;
    Query *query = &scan->query;
    if (!query->statement || series <= scan->series || series > scan->series + LONGEST_STRIDE) {
        query_end(query);
        *query =
            QUERY(query->sql, WHOLE_CHUNK ", series FROM chunks WHERE series >= ? ORDER BY series, first",
                  SQL_INT(series));
    }
    size_t chunks = 0;
    while (run->count < count && advance(scan, series) && chunk_decode(query, run))
        chunks++;
    return chunks == 1 && sql_ok(query->sql) ? query_int(query, 0) : 0;
}
