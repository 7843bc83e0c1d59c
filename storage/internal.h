/* The parts of a Store, and how the files of storage/ read and write through it. Private to storage/. */
#pragma once

#include <stdatomic.h>

#include "core/series/selection.h"
#include "storage/kept_documents.h"
#include "storage/kept_points.h"
#include "storage/kept_widenings.h"
#include "storage/log.h"
#include "storage/readers.h"
#include "storage/wary_clock.h"

typedef struct Write Write;

/* What the writer does between commits, and when; times are monotonic. */
typedef struct {
    size_t wal_pages, checkpointed_pages;
    size_t vain_waits, next_wait_pages; /* for readers, since the WAL last started over */
    int64_t next_retention, next_truncation, next_attempt, next_measure, next_deletion;
    bool may_owe_deletion;
} Upkeep;

struct Store {
    char *directory, *path;
    int directory_fd; /* holds the lock against a second daemon */
    StoreOptions options;
    Mirror mirror;
    Readers readers;
    KeptDocuments *kept_documents;
    KeptPoints *kept_points;
    KeptWidenings *kept_widenings;
    pthread_mutex_t backup_lock; /* held while a backup is built */
    atomic_bool is_copying;      /* for a backup: a read too long for the writer to wait for */

    /* The writer's own: of the thread that has the turn to write. */
    Sql *sql;
    Log log;
    Upkeep upkeep;
    WaryClock clock;
    StoreFigures counted;
    bool changes_widenings; /* the open transaction does */
    bool is_idle;           /* no write has come for a while */
    int64_t tended;         /* when upkeep last ran; monotonic */

    pthread_t thread;
    bool started;
    int niceness;
    pthread_mutex_t lock; /* never held across I/O; for the members down to `figures` */
    pthread_cond_t wake;
    Write *first, *last;
    bool is_turn_taken, owes_upkeep, stopping;
    int64_t idle_at; /* monotonic */
    StoreFigures figures;

    pthread_mutex_t listener_lock;
    StoreChanged *listener;
    void *listener_context;
};

/* writer.c */

/* Runs as the writer, inside a transaction, and fails by leaving an error on store->sql. It runs again
 * if its transaction is rolled back for the sake of another, so it must set its results afresh. */
typedef void Operation(Store *store, void *argument);

bool writer_start(Store *store, GError **error);
void writer_stop(Store *store);
/* Returns once the operation is durable or has failed. */
bool store_write(Store *store, Operation *operation, void *argument, GError **error);
/* The same, in a transaction of its own: for an operation that walks what the last commit left. */
bool store_write_alone(Store *store, Operation *operation, void *argument, GError **error);
/* The same, rolled back even if it succeeds. */
bool store_write_and_undo(Store *store, Operation *operation, void *argument, GError **error);
/* As store_write_alone, for an operation that frees space, and so may use the spare file's. */
bool store_write_to_free(Store *store, Operation *operation, void *argument, GError **error);
/* Runs the operation outside any transaction, for it to call writer_transact. Other writes wait. */
bool store_write_in_steps(Store *store, Operation *operation, void *argument, GError **error);
/* For the writer: one transaction, at once. `frees` is as in store_write_to_free, and `error` is not
 * NULL. */
bool writer_transact(Store *store, Operation *operation, void *argument, bool frees, GError **error);

/* upkeep.c, for the writer thread */

void upkeep_init(Store *store);
/* Does a slice of what is due. Returns whether more is waiting. */
bool upkeep_step(Store *store, bool idle);
/* Sets the figures that describe the disk. */
void upkeep_measure(Store *store);
/* Gives up the spare file and the WAL's space. Not within a transaction. */
void upkeep_make_room(Store *store);

/* space.c */

uint64_t space_free(const Store *store);
bool space_has_spare(const Store *store);
/* Grows the spare file to its size, or as far as the disk allows. */
void space_keep_spare(const Store *store);
void space_release_spare(const Store *store);
/* Fails with ERROR_NO_SPACE unless that many bytes leave the reserve free. Safe on any thread. */
bool space_require(const Store *store, Sql *sql, uint64_t bytes);

/* retention.c, for the writer, alone in a transaction */

/* Deletes what the dataset's retention leaves out. */
void retention_apply(Store *store, Dataset *dataset);
/* The same for all datasets, but only where enough is overdue, and until `deadline`. False if cut short. */
bool retention_sweep(Store *store, int64_t deadline);
/* The oldest time to keep, once the dataset also has a point at `arriving`. */
int64_t retention_cutoff(Store *store, const Dataset *dataset, int64_t arriving);
/* Refuses a table with points or documents that a retention would delete which no user has chosen. */
bool retention_check_table(Sql *sql, const Dataset *dataset, const Snapshot *table);
bool retention_check(Sql *sql, const char *dataset, const DatasetFacts *facts);

/* access.c */

/* Fails between the pieces of a deletion. */
bool access_check_open(const char *name, const DatasetFacts *facts, GError **error);

/* For operations. These give NULL, with the error on store->sql, if they fail. */
Dataset *access_existing(Store *store, const char *name);
Dataset *access_or_create(Store *store, const char *name);

/* Reads what the datasets remember of their tables into a freshly loaded mirror. */
void access_load_readings(Sql *sql, Mirror *mirror);

/* A table on its way to the writer. */
typedef struct {
    const char *dataset;
    const Snapshot *table;
    const char *reading;
    size_t changed;
} Post;

/* What every post begins with: checks the space for about `bytes`, creates the dataset, settles its timeline
 * and stores the reading. */
Dataset *access_for_post(Store *store, const Post *post, uint64_t bytes);
/* Notes that the dataset's content has changed. */
void access_count_write(Store *store, Dataset *dataset);

/* A read of one dataset, with the file and the mirror at the same commit. */
typedef struct {
    Store *store;
    Sql *sql;
    int64_t id;
    DatasetFacts facts;
    const Dataset *dataset; /* NULL once the mirror is unlocked */
    Sql unopened;           /* is `sql` in a view that does without the file, and only holds a failure */
} View;

/* On success the mirror is locked: copy what is needed from it, then unlock it, and only then read on. */
bool view_open(View *view, Store *store, const char *name, GError **error);
/* Copies what is needed from the locked mirror, and says whether the file is needed too. It may be called
 * again, at a later commit. */
typedef bool ViewLook(View *view, void *context);
/* As view_open, but no query may be run unless `look` has asked for the file. */
bool view_open_with(View *view, Store *store, const char *name, ViewLook *look, void *context,
                    GError **error);
void view_unlock(View *view);
/* False, with the error, if anything failed on `sql`. */
bool view_close(View *view, GError **error);
/* view_close that gives `snapshot`, or frees it and gives NULL. */
Snapshot *view_finish(View *view, Snapshot *snapshot, GError **error);

/* deletion.c */

/* These numbers are stored. */
typedef enum {
    DELETE_POINTS,
    DELETE_DOCUMENTS,
    DELETE_ATTRIBUTES,
    DELETE_DATASET,
    DELETE_MODEL
} DeletionKind;

typedef struct {
    DeletionKind kind;
    const char *name; /* of the dataset or the model */
    const Filter *filter;
    bool is_begun; /* a piece has been committed */
    size_t total;  /* of the committed pieces */
    /* Of one transaction: */
    size_t most; /* about how many rows or points it may delete; WHOLE_DELETION for all */
    size_t deleted;
    bool unfinished; /* it stopped at `most` */
} Deletion;

#define WHOLE_DELETION ((size_t)INT64_MAX)

/* The operation of each kind. They take a Deletion. */
Operation points_delete, documents_delete, attributes_delete, datasets_delete, models_delete;

bool deletion_run(Store *store, DeletionKind kind, const char *name, const Filter *filter, size_t *deleted,
                  GError **error);
/* For the writer thread, outside a transaction: finishes one that was cut short. It fails on store->sql. */
void deletion_resume(Store *store);

/* categories.c */

/* Counts the categories into a freshly loaded mirror. */
void categories_load(Sql *sql, Mirror *mirror);
/* Stores the table's new categories, and gives the table in the stored codes. That borrows from `table` and
 * from what is added to `owned`, which frees with g_free. Check store->sql before using it. */
const Snapshot *categories_encode(Store *store, Dataset *dataset, const Snapshot *table, GPtrArray *owned);
/* After a deletion, which is alone in its transaction: forgets those of the fields that have no point left.
 */
void categories_drop_unused(Store *store, Dataset *dataset);
/* Gives the snapshot the dictionary of one of its series, unless it has it. */
void categories_select(View *view, const Series *series, Snapshot *snapshot);

/* feeds.c */

/* Reads what is known of the fields of feeds into a freshly loaded mirror. */
void feeds_load(Sql *sql, Mirror *mirror);
/* Whether a feed wrote this series, and it was its item's last. */
bool feeds_item_is_gone(const Dataset *dataset, const StoredSeries *emptied);

/* series_cap.c */

/* Fails the transaction unless the dataset has room for all of the table's new series. */
bool series_cap_check(Store *store, const Dataset *dataset, const Snapshot *table);
/* How many new series the dataset can take, or `wanted` if that is fewer. It ends silent series if need be.
 */
size_t series_cap_room_for_feed(Store *store, Dataset *dataset, size_t wanted);
/* Does nothing to a series that has a later point. */
void series_cap_end(Store *store, StoredSeries *series, int64_t time);
void series_cap_count_refusals(Store *store, Dataset *dataset, size_t points);

/* vectors.c */

EmbeddingState vectors_state(const Store *store, const DatasetFacts *facts);

/* select_documents.c and attributes.c */

/* Adds the selection's documents to the snapshot. */
void documents_select(View *view, const Selection *selection, Snapshot *snapshot);
/* Likewise its attributes. */
void attributes_select(View *view, const Selection *selection, Snapshot *snapshot);

/* documents.c */

#define DOCUMENT_COLUMNS "SELECT name, item, time, about"
/* From a row of DOCUMENT_COLUMNS and a vector, which may be NULL. Without its text. */
Document documents_read(const Query *query, size_t width, Snapshot *snapshot);
/* Fails the transaction unless the dataset can take embeddings of this width, which is 0 for none. */
bool documents_check_width(Store *store, const Dataset *dataset, size_t width);
/* Deletes up to `most` of those whose `time` and `about` are both before `time`. Returns how many. */
size_t documents_expire(Store *store, Dataset *dataset, int64_t time, size_t most);
