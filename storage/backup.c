/* A backup is a plain copy of the file, unless an older read keeps some pages in the WAL alone. Then SQLite
 * copies it, a page at a time. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "storage/internal.h"

#define BLOCK_BYTES (512 << 10)

/* Copies in one step: a backup in several starts over after every commit. */
static void copy_pages(Sql *source, Sql *target)
{
    if (!sql_script(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -512"))
        return;
    sqlite3_backup *backup = sqlite3_backup_init(target->handle, "main", source->handle, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target->handle);
    sqlite3_backup_finish(backup);
    sql_check(target, status);
}

static void write_block(Sql *sql, int file, const char *block, size_t size)
{
    for (ssize_t written; size > 0; block += written, size -= (size_t)written)
        if ((written = write(file, block, size)) < 0) {
            sql_fail_io(sql, "cannot write the backup", errno);
            return;
        }
}

/* It reads through SQLite's own descriptor, since closing another would give up the process's locks. */
static void copy_blocks(Sql *source, uint64_t size, int file)
{
    sqlite3_file *database = NULL;
    sql_check(source, sqlite3_file_control(source->handle, "main", SQLITE_FCNTL_FILE_POINTER, &database));
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (uint64_t done = 0; done < size && sql_ok(source); done += BLOCK_BYTES) {
        size_t length = MIN(size - done, BLOCK_BYTES);
        errno = 0;
        if (database->pMethods->xRead(database, block, (int)length, (int64_t)done) == SQLITE_OK)
            write_block(source, file, block, length);
        else
            sql_fail_io(source, "cannot read the database", errno ? errno : EIO);
    }
}

/* The read that a backup is made from. */
typedef struct {
    Sql *sql;
    uint64_t size;
    bool is_in_file; /* nothing of it is in the WAL alone, so no checkpoint changes the file until it ends */
} Source;

static void begin_read(Store *store, void *argument)
{
    Source *source = argument;
    int pages = 0, copied = 0;
    int status =
        sqlite3_wal_checkpoint_v2(store->sql->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &pages, &copied);
    source->is_in_file = status == SQLITE_OK && copied == pages;
    source->size =
        SQL_NUMBER(source->sql, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
}

/* The file loses its name as soon as it is open, so that a crash leaves nothing behind. */
static int copy_to_new_file(Store *store, const Source *source)
{
    g_autofree char *path = g_build_filename(store->directory, "backup-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0) {
        sql_fail(source->sql, ERROR_UNAVAILABLE, "cannot create a file for the backup: %s",
                 g_strerror(errno));
        return -1;
    }
    g_autoptr(Sql) target = source->is_in_file ? NULL : sql_open(path, SQLITE_OPEN_READWRITE);
    unlink(path);
    if (target) {
        copy_pages(source->sql, target);
        sql_take_error(target, &source->sql->error);
    } else {
        copy_blocks(source->sql, source->size, file);
    }
    return file;
}

static int build(Store *store, uint64_t *size, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    Source source = {.sql = sql};
    store_write_in_steps(store, begin_read, &source, NULL);
    int file = space_require(store, sql, source.size) ? copy_to_new_file(store, &source) : -1;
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
