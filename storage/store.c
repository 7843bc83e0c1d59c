#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/internal.h"
#include "storage/rows.h"
#include "storage/schema.h"

#define DEFAULT_RESERVE_BYTES 64000000
#define DEFAULT_POINT_BYTES (16 << 20)
#define DEFAULT_LOG_POINTS 500000

static bool fail_with_errno(GError **error, const char *action, const char *path)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot %s %s: %s", action, path, g_strerror(errno));
}

/* Without this, a power cut could lose a new directory with all that was acknowledged in it. */
static void sync_parent(int directory)
{
    int parent = openat(directory, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
}

/* -1 if there is no such file. */
static off_t size_of(const Store *store, const char *name)
{
    struct stat status;
    return fstatat(store->directory_fd, name, &status, 0) == 0 ? status.st_size : -1;
}

/* SQLite would go on without a word in either case, and in the first would delete the WAL. */
static bool check_files(const Store *store, GError **error)
{
    off_t wal = size_of(store, STORE_FILE "-wal");
    if (wal > 0 && size_of(store, STORE_FILE) <= 0)
        return FAIL(
            error, ERROR_DAMAGED,
            "%s is missing or empty, but its -wal file is not: put it back, or empty the directory to "
            "restore a backup or to start afresh",
            store->path);
    if (wal < 0 && size_of(store, STORE_FILE "-shm") >= 0)
        g_warning("%s-wal has been removed: the last writes before the daemon died may be missing",
                  store->path);
    return true;
}

static bool claim_directory(Store *store, GError **error)
{
    if (g_mkdir_with_parents(store->directory, 0700) != 0)
        return fail_with_errno(error, "create the data directory", store->directory);
    store->directory_fd = open(store->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->directory_fd < 0)
        return fail_with_errno(error, "open the data directory", store->directory);
    if (flock(store->directory_fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? FAIL(error, ERROR_CONFLICT,
                          "another forecastd is using %s: stop it or choose another data directory",
                          store->directory)
                   : fail_with_errno(error, "lock the data directory", store->directory);
    if (!check_files(store, error))
        return false;
    /* SQLite would make the file readable by all. It gives the WAL the same permissions. */
    int file = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return fail_with_errno(error, "open", store->path);
    if (lseek(file, 0, SEEK_END) == 0)
        sync_parent(store->directory_fd);
    close(file);
    return true;
}

static bool load(Store *store, GError **error)
{
    Sql *sql = store->sql = store->log.sql = sql_open(store->path, SQLITE_OPEN_READWRITE);
    /* Closing must not write to a file that is refused. */
    if (sql_ok(sql))
        sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (schema_prepare(sql)) {
        upkeep_init(store);
        log_replay(&store->log, rows_load(sql, &store->mirror));
        categories_load(sql, &store->mirror);
        feeds_load(sql, &store->mirror);
        access_load_readings(sql, &store->mirror);
    }
    SQL_RUN(sql, "COMMIT");
    /* For the next attempt. */
    if (g_error_matches(sql->error, FORECASTD_ERROR, ERROR_NO_SPACE))
        space_release_spare(store);
    if (!sql_take_error(sql, error)) {
        g_prefix_error(error, "cannot use %s: ", store->path);
        return false;
    }
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    g_autoptr(GPtrArray) revised = g_ptr_array_new_with_free_func(g_free);
    mirror_commit(&store->mirror, revised);
    store->log.now = store->log.next;
    space_keep_spare(store);
    upkeep_measure(store);
    return true;
}

static Store *try_open(const char *directory, const StoreOptions *options, GError **error)
{
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){
        .directory = g_canonicalize_filename(directory, NULL),
        .directory_fd = -1,
        .options = options ? *options : (StoreOptions){0},
        .backup_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .listener_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    store->path = g_build_filename(store->directory, STORE_FILE, NULL);
    store->clock = wary_clock_since(store->path);
    store->options.embedder = g_intern_string(store->options.embedder);
    if (!store->options.reserve_bytes)
        store->options.reserve_bytes = DEFAULT_RESERVE_BYTES;
    if (!store->options.most_series)
        store->options.most_series = STORE_MOST_SERIES;
    store->log = (Log){
        .mirror = &store->mirror,
        .fold_points = store->options.log_points ? store->options.log_points : DEFAULT_LOG_POINTS,
        .waiting = g_array_new(false, false, sizeof(int64_t)),
    };
    mirror_init(&store->mirror);
    store->kept_documents =
        kept_documents_new(store->options.document_bytes ? store->options.document_bytes : SIZE_MAX);
    store->kept_points =
        kept_points_new(store->options.point_bytes ? store->options.point_bytes : DEFAULT_POINT_BYTES);
    store->kept_widenings = kept_widenings_new();
    readers_init(&store->readers, store->path);
    if (!claim_directory(store, error) || !load(store, error) || !writer_start(store, error))
        return NULL;
    return g_steal_pointer(&store);
}

const char *store_directory(const Store *store)
{
    return store->directory;
}

Store *store_open(const char *directory, const StoreOptions *options, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Store *store = try_open(directory, options, &failure);
    if (g_error_matches(failure, FORECASTD_ERROR, ERROR_NO_SPACE))
        return try_open(directory, options, error);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return store;
}

/* The WAL and its index then keep the room that the next start needs. */
static void keep_wal(Store *store)
{
    sqlite3_wal_checkpoint_v2(store->sql->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    sqlite3_db_config(store->sql->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

void store_close(Store *store)
{
    if (!store)
        return;
    writer_stop(store);
    /* The last connection to close copies the WAL into the file, which only the writer's can do. */
    readers_clear(&store->readers);
    if (store->started && !space_has_spare(store))
        keep_wal(store);
    sql_close(store->sql);
    mirror_clear(&store->mirror);
    kept_documents_free(store->kept_documents);
    kept_points_free(store->kept_points);
    g_free(store->kept_widenings);
    g_array_unref(store->log.waiting);
    if (store->directory_fd >= 0)
        close(store->directory_fd);
    g_free(store->path);
    g_free(store->directory);
    g_free(store);
}

void store_on_change(Store *store, StoreChanged *changed, void *context)
{
    pthread_mutex_lock(&store->listener_lock);
    store->listener = changed;
    store->listener_context = context;
    pthread_mutex_unlock(&store->listener_lock);
}

StoreFigures store_figures(Store *store)
{
    pthread_mutex_lock(&store->lock);
    StoreFigures figures = store->figures;
    pthread_mutex_unlock(&store->lock);

    GHashTableIter each;
    const Dataset *dataset;
    pthread_mutex_lock(&store->mirror.brief);
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset)) {
        figures.datasets += dataset->now.state.revision != 0;
        figures.series += dataset->now.series;
        figures.points += dataset->now.points;
        figures.documents += dataset->now.documents;
        EmbeddingState embedding = vectors_state(store, &dataset->now);
        figures.documents_waiting += embedding.waiting;
        figures.documents_refused += embedding.refused;
    }
    pthread_mutex_unlock(&store->mirror.brief);
    return figures;
}
