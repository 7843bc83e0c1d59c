/* The datasets, their series and the log's points, in memory. Private to storage/.
 *
 * Whatever changes has two copies. `now` is the last commit: the writer alone sets it, and others read it
 * under a lock. `next` is the open transaction, and is the writer's own. Committing copies `next` to `now`,
 * and rolling back copies `now` to `next`, for just the things that were staged. */
#pragma once

#include <pthread.h>

#include "storage/chunks.h"
#include "storage/datasets.h"
#include "storage/filter.h"

typedef struct Dataset Dataset;

typedef struct {
    Extent chunks;
    uint64_t edition; /* of the chunks: new with a fold, and with a commit that changes their count */
    int64_t folded;   /* the log's rows up to this id are void for the series */
    Run tail;      /* its points in the later rows; `next` shares the arrays of `now` while it only appends */
    int64_t ended; /* when its feed last ended it; 0 for never */
} SeriesState;

typedef struct {
    int64_t id;
    Dataset *dataset;
    char *item, *field;
    SeriesState now, next;
    bool staged;
} StoredSeries;

/* A count of 0 for a series without points; the count takes a rewritten point twice. Inline, so that a caller
 * pays no cache miss for an end that it does not use. */
static inline Extent series_extent(const SeriesState *state)
{
    const Run *tail = &state->tail;
    if (tail->count == 0)
        return state->chunks;
    Extent extent = {tail->times[0], tail->times[tail->count - 1], tail->count + state->chunks.count};
    if (state->chunks.count) {
        extent.first = MIN(extent.first, state->chunks.first);
        extent.last = MAX(extent.last, state->chunks.last);
    }
    return extent;
}

/* Whether it has a point, and has not ended since its newest. */
bool series_is_live(const SeriesState *state);

/* What an embedding server has made of a dataset's texts. */
typedef struct {
    const char *embedder; /* interned; NULL until the first has answered */
    size_t width, count, refused;
} MadeVectors;

typedef struct {
    DatasetState state; /* a revision of 0 for a dataset that does not exist */
    int64_t stamp;      /* as in its row, so that a reader can tell that both are at the same commit */
    bool has_times;
    bool is_closed; /* between the pieces of a deletion */
    Period retention;
    bool retention_is_default; /* a feed set it, and no user has chosen one since */
    size_t points_over_cap;
    size_t series, live_series, points;            /* in `next`, these lag until the commit */
    size_t documents, embedded, width, attributes; /* `embedded` and `width` are of users' own embeddings */
    MadeVectors made;
    Offsets offsets;
} DatasetFacts;

struct Dataset {
    int64_t id, created;
    char *name;
    DatasetFacts now, next;
    GPtrArray *series;   /* those of the last commit, by item and field */
    GHashTable *newest;  /* of the last commit: field -> int64_t *, the time of its newest point */
    GHashTable *by_name; /* the writer's: a set that owns every StoredSeries */
    GPtrArray *staged_series;
    GHashTable *categories;      /* of the last commit: counts, as in dictionary.h */
    GHashTable *next_categories; /* the writer's; NULL unless the open transaction changes them */
    GHashTable *fed_fields, *next_fed_fields; /* likewise, as in fed_kind; never changed once committed */
    char *reading, *next_reading;             /* likewise, as in its row of `readings`; NULL if it has none */
    int64_t next_search, next_warning;        /* the writer's, for the cap on series; monotonic */
    size_t swept; /* the writer's: the place in `series` that the sweep for retention has reached */
    bool staged;
};

typedef struct {
    /* `lock` is for the series, and may be held across a read of the disk. `brief` is for the table of
     * datasets and their facts, and never is. The writer takes both to change those, so either will do. */
    pthread_rwlock_t lock;
    pthread_mutex_t brief;
    GHashTable *datasets; /* by name */
    /* The writer's own: */
    GHashTable *series_by_id;
    GHashTable *tailed; /* a set of the series that had a tail at the last commit */
    GPtrArray *staged;
    int64_t last_series;
    uint64_t last_revision, last_edition;
} Mirror;

void mirror_init(Mirror *mirror);
void mirror_clear(Mirror *mirror);

/* Takes `lock` for reading. It fails only in haste; `error` may be NULL. */
bool mirror_lock(Mirror *mirror, GError **error);

/* For readers, under a lock. */

/* NULL with ERROR_NOT_FOUND; `error` may be NULL. */
Dataset *mirror_find(const Mirror *mirror, const char *name, GError **error);
/* The place of the first of `end` sorted StoredSeries that is not before this name. */
size_t series_seek(const GPtrArray *sorted, size_t end, const char *item, const char *field);
/* The same in all of `series`. */
size_t dataset_seek(const Dataset *dataset, const char *item, const char *field);
/* Up to `most` series that the filter's items and fields admit, from the place `start` on, in order. */
GPtrArray *dataset_match(const Dataset *dataset, const Filter *filter, size_t start, size_t most);
int64_t dataset_newest(const Dataset *dataset, const char *const *fields);

/* For the writer. Each of these stages what it adds or changes. */

Dataset *mirror_add_dataset(Mirror *mirror, int64_t id, const char *name, int64_t created);
void mirror_stage(Mirror *mirror, Dataset *dataset);
/* Gives the dataset a new revision. */
void mirror_revise(Mirror *mirror, Dataset *dataset);
/* Makes the dataset cease to exist. Nothing else may follow in the transaction. */
void mirror_drop_dataset(Mirror *mirror, Dataset *dataset);

static inline GHashTable *dataset_next_categories(const Dataset *dataset)
{
    return dataset->next_categories ? dataset->next_categories : dataset->categories;
}
void mirror_count_categories(Mirror *mirror, Dataset *dataset, const char *field, size_t count);

StoredSeries *mirror_add_series(Mirror *mirror, Dataset *dataset, int64_t id, const char *item,
                                const char *field);
/* NULL if there is none. These two stage nothing. */
StoredSeries *mirror_series_by_id(const Mirror *mirror, int64_t id);
StoredSeries *dataset_find_series(const Dataset *dataset, const char *item, const char *field);
/* Adds the series if it is new. */
StoredSeries *mirror_series(Mirror *mirror, Dataset *dataset, const char *item, const char *field);
void mirror_stage_series(Mirror *mirror, StoredSeries *series);
bool series_shares_tail(const StoredSeries *series);
/* For a staged series. */
bool series_add_to_tail(StoredSeries *series, Run run, GError **error);
void series_clear_tail(StoredSeries *series);

/* Adds to `revised`, which frees with g_free, the names of the datasets with a new revision. */
void mirror_commit(Mirror *mirror, GPtrArray *revised);
void mirror_rollback(Mirror *mirror);
