/* A snapshot laid on a grid, which is what the kinds work on. A field is a channel and an item is a sample.
 * Positions are grid indices, so tracks that start and end at different times still line up.
 *
 * A forecast from an Origin may depend only on what the origin_* functions return for it: they are the one
 * place where the future is cut off. A panel borrows its snapshot and layout; any thread may read it. */
#pragma once

#include "core/series/layout.h"

#define TRACK_UNKNOWN SIZE_MAX

/* One series on the grid. */
typedef struct {
    size_t item, channel;
    /* Its position in `tracks` of the panel that the model was trained on, or TRACK_UNKNOWN for a series that
     * is new since then: the key for whatever a kind keeps per series. */
    size_t id;
    Grid grid; /* the layout's, with this series' own labels */
    int64_t first;
    size_t length;        /* at least 1 */
    const double *values; /* [length], NaN where missing; the first and the last are present */
    /* Mean and deviation of the values that training saw before the held-out steps (for a new series, of
     * those at hand). `scale` is positive even for a constant series. */
    double centre, scale;
    /* The points that it was laid from. Those of categories hold codes, unless the layout is irregular.
     * Those of a rate hold rates. It is empty for a field of events of which the item has none. */
    const Series *series;
} Track;

typedef struct {
    int64_t step; /* of the layout's grid, that the document is about */
    const Document *document;
    size_t number; /* among the documents of all the panel's shelves, from 0 */
} FiledDocument;

/* Documents by the step that they are about, then by time. */
typedef struct {
    const FiledDocument *entries;
    size_t count;
} DocumentShelf;

typedef struct {
    const char *name;
    const Track *tracks; /* by channel; an item need not have every channel */
    size_t track_count;
    const Document **documents; /* its own embedded documents, by time */
    size_t document_count;
    AttributeRow attributes;
    DocumentShelf shelf; /* of `documents` */
} PanelItem;

typedef struct {
    const Layout *layout;
    PanelItem *items;
    size_t item_count;
    Track *tracks; /* by item, then channel; a covariate of the item "" appears in every item */
    size_t track_count;
    const Document **documents; /* the embedded documents that apply to every item, by time */
    size_t document_count;
    size_t embedding_width;
    int64_t until;          /* the time up to which the data is complete */
    int64_t longest_notice; /* the most by which any document is published ahead of its `about` */
    GPtrArray *buffers;     /* owns the values */
    DocumentShelf shelf;    /* of `documents` */
    /* NULL, or lent by the panel's owner. Reading then writes to them, so only one thread may read. */
    struct DocumentNotes *notes;
} Panel;

/* Each track's id is its position, its centre 0 and its scale 1. Items without a target are left out. */
Panel *panel_new(const Snapshot *snapshot, const Layout *layout, GError **error);
/* The same for a snapshot that is known to be complete up to the time `until`, rather than up to its newest
 * target: absent rows that count as zero run to there, and a folded cell that ends later is left out. */
Panel *panel_new_until(const Snapshot *snapshot, const Layout *layout, int64_t until, GError **error);
void panel_free(Panel *panel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Panel, panel_free)

/* Lays `track->series`, which is of the panel's snapshot, as the channel `track->channel`. The track is not
 * added to the panel, but its values last as long. Its length may come to 0. */
bool panel_lay_track(Panel *panel, const Snapshot *snapshot, Track *track, GError **error);

/* NULL if there is none. */
const PanelItem *panel_item(const Panel *panel, const char *name);
/* NULL if the item lacks that channel. */
const Track *panel_track(const Panel *panel, size_t item, size_t channel);

static inline bool panel_is_target(const Panel *panel, const Track *track)
{
    return track->channel < panel->layout->target_count;
}

/* The most steps that this many points are laid on. Memory must follow the points, not their span, so a stray
 * point from long ago is dropped rather than bridged. */
static inline size_t track_longest(size_t points)
{
    return 4096 + 32 * points;
}

/* One past the last index. */
static inline int64_t track_end(const Track *track)
{
    return track->first + (int64_t)track->length;
}

/* out[k] = the value at `from` + k, for `count` steps; NaN where there is none, or `track` is NULL. */
void track_copy(const Track *track, int64_t from, size_t count, double *out);
/* Sets centre and scale from the values before index `end`. */
void track_set_scale(Track *track, int64_t end);

/* Where a forecast of one target starts. */
typedef struct {
    const Track *track;
    int64_t index;  /* the last step seen, which may lie past the track's end; the forecast follows it */
    int64_t issued; /* documents published up to this time are seen */
} Origin;

/* The origin as training and backtests have it, with documents admitted by the layout's issue lag. */
Origin origin_at(const Panel *panel, const Track *track, int64_t index);

/* The last `steps` values of a channel of the origin's item, ending at the origin; NaN where missing. */
void origin_history(const Panel *panel, const Origin *origin, size_t channel, size_t steps, double *out);

/* The values of a known covariate at the `steps` steps after the origin; NaN where missing. */
void origin_future(const Panel *panel, const Origin *origin, size_t channel, size_t steps, double *out);

/* The origin moved back to its track's newest value. False if the track has none up to the origin. */
bool origin_rewind(const Origin *origin, Origin *rewound);

/* Up to `most` documents of the origin's item, newest first, that were published by `issued`, and whose
 * `time` or `about` lies in or after the last `steps` steps. Returns how many. */
size_t origin_documents(const Panel *panel, const Origin *origin, size_t steps, size_t most,
                        const Document **out);

/* The part of a shelf that is about the steps from `from` up to `end`, whenever published. */
DocumentShelf shelf_between(DocumentShelf shelf, int64_t from, int64_t end);

/* Takes the documents of the first step off a shelf that is not empty. Returns those of them that were
 * published by the origin's `issued`, which come first; `entries` is set even if there are none. */
DocumentShelf origin_take_step(const Origin *origin, DocumentShelf *shelf);
