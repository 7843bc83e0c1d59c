#include "storage/vigils.h"

#include <string.h>

#include "storage/internal.h"
#include "storage/records.h"
#include "storage/select.h"

#define VIGIL_OF_VERSION "(SELECT vigil FROM version_vigils WHERE version = ?1)"

/* Leaves `out` alone unless the query's first row has a blob of that size. */
static bool read_blob(Query query, void *out, size_t size)
{
    size_t found = 0;
    const void *blob = query_next(&query) ? query_blob(&query, 0, &found) : NULL;
    bool fits = blob && found == size;
    if (fits)
        memcpy(out, blob, size);
    query_end(&query);
    return fits;
}

static bool read_vigil(Sql *sql, int64_t version, VigilRecord *record)
{
    return read_blob(QUERY(sql, "SELECT state FROM vigils WHERE id = " VIGIL_OF_VERSION, SQL_INT(version)),
                     record, sizeof *record);
}

/* Whether what the active version's errors show goes for this new one too. It does not if the training is to
 * cure them. */
static bool is_routine(Sql *sql, const ModelRecord *model, const NewVersion *version)
{
    VigilRecord record = {0};
    read_vigil(sql, model->active_id, &record);
    return !version->provisional && !record.called && !vigil_is_overdue(&record.vigil) &&
           SQL_NUMBER(sql,
                      "SELECT count(*) FROM versions WHERE id = ? AND generation = ? AND NOT provisional",
                      SQL_INT(model->active_id), SQL_INT(version->generation));
}

void vigils_assign(Sql *sql, const ModelRecord *model, int64_t number, const NewVersion *version)
{
    int64_t id = SQL_NUMBER(sql, "SELECT id FROM versions WHERE model = ? AND number = ?", SQL_INT(model->id),
                            SQL_INT(number));
    int64_t vigil = id;
    if (is_routine(sql, model, version))
        vigil = SQL_NUMBER(sql, "SELECT " VIGIL_OF_VERSION, SQL_INT(model->active_id));
    else
        SQL_RUN(sql, "INSERT INTO vigils (id, model, first_number) VALUES (?, ?, ?)", SQL_INT(id),
                SQL_INT(model->id), SQL_INT(number));
    SQL_RUN(sql, "INSERT INTO version_vigils VALUES (?, ?)", SQL_INT(id), SQL_INT(vigil));
}

void vigils_prune(Sql *sql, int64_t model)
{
    SQL_RUN(sql,
            "DELETE FROM vigils WHERE model = ?1 AND id NOT IN (SELECT vigil FROM version_vigils"
            " WHERE version IN (SELECT id FROM versions WHERE model = ?1))",
            SQL_INT(model));
}

static void start_vigil(Sql *sql, int64_t version, VigilRecord *record)
{
    VigilRecord earlier = {0};
    read_blob(QUERY(sql,
                    "SELECT state FROM vigils WHERE id < ?1 AND state IS NOT NULL"
                    " AND model = (SELECT model FROM versions WHERE id = ?1) ORDER BY id DESC LIMIT 1",
                    SQL_INT(version)),
              &earlier, sizeof earlier);
    *record =
        (VigilRecord){.vigil = vigil_succeed(&earlier.vigil),
                      .first = SQL_NUMBER(sql, "SELECT first_number FROM vigils WHERE id = " VIGIL_OF_VERSION,
                                          SQL_INT(version))};
}

bool store_vigil(Store *store, int64_t version, VigilRecord *record, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    if (!read_vigil(sql, version, record))
        start_vigil(sql, version, record);
    return readers_return(&store->readers, sql, error);
}

static Widening widening_at(Sql *sql, int64_t version, int64_t time)
{
    Widening widening = {0};
    read_blob(QUERY(sql,
                    "SELECT notches FROM widenings WHERE vigil = " VIGIL_OF_VERSION
                    " AND since <= ?2 ORDER BY since DESC LIMIT 1",
                    SQL_INT(version), SQL_INT(time)),
              &widening, sizeof widening);
    return widening;
}

static bool read_widening(Store *store, int64_t time, KeptWidening *read, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    read->widening = widening_at(sql, read->version, time);
    read->from = SQL_NUMBER(sql,
                            "SELECT coalesce(max(since), ?3) FROM widenings WHERE vigil = " VIGIL_OF_VERSION
                            " AND since <= ?2",
                            SQL_INT(read->version), SQL_INT(time), SQL_INT(TIME_EARLIEST));
    read->until = SQL_NUMBER(sql,
                             "SELECT coalesce(min(since), ?3) FROM widenings WHERE vigil = " VIGIL_OF_VERSION
                             " AND since > ?2",
                             SQL_INT(read->version), SQL_INT(time), SQL_INT(TIME_LATEST));
    return readers_return(&store->readers, sql, error);
}

bool store_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error)
{
    KeptWidening found;
    if (!kept_widenings_get(store->kept_widenings, version, time, &found)) {
        if (!read_widening(store, time, &found, error))
            return false;
        kept_widenings_put(store->kept_widenings, &found);
    }
    *widening = found.widening;
    return true;
}

typedef struct {
    int64_t version;
    const VigilRecord *record;
    const VigilData *data;
    bool widened;
} VigilWrite;

/* Those that were replaced before the oldest point that retention keeps can serve no `as_of`. */
static void prune_widenings(Store *store, int64_t version, const char *name)
{
    const Dataset *dataset = mirror_find(&store->mirror, name, NULL);
    if (dataset)
        SQL_RUN(store->sql,
                "DELETE FROM widenings WHERE vigil = " VIGIL_OF_VERSION " AND since < (SELECT max(since)"
                " FROM widenings WHERE vigil = " VIGIL_OF_VERSION " AND since <= ?2)",
                SQL_INT(version), SQL_INT(retention_cutoff(store, dataset, TIME_EARLIEST)));
}

static void put_vigil(Store *store, void *argument)
{
    VigilWrite *write = argument;
    Sql *sql = store->sql;
    /* Read as the writer, so that no newer point can be forecast from before this is. */
    int64_t newest = store_newest(store, write->data->dataset, write->data->fields);
    const Grid *steps = write->data->steps;
    int64_t since = MAX(grid_time(steps, grid_index_until(steps, newest) + 1), newest + 1);
    if (!SQL_RUN(sql, "UPDATE vigils SET state = ?2 WHERE id = " VIGIL_OF_VERSION, SQL_INT(write->version),
                 SQL_BLOB(write->record, sizeof *write->record)))
        return;
    /* These were learnt from points that have been deleted. */
    write->widened = SQL_RUN(sql, "DELETE FROM widenings WHERE vigil = " VIGIL_OF_VERSION " AND since > ?2",
                             SQL_INT(write->version), SQL_INT(since)) > 0;
    Widening held = widening_at(sql, write->version, since);
    Widening widening = live_coverage_widening(&write->record->vigil.coverage);
    if (memcmp(&held, &widening, sizeof held) != 0) {
        SQL_RUN(sql, "INSERT OR REPLACE INTO widenings VALUES (" VIGIL_OF_VERSION ", ?2, ?3)",
                SQL_INT(write->version), SQL_INT(since), SQL_BLOB(&widening, sizeof widening));
        prune_widenings(store, write->version, write->data->dataset);
        write->widened = true;
    }
    store->changes_widenings |= write->widened;
}

bool store_put_vigil(Store *store, int64_t version, const VigilRecord *record, const VigilData *data,
                     bool *widened, GError **error)
{
    VigilWrite write = {version, record, data, false};
    bool ok = store_write(store, put_vigil, &write, error);
    *widened = ok && write.widened;
    return ok;
}
