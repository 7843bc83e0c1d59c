#include "core/models/waveform/nodes.h"

#include "core/base/memory.h"
#include "core/base/order.h"

static bool is_shared(const Panel *panel, const Track *track)
{
    return !panel_is_target(panel, track) && !*track->series->item;
}

/* Each copy of a shared covariate is fitted only as far as its item is, so the one that goes furthest serves.
 */
size_t *wave_nodes_list(const FitTask *task, size_t *count, GError **error)
{
    const Panel *panel = task->panel;
    const Track *end = panel->tracks + panel->track_count;
    g_autofree const Track **furthest = g_new0(const Track *, panel->layout->channel_count);
    for (const Track *track = panel->tracks; track < end; track++) {
        const Track *rival = furthest[track->channel];
        if (is_shared(panel, track) && (!rival || task->splits[track->id] > task->splits[rival->id]))
            furthest[track->channel] = track;
    }
    size_t *ids = TRY_NEW(size_t, panel->track_count, error);
    *count = 0;
    for (const Track *track = panel->tracks; ids && track < end; track++)
        if (!is_shared(panel, track) || track == furthest[track->channel])
            ids[(*count)++] = track->id;
    return ids;
}

void wave_nodes_adopt(Cohort *cohort, const Panel *panel, const size_t *ids, size_t count)
{
    cohort->count = cohort->cycles.series = count;
    cohort->ids = g_memdup2(ids, count * sizeof *ids);
    cohort->shared = g_new(SharedNode, MIN(count, panel->layout->channel_count));
    for (size_t node = 0; node < count; node++) {
        const Track *track = &panel->tracks[ids[node]];
        if (is_shared(panel, track))
            cohort->shared[cohort->shared_count++] =
                (SharedNode){node, track->channel, track->centre, track->scale};
    }
}

size_t wave_node_of(const Cohort *cohort, size_t id)
{
    if (id < cohort->ids[0] || id > cohort->ids[cohort->count - 1])
        return SIZE_MAX;
    size_t node = COUNT_LEADING(k, cohort->count, cohort->ids[k] < id);
    return cohort->ids[node] == id ? node : SIZE_MAX;
}

bool wave_node_is_shared(const Cohort *cohort, size_t node)
{
    for (size_t s = 0; s < cohort->shared_count; s++)
        if (cohort->shared[s].node == node)
            return true;
    return false;
}

static const Track *find_shared(const Panel *panel, size_t channel)
{
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++)
        if (track->channel == channel && is_shared(panel, track))
            return track;
    return NULL;
}

void wave_nodes_find(const Cohort *cohort, const Panel *panel, const Track **tracks, Track *copies)
{
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        size_t node = wave_node_of(cohort, track->id);
        if (node != SIZE_MAX)
            tracks[node] = track;
    }
    for (size_t s = 0; s < cohort->shared_count; s++) {
        SharedNode shared = cohort->shared[s];
        const Track *track = find_shared(panel, shared.channel);
        if (!track)
            continue;
        copies[s] = *track;
        copies[s].centre = shared.centre;
        copies[s].scale = shared.scale;
        tracks[shared.node] = &copies[s];
    }
}
