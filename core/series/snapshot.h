/* Series, documents and attributes in memory. A reader makes one from a posted table and storage makes one
 * from a Selection; it is the only way that a model sees data. Once built it is immutable, and any number of
 * threads may read it. It owns all that it points to, and every piece but a Document.box is freed with
 * g_free. */
#pragma once

#include "core/series/dictionary.h"
#include "core/series/offsets.h"
#include "core/series/timeline.h"

/* One field of one item. Times ascend strictly and values are finite: a gap is an absent point. */
typedef struct {
    char *item, *field;
    size_t count;
    int64_t *times; /* [count] */
    double *values; /* [count]; codes, if the snapshot has a dictionary of the field */
} Series;

typedef struct {
    char *id;         /* NULL if none was given */
    char *item;       /* NULL if it applies to every item */
    int64_t time;     /* when it became known */
    int64_t about;    /* when it applies */
    char *text;       /* may be NULL */
    float *embedding; /* [embedding_width], or NULL */
    /* NULL, or a reference to the g_atomic_rc_box that `id`, `item` and `embedding` lie in, and which other
     * snapshots may share. */
    void *box;
} Document;

typedef struct {
    char *item, *name;
    char *category; /* NULL for a number */
    double number;
} Attribute;

/* The attributes of one item, by name. Borrowed. */
typedef struct {
    const Attribute *attributes;
    size_t count;
} AttributeRow;

typedef struct {
    Timeline timeline;
    GHashTable *fed_fields; /* as in a Catalog */
    Series *series;         /* by item, then field, in strcmp order; none is empty */
    size_t series_count;
    Document *documents; /* from storage: by time, ties in an order that depends only on their content */
    size_t document_count;
    size_t embedding_width; /* 0 if no document has an embedding */
    /* What made the embeddings: a name that lasts as long as the process, or NULL if users gave them. */
    const char *embedder;
    size_t documents_waiting; /* selected, but left out until the embedder has done them */
    Attribute *attributes;    /* by item, then name; their texts lie behind them, in the same piece */
    size_t attribute_count;
    GHashTable *dictionaries; /* of Dictionary, by field; NULL if all fields hold numbers */
    Offsets offsets;          /* that the points were posted with */
    GHashTable *counters;     /* the set of fields that are counters; NULL if none is */
} Snapshot;

Snapshot *snapshot_new(Timeline timeline);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* For another process of the same release. Loading fills a new snapshot, which is fit only to be freed if the
 * archive fails. */
void snapshot_transfer(Archive *archive, Snapshot *snapshot);

/* The order of series everywhere: by item, then field. */
int series_name_compare(const char *item_a, const char *field_a, const char *item_b, const char *field_b);
/* NULL if there is none. */
const Series *snapshot_find(const Snapshot *snapshot, const char *item, const char *field);
/* NULL for a field of numbers. */
const Dictionary *snapshot_dictionary(const Snapshot *snapshot, const char *field);
/* The field's dictionary, which is added if it has none. */
Dictionary *snapshot_add_dictionary(Snapshot *snapshot, const char *field);
bool snapshot_is_counter(const Snapshot *snapshot, const char *field);
void snapshot_add_counter(Snapshot *snapshot, const char *field);
/* Empty if the item has none. */
AttributeRow snapshot_attributes(const Snapshot *snapshot, const char *item);
/* NULL if there is none. */
const Attribute *attribute_find(AttributeRow row, const char *name);
/* By value: numbers, then categories, then NULL. */
int attribute_compare(const Attribute *a, const Attribute *b);
size_t snapshot_point_count(const Snapshot *snapshot);

/* How many of these ascending times are at or before `time`. */
size_t times_count_until(const int64_t *times, size_t count, int64_t time);
