/* Reads a dataset by whole items, for outcomes and their features. Blocks. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/store.h"

typedef struct {
    const char *const *items; /* NULL-terminated; NULL for all that `admits` */
    const char *after;        /* where the last page ended; NULL for the first */
    size_t limit;
    bool (*admits)(const void *context, AttributeRow attributes); /* may be NULL */
    const void *context;
} ItemQuery;

/* Starts zeroed. */
typedef struct {
    char **items;       /* in strcmp order; NULL-terminated */
    Snapshot *snapshot; /* their series and attributes, and the series of the item "" */
    bool more;
} ItemPage;

/* Given `items`, it reads no other item, and fails with ERROR_NOT_FOUND for one that the dataset lacks. */
bool item_page_read(ItemPage *page, Store *store, const char *dataset, const ItemQuery *query, GError **error);
/* The same for `count` items spread evenly over the dataset, and a few that have each field. */
bool item_page_sample(ItemPage *page, Store *store, const char *dataset, size_t count, GError **error);
void item_page_clear(ItemPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ItemPage, item_page_clear)
