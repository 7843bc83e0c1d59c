#include "storage/chunk_scan.h"

/* Passing over more series or points than these costs more than a search. */
#define LONGEST_STRIDE 4
#define MOST_PASSED_POINTS 512
#define SERIES_COLUMN 7

void chunk_scan_end(ChunkScan *scan)
{
    query_end(&scan->query);
    run_clear(&scan->points);
}

static void seek(Query *query, int64_t series)
{
    query_end(query);
    *query = QUERY(query->sql, WHOLE_CHUNK ", series FROM chunks WHERE series >= ? ORDER BY series, first",
                   SQL_INT(series));
}

/* Moves to the next chunk of a series that must have one. A long series may lie in the way. */
static bool advance(ChunkScan *scan, int64_t series)
{
    Query *query = &scan->query;
    for (size_t passed = 0;
         query_next(query) && (scan->series = query_int(query, SERIES_COLUMN)) <= series;) {
        if (scan->series == series)
            return true;
        passed += chunk_of(query).extent.count;
        if (passed > MOST_PASSED_POINTS)
            seek(query, series);
    }
    return sql_check(query->sql, SQLITE_CORRUPT);
}

int64_t chunk_scan_read(ChunkScan *scan, int64_t series, size_t count)
{
    Run *run = &scan->points;
    run->count = 0;
    Query *query = &scan->query;
    if (!query->statement || series <= scan->series || series > scan->series + LONGEST_STRIDE)
        seek(query, series);
    size_t chunks = 0;
    while (run->count < count && advance(scan, series) && chunk_decode(query, run))
        chunks++;
    return chunks == 1 && sql_ok(query->sql) ? query_int(query, 0) : 0;
}
