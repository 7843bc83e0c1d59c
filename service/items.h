/* Reads a dataset by whole items, for outcomes and their features. Blocks. */
#pragma once

#include "core/series/where.h"
#include "storage/store.h"

typedef struct {
    const char *const *items; /* NULL-terminated; NULL for all */
    const char *after;        /* where the last page ended; NULL for the first */
    size_t limit;
    const char *const *where; /* as where_read takes it */
    /* Each may be NULL. Naming an item outside the scope is an error. */
    const Where *scope;
    const char *lacking; /* only the items without this attribute, unless `items` names them */
} ItemQuery;

/* Starts zeroed. */
typedef struct {
    char **items;       /* in strcmp order; NULL-terminated */
    Snapshot *snapshot; /* their series and attributes, and the series of the item "" */
    bool more;
} ItemPage;

/* Given `items`, it reads no other item, and fails with ERROR_NOT_FOUND for one that the dataset lacks. */
bool item_page_read(ItemPage *page, Store *store, const char *dataset, const ItemQuery *query,
                    GError **error);
/* The same for `count` items spread evenly over the dataset, and a few that have each field. */
bool item_page_sample(ItemPage *page, Store *store, const char *dataset, size_t count, GError **error);
void item_page_clear(ItemPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ItemPage, item_page_clear)
