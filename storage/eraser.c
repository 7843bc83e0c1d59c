#include "storage/eraser.h"

#include "storage/rows.h"

/* Little is put off, so that a caller can keep to a deadline. */
#define MOST_WAITING (16 * SQL_BATCH_ROWS)

void eraser_begin(Eraser *eraser, Log *log)
{
    *eraser = (Eraser){.log = log, .scan.query.sql = log->sql, .shortened = g_ptr_array_new()};
    chunk_batch_begin(&eraser->batch, log->sql);
}

static void delete_gone(Eraser *eraser)
{
    if (eraser->gone_count == 0)
        return;
    const SqlValue *ids =
        SQL_VALUES(SQL_INT(eraser->gone_first), SQL_INT(eraser->gone_first + eraser->gone_count - 1));
    sql_run(eraser->log->sql, "DELETE FROM chunks WHERE series BETWEEN ? AND ?", ids);
    sql_run(eraser->log->sql, "DELETE FROM series WHERE id BETWEEN ? AND ?", ids);
    eraser->gone_count = 0;
}

static void save_shortened(Eraser *eraser)
{
    rows_save_many_series(eraser->log->sql, eraser->shortened);
    g_ptr_array_set_size(eraser->shortened, 0);
}

void eraser_finish(Eraser *eraser)
{
    chunk_scan_end(&eraser->scan);
    chunk_batch_flush(&eraser->batch);
    save_shortened(eraser);
    delete_gone(eraser);
    g_ptr_array_unref(eraser->shortened);
    run_clear(&eraser->points);
}

void eraser_drop(Eraser *eraser, int64_t series)
{
    if (series != eraser->gone_first + eraser->gone_count || eraser->gone_count == MOST_WAITING)
        delete_gone(eraser);
    if (eraser->gone_count++ == 0)
        eraser->gone_first = series;
}

/* For a series with a point outside the span. False, with nothing done, unless it is one short chunk. */
static bool cut_short(Eraser *eraser, StoredSeries *series, int64_t from, int64_t to)
{
    Extent *extent = &series->next.chunks;
    Run *points = &eraser->points;
    points->count = 0;
    int64_t id =
        extent->count <= SHORT_SERIES ? chunk_scan_read(&eraser->scan, series->id, extent->count, points) : 0;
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
    g_ptr_array_add(eraser->shortened, series);
    if (eraser->shortened->len == MOST_WAITING)
        save_shortened(eraser);
    return before - chunks->count;
}
