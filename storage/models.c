#include <string.h>

#include "core/base/memory.h"
#include "storage/internal.h"
#include "storage/ledger_rows.h"
#include "storage/records.h"

/* The scheduler keeps each in memory, and all are listed in one reply. */
#define MOST_MODELS 100000

#define MODELS \
    "SELECT m.id, name, m.dataset, m.spec, m.generation, m.created, updated, active, v.id, v.provisional," \
    " pinned, last_number, trained, points_written, writes, failed, failures" \
    " FROM models m LEFT JOIN versions v ON v.model = m.id AND v.number = active"

#define VERSIONS \
    "SELECT id, number, generation, created, job, dataset, kind, spec, report, length(bytes), provisional" \
    " FROM versions"

void model_record_free(ModelRecord *record)
{
    if (!record)
        return;
    g_free(record->name);
    g_free(record->dataset);
    g_free(record->spec);
    g_free(record);
}

static ModelRecord *model_of(const Query *query)
{
    ModelRecord *record = g_new(ModelRecord, 1);
    *record = (ModelRecord){
        .id = query_int(query, 0),
        .name = g_strdup(query_name(query, 1)),
        .dataset = g_strdup(query_name(query, 2)),
        .spec = g_strdup(query_name(query, 3)),
        .generation = query_int(query, 4),
        .created = query_int(query, 5),
        .updated = query_int(query, 6),
        .active = query_int(query, 7),
        .active_id = query_int(query, 8),
        .active_provisional = query_int(query, 9),
        .pinned = query_int(query, 10),
        .last_number = query_int(query, 11),
        .schedule = {query_int(query, 12), query_int(query, 13), query_int(query, 14), query_int(query, 15),
                     query_int(query, 16)},
    };
    return record;
}

ModelRecord *models_find(Sql *sql, const char *name)
{
    g_auto(Query) query = QUERY(sql, MODELS " WHERE name = ?", SQL_TEXT(name));
    if (query_next(&query))
        return model_of(&query);
    sql_fail(sql, ERROR_NOT_FOUND, "there is no model \"%s\"", name);
    return NULL;
}

ModelRecord *store_model(Store *store, const char *name, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    g_autoptr(ModelRecord) record = models_find(sql, name);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&record) : NULL;
}

GPtrArray *store_models(Store *store, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)model_record_free);
    Sql *sql = readers_take(&store->readers);
    Query query = QUERY(sql, MODELS " ORDER BY name");
    while (query_next(&query))
        g_ptr_array_add(records, model_of(&query));
    query_end(&query);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&records) : NULL;
}

/* The arguments and results of the operations on a model; each uses the members that it needs. */
typedef struct {
    const char *name;
    const ModelOrder *order;
    int64_t number, job;
    bool changed;
    ModelRecord *record;
} Change;

static bool reload(Sql *sql, Change *change)
{
    model_record_free(change->record);
    change->record = models_find(sql, change->name);
    return change->record != NULL;
}

static ModelRecord *apply(Store *store, Operation *operation, Change *change, GError **error)
{
    if (!store_write(store, operation, change, error))
        g_clear_pointer(&change->record, model_record_free);
    return change->record;
}

static bool check_room_for_model(Sql *sql, const char *name)
{
    return SQL_NUMBER(sql, "SELECT count(*) FROM models WHERE name = ?", SQL_TEXT(name)) ||
           SQL_NUMBER(sql, "SELECT count(*) FROM models") < MOST_MODELS ||
           sql_fail(sql, ERROR_UNPROCESSABLE,
                    "there may be at most %d models; delete some, or let one forecast many items",
                    MOST_MODELS);
}

static void put_model(Store *store, void *argument)
{
    Change *change = argument;
    const ModelOrder *order = change->order;
    if (!access_existing(store, order->dataset) || !check_room_for_model(store->sql, order->name))
        return;
    change->changed = SQL_RUN(
        store->sql,
        "INSERT INTO models (name, dataset, spec, created, updated) VALUES (?1, ?2, ?3, ?4, ?4)"
        " ON CONFLICT (name) DO UPDATE SET dataset = ?2, spec = ?3, updated = ?4, generation = generation + "
        "1,"
        " failed = 0, failures = 0 WHERE dataset != ?2 OR spec != ?3",
        SQL_TEXT(order->name), SQL_TEXT(order->dataset), SQL_TEXT(order->spec), SQL_INT(g_get_real_time()));
    bool trains = reload(store->sql, change) && change->changed && order->trigger;
    change->job = trains ? jobs_queue(store->sql, change->record->id, JOB_TRAIN, order->trigger, NULL) : 0;
}

ModelRecord *store_put_model(Store *store, const ModelOrder *order, bool *changed, int64_t *job,
                             GError **error)
{
    Change change = {.name = order->name, .order = order};
    ModelRecord *record = apply(store, put_model, &change, error);
    *changed = record && change.changed;
    *job = record ? change.job : 0;
    return record;
}

void models_delete(Store *store, void *argument)
{
    Deletion *deletion = argument;
    g_autoptr(ModelRecord) model = models_find(store->sql, deletion->name);
    if (!model)
        return;
    if (deletion->most < WHOLE_DELETION)
        deletion->deleted = ledger_drop_oldest(store->sql, model->id, deletion->most);
    deletion->unfinished = deletion->deleted == deletion->most;
    if (!deletion->unfinished)
        SQL_RUN(store->sql, "DELETE FROM models WHERE id = ?", SQL_INT(model->id));
}

bool store_delete_model(Store *store, const char *name, GError **error)
{
    return deletion_run(store, DELETE_MODEL, name, NULL, &(size_t){0}, error);
}

void models_set_schedule(Sql *sql, int64_t model, const ScheduleState *schedule)
{
    SQL_RUN(sql,
            "UPDATE models SET trained = ?, points_written = ?, writes = ?, failed = ?, failures = ? WHERE "
            "id = ?",
            SQL_INT(schedule->trained), SQL_INT(schedule->points_written), SQL_INT(schedule->writes),
            SQL_INT(schedule->failed), SQL_INT(schedule->failures), SQL_INT(model));
}

void version_record_free(VersionRecord *record)
{
    if (!record)
        return;
    g_free(record->dataset);
    g_free(record->kind);
    g_free(record->spec);
    g_free(record->report);
    g_free(record);
}

static VersionRecord *version_of(const Query *query)
{
    VersionRecord *record = g_new(VersionRecord, 1);
    *record = (VersionRecord){
        .id = query_int(query, 0),
        .number = query_int(query, 1),
        .generation = query_int(query, 2),
        .created = query_int(query, 3),
        .job = query_int(query, 4),
        .dataset = g_strdup(query_name(query, 5)),
        .kind = g_strdup(query_name(query, 6)),
        .spec = g_strdup(query_name(query, 7)),
        .report = g_strdup(query_name(query, 8)),
        .size = query_int(query, 9),
        .provisional = query_int(query, 10),
    };
    return record;
}

static VersionRecord *find_version(Sql *sql, const char *name, int64_t number)
{
    g_autoptr(ModelRecord) model = models_find(sql, name);
    if (!model)
        return NULL;
    g_auto(Query) query =
        QUERY(sql, VERSIONS " WHERE model = ? AND number = ?", SQL_INT(model->id), SQL_INT(number));
    if (query_next(&query))
        return version_of(&query);
    sql_fail(sql, ERROR_NOT_FOUND, "model \"%s\" has no version %" G_GINT64_FORMAT "%s", name, number,
             number > 0 && number <= model->last_number ? " any more: old versions are pruned" : "");
    return NULL;
}

static void pin_version(Store *store, void *argument)
{
    Change *change = argument;
    if (change->number)
        version_record_free(find_version(store->sql, change->name, change->number));
    SQL_RUN(store->sql, "UPDATE models SET pinned = ?1 != 0, active = iif(?1, ?1, active) WHERE name = ?2",
            SQL_INT(change->number), SQL_TEXT(change->name));
    reload(store->sql, change);
}

ModelRecord *store_pin_version(Store *store, const char *name, int64_t number, GError **error)
{
    return apply(store, pin_version, &(Change){.name = name, .number = number}, error);
}

int64_t models_add_version(Store *store, const ModelRecord *model, int64_t job, const NewVersion *version)
{
    Sql *sql = store->sql;
    int64_t number = model->last_number + 1,
            active = version->promote && !model->pinned ? number : model->active;
    size_t size;
    const void *bytes = g_bytes_get_data(version->bytes, &size);
    space_require(store, sql, size);
    SQL_RUN(sql,
            "INSERT INTO versions (model, number, generation, created, job, dataset, provisional, kind, spec,"
            " report, bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_INT(model->id), SQL_INT(number), SQL_INT(version->generation), SQL_INT(g_get_real_time()),
            SQL_INT(job), SQL_TEXT(model->dataset), SQL_INT(version->provisional), SQL_TEXT(version->kind),
            SQL_TEXT(version->spec), SQL_TEXT(version->report), SQL_BLOB(bytes, size));
    vigils_assign(sql, model, number, version);
    SQL_RUN(sql, "UPDATE models SET last_number = ?, active = ? WHERE id = ?", SQL_INT(number),
            SQL_INT(active), SQL_INT(model->id));
    if (version->keep)
        SQL_RUN(sql,
                "DELETE FROM versions WHERE model = ?1 AND number != ?2 AND number NOT IN"
                " (SELECT number FROM versions WHERE model = ?1 ORDER BY number DESC LIMIT ?3)",
                SQL_INT(model->id), SQL_INT(active), SQL_INT(version->keep));
    vigils_prune(sql, model->id);
    return number;
}

GPtrArray *store_versions(Store *store, const char *name, GError **error)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)version_record_free);
    Sql *sql = readers_take(&store->readers);
    g_autoptr(ModelRecord) model = models_find(sql, name);
    if (model) {
        g_auto(Query) query =
            QUERY(sql, VERSIONS " WHERE model = ? ORDER BY number DESC", SQL_INT(model->id));
        while (query_next(&query))
            g_ptr_array_add(records, version_of(&query));
    }
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&records) : NULL;
}

VersionRecord *store_version(Store *store, const char *model, int64_t number, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    g_autoptr(VersionRecord) record = find_version(sql, model, number);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&record) : NULL;
}

static GBytes *read_bytes(Sql *sql, int64_t id)
{
    g_auto(Query) query = QUERY(sql, "SELECT bytes FROM versions WHERE id = ?", SQL_INT(id));
    if (!query_next(&query)) {
        sql_fail(sql, ERROR_NOT_FOUND, "that version has been pruned or deleted");
        return NULL;
    }
    size_t size;
    const void *stored = query_blob(&query, 0, &size);
    char *copy = TRY_NEW(char, size, &sql->error);
    if (copy && stored)
        memcpy(copy, stored, size);
    return copy ? g_bytes_new_take(copy, size) : NULL;
}

GBytes *store_version_bytes(Store *store, int64_t id, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    g_autoptr(GBytes) bytes = read_bytes(sql, id);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&bytes) : NULL;
}
