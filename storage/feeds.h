/* Writing what a metrics feed sends. Unlike a table, a feed is stored in part if a part is refused. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/store.h"

#define FEED_RETENTION_DAYS 30

/* What is known of a field; these numbers are stored. A field keeps the highest that it has had. A declared
 * gauge is above a declared counter because OpenMetrics declares the counter x_total by the name x. */
typedef enum { FED_PLAIN = 1, FED_NAMED_AS_COUNTER, FED_DECLARED_COUNTER, FED_DECLARED_GAUGE } FedKind;

/* `kinds` maps fields to FedKind, and may be NULL. 0 for a field that it lacks. */
static inline FedKind fed_kind(GHashTable *kinds, const char *field)
{
    return kinds ? GPOINTER_TO_INT(g_hash_table_lookup(kinds, field)) : 0;
}

static inline bool fed_kind_is_counter(FedKind kind)
{
    return kind == FED_NAMED_AS_COUNTER || kind == FED_DECLARED_COUNTER;
}

typedef struct {
    const char *item, *field;
    int64_t time;
} FeedEnd;

/* Borrows all that it points to. Items are spelt as in item_labels.h. */
typedef struct {
    const Series *series; /* in any order, each once; none is empty */
    size_t series_count;
    const FeedEnd *ends; /* a series has ended until it has a later point */
    size_t end_count;
    GHashTable *kinds; /* as in fed_kind */
} Feed;

/* Counts of points. */
typedef struct {
    size_t stored;
    size_t over_cap;   /* of new series that the dataset has no room for */
    size_t expired;    /* older than its retention keeps */
    size_t categories; /* in fields that hold categories */
} FeedOutcome;

/* Upserts the points, and gives each new item its labels as attributes. A dataset that this creates has a
 * retention of FEED_RETENTION_DAYS. */
bool store_write_feed(Store *store, const char *dataset, const Feed *feed, FeedOutcome *outcome,
                      GError **error);
