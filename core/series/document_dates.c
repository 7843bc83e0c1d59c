#include "core/series/document_dates.h"

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/random.h"

/* Apart from the streams that kinds draw from the same seed. */
#define SHUFFLE_STREAM 0x73687566666c65U

Snapshot documents_until(const Snapshot *snapshot, int64_t time)
{
    Snapshot seen = *snapshot;
    while (seen.document_count > 0 &&
           (time == TIME_EARLIEST || seen.documents[seen.document_count - 1].time > time))
        seen.document_count--;
    seen.embedding_width = seen.document_count ? seen.embedding_width : 0;
    return seen;
}

typedef struct {
    int64_t first, end;
} StepSpan;

static StepSpan span_of_targets(const Panel *panel, const Track *tracks, size_t count)
{
    StepSpan span = {INT64_MAX, INT64_MIN};
    for (const Track *track = tracks; track < tracks + count; track++)
        if (panel_is_target(panel, track))
            span = (StepSpan){MIN(span.first, track->first), MAX(span.end, track_end(track))};
    return span;
}

static int64_t time_of(const void *documents, size_t position)
{
    return ((const Document *)documents)[position].time;
}

Document *documents_shuffled(const Snapshot *snapshot, const Panel *panel, uint64_t seed, GError **error)
{
    size_t count = snapshot->document_count;
    g_autofree Document *moved = TRY_NEW(Document, count, error);
    if (!moved)
        return NULL;
    const Grid *grid = &panel->layout->grid;
    StepSpan whole = span_of_targets(panel, panel->tracks, panel->track_count);
    Random random = random_stream(seed, SHUFFLE_STREAM);
    for (size_t d = 0; d < count; d++) {
        Document *document = &moved[d];
        *document = snapshot->documents[d];
        const PanelItem *item = document->item && *document->item ? panel_item(panel, document->item) : NULL;
        StepSpan span = item ? span_of_targets(panel, item->tracks, item->track_count) : whole;
        int64_t from = grid_index_of_moment(grid, document->about);
        if (from < span.first || from >= span.end)
            continue;
        int64_t to = span.first + (int64_t)random_below(&random, (size_t)(span.end - span.first));
        int64_t shift = grid_time(grid, to) - grid_time(grid, from);
        document->time += shift;
        document->about += shift;
    }
    g_autofree Ranked *order = order_by_key(count, time_of, moved, error);
    Document *sorted = order ? TRY_NEW(Document, count, error) : NULL;
    for (size_t d = 0; sorted && d < count; d++)
        sorted[d] = moved[order[d].position];
    return sorted;
}
