#include "storage/sql.h"

#include <errno.h>
#include <jansson.h>

#include "core/base/text_hash.h"

#define BUSY_MILLISECONDS 5000
#define POLL_MICROSECONDS 10000

/* Or every allocation of every connection takes one lock, to be counted. */
__attribute__((constructor)) static void stop_counting_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

Sql *sql_open(const char *path, int flags)
{
    Sql *sql = g_new0(Sql, 1);
    sql->statements = g_hash_table_new_full(string_hash, g_str_equal, g_free, finalize);
    if (sql_check(sql, sqlite3_open_v2(path, &sql->handle, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        sqlite3_busy_timeout(sql->handle, BUSY_MILLISECONDS);
    sql_script(sql, "PRAGMA cell_size_check = ON");
    return sql;
}

void sql_close(Sql *sql)
{
    if (!sql)
        return;
    g_clear_pointer(&sql->statements, g_hash_table_destroy);
    sqlite3_close(sql->handle);
    g_clear_error(&sql->error);
    g_free(sql);
}

bool sql_fail(Sql *sql, ErrorCode code, const char *format, ...)
{
    if (sql->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    sql->error = g_error_new_valist(FORECASTD_ERROR, code, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_full(Sql *sql)
{
    return sql_fail(sql, ERROR_NO_SPACE,
                    "the disk is full, and nothing was changed: free some space or delete old data");
}

bool sql_fail_io(Sql *sql, const char *what, int cause)
{
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return fail_full(sql);
    return sql_fail(sql, ERROR_UNAVAILABLE, "%s (%s): check the data directory and its disk", what,
                    g_strerror(cause));
}

bool sql_check(Sql *sql, int status)
{
    switch (status & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return sql_ok(sql);
    case SQLITE_FULL:
        return fail_full(sql);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return sql_fail_io(sql, sqlite3_errmsg(sql->handle), sqlite3_system_errno(sql->handle));
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return sql_fail(sql, ERROR_DAMAGED, "the database is damaged (%s): restore it from a backup",
                        sqlite3_errstr(status));
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
        return sql_fail(sql, ERROR_TOO_LARGE, "too large for the database: %s", sqlite3_errstr(status));
    case SQLITE_BUSY:
        return sql_fail(sql, ERROR_UNAVAILABLE, "another program has locked the database: close it");
    default:
        return sql_fail(sql, ERROR_INTERNAL, "the database failed: %s", sqlite3_errmsg(sql->handle));
    }
}

/* For a call before which errno was cleared. SQLite keeps no cause for a commit that failed, and reports a
 * read that failed with EIO as damage, though the file may well be whole. */
static bool check_with_errno(Sql *sql, int status)
{
    if ((status == SQLITE_IOERR && errno) || (status == SQLITE_CORRUPT && errno == EIO))
        return sql_fail_io(sql, sqlite3_errstr(SQLITE_IOERR), errno);
    return sql_check(sql, status);
}

bool sql_take_error(Sql *sql, GError **error)
{
    if (sql_ok(sql))
        return true;
    g_propagate_error(error, g_steal_pointer(&sql->error));
    return false;
}

bool sql_script(Sql *sql, const char *text)
{
    errno = 0;
    return sql_ok(sql) && check_with_errno(sql, sqlite3_exec(sql->handle, text, NULL, NULL, NULL));
}

void sql_rollback(Sql *sql)
{
    if (!sql->handle || sqlite3_get_autocommit(sql->handle))
        return;
    GError *earlier = g_steal_pointer(&sql->error);
    SQL_RUN(sql, "ROLLBACK");
    g_clear_error(&sql->error);
    sql->error = earlier;
}

/* SQLite's own waiting is for a reader's slot to be free, which never happens if newer readers take it over.
 */
bool sql_truncate_wal(Sql *sql, int64_t patience)
{
    int64_t deadline = g_get_monotonic_time() + patience;
    sqlite3_busy_timeout(sql->handle, 0);
    int status;
    for (;; g_usleep(POLL_MICROSECONDS)) {
        status = sqlite3_wal_checkpoint_v2(sql->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        if (status != SQLITE_BUSY || g_get_monotonic_time() >= deadline)
            break;
    }
    sqlite3_busy_timeout(sql->handle, BUSY_MILLISECONDS);
    return status == SQLITE_OK;
}

static sqlite3_stmt *prepare(Sql *sql, const char *text)
{
    sqlite3_stmt *statement = g_hash_table_lookup(sql->statements, text);
    errno = 0;
    if (!statement && check_with_errno(sql, sqlite3_prepare_v3(sql->handle, text, -1,
                                                               SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
        g_hash_table_insert(sql->statements, g_strdup(text), statement);
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, const SqlValue *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->data, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, index, value->data, value->integer, SQLITE_STATIC);
    }
}

Query query_start(Sql *sql, const char *text, const SqlValue *values)
{
    Query query = {sql, sql_ok(sql) ? prepare(sql, text) : NULL};
    int count = query.statement ? sqlite3_bind_parameter_count(query.statement) : 0;
    for (int i = 0; i < count && values[i].type; i++)
        sql_check(sql, bind(query.statement, i + 1, &values[i]));
    return query;
}

bool query_next(Query *query)
{
    if (!sql_ok(query->sql))
        return false;
    errno = 0;
    int status = sqlite3_step(query->statement);
    return check_with_errno(query->sql, status) && status == SQLITE_ROW;
}

void query_end(Query *query)
{
    sqlite3_reset(g_steal_pointer(&query->statement));
}

int64_t query_int(const Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

double query_real(const Query *query, int column)
{
    return sqlite3_column_double(query->statement, column);
}

const char *query_text(const Query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

const char *query_name(const Query *query, int column)
{
    const char *text = query_text(query, column);
    sql_check(query->sql, text ? SQLITE_OK : SQLITE_CORRUPT);
    return text ? text : "";
}

bool query_agrees(const Query *query, int column, uint32_t checksum)
{
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL ||
           query_int(query, column) == checksum;
}

const void *query_blob(const Query *query, int column, size_t *size)
{
    const void *blob = sqlite3_column_blob(query->statement, column);
    *size = blob ? (size_t)sqlite3_column_bytes(query->statement, column) : 0;
    return blob;
}

char *query_copy(const Query *query, int column)
{
    return g_strdup(query_text(query, column));
}

size_t sql_run(Sql *sql, const char *text, const SqlValue *values)
{
    g_auto(Query) query = query_start(sql, text, values);
    while (query_next(&query))
        continue;
    return sql_ok(sql) ? (size_t)sqlite3_changes64(sql->handle) : 0;
}

int64_t sql_number(Sql *sql, const char *text, const SqlValue *values)
{
    g_auto(Query) query = query_start(sql, text, values);
    return query_next(&query) ? query_int(&query, 0) : 0;
}

char *sql_list(const char *const *texts)
{
    if (!texts)
        return NULL;
    json_auto_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_string(*texts));
    size_t size = json_dumpb(array, NULL, 0, JSON_COMPACT);
    char *list = g_malloc0(size + 1);
    json_dumpb(array, list, size, JSON_COMPACT);
    return list;
}
