#include "storage/vigils.h"

#include <string.h>

#include "storage/internal.h"
#include "storage/select.h"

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

static void start_vigil(Sql *sql, int64_t version, VigilRecord *record)
{
    VigilRecord earlier = {0};
    read_blob(QUERY(sql,
                    "SELECT state FROM versions v JOIN vigils ON version = v.id WHERE v.id < ?1"
                    " AND model = (SELECT model FROM versions WHERE id = ?1) ORDER BY number DESC LIMIT 1",
                    SQL_INT(version)),
              &earlier, sizeof earlier);
    *record = (VigilRecord){.vigil = vigil_succeed(&earlier.vigil)};
}

bool store_vigil(Store *store, int64_t version, VigilRecord *record, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    if (!read_blob(QUERY(sql, "SELECT state FROM vigils WHERE version = ?", SQL_INT(version)), record,
                   sizeof *record))
        start_vigil(sql, version, record);
    return readers_return(&store->readers, sql, error);
}

static Widening widening_at(Sql *sql, int64_t version, int64_t time)
{
    Widening widening = {0};
    read_blob(
        QUERY(sql,
              "SELECT notches FROM widenings WHERE version = ? AND since <= ? ORDER BY since DESC LIMIT 1",
              SQL_INT(version), SQL_INT(time)),
        &widening, sizeof widening);
    return widening;
}

bool store_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    *widening = widening_at(sql, version, time);
    return readers_return(&store->readers, sql, error);
}

typedef struct {
    int64_t version;
    const VigilRecord *record;
    const char *dataset;
    const char *const *fields;
    bool widened;
} VigilWrite;

static void put_vigil(Store *store, void *argument)
{
    VigilWrite *write = argument;
    Sql *sql = store->sql;
    if (!SQL_RUN(sql,
                 "INSERT OR REPLACE INTO vigils (version, state) SELECT id, ?2 FROM versions WHERE id = ?1",
                 SQL_INT(write->version), SQL_BLOB(write->record, sizeof *write->record)))
        return;
    /* Read on the writer's thread, so that no newer point can be forecast from before this is. */
    int64_t since = store_newest(store, write->dataset, write->fields) + 1;
    /* These were learnt from points that have been deleted. */
    write->widened = SQL_RUN(sql, "DELETE FROM widenings WHERE version = ? AND since > ?",
                             SQL_INT(write->version), SQL_INT(since)) > 0;
    Widening held = widening_at(sql, write->version, since);
    Widening widening = live_coverage_widening(&write->record->vigil.coverage);
    if (memcmp(&held, &widening, sizeof held) == 0)
        return;
    SQL_RUN(sql, "INSERT OR REPLACE INTO widenings (version, since, notches) VALUES (?, ?, ?)",
            SQL_INT(write->version), SQL_INT(since), SQL_BLOB(&widening, sizeof widening));
    write->widened = true;
}

bool store_put_vigil(Store *store, int64_t version, const VigilRecord *record, const char *dataset,
                     const char *const *fields, bool *widened, GError **error)
{
    VigilWrite write = {version, record, dataset, fields, false};
    bool ok = store_write(store, put_vigil, &write, error);
    *widened = ok && write.widened;
    return ok;
}
