/* Reads a posted table: CSV, a JSON array of objects, a JSON object of columns, or NDJSON, gzipped or not.
 * docs/data.md has the rules. Reading changes nothing, and is safe on any thread. */
#pragma once

#include <jansson.h>

#include "core/series/snapshot.h"

typedef enum { TABLE_POINTS, TABLE_DOCUMENTS, TABLE_ATTRIBUTES } TableKind;

/* Borrows all that it points to. */
typedef struct {
    TableKind kind;
    const void *body; /* gzip is told by its first bytes */
    size_t size;
    size_t max_size;     /* of the body once decompressed */
    const char *charset; /* NULL for UTF-8 */
    /* The UTF-8 value of a parameter, or NULL if it is absent. The values of a repeated one are joined with
     * commas. A value must last until table_read returns. With no function, there are no parameters. */
    const char *(*parameter)(void *context, const char *name);
    /* The newest stored point of a series, as a snapshot that is empty if it has none. May be NULL. */
    Snapshot *(*newest)(void *context, const char *item, const char *field, GError **error);
    /* What the dataset holds in a field. May be NULL. */
    FieldType (*field_type)(void *context, const char *field);
    /* Called when the body is no longer needed, before the most memory is. May be NULL. */
    void (*release_body)(void *context);
    void *context;
    Timeline timeline;   /* the dataset's; zeroed for a new one */
    bool has_times;      /* the dataset holds points or documents, so `counts_steps` is settled */
    bool has_categories; /* it holds some field of categories */
    const char *memory;  /* what the tables posted to the dataset left; NULL if none did */
} TableRequest;

typedef struct {
    /* Holds only the kind asked for, and may be empty. Documents are in row order. Its timeline is the
     * dataset's from now on: the request's own if `has_times`; otherwise the table decides whether it counts
     * steps, and `timezone=` gives it a zone if it had none. Attributes leave it as it was. */
    Snapshot *snapshot;
    /* Owns the `times` of the snapshot's series, which share them where they can. So those must not be
     * changed, and the snapshot is freed only with the table. */
    GPtrArray *times;
    json_t *read_as; /* for the reply */
    char *memory;    /* a JSON merge patch (RFC 7396) for the dataset's; NULL if nothing changed */
} Table;

/* ERROR_INVALID names the line, the column, the cause and the remedy; ERROR_TOO_LARGE is for size. The table
 * stays charged to the thread's account. */
Table *table_read(const TableRequest *request, GError **error);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
