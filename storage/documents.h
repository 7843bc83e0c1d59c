/* Writing, listing and deleting documents. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/filter.h"
#include "storage/store.h"

/* As store_write_points, for the table's documents. One with an id replaces the stored one of that id; one
 * that is already stored changes nothing, and is not counted in `changed`. ERROR_CONFLICT if the dataset
 * holds embeddings of another width. */
bool store_write_documents(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                           size_t *changed, GError **error);

/* A place in the order of documents: by time, then by a digest of their content. */
typedef struct {
    int64_t time, digest;
} DocumentKey;

typedef struct {
    bool more;
    DocumentKey last; /* the next page's `after` */
} DocumentPage;

/* At most `limit` whole documents that come after `after` (NULL for the first page); fewer if they are
 * large. A filter on items admits only the documents posted for those items. */
Snapshot *store_list_documents(Store *store, const char *dataset, const Filter *filter,
                               const DocumentKey *after, size_t limit, DocumentPage *page, GError **error);

bool store_delete_documents(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                            GError **error);
