/* What one request lays over the stored data: points and documents to add, and stored points to hide. It
 * changes only the request's own Catalog and Snapshot, so nothing is stored. An Overlay borrows all that it
 * points to, and a zeroed one changes nothing. */
#pragma once

#include "core/series/selection.h"

/* Stored points to hide. */
typedef struct {
    const char *item, *field; /* NULL for any */
    int64_t from, to;         /* inclusive */
} MaskRule;

typedef struct Overlay {
    const Snapshot *points;    /* may be NULL; they win over stored points, and are never hidden */
    const Snapshot *documents; /* may be NULL; each takes the place of a stored one with its id */
    const MaskRule *mask;      /* [mask_count] */
    size_t mask_count;
} Overlay;

/* Leaves the documents without embeddings, so that no model reads them. */
void snapshot_drop_embeddings(Snapshot *snapshot);

/* Adds the overlay's series and documents. `first`, `last` and `count` still cover the hidden points, as a
 * catalog cannot tell what lies next to them. ERROR_INVALID if the kind of time or the width of the
 * embeddings is not the catalog's. */
bool overlay_catalog(const Overlay *overlay, Catalog *catalog, GError **error);
/* The later of `newest` and the overlay's newest point in any of these fields. */
int64_t overlay_newest(const Overlay *overlay, const char *const *fields, int64_t newest);
/* Turns the `snapshot` that storage gave for `selection` into the one that it would give if the overlay were
 * stored. A series with no point left is dropped. After a failure the snapshot can only be freed. */
bool overlay_snapshot(const Overlay *overlay, const Selection *selection, Snapshot *snapshot, GError **error);
