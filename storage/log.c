#include "storage/log.h"

#include <libdeflate.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/series/spacing.h"
#include "storage/rows.h"

/* So many points of one series are worth a chunk of their own. */
#define DIRECT_POINTS 128
/* The log's cap, as a multiple of the size at which it is folded. */
#define CAP_FACTOR 4
/* A row costs about as much to replay or delete as this many points. */
#define ROW_POINTS 8

/* A row's `entries` are these, end to end. A later entry wins over an earlier one, and over any chunk. One is
 * void if its series has no row, or has been folded up to its row. A row's `checksum` is their CRC-32. */
typedef struct {
    int64_t series, time;
    double value;
} Entry;

G_STATIC_ASSERT(sizeof(Entry) == 24);

static void replay_row(Log *log, int64_t id, const char *entries, size_t count)
{
    StoredSeries *series = NULL;
    for (size_t i = 0; i < count && sql_ok(log->sql); i++) {
        Entry entry;
        memcpy(&entry, entries + i * sizeof entry, sizeof entry);
        if (!series || series->id != entry.series)
            series = mirror_series_by_id(log->mirror, entry.series);
        if (series && id > series->next.folded)
            series_add_to_tail(series, (Run){&entry.time, &entry.value, 1, 0}, &log->sql->error);
    }
}

void log_replay(Log *log, int64_t last_folded)
{
    LogSize *size = &log->next.size;
    size->last_id = last_folded;
    g_auto(Query) query = QUERY(log->sql, "SELECT id, entries, checksum FROM log ORDER BY id");
    while (query_next(&query)) {
        int64_t id = query_int(&query, 0);
        size_t bytes;
        const char *entries = query_blob(&query, 1, &bytes);
        bool whole =
            bytes % sizeof(Entry) == 0 && query_agrees(&query, 2, libdeflate_crc32(0, entries, bytes));
        sql_check(log->sql, whole ? SQLITE_OK : SQLITE_CORRUPT);
        replay_row(log, id, entries, bytes / sizeof(Entry));
        *size = (LogSize){MAX(size->last_id, id), size->rows + 1, size->points + bytes / sizeof(Entry)};
    }
}

void log_fold_series(Log *log, ChunkBatch *batch, StoredSeries *series, Run newer)
{
    SeriesState *state = &series->next;
    g_auto(Run) merged = {0};
    mirror_stage_series(log->mirror, series);
    if (state->tail.count)
        run_merge(&merged, state->tail, newer, &log->sql->error);
    chunks_upsert(batch, series->id, &state->chunks, state->tail.count ? merged : newer);
    series_clear_tail(series);
    state->folded = log->next.size.last_id;
    state->edition = ++log->mirror->last_edition;
}

static size_t weight(LogSize size)
{
    return size.points + ROW_POINTS * size.rows;
}

/* How many of the table's points may go to the log: none if they are a bulk write, or if it is at its cap.
 * Writing to chunks is slower, so a full log holds writers back and need not refuse them. */
static size_t count_for_log(const Log *log, const Snapshot *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->series_count; i++)
        count += table->series[i].count < DIRECT_POINTS ? table->series[i].count : 0;
    bool fits = count <= log->fold_points && weight(log->next.size) + count <= CAP_FACTOR * log->fold_points;
    return fits ? count : 0;
}

static void add_to_tail(Log *log, StoredSeries *series, Run run, Entry *entries)
{
    if (!series->next.tail.count && !series->next.chunks.count) {
        /* Earlier rows may speak of a deleted series that had the same id. */
        series->next.folded = log->next.size.last_id;
        rows_save_series(log->sql, series);
    }
    series_add_to_tail(series, run, &log->sql->error);
    for (size_t i = 0; i < run.count; i++)
        entries[i] = (Entry){series->id, run.times[i], run.values[i]};
}

/* A sender mostly lists its series in the order in which they were first stored. While the ids run on, trying
 * the next one spares a hash and the cache misses of a search by name. */
typedef struct {
    int64_t last_id;
    bool runs_on;
} Trail;

static StoredSeries *series_on_trail(Mirror *mirror, Dataset *dataset, const Series *posted, Trail *trail)
{
    StoredSeries *series = trail->runs_on ? mirror_series_by_id(mirror, trail->last_id + 1) : NULL;
    if (series && series->dataset == dataset &&
        series_name_compare(series->item, series->field, posted->item, posted->field) == 0)
        mirror_stage_series(mirror, series);
    else
        series = mirror_series(mirror, dataset, posted->item, posted->field);
    *trail = (Trail){series->id, series->id == trail->last_id + 1};
    return series;
}

void log_write(Log *log, Dataset *dataset, const Snapshot *table)
{
    size_t room = count_for_log(log, table), count = 0;
    g_autofree Entry *entries = TRY_NEW(Entry, room, &log->sql->error);
    g_autoptr(GPtrArray) folded = g_ptr_array_new();
    Trail trail = {0};
    ChunkBatch batch;
    chunk_batch_begin(&batch, log->sql);
    for (size_t i = 0; i < table->series_count && sql_ok(log->sql); i++) {
        const Series *posted = &table->series[i];
        Run run = {posted->times, posted->values, posted->count, 0};
        StoredSeries *series = series_on_trail(log->mirror, dataset, posted, &trail);
        if (room && run.count < DIRECT_POINTS && series->next.tail.count + run.count < CHUNK_POINTS) {
            add_to_tail(log, series, run, entries + count);
            count += run.count;
        } else {
            log_fold_series(log, &batch, series, run);
            g_ptr_array_add(folded, series);
        }
    }
    chunk_batch_flush(&batch);
    rows_save_many_series(log->sql, folded);
    if (count == 0)
        return;
    LogSize *size = &log->next.size;
    *size = (LogSize){size->last_id + 1, size->rows + 1, size->points + count};
    SQL_RUN(log->sql, "INSERT INTO log (id, entries, checksum) VALUES (?, ?, ?)", SQL_INT(size->last_id),
            SQL_BLOB(entries, count * sizeof *entries),
            SQL_INT(libdeflate_crc32(0, entries, count * sizeof *entries)));
}

bool log_wants_folding(const Log *log)
{
    const LogState *state = &log->now;
    return state->folding || weight(state->size) >= log->fold_points ||
           (state->holds_deleted && state->size.rows);
}

static void begin_round(Log *log)
{
    GHashTableIter each;
    StoredSeries *series;
    g_array_set_size(log->waiting, 0);
    g_hash_table_iter_init(&each, log->mirror->tailed);
    while (g_hash_table_iter_next(&each, (void **)&series, NULL))
        g_array_append_val(log->waiting, series->id);
    /* In the order of the tables' keys, a slice dirties few pages. */
    integers_sort((int64_t *)log->waiting->data, log->waiting->len);
    log->next = (LogState){.size = log->next.size, .folding = true, .round = log->next.size};
}

static void end_round(Log *log)
{
    LogState *state = &log->next;
    SQL_RUN(log->sql, "DELETE FROM log WHERE id <= ?", SQL_INT(state->round.last_id));
    state->size.rows -= state->round.rows;
    state->size.points -= state->round.points;
    state->folding = false;
}

void log_fold(Log *log, int64_t deadline)
{
    if (!log->next.folding)
        begin_round(log);
    ChunkBatch batch;
    chunk_batch_begin(&batch, log->sql);
    bool is_late = false;
    while (log->next.done < log->waiting->len && sql_ok(log->sql) && !is_late) {
        int64_t id = g_array_index(log->waiting, int64_t, log->next.done++);
        StoredSeries *series = mirror_series_by_id(log->mirror, id);
        if (series && series->next.tail.count && series->next.folded < log->next.round.last_id) {
            log_fold_series(log, &batch, series, (Run){0});
            rows_save_series(log->sql, series);
        }
        is_late = g_get_monotonic_time() > deadline;
    }
    chunk_batch_flush(&batch);
    if (!is_late)
        end_round(log);
}
