#include "storage/eraser.h"

/* Little is put off, so that a caller can keep to a deadline. */
#define LONGEST_RUN 256

void eraser_begin(Eraser *eraser, Log *log)
{
    *eraser = (Eraser){.log = log, .scan.query.sql = log->sql};
    chunk_batch_begin(&eraser->batch, log->sql);
}

static void save_run(Sql *sql, const SeriesRun *run)
{
    const SqlValue *values =
        SQL_VALUES(SQL_INT(run->first), SQL_INT(run->first + run->count - 1), SQL_INT(run->chunks.first),
                   SQL_INT(run->chunks.last), SQL_INT(run->chunks.count), SQL_INT(run->folded));
    if (run->chunks.count) {
        sql_run(sql,
                "UPDATE OR FAIL series SET first = ?3, last = ?4, count = ?5, folded = ?6 WHERE id BETWEEN "
                "?1 AND ?2",
                values);
    } else if (run->count) {
        sql_run(sql, "DELETE FROM chunks WHERE series BETWEEN ? AND ?", values);
        sql_run(sql, "DELETE FROM series WHERE id BETWEEN ? AND ?", values);
    }
}

void eraser_finish(Eraser *eraser)
{
    chunk_scan_end(&eraser->scan);
    chunk_batch_flush(&eraser->batch);
    save_run(eraser->log->sql, &eraser->waiting);
}

static void save_later(Eraser *eraser, int64_t series, Extent chunks, int64_t folded)
{
    SeriesRun *run = &eraser->waiting;
    if (series != run->first + run->count || run->count == LONGEST_RUN || folded != run->folded ||
        chunks.first != run->chunks.first || chunks.last != run->chunks.last ||
        chunks.count != run->chunks.count) {
        save_run(eraser->log->sql, run);
        *run = (SeriesRun){series, 0, chunks, folded};
    }
    run->count++;
}

void eraser_drop(Eraser *eraser, int64_t series)
{
    save_later(eraser, series, (Extent){0}, 0);
}

/* For a series with a point outside the span. False, with nothing done, unless it is one short chunk. */
static bool cut_short(Eraser *eraser, StoredSeries *series, int64_t from, int64_t to)
{
    Extent *extent = &series->next.chunks;
    Run *points = &eraser->scan.points;
    int64_t id =
        extent->count <= SHORT_SERIES ? chunk_scan_read(&eraser->scan, series->id, extent->count) : 0;
    if (!id)
        return false;
    run_remove(points, from, to);
    if (sql_check(eraser->log->sql, points->count ? SQLITE_OK : SQLITE_CORRUPT) &&
        points->count < extent->count) {
        chunk_batch_add(&eraser->batch, id, series->id, *points);
        *extent = extent_of(*points);
    }
    return true;
}

size_t eraser_delete(Eraser *eraser, StoredSeries *series, int64_t from, int64_t to)
{
    Extent whole = series_extent(&series->next), *chunks = &series->next.chunks;
    if (from > to || whole.last < from || whole.first > to)
        return 0;
    mirror_stage_series(eraser->log->mirror, series);
    if (series->next.tail.count) {
        /* The scan would not be sure to see what is folded. */
        chunk_scan_end(&eraser->scan);
        log_fold_series(eraser->log, &eraser->batch, series, (Run){0});
        chunk_batch_flush(&eraser->batch);
    }
    size_t before = chunks->count;
    if (from <= chunks->first && to >= chunks->last) {
        *chunks = (Extent){0};
        eraser_drop(eraser, series->id);
        return before;
    }
    if (!cut_short(eraser, series, from, to))
        chunks_delete(&eraser->batch, series->id, chunks, from, to);
    save_later(eraser, series->id, *chunks, series->next.folded);
    return before - chunks->count;
}
