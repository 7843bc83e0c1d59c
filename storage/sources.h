/* What all reads of points share. Under the mirror's lock a read copies only the tails that it needs; it
 * reads the chunks afterwards, in a transaction at the same commit, and lays the tails over them. Private to
 * storage. */
#pragma once

#include "storage/internal.h"

#define BYTES_PER_POINT (sizeof(int64_t) + sizeof(double))
/* A read of more series is not made in haste, and keeps no points. */
#define FEW_SERIES 64

/* What a read keeps of a series once the mirror is unlocked. */
typedef struct {
    int64_t id;
    char *item, *field;
    Extent chunks;
    Run tail;
    int64_t from, to;
    size_t at_least;
    bool has_categories, is_counter;
    uint64_t edition;
    bool has_stored;
    Run stored; /* what it takes of the chunks */
} Source;

/* An array of Source. */
GArray *sources_new(void);
/* These two need the mirror's lock. The second gives a reference, or NULL. */
void sources_add(View *view, GArray *sources, const StoredSeries *series, const SeriesRange *range);
GHashTable *dataset_share_fed_fields(const Dataset *dataset);

Reach source_reach(const Source *source);
bool source_needs_chunks(const Source *source);

/* With room for a series of each. */
Snapshot *sources_start_snapshot(View *view, const GArray *sources);
/* Gives the snapshot the source's names and the run's points, unless it has none, and charges source_bytes.
 */
void source_finish(View *view, Snapshot *snapshot, Source *source, Run *run);
size_t source_bytes(const char *item, const char *field, size_t points);
