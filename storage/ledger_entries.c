#include <string.h>

#include "storage/internal.h"
#include "storage/ledger_rows.h"

/* Rows in a commit, so that a post waits for no more than a few milliseconds of them. */
#define BATCH 1000
/* Trimming goes this far below the cap, so that it is not due again with the next entry. */
#define TRIMMED_SHARE 0.98

void ledger_count_entries(Sql *sql, int64_t model, int64_t added)
{
    SQL_RUN(sql, "UPDATE ledgers SET entries = entries + ? WHERE model = ?", SQL_INT(added), SQL_INT(model));
}

static bool write_batches(Store *store, Operation *operation, LedgerBatch all, size_t row_size,
                          GError **error)
{
    for (size_t done = 0; done < all.count; done += BATCH) {
        LedgerBatch batch = {all.model, (const char *)all.rows + done * row_size,
                             MIN(BATCH, all.count - done)};
        if (!store_write(store, operation, &batch, error))
            return false;
    }
    return true;
}

/* SQLite binds NaN as NULL. */
static void record_entries(Store *store, void *argument)
{
    const LedgerBatch *batch = argument;
    const LedgerEntry *entries = batch->rows;
    Sql *sql = store->sql;
    ledger_require_model(sql, batch->model);
    space_require(store, sql, batch->count * LEDGER_ENTRY_BYTES);
    int64_t added = 0;
    for (const LedgerEntry *entry = entries; entry < entries + batch->count; entry++) {
        const SqlValue *values = SQL_VALUES(
            SQL_INT(batch->model), SQL_INT(entry->time), SQL_INT(entry->series), SQL_INT(entry->lead),
            SQL_INT(entry->version), SQL_INT(entry->replayed), SQL_REAL(entry->actual),
            SQL_REAL(entry->scale), SQL_REAL(entry->own_low), SQL_REAL(entry->own_high),
            SQL_BLOB(entry->forecast.knots, sizeof entry->forecast.knots));
        if (sql_run(sql,
                    "INSERT OR IGNORE INTO ledger_entries"
                    " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7 IS NOT NULL, ?7, ?8, ?9, ?10, ?11)",
                    values))
            added++;
        else if (!entry->replayed)
            sql_run(
                sql,
                "UPDATE ledger_entries SET version = ?5, replayed = 0, scale = ?8, own_low = ?9,"
                " own_high = ?10, knots = ?11 WHERE model = ?1 AND time = ?2 AND series = ?3 AND lead = ?4"
                " AND NOT settled AND (knots != ?11 OR version != ?5)",
                values);
    }
    ledger_count_entries(sql, batch->model, added);
}

bool store_ledger_record(Store *store, int64_t model, const LedgerEntry *entries, size_t count,
                         GError **error)
{
    return write_batches(store, record_entries, (LedgerBatch){model, entries, count}, sizeof *entries, error);
}

static void read_actuals(Sql *sql, int64_t model, int64_t from, GArray *actuals)
{
    g_auto(Query) query = QUERY(sql,
                                "SELECT series, time, count(actual), count(*), min(actual), max(actual)"
                                " FROM ledger_entries WHERE model = ? AND time >= ? GROUP BY time, series",
                                SQL_INT(model), SQL_INT(from));
    while (query_next(&query)) {
        LedgerActual actual = {query_int(&query, 0), query_int(&query, 1), query_real(&query, 4)};
        if (query_int(&query, 2) == 0)
            actual.actual = NAN;
        else if (query_int(&query, 2) < query_int(&query, 3) || actual.actual != query_real(&query, 5))
            actual.actual = INFINITY;
        g_array_append_val(actuals, actual);
    }
}

GArray *store_ledger_actuals(Store *store, int64_t model, int64_t from, GError **error)
{
    g_autoptr(GArray) actuals = g_array_new(false, false, sizeof(LedgerActual));
    Sql *sql = readers_take(&store->readers);
    read_actuals(sql, model, from, actuals);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&actuals) : NULL;
}

static void settle_entries(Store *store, void *argument)
{
    const LedgerBatch *batch = argument;
    const LedgerActual *actuals = batch->rows;
    for (const LedgerActual *step = actuals; step < actuals + batch->count; step++)
        SQL_RUN(
            store->sql,
            "UPDATE ledger_entries SET actual = ?, settled = 1 WHERE model = ? AND time = ? AND series = ?",
            SQL_REAL(step->actual), SQL_INT(batch->model), SQL_INT(step->time), SQL_INT(step->series));
}

bool store_ledger_settle(Store *store, int64_t model, const LedgerActual *actuals, size_t count,
                         GError **error)
{
    return write_batches(store, settle_entries, (LedgerBatch){model, actuals, count}, sizeof *actuals, error);
}

static bool read_entry(const Query *query, LedgerEntry *entry)
{
    *entry = (LedgerEntry){.series = query_int(query, 0),
                           .item = query_name(query, 1),
                           .field = query_name(query, 2),
                           .time = query_int(query, 3),
                           .lead = query_int(query, 4),
                           .version = query_int(query, 5),
                           .replayed = query_int(query, 6),
                           .actual = query_real(query, 7),
                           .scale = query_real(query, 8),
                           .own_low = query_real(query, 9),
                           .own_high = query_real(query, 10)};
    size_t size;
    const void *knots = query_blob(query, 11, &size);
    if (size != sizeof entry->forecast.knots)
        return sql_fail(query->sql, ERROR_DAMAGED, "a forecast in the ledger is damaged");
    memcpy(entry->forecast.knots, knots, size);
    return true;
}

static void scan(Sql *sql, int64_t model, const Filter *filter, LedgerVisit *visit, void *context)
{
    g_autofree char *items = sql_list(filter->items), *fields = sql_list(filter->names);
    g_auto(Query) query = QUERY(
        sql,
        "SELECT series, item, field, time, lead, version, replayed, actual, scale, own_low, own_high, knots"
        " FROM ledger_entries e CROSS JOIN ledger_series s ON s.id = series"
        " WHERE e.model = ?1 AND time BETWEEN ?2 AND ?3 AND actual IS NOT NULL"
        " AND (?4 IS NULL OR item IN (SELECT value FROM json_each(?4)))"
        " AND (?5 IS NULL OR field IN (SELECT value FROM json_each(?5)))"
        " ORDER BY time DESC, series, lead",
        SQL_INT(model), SQL_INT(filter->from), SQL_INT(filter->to), SQL_TEXT(items), SQL_TEXT(fields));
    for (LedgerEntry entry; query_next(&query) && read_entry(&query, &entry) && visit(&entry, context);)
        continue;
}

bool store_ledger_scan(Store *store, int64_t model, const Filter *filter, LedgerVisit *visit, void *context,
                       GError **error)
{
    Sql *sql = readers_take(&store->readers);
    scan(sql, model, filter, visit, context);
    return readers_return(&store->readers, sql, error);
}

#define TOTAL_BYTES "SELECT sum(" LEDGER_BYTES ") FROM ledgers"

typedef struct {
    int64_t most_bytes;
    size_t dropped;
} Trim;

size_t ledger_drop_oldest(Sql *sql, int64_t model, size_t count)
{
    size_t dropped =
        SQL_RUN(sql,
                "DELETE FROM ledger_entries WHERE (model, time, series, lead) IN (SELECT model, time,"
                " series, lead FROM ledger_entries WHERE model = ? ORDER BY time LIMIT ?)",
                SQL_INT(model), SQL_INT(count));
    ledger_count_entries(sql, model, -(int64_t)dropped);
    return dropped;
}

/* The largest gives way, so that a model that is fed every second does not push out a monthly one. */
static void drop_oldest(Store *store, void *argument)
{
    Trim *trim = argument;
    Sql *sql = store->sql;
    int64_t excess = SQL_NUMBER(sql, TOTAL_BYTES) - trim->most_bytes;
    int64_t model = SQL_NUMBER(sql, "SELECT model FROM ledgers ORDER BY entries DESC LIMIT 1");
    int64_t entries = SQL_NUMBER(sql, "SELECT max(entries) FROM ledgers");
    int64_t count = excess > 0 ? MIN(MIN(excess / LEDGER_ENTRY_BYTES, entries / 4) + 1, BATCH) : 0;
    trim->dropped = ledger_drop_oldest(sql, model, count);
}

bool store_ledger_trim(Store *store, size_t most_bytes, bool *dropped, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    bool over = (size_t)SQL_NUMBER(sql, TOTAL_BYTES " HAVING sum(entries) > 0") > most_bytes;
    if (!readers_return(&store->readers, sql, error))
        return false;
    for (Trim trim = {.most_bytes = (int64_t)(TRIMMED_SHARE * (double)most_bytes)}; over;
         over = trim.dropped) {
        if (!store_write(store, drop_oldest, &trim, error))
            return false;
        *dropped = true;
    }
    return true;
}
