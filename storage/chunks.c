#include "storage/chunks.h"

#include <string.h>

/* The chunks of series ?1 that have a point at or after ?2, and one at or before ?3. None begins before ?4.
 */
#define REACHING " FROM chunks WHERE series = ?1 AND last >= ?2 AND first BETWEEN ?4 AND ?3 ORDER BY first"

static void load(Sql *sql, int64_t id, Run *run)
{
    g_auto(Query) query = QUERY(sql, WHOLE_CHUNK " FROM chunks WHERE id = ?", SQL_INT(id));
    if (query_next(&query))
        chunk_decode(&query, run);
    else
        sql_check(sql, SQLITE_CORRUPT);
}

/* `text` ends in REACHING. */
static Query query_reaching(Sql *sql, const char *text, int64_t series, Extent extent, int64_t from,
                            int64_t to)
{
    int64_t start = extent.first;
    if (from > start && extent.count > SHORT_SERIES)
        start =
            SQL_NUMBER(sql, "SELECT coalesce(max(first), ?2) FROM chunks WHERE series = ?1 AND first <= ?2",
                       SQL_INT(series), SQL_INT(from));
    return QUERY(sql, text, SQL_INT(series), SQL_INT(from), SQL_INT(to), SQL_INT(start));
}

void chunks_read(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t limit, Run *run)
{
    g_auto(Query) query = query_reaching(sql, WHOLE_CHUNK REACHING, series, extent, from, to);
    while (run->count < limit && query_next(&query) && chunk_decode(&query, run)) {
        if (run->times[0] < from)
            run_drop_front(run, run_count_before(*run, from));
    }
    run->count = times_count_until(run->times, run->count, to);
}

/* The newest chunks up to `to` that reach back to `from` and are sure to hold `at_least` points by `to`. */
static Extent survey_back(Sql *sql, int64_t series, int64_t from, int64_t to, size_t at_least)
{
    g_auto(Query) query =
        QUERY(sql, CHUNK_COLUMNS " FROM chunks WHERE series = ? AND first <= ? ORDER BY first DESC",
              SQL_INT(series), SQL_INT(to));
    size_t certain = 0, room = 0;
    int64_t start = TIME_LATEST;
    while ((certain < at_least || start > from) && query_next(&query)) {
        Extent extent = chunk_of(&query).extent;
        if (extent.last < from && certain >= at_least)
            break;
        certain += extent.last <= to ? extent.count : 1;
        room += extent.count;
        start = extent.first;
    }
    return (Extent){start, to, room};
}

void chunks_read_back(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t at_least,
                      Run *run)
{
    if (extent.count > SHORT_SERIES)
        extent = survey_back(sql, series, from, to, at_least);
    if (extent.count && run_reserve(run, extent.count, &sql->error))
        chunks_read(sql, series, extent, extent.first, to, SIZE_MAX, run);
}

int64_t chunks_reach(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to, size_t count)
{
    g_auto(Query) query = query_reaching(sql, CHUNK_COLUMNS REACHING, series, extent, from, to);
    for (size_t held = 0; query_next(&query);) {
        Extent chunk = chunk_of(&query).extent;
        held += chunk.count;
        if (held >= count)
            return MIN(chunk.last, to);
    }
    return to;
}

static void insert_pieces(ChunkBatch *batch, int64_t series, Run run, size_t piece)
{
    for (size_t start = 0; start < run.count && sql_ok(batch->sql); start += piece)
        chunk_batch_add(batch, 0, series, run_slice(run, start, MIN(start + piece, run.count)));
}

static void drop(Sql *sql, int64_t id)
{
    SQL_RUN(sql, "DELETE FROM chunks WHERE id = ?", SQL_INT(id));
}

/* Removes the newest chunks that are small beside what follows them, and appends their points to `taken`.
 * Each chunk left is full or over twice its successor, so a series has few small ones, and a point is
 * rewritten only a few times on its way into a full one. */
static void take_small_chunks(Sql *sql, int64_t series, size_t following, Run *taken)
{
    int64_t ids[16];
    size_t count = 0;
    g_auto(Query) query =
        QUERY(sql, CHUNK_COLUMNS " FROM chunks WHERE series = ? ORDER BY first DESC", SQL_INT(series));
    while (count < G_N_ELEMENTS(ids) && query_next(&query)) {
        Chunk chunk = chunk_of(&query);
        /* A bulk write's chunks count as full at any size that suits the pages. */
        size_t full = following > CHUNK_POINTS ? CHUNK_POINTS / 2 : CHUNK_POINTS;
        if (chunk.extent.count >= full || chunk.extent.count > 2 * following)
            break;
        ids[count++] = chunk.id;
        following += chunk.extent.count;
    }
    query_end(&query);
    while (count--) {
        load(sql, ids[count], taken);
        drop(sql, ids[count]);
    }
}

static void append(ChunkBatch *batch, int64_t series, bool has_chunks, Run run)
{
    Sql *sql = batch->sql;
    g_auto(Run) head = {0};
    if (has_chunks)
        take_small_chunks(sql, series, run.count, &head);
    size_t filling = MIN(run.count, (CHUNK_POINTS - head.count % CHUNK_POINTS) % CHUNK_POINTS);
    run_append(&head, run_slice(run, 0, filling), &sql->error);
    insert_pieces(batch, series, head, CHUNK_POINTS);
    for (size_t done = filling; done < run.count && sql_ok(sql);)
        done += chunk_batch_add(batch, 0, series, run_slice(run, done, run.count));
}

/* The oldest chunk with a point at or after `from` and one at or before `to`; its id is 0 if there is none.
 */
static Chunk find(Sql *sql, int64_t series, Extent extent, int64_t from, int64_t to)
{
    g_auto(Query) query = query_reaching(sql, CHUNK_COLUMNS REACHING, series, extent, from, to);
    return query_next(&query) ? chunk_of(&query) : (Chunk){0};
}

/* Returns how many of the points are new. */
static size_t merge_into(ChunkBatch *batch, int64_t series, int64_t id, Run run)
{
    Sql *sql = batch->sql;
    g_auto(Run) old = {0}, merged = {0};
    load(sql, id, &old);
    if (!old.count || !run_merge(&merged, old, run, &sql->error))
        return 0;
    if (merged.count == old.count &&
        !memcmp((void *)merged.values, (void *)old.values, old.count * sizeof(double)))
        return 0;
    /* Equal pieces, or points that trickle into a full chunk would each split off one of their own. */
    size_t pieces = (merged.count - 1) / CHUNK_POINTS + 1;
    drop(sql, id);
    insert_pieces(batch, series, merged, (merged.count - 1) / pieces + 1);
    chunk_batch_flush(batch);
    return merged.count - old.count;
}

void chunks_upsert(ChunkBatch *batch, int64_t series, Extent *extent, Run run)
{
    Sql *sql = batch->sql;
    if (run.count == 0)
        return;
    Extent old = *extent;
    extent->first = old.count ? MIN(old.first, run.times[0]) : run.times[0];
    size_t done = 0;
    while (old.count && done < run.count && run.times[done] <= old.last) {
        Chunk chunk = find(sql, series, *extent, run.times[done], TIME_LATEST);
        if (!sql_check(sql, chunk.id ? SQLITE_OK : SQLITE_CORRUPT))
            return;
        size_t end = times_count_until(run.times, run.count, chunk.extent.last);
        extent->count += merge_into(batch, series, chunk.id, run_slice(run, done, end));
        done = end;
    }
    if (done < run.count) {
        append(batch, series, old.count > 0, run_slice(run, done, run.count));
        extent->count += run.count - done;
        extent->last = run.times[run.count - 1];
    }
}

/* Takes the points from `from` to `to` out of a chunk that has others too, and keeps `whole` up to date. */
static void cut(ChunkBatch *batch, int64_t series, Extent *whole, int64_t id, int64_t from, int64_t to)
{
    Sql *sql = batch->sql;
    g_auto(Run) old = {0}, kept = {0};
    load(sql, id, &old);
    run_append(&kept, old, &sql->error);
    run_remove(&kept, from, to);
    if (kept.count >= old.count || kept.count == 0)
        return;
    chunk_batch_add(batch, id, series, kept);
    chunk_batch_flush(batch);
    whole->count -= old.count - kept.count;
    if (whole->first >= from)
        whole->first = kept.times[0];
    if (whole->last == old.times[old.count - 1])
        whole->last = kept.times[kept.count - 1];
}

void chunks_delete(ChunkBatch *batch, int64_t series, Extent *extent, int64_t from, int64_t to)
{
    Sql *sql = batch->sql;
    for (Chunk chunk = find(sql, series, *extent, from, to); chunk.id;
         chunk = find(sql, series, *extent, chunk.extent.last + 1, to)) {
        if (chunk.extent.first >= from && chunk.extent.last <= to) {
            drop(sql, chunk.id);
            extent->count -= chunk.extent.count;
        } else {
            cut(batch, series, extent, chunk.id, from, to);
        }
        if (chunk.extent.last >= to)
            break;
    }
    /* An end that is still among the deleted times went with a whole chunk. */
    if (extent->first >= from && extent->first <= to)
        extent->first = SQL_NUMBER(sql, "SELECT min(first) FROM chunks WHERE series = ?", SQL_INT(series));
    if (extent->last >= from && extent->last <= to)
        extent->last =
            SQL_NUMBER(sql, "SELECT last FROM chunks WHERE series = ? ORDER BY first DESC", SQL_INT(series));
}
