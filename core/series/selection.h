/* How the core asks for data without knowing of storage: it is shown a Catalog of what there is, and answers
 * with a Selection, which storage turns into a Snapshot. */
#pragma once

#include "core/series/snapshot.h"

typedef struct {
    char *item, *field;
    int64_t first, last; /* times of the oldest and newest point */
    size_t count;        /* points; may count a rewritten point twice */
} CatalogEntry;

/* A dataset's series, or those of some of its items together with those of the item "". Owns its names. */
typedef struct {
    Timeline timeline;
    CatalogEntry *entries; /* by item, then field */
    size_t count;
    size_t embedded_documents; /* in the whole dataset */
    size_t embedding_width;
    size_t attributes;      /* values, in the whole dataset */
    GHashTable *categories; /* counts, as in dictionary.h, in the whole dataset */
    GHashTable *fed_fields; /* its keys are the fields that a metrics feed writes; shared, and may be NULL */
} Catalog;

/* NULL if there is none. */
const CatalogEntry *catalog_find(const Catalog *catalog, const char *item, const char *field);
/* The time of the newest point in these fields (NULL-terminated); TIME_EARLIEST if there is none. */
int64_t catalog_newest(const Catalog *catalog, const char *const *fields);
/* How many categories the field has; 0 if it holds numbers. */
static inline size_t catalog_categories(const Catalog *catalog, const char *field)
{
    return category_counts_get(catalog->categories, field);
}
/* Counts in the snapshot's dictionaries. */
void catalog_add_categories(Catalog *catalog, const Snapshot *snapshot);
/* Restores the order after entries were added. */
void catalog_sort(Catalog *catalog);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

typedef struct {
    const char *item, *field; /* borrowed from the catalog */
    int64_t from, to;         /* inclusive */
    size_t at_least;          /* reach back before `from` if the range holds fewer points than this */
} SeriesRange;

/* The part of `series` that the range takes. It borrows everything. */
Series series_within(const Series *series, const SeriesRange *range);

typedef struct {
    SeriesRange *ranges; /* by item, then field; one that finds no point is left out of the snapshot */
    size_t count;
    /* Documents with an embedding, without their text, that apply to every item or to an item of `ranges`,
     * have `time` at or before `documents_to`, and `time` or `about` at or after `documents_from`. */
    bool documents;
    int64_t documents_from, documents_to;
    bool has_documents_end; /* then `time` or `about` must also be at or before `documents_end` */
    int64_t documents_end;
    bool document_texts; /* with their text after all, for an explanation */
    /* The attributes of these items (NULL-terminated and borrowed), or of all if that is NULL. */
    bool attributes;
    const char *const *attribute_items;
} Selection;

static inline int64_t selection_documents_end(const Selection *selection)
{
    return selection->has_documents_end ? selection->documents_end : TIME_LATEST;
}

/* By its times alone. */
static inline bool selection_takes_document(const Selection *selection, const Document *document)
{
    return document->time <= selection->documents_to &&
           MAX(document->time, document->about) >= selection->documents_from &&
           MIN(document->time, document->about) <= selection_documents_end(selection);
}

void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)
