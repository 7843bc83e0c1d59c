/* What the writer does between commits: checkpoints, folds, retention, and giving space back to the disk.
 * Each step is short, so that writes wait little for it. */
#include <sys/stat.h>

#include "storage/internal.h"

#define PAGE_BYTES 4096
#define SLICE_MICROSECONDS 20000
#define MEASURE_MICROSECONDS 250000
#define RETRY_MICROSECONDS (5 * G_USEC_PER_SEC)
#define RETENTION_MICROSECONDS (10 * G_USEC_PER_SEC)

#define CHECKPOINT_PAGES 2048
#define USUAL_WAL_BYTES (2 * CHECKPOINT_PAGES * PAGE_BYTES)
#define TRUNCATE_PAGES 16384
#define PAUSE_MICROSECONDS 100000
#define MOST_DOUBLINGS 3
#define VACUUM_PAGES 256
#define FEWEST_VACUUM_PAGES 8

static int note_wal_size(void *data, sqlite3 *handle G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, int pages)
{
    Upkeep *upkeep = data;
    if ((size_t)pages <= upkeep->wal_pages)
        upkeep->checkpointed_pages = upkeep->vain_waits = 0;
    upkeep->wal_pages = pages;
    return SQLITE_OK;
}

void upkeep_measure(Store *store)
{
    struct stat wal;
    store->counted.file_bytes = PAGE_BYTES * SQL_NUMBER(store->sql, "PRAGMA page_count");
    store->counted.free_bytes = space_free(store);
    store->counted.wal_bytes =
        fstatat(store->directory_fd, STORE_FILE "-wal", &wal, 0) == 0 ? wal.st_size : 0;
    store->upkeep.next_measure = g_get_monotonic_time() + MEASURE_MICROSECONDS;
    sql_take_error(store->sql, NULL);
}

static bool is_short_of_space(const Store *store)
{
    return store->counted.free_bytes / 2 < store->options.reserve_bytes;
}

void upkeep_init(Store *store)
{
    uint64_t most_pages =
        store->options.most_bytes ? MAX(store->options.most_bytes / PAGE_BYTES, 1) : UINT32_MAX - 1;
    g_autofree char *limits =
        g_strdup_printf("PRAGMA journal_size_limit = %d; PRAGMA max_page_count = %" G_GUINT64_FORMAT,
                        USUAL_WAL_BYTES, most_pages);
    sql_script(store->sql, limits);
    /* This replaces SQLite's own checkpoints, which run inside a commit and so delay its reply. */
    sqlite3_wal_hook(store->sql->handle, note_wal_size, &store->upkeep);
    store->upkeep.may_owe_deletion = true;
}

/* Overlapping readers keep the WAL from ever starting over while commits go on. So writes wait: first for the
 * reads of older commits, and then for those that began before the WAL was copied. No read waits. */
static bool truncate_wal(Store *store, int64_t patience)
{
    Upkeep *upkeep = &store->upkeep;
    bool emptied = sql_truncate_wal(store->sql, patience);
    if (emptied)
        upkeep->wal_pages = upkeep->checkpointed_pages = upkeep->vain_waits = 0;
    else
        upkeep->next_truncation = g_get_monotonic_time() + G_USEC_PER_SEC;
    upkeep_measure(store);
    return emptied;
}

/* A wait in vain is followed by a longer one once the WAL has grown by half, so that a read which never ends
 * costs the writes little. */
static void outwait_readers(Store *store)
{
    Upkeep *upkeep = &store->upkeep;
    if (truncate_wal(store, G_USEC_PER_SEC << MIN(upkeep->vain_waits, MOST_DOUBLINGS)))
        return;
    upkeep->vain_waits++;
    upkeep->next_wait_pages = upkeep->wal_pages + upkeep->wal_pages / 2;
}

/* A checkpoint that fails loses nothing, and is tried again. */
static void checkpoint(Store *store, bool idle)
{
    Upkeep *upkeep = &store->upkeep;
    if (upkeep->wal_pages - upkeep->checkpointed_pages >= (idle ? 1 : CHECKPOINT_PAGES)) {
        int copied = 0;
        sqlite3_wal_checkpoint_v2(store->sql->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, &copied);
        upkeep->checkpointed_pages = CLAMP(copied, 0, (int)upkeep->wal_pages);
    }
    /* A large write, even one that failed, leaves a large file, which otherwise shrinks only at a later one.
     */
    bool wasteful = store->counted.wal_bytes > USUAL_WAL_BYTES && (idle || is_short_of_space(store));
    if (store->is_copying)
        return;
    if (upkeep->wal_pages >= (upkeep->vain_waits ? upkeep->next_wait_pages : TRUNCATE_PAGES))
        outwait_readers(store);
    else if (wasteful && g_get_monotonic_time() >= upkeep->next_truncation)
        truncate_wal(store, PAUSE_MICROSECONDS);
}

void upkeep_make_room(Store *store)
{
    space_release_spare(store);
    truncate_wal(store, PAUSE_MICROSECONDS);
}

static void fold_slice(Store *store, void *unused G_GNUC_UNUSED)
{
    log_fold(&store->log, g_get_monotonic_time() + SLICE_MICROSECONDS);
}

static void retention_slice(Store *store, void *unused G_GNUC_UNUSED)
{
    int64_t now = g_get_monotonic_time();
    if (retention_sweep(store, now + SLICE_MICROSECONDS))
        store->upkeep.next_retention = now + RETENTION_MICROSECONDS;
}

/* The pages that it moves pass through the WAL, with those that point to them. */
static void vacuum_slice(Store *store, void *unused G_GNUC_UNUSED)
{
    uint64_t fit = space_free(store) / PAGE_BYTES / 4;
    g_autofree char *vacuum =
        g_strdup_printf("PRAGMA incremental_vacuum(%d)", (int)CLAMP(fit, FEWEST_VACUUM_PAGES, VACUUM_PAGES));
    sql_script(store->sql, vacuum);
}

/* Free pages are soon used again while data comes in, so they are given back only when none does, or when
 * the disk needs them. */
static bool wants_vacuum(Store *store, bool idle)
{
    bool wanted =
        (idle || is_short_of_space(store)) && SQL_NUMBER(store->sql, "PRAGMA freelist_count") >= VACUUM_PAGES;
    return sql_take_error(store->sql, NULL) && wanted;
}

static Operation *due_operation(Store *store, bool idle)
{
    int64_t now = g_get_monotonic_time();
    if (now < store->upkeep.next_attempt)
        return NULL;
    /* First, since on a full disk the others may fail until it is done. */
    if (wants_vacuum(store, false))
        return vacuum_slice;
    if (now >= store->upkeep.next_retention)
        return retention_slice;
    if (log_wants_folding(&store->log))
        return fold_slice;
    return wants_vacuum(store, idle) ? vacuum_slice : NULL;
}

/* It has a pause of its own, so that other upkeep can make the room that it lacks. */
static void finish_deletion(Store *store)
{
    if (!store->upkeep.may_owe_deletion || g_get_monotonic_time() < store->upkeep.next_deletion)
        return;
    g_autoptr(GError) error = NULL;
    deletion_resume(store);
    if (sql_take_error(store->sql, &error))
        return;
    g_warning("a delete is unfinished, and will be tried again: %s", error->message);
    store->upkeep.next_deletion = g_get_monotonic_time() + RETRY_MICROSECONDS;
}

bool upkeep_step(Store *store, bool idle)
{
    finish_deletion(store);
    g_autoptr(GError) error = NULL;
    Operation *operation = due_operation(store, idle);
    if (operation && !writer_transact(store, operation, NULL, operation != fold_slice, &error)) {
        g_warning("storage upkeep failed, and will be tried again: %s", error->message);
        store->upkeep.next_attempt = g_get_monotonic_time() + RETRY_MICROSECONDS;
    }
    if (idle || g_get_monotonic_time() >= store->upkeep.next_measure) {
        space_keep_spare(store);
        upkeep_measure(store);
    }
    /* The file shrinks only at a checkpoint, and clients that are refused may never leave an idle moment. */
    checkpoint(store, (idle && !operation) || (operation == vacuum_slice && is_short_of_space(store)));
    kept_documents_expire(store->kept_documents);
    return operation && !error;
}
