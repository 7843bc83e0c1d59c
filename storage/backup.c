#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "storage/internal.h"

/* Copies in one step: a backup in several starts over after every commit. */
static void copy(Sql *source, Sql *target)
{
    if (!sql_script(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -512"))
        return;
    sqlite3_backup *backup = sqlite3_backup_init(target->handle, "main", source->handle, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target->handle);
    sqlite3_backup_finish(backup);
    sql_check(target, status);
}

/* The file loses its name as soon as it is open, so that a crash leaves nothing behind. */
static int copy_to_new_file(Store *store, Sql *source)
{
    g_autofree char *path = g_build_filename(store->directory, "backup-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0) {
        sql_fail(source, ERROR_UNAVAILABLE, "cannot create a file for the backup: %s", g_strerror(errno));
        return -1;
    }
    g_autoptr(Sql) target = sql_open(path, SQLITE_OPEN_READWRITE);
    unlink(path);
    copy(source, target);
    sql_take_error(target, &source->error);
    return file;
}

static int build(Store *store, uint64_t *size, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    *size = SQL_NUMBER(sql, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    int file = space_require(store, sql, *size) ? copy_to_new_file(store, sql) : -1;
    if (readers_return(&store->readers, sql, error)) {
        *size = lseek(file, 0, SEEK_END);
        lseek(file, 0, SEEK_SET);
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

static void do_nothing(Store *store G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
}

/* The writer looks after the WAL between any two writes. */
static void await_upkeep(Store *store)
{
    for (int i = 0; i < 2; i++)
        store_write_and_undo(store, do_nothing, NULL, NULL);
}

/* One at a time: copies that overlapped would count on the same free space, and never let go of the WAL. */
int store_backup(Store *store, uint64_t *size, GError **error)
{
    pthread_mutex_lock(&store->backup_lock);
    await_upkeep(store);
    store->is_copying = true;
    int file = build(store, size, error);
    store->is_copying = false;
    pthread_mutex_unlock(&store->backup_lock);
    return file;
}
