#include "storage/readers.h"

#include "core/base/haste.h"

void readers_init(Readers *readers, const char *path)
{
    *readers = (Readers){.path = path, .lock = PTHREAD_MUTEX_INITIALIZER, .idle = g_ptr_array_new()};
}

void readers_clear(Readers *readers)
{
    for (size_t i = 0; i < readers->idle->len; i++)
        sql_close(readers->idle->pdata[i]);
    g_ptr_array_unref(readers->idle);
}

Sql *readers_take(Readers *readers)
{
    Sql refused = {0};
    if (!haste_allows(false, &refused.error))
        return g_memdup2(&refused, sizeof refused);
    pthread_mutex_lock(&readers->lock);
    Sql *sql = readers->idle->len ? g_ptr_array_steal_index(readers->idle, readers->idle->len - 1) : NULL;
    pthread_mutex_unlock(&readers->lock);
    if (!sql) {
        /* The cache is small, as every commit empties it. */
        sql = sql_open(readers->path, SQLITE_OPEN_READONLY);
        sql_script(sql, "PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY");
    }
    SQL_RUN(sql, "BEGIN");
    return sql;
}

bool readers_return(Readers *readers, Sql *sql, GError **error)
{
    sql_rollback(sql);
    bool sound = sql_ok(sql) || error_status(sql->error) < 500;
    bool ok = sql_take_error(sql, error);
    if (!sound)
        sql_close(sql);
    pthread_mutex_lock(&readers->lock);
    if (sound)
        g_ptr_array_add(readers->idle, sql);
    pthread_mutex_unlock(&readers->lock);
    return ok;
}
