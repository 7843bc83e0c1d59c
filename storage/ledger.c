/* A ledger's state and its series. Its entries are in ledger_entries.c. */
#include "storage/ledger.h"

#include "storage/internal.h"
#include "storage/ledger_rows.h"

void ledger_state_clear(LedgerState *state)
{
    g_clear_pointer(&state->basis, g_free);
    g_clear_pointer(&state->note, g_free);
}

static LedgerState read_state(Sql *sql, int64_t model)
{
    g_auto(Query) query =
        QUERY(sql,
              "SELECT basis, version, revision, newest, series, watched, step_seconds, note,"
              " entries, " LEDGER_BYTES ","
              " coalesce((SELECT min(time) FROM ledger_entries WHERE model = ?1), ?2)"
              " FROM ledgers WHERE model = ?1",
              SQL_INT(model), SQL_INT(TIME_LATEST));
    if (!query_next(&query))
        return (LedgerState){.newest = TIME_EARLIEST, .oldest = TIME_LATEST};
    return (LedgerState){g_strdup(query_name(&query, 0)),
                         query_int(&query, 1),
                         query_int(&query, 2),
                         query_int(&query, 3),
                         query_int(&query, 4),
                         query_int(&query, 5),
                         query_real(&query, 6),
                         query_copy(&query, 7),
                         query_int(&query, 8),
                         query_int(&query, 9),
                         query_int(&query, 10)};
}

bool store_ledger_state(Store *store, int64_t model, LedgerState *state, GError **error)
{
    ledger_state_clear(state);
    Sql *sql = readers_take(&store->readers);
    *state = read_state(sql, model);
    return readers_return(&store->readers, sql, error);
}

static void clear_series(void *data)
{
    LedgerSeries *series = data;
    g_free(series->item);
    g_free(series->field);
}

static void read_series(Sql *sql, int64_t model, GArray *list)
{
    g_auto(Query) query = QUERY(sql,
                                "SELECT id, item, field, seen, recorded, is_rate FROM ledger_series WHERE "
                                "model = ? ORDER BY item, field",
                                SQL_INT(model));
    while (query_next(&query)) {
        LedgerSeries series = {query_int(&query, 0),
                               g_strdup(query_name(&query, 1)),
                               g_strdup(query_name(&query, 2)),
                               query_int(&query, 3),
                               query_int(&query, 4),
                               query_int(&query, 5)};
        g_array_append_val(list, series);
    }
}

GArray *store_ledger_series(Store *store, int64_t model, GError **error)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(LedgerSeries));
    g_array_set_clear_func(list, clear_series);
    Sql *sql = readers_take(&store->readers);
    read_series(sql, model, list);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&list) : NULL;
}

bool ledger_require_model(Sql *sql, int64_t model)
{
    return SQL_NUMBER(sql, "SELECT count(*) FROM models WHERE id = ?", SQL_INT(model)) ||
           sql_fail(sql, ERROR_NOT_FOUND, "the model has been deleted");
}

static void weigh_names(Sql *sql, int64_t model)
{
    SQL_RUN(
        sql,
        "UPDATE ledgers SET name_bytes = (SELECT coalesce(sum(64 + length(CAST(item || field AS BLOB))), 0)"
        " FROM ledger_series WHERE model = ?1) WHERE model = ?1",
        SQL_INT(model));
}

typedef struct {
    int64_t model;
    const LedgerState *state;
    const LedgerSeries *series;
    size_t count;
    int64_t *ids; /* [count] */
} Mark;

static void write_mark(Store *store, void *argument)
{
    Mark *mark = argument;
    const LedgerState *state = mark->state;
    Sql *sql = store->sql;
    ledger_require_model(sql, mark->model);
    SQL_RUN(sql, "DELETE FROM ledgers WHERE model = ? AND basis != ?", SQL_INT(mark->model),
            SQL_TEXT(state->basis));
    SQL_RUN(sql, "INSERT OR IGNORE INTO ledgers (model, basis) VALUES (?, ?)", SQL_INT(mark->model),
            SQL_TEXT(state->basis));
    SQL_RUN(sql,
            "UPDATE ledgers SET version = ?, revision = ?, newest = ?, series = ?, watched = ?,"
            " step_seconds = ?, note = ? WHERE model = ?",
            SQL_INT(state->version), SQL_INT(state->revision), SQL_INT(state->newest), SQL_INT(state->series),
            SQL_INT(state->watched), SQL_REAL(state->step_seconds), SQL_TEXT(state->note),
            SQL_INT(mark->model));
    for (size_t s = 0; s < mark->count; s++) {
        const LedgerSeries *series = &mark->series[s];
        SQL_RUN(sql,
                "INSERT INTO ledger_series VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7)"
                " ON CONFLICT DO UPDATE SET seen = ?5, recorded = ?6",
                SQL_INT(series->id), SQL_INT(mark->model), SQL_TEXT(series->item), SQL_TEXT(series->field),
                SQL_INT(series->seen), SQL_INT(series->recorded), SQL_INT(series->is_rate));
        mark->ids[s] = series->id ? series->id : sqlite3_last_insert_rowid(sql->handle);
    }
    weigh_names(sql, mark->model);
}

bool store_ledger_mark(Store *store, int64_t model, const LedgerState *state, LedgerSeries *series,
                       size_t count, GError **error)
{
    g_autofree int64_t *ids = g_new0(int64_t, count);
    if (!store_write(store, write_mark, &(Mark){model, state, series, count, ids}, error))
        return false;
    for (size_t s = 0; s < count; s++)
        series[s].id = ids[s];
    return true;
}

static void forget_series(Store *store, void *argument)
{
    const LedgerBatch *batch = argument;
    const int64_t *ids = batch->rows;
    for (size_t s = 0; s < batch->count; s++)
        SQL_RUN(store->sql, "DELETE FROM ledger_series WHERE id = ?", SQL_INT(ids[s]));
    size_t dropped = SQL_RUN(store->sql,
                             "DELETE FROM ledger_entries WHERE model = ?1"
                             " AND series NOT IN (SELECT id FROM ledger_series WHERE model = ?1)",
                             SQL_INT(batch->model));
    ledger_count_entries(store->sql, batch->model, -(int64_t)dropped);
    weigh_names(store->sql, batch->model);
}

bool store_ledger_forget(Store *store, int64_t model, const int64_t *series, size_t count, GError **error)
{
    return !count || store_write(store, forget_series, &(LedgerBatch){model, series, count}, error);
}
