/* A connection to SQLite, for one thread at a time. Private to storage/.
 *
 * A failure sticks: later queries do nothing and find no rows until it is taken, so a caller checks once, at
 * the end. This also keeps a statement from running, and committing alone, after SQLite has rolled back the
 * transaction around it, as it does when the disk is full. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "core/base/error.h"

typedef struct {
    sqlite3 *handle;
    GHashTable *statements; /* prepared once, by their text */
    GError *error;
} Sql;

/* `flags` are those of sqlite3_open_v2. Never NULL: a failure sticks. */
Sql *sql_open(const char *path, int flags);
void sql_close(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_close)

static inline bool sql_ok(const Sql *sql)
{
    return !sql->error;
}

/* These keep an earlier failure, and return whether there is none. */
bool sql_fail(Sql *sql, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool sql_check(Sql *sql, int status);
/* `cause` is an errno. */
bool sql_fail_io(Sql *sql, const char *what, int cause);
/* Moves the failure, if there is one, to *error. */
bool sql_take_error(Sql *sql, GError **error);

/* Statements without parameters, which are not kept. */
bool sql_script(Sql *sql, const char *text);
/* Ends the open transaction, if there is one, even after a failure. */
void sql_rollback(Sql *sql);
/* Copies the WAL into the file and empties it. False if that fails, or if any program still reads it after
 * `patience` microseconds. */
bool sql_truncate_wal(Sql *sql, int64_t patience);

/* A parameter. Text and blobs are borrowed until the query ends, and NULL ones bind as NULL. */
typedef struct {
    int type;
    int64_t integer; /* or a blob's size */
    double real;
    const void *data;
} SqlValue;

#define SQL_INT(value) ((SqlValue){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((SqlValue){.type = SQLITE_FLOAT, .real = (value)})
#define SQL_TEXT(value) ((SqlValue){.type = SQLITE_TEXT, .data = (value)})
#define SQL_BLOB(value, size) ((SqlValue){.type = SQLITE_BLOB, .integer = (int64_t)(size), .data = (value)})
#define SQL_VALUES(...) ((const SqlValue[]){__VA_ARGS__ __VA_OPT__(, ){0}})

/* A statement costs about as much to start as a row does to insert, so many rows go in batches. */
#define SQL_BATCH_ROWS 16
#define SQL_FOUR(rows) rows "," rows "," rows "," rows
#define SQL_BATCH(row) SQL_FOUR(SQL_FOUR(row))

/* Two queries with the same text cannot be open at once. */
typedef struct {
    Sql *sql;
    sqlite3_stmt *statement;
} Query;

/* `values` ends with a zeroed one; those that the text has no parameter for are passed over. */
Query query_start(Sql *sql, const char *text, const SqlValue *values);
#define QUERY(sql, text, ...) query_start((sql), (text), SQL_VALUES(__VA_ARGS__))
bool query_next(Query *query);
void query_end(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_end)

int64_t query_int(const Query *query, int column);
double query_real(const Query *query, int column);
/* Borrowed until the next row; NULL for NULL. */
const char *query_text(const Query *query, int column);
/* For a column that is never NULL: if it is, the file is damaged, which sticks, and this gives "". */
const char *query_name(const Query *query, int column);
/* Whether a column holds this checksum, or is NULL, as in rows from before there were any. */
bool query_agrees(const Query *query, int column, uint32_t checksum);
const void *query_blob(const Query *query, int column, size_t *size);
/* For g_free. */
char *query_copy(const Query *query, int column);

/* Runs a statement to its end, and returns how many rows it changed. */
size_t sql_run(Sql *sql, const char *text, const SqlValue *values);
#define SQL_RUN(sql, text, ...) sql_run((sql), (text), SQL_VALUES(__VA_ARGS__))
/* The first column of the first row; 0 if there is none. */
int64_t sql_number(Sql *sql, const char *text, const SqlValue *values);
#define SQL_NUMBER(sql, text, ...) sql_number((sql), (text), SQL_VALUES(__VA_ARGS__))

/* A NULL-terminated list as a JSON array, for json_each and g_free. NULL for NULL. */
char *sql_list(const char *const *texts);
