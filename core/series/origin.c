/* What may be seen from an origin. */
#include <math.h>

#include "core/base/order.h"
#include "core/series/panel.h"

Origin origin_at(const Panel *panel, const Track *track, int64_t index)
{
    /* Without documents the time is never read, and calendar arithmetic would slow every training sample. */
    int64_t issued = panel->embedding_width ? layout_issue_time(panel->layout, &track->grid, index) : 0;
    return (Origin){track, index, issued};
}

void origin_history(const Panel *panel, const Origin *origin, size_t channel, size_t steps, double *out)
{
    const Track *track = origin->track;
    if (channel != track->channel)
        track = panel_track(panel, track->item, channel);
    track_copy(track, origin->index + 1 - (int64_t)steps, steps, out);
}

void origin_future(const Panel *panel, const Origin *origin, size_t channel, size_t steps, double *out)
{
    g_assert(layout_is_known(panel->layout, channel));
    track_copy(panel_track(panel, origin->track->item, channel), origin->index + 1, steps, out);
}

bool origin_rewind(const Origin *origin, Origin *rewound)
{
    const Track *track = origin->track;
    *rewound = *origin;
    rewound->index = MIN(origin->index, track_end(track) - 1);
    while (rewound->index >= track->first && isnan(track->values[rewound->index - track->first]))
        rewound->index--;
    return rewound->index >= track->first;
}

static size_t count_published(const Document *const *documents, size_t count, int64_t time)
{
    return COUNT_LEADING(k, count, documents[k]->time <= time);
}

size_t origin_documents(const Panel *panel, const Origin *origin, size_t steps, size_t most,
                        const Document **out)
{
    if (panel->embedding_width == 0)
        return 0;
    const PanelItem *item = &panel->items[origin->track->item];
    size_t own = count_published(item->documents, item->document_count, origin->issued);
    size_t shared = count_published(panel->documents, panel->document_count, origin->issued);
    int64_t start = grid_cell_start(&origin->track->grid, origin->index + 1 - (int64_t)steps);
    size_t count = 0;
    while (count < most && own + shared > 0) {
        /* Both lists point into the snapshot's array, which is in order of time. */
        bool own_is_newer =
            own > 0 && (shared == 0 || item->documents[own - 1] > panel->documents[shared - 1]);
        const Document *document = own_is_newer ? item->documents[--own] : panel->documents[--shared];
        if (document->time < start - panel->longest_notice)
            break;
        if (document->time >= start || document->about >= start)
            out[count++] = document;
    }
    return count;
}

/* How many entries are about earlier steps, or about this one and published by `time`. */
static size_t count_filed(DocumentShelf shelf, int64_t step, int64_t time)
{
    const FiledDocument *entries = shelf.entries;
    return COUNT_LEADING(k, shelf.count,
                         entries[k].step < step ||
                             (entries[k].step == step && entries[k].document->time <= time));
}

DocumentShelf shelf_between(DocumentShelf shelf, int64_t from, int64_t end)
{
    size_t first = count_filed(shelf, from - 1, INT64_MAX), last = count_filed(shelf, end - 1, INT64_MAX);
    return last > first ? (DocumentShelf){shelf.entries + first, last - first} : (DocumentShelf){0};
}

DocumentShelf origin_take_step(const Origin *origin, DocumentShelf *shelf)
{
    int64_t step = shelf->entries->step;
    /* Doubling keeps the search as short as the step's documents are few. */
    size_t bound = 1;
    while (bound < shelf->count && shelf->entries[bound].step == step)
        bound *= 2;
    DocumentShelf taken = {shelf->entries, MIN(bound, shelf->count)};
    taken.count = count_filed(taken, step, INT64_MAX);
    *shelf = (DocumentShelf){shelf->entries + taken.count, shelf->count - taken.count};
    if (taken.entries[taken.count - 1].document->time > origin->issued)
        taken.count = count_filed(taken, step, origin->issued);
    return taken;
}
