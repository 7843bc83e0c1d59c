#include "core/series/panel.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/series/indicators.h"
#include "core/series/rates.h"
#include "core/series/track.h"

typedef struct {
    const Snapshot *snapshot;
    Panel *panel;
    GHashTable *channels;

    GArray *tracks, *items;
    GArray *shared; /* of Track: the covariates of the item "" */
} Builder;

static int compare_channels(const void *left, const void *right)
{
    const Track *a = left, *b = right;
    return COMPARE(a->channel, b->channel);
}

bool panel_lay_track(Panel *panel, const Snapshot *snapshot, Track *track, GError **error)
{
    if (layout_category(panel->layout, track->channel))
        return indicators_lay(track, snapshot, panel, error);
    if (layout_is_rate(panel->layout, track->channel)) {
        if (track->series->count < 2)
            return true;
        Series *rates = rates_of(track->series, &snapshot->timeline, error);
        if (!rates)
            return false;
        g_ptr_array_add(panel->buffers, rates);
        track->series = rates;
    }
    double *values = track_lay(track, track->series, panel->layout, panel->until, error);
    g_ptr_array_add(panel->buffers, values);
    return values;
}

static bool add_track(Builder *builder, const Series *series, size_t channel, GError **error)
{
    const Layout *layout = builder->panel->layout;
    Track track = {.channel = channel, .scale = 1, .series = series};
    if (!panel_lay_track(builder->panel, builder->snapshot, &track, error))
        return false;
    if (track.length == 0)
        return true;
    g_array_append_val(builder->tracks, track);
    if (!*series->item && track.channel >= layout->target_count)
        g_array_append_val(builder->shared, track);
    return true;
}

static bool add_tracks(Builder *builder, const Series *series, GError **error)
{
    const Layout *layout = builder->panel->layout;
    size_t channel = layout_channel(builder->channels, series->field);
    if (channel == SIZE_MAX)
        return true;
    if (!indicators_check_type(layout, channel, builder->snapshot, error))
        return false;
    for (size_t end = layout_next_field(layout, channel); channel < end; channel++)
        if (!add_track(builder, series, channel, error))
            return false;
    return true;
}

static Track *sort_tracks_from(GArray *tracks, size_t first)
{
    Track *start = &g_array_index(tracks, Track, first);
    qsort(start, tracks->len - first, sizeof *start, compare_channels);
    return start;
}

/* To the item whose tracks, by channel, are those from `first` on. */
static bool add_absent_events(Builder *builder, size_t first, GError **error)
{
    const Layout *layout = builder->panel->layout;
    GArray *tracks = builder->tracks;
    size_t present = tracks->len - first;
    for (size_t channel = layout->target_count; channel < layout->channel_count; channel++) {
        const Track *own = &g_array_index(tracks, Track, first);
        Track track = {.channel = channel, .scale = 1};
        if (!layout_holds_events(layout, channel) ||
            bsearch(&track, own, present, sizeof track, compare_channels))
            continue;
        if (!indicators_lay_no_events(&track, own->series, builder->snapshot, builder->panel, error))
            return false;
        g_array_append_val(tracks, track);
    }
    return true;
}

/* Makes an item of the tracks from `first` on, or drops them if none is a target. */
static bool close_item(Builder *builder, const char *name, size_t first, GError **error)
{
    GArray *tracks = builder->tracks;
    size_t own = tracks->len - first;
    if (own == 0 || !panel_is_target(builder->panel, sort_tracks_from(tracks, first))) {
        g_array_set_size(tracks, first);
        return true;
    }
    for (size_t k = 0; k < builder->shared->len; k++) {
        const Track *shared = &g_array_index(builder->shared, Track, k);
        if (!bsearch(shared, &g_array_index(tracks, Track, first), own, sizeof *shared, compare_channels))
            g_array_append_val(tracks, *shared);
    }
    sort_tracks_from(tracks, first);
    if (!add_absent_events(builder, first, error))
        return false;
    sort_tracks_from(tracks, first);
    PanelItem item = {.name = name,
                      .track_count = tracks->len - first,
                      .attributes = snapshot_attributes(builder->snapshot, name)};
    g_array_append_val(builder->items, item);
    return true;
}

static bool add_items(Builder *builder, GError **error)
{
    const Snapshot *snapshot = builder->snapshot;
    size_t first = 0;
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        if (!add_tracks(builder, series, error))
            return false;
        if (s + 1 == snapshot->series_count || strcmp(series->item, series[1].item) != 0) {
            if (!close_item(builder, series->item, first, error))
                return false;
            first = builder->tracks->len;
        }
    }
    return true;
}

static void link_tracks(Panel *panel)
{
    size_t position = 0;
    for (size_t i = 0; i < panel->item_count; i++) {
        panel->items[i].tracks = panel->tracks + position;
        for (size_t k = 0; k < panel->items[i].track_count; k++, position++) {
            panel->tracks[position].item = i;
            panel->tracks[position].id = position;
        }
    }
}

static int compare_item_name(const void *name, const void *item)
{
    return strcmp(name, ((const PanelItem *)item)->name);
}

const PanelItem *panel_item(const Panel *panel, const char *name)
{
    if (panel->item_count == 0)
        return NULL;
    return bsearch(name, panel->items, panel->item_count, sizeof *panel->items, compare_item_name);
}

/* The documents of the item "" apply to every item, as its fields do. NULL for an item that is not here. */
static PanelItem *owner_of(const Panel *panel, const Document *document, PanelItem *everyone)
{
    if (!document->embedding)
        return NULL;
    if (!document->item || !*document->item)
        return everyone;
    return (PanelItem *)panel_item(panel, document->item);
}

static int compare_filed(const void *left, const void *right)
{
    const FiledDocument *a = left, *b = right;
    /* The snapshot's array is in order of time. */
    return COMPARE(a->step, b->step) ?: COMPARE(a->document, b->document);
}

/* Files them from all[first] on. */
static DocumentShelf shelve(const Grid *grid, const Document **documents, size_t count, FiledDocument *all,
                            size_t first)
{
    FiledDocument *room = all + first;
    bool is_sorted = true;
    for (size_t d = 0; d < count; d++) {
        bool repeats = d > 0 && documents[d]->about == documents[d - 1]->about;
        int64_t step = repeats ? room[d - 1].step : grid_index_of_moment(grid, documents[d]->about);
        is_sorted &= d == 0 || step >= room[d - 1].step;
        room[d] = (FiledDocument){step, documents[d], first + d};
    }
    if (!is_sorted)
        qsort(room, count, sizeof *room, compare_filed);
    return (DocumentShelf){room, count};
}

static bool add_shelves(Panel *panel, size_t documents, GError **error)
{
    FiledDocument *room = TRY_NEW(FiledDocument, documents, error);
    if (!room)
        return false;
    g_ptr_array_add(panel->buffers, room);
    const Grid *grid = &panel->layout->grid;
    size_t filed = 0;
    for (PanelItem *item = panel->items; item < panel->items + panel->item_count; item++) {
        item->shelf = shelve(grid, item->documents, item->document_count, room, filed);
        filed += item->document_count;
    }
    panel->shelf = shelve(grid, panel->documents, panel->document_count, room, filed);
    return true;
}

static bool add_documents(Panel *panel, const Snapshot *snapshot, GError **error)
{
    const Document **slots = TRY_NEW(const Document *, snapshot->document_count, error);
    if (!slots)
        return false;
    g_ptr_array_add(panel->buffers, slots);

    PanelItem everyone = {0};
    for (size_t d = 0; d < snapshot->document_count; d++) {
        PanelItem *owner = owner_of(panel, &snapshot->documents[d], &everyone);
        if (owner)
            owner->document_count++;
        int64_t notice = snapshot->documents[d].about - snapshot->documents[d].time;
        panel->longest_notice = MAX(panel->longest_notice, notice);
    }
    for (size_t i = 0; i <= panel->item_count; i++) {
        PanelItem *owner = i < panel->item_count ? &panel->items[i] : &everyone;
        owner->documents = slots;
        slots += owner->document_count;
        owner->document_count = 0;
    }
    for (size_t d = 0; d < snapshot->document_count; d++) {
        PanelItem *owner = owner_of(panel, &snapshot->documents[d], &everyone);
        if (owner)
            owner->documents[owner->document_count++] = &snapshot->documents[d];
    }
    panel->documents = everyone.documents;
    panel->document_count = everyone.document_count;
    panel->embedding_width = snapshot->embedding_width;
    return add_shelves(panel, snapshot->document_count, error);
}

Panel *panel_new_until(const Snapshot *snapshot, const Layout *layout, int64_t until, GError **error)
{
    g_autoptr(Panel) panel = g_new0(Panel, 1);
    panel->layout = layout;
    panel->until = until;
    panel->buffers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    g_autoptr(GArray) tracks = g_array_new(false, false, sizeof(Track));
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(Track));
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(PanelItem));

    Builder builder = {snapshot, panel, channels, tracks, items, shared};
    if (!add_items(&builder, error))
        return NULL;
    panel->tracks = g_array_steal(tracks, &panel->track_count);
    panel->items = g_array_steal(items, &panel->item_count);
    link_tracks(panel);
    return add_documents(panel, snapshot, error) ? g_steal_pointer(&panel) : NULL;
}

Panel *panel_new(const Snapshot *snapshot, const Layout *layout, GError **error)
{
    return panel_new_until(snapshot, layout, layout_newest_target(layout, snapshot), error);
}

void panel_free(Panel *panel)
{
    if (!panel)
        return;
    g_ptr_array_unref(panel->buffers);
    g_free(panel->items);
    g_free(panel->tracks);
    g_free(panel);
}

const Track *panel_track(const Panel *panel, size_t item, size_t channel)
{
    const PanelItem *owner = &panel->items[item];
    if (owner->track_count == panel->layout->channel_count)
        return &owner->tracks[channel];
    Track key = {.channel = channel};
    return bsearch(&key, owner->tracks, owner->track_count, sizeof key, compare_channels);
}
