/* The `data` of a chunk of n points depends on its `encoding`:
 *   0  n times (int64), then n values (float64)
 *   1  n values (float64), at times evenly spaced from `first` to `last`
 *   2  as 0, and 3 as 1, but with the values as in packing.c
 * Its `checksum` is the CRC-32 of `first` and `last` (int64), with packed values also of `count` and
 * `encoding` (int64), and then of `data`. */
#include "storage/chunk_rows.h"

#include <libdeflate.h>
#include <string.h>

#include "storage/packing.h"

/* The bits of an encoding. */
enum { ENCODING_EVEN = 1, ENCODING_PACKED = 2 };

/* What a page of SQLite's has for rows, and the most that a row takes there beside its `data`. */
#define PAGE_ROOM 4088
#define BYTES_BESIDE_DATA 48

/* A statement that cannot abort keeps no journal of its own. A failure rolls back the transaction anyway. */
#define INSERT(rows) \
    "INSERT OR FAIL INTO chunks (id, series, first, last, count, encoding, data, checksum) VALUES " rows
#define REWRITE \
    "UPDATE OR FAIL chunks SET first = ?3, last = ?4, count = ?5, encoding = ?6, data = ?7, checksum = ?8 " \
    "WHERE id = ?1"
#define ROW "(?,?,?,?,?,?,?,?)"

Chunk chunk_of(const Query *query)
{
    return (Chunk){query_int(query, 0), {query_int(query, 1), query_int(query, 2), query_int(query, 3)}};
}

static uint64_t even_step(Extent extent)
{
    return extent.count > 1 ? ((uint64_t)extent.last - (uint64_t)extent.first) / (extent.count - 1) : 0;
}

/* The size of a packing does not settle its count. */
static uint32_t checksum(Extent extent, int64_t encoding, const void *data, size_t size)
{
    const int64_t facts[] = {extent.first, extent.last, (int64_t)extent.count, encoding};
    size_t covered = encoding & ENCODING_PACKED ? sizeof facts : 2 * sizeof *facts;
    return libdeflate_crc32(libdeflate_crc32(0, facts, covered), data, size);
}

static bool decode_values(int64_t encoding, const char *data, size_t size, size_t count, double *values)
{
    if (encoding & ENCODING_PACKED)
        return packing_decode(data, size, count, values);
    if (size != count * sizeof *values)
        return false;
    memcpy(values, data, size);
    return true;
}

bool chunk_decode(const Query *query, Run *run)
{
    Chunk chunk = chunk_of(query);
    int64_t encoding = query_int(query, 4);
    size_t size, count = chunk.extent.count;
    size_t time_bytes = encoding & ENCODING_EVEN ? 0 : count * sizeof *run->times;
    const char *data = query_blob(query, 5, &size);
    if ((encoding & ~(ENCODING_EVEN | ENCODING_PACKED)) || count == 0 || count > CHUNK_POINTS ||
        size <= time_bytes || !query_agrees(query, 6, checksum(chunk.extent, encoding, data, size)))
        return sql_check(query->sql, SQLITE_CORRUPT);
    if (!run_reserve(run, run->count + count, &query->sql->error))
        return false;
    if (!decode_values(encoding, data + time_bytes, size - time_bytes, count, run->values + run->count))
        return sql_check(query->sql, SQLITE_CORRUPT);
    int64_t *times = run->times + run->count;
    if (encoding & ENCODING_EVEN) {
        uint64_t time = chunk.extent.first, step = even_step(chunk.extent);
        for (size_t i = 0; i < count; i++, time += step)
            times[i] = (int64_t)time;
    } else {
        memcpy(times, data, time_bytes);
    }
    run->count += count;
    return true;
}

static bool is_even(Run run)
{
    uint64_t step = run.count > 1 ? (uint64_t)run.times[1] - (uint64_t)run.times[0] : 0, uneven = 0;
    for (size_t i = 2; i < run.count; i++)
        uneven |= ((uint64_t)run.times[i] - (uint64_t)run.times[i - 1]) ^ step;
    return !uneven;
}

void chunk_batch_begin(ChunkBatch *batch, Sql *sql)
{
    batch->sql = sql;
    batch->count = batch->used = 0;
    batch->rewrites = false;
}

void chunk_batch_flush(ChunkBatch *batch)
{
    if (batch->count == SQL_BATCH_ROWS && !batch->rewrites)
        sql_run(batch->sql, INSERT(SQL_BATCH(ROW)), batch->values);
    else
        for (const SqlValue *row = batch->values; row < batch->values + batch->count * CHUNK_VALUES;
             row += CHUNK_VALUES)
            sql_run(batch->sql, row->integer ? REWRITE : INSERT(ROW), row);
    chunk_batch_begin(batch, batch->sql);
}

/* A row that fits a page is never split between two, so one of just over half a page wastes the rest. Gives
 * the size at which one more would fit, if that is worth having more chunks, or else 0. */
static size_t tighter_size(size_t size)
{
    size_t fit = PAGE_ROOM / (size + BYTES_BESIDE_DATA), tighter = PAGE_ROOM / (fit + 1) - BYTES_BESIDE_DATA;
    return fit > 0 && fit < 4 && (fit + 1) * tighter > fit * (size + size / 8) ? tighter : 0;
}

size_t chunk_batch_add(ChunkBatch *batch, int64_t id, int64_t series, Run run)
{
    bool may_shorten = run.count > CHUNK_POINTS;
    run.count = MIN(run.count, CHUNK_POINTS);
    g_assert(run.count > 0 && run.times && run.values);
    if (batch->count == SQL_BATCH_ROWS || batch->used + LARGEST_CHUNK_BYTES > sizeof batch->data)
        chunk_batch_flush(batch);
    char *data = batch->data + batch->used;
    bool even = is_even(run);
    size_t time_bytes = even ? 0 : run.count * sizeof *run.times, plain = run.count * sizeof *run.values;
    memcpy(data, run.times, time_bytes);
    size_t packed = packing_encode(run.values, run.count, data + time_bytes);
    if (!packed)
        memcpy(data + time_bytes, run.values, plain);
    else if (may_shorten && even && tighter_size(packed))
        packed = packing_shorten(data, &run.count, tighter_size(packed));
    size_t size = time_bytes + (packed ? packed : plain);
    int64_t encoding = (even ? ENCODING_EVEN : 0) | (packed ? ENCODING_PACKED : 0);
    Extent extent = extent_of(run);
    const SqlValue row[CHUNK_VALUES] = {id ? SQL_INT(id) : SQL_TEXT(NULL),
                                        SQL_INT(series),
                                        SQL_INT(extent.first),
                                        SQL_INT(extent.last),
                                        SQL_INT(run.count),
                                        SQL_INT(encoding),
                                        SQL_BLOB(data, size),
                                        SQL_INT(checksum(extent, encoding, data, size))};
    memcpy(batch->values + batch->count++ * CHUNK_VALUES, row, sizeof row);
    batch->used += size;
    batch->rewrites |= id != 0;
    return run.count;
}
