/* How a field of categories becomes channels of 0 and 1, so that models see only numbers. */
#pragma once

#include "core/series/panel.h"

/* The most categories of one field that get a channel of their own. */
#define INDICATORS_MOST 16

/* The texts, borrowed and in strcmp order, of the commonest categories by counts[code]. `seen` gets how many
 * occur at all. */
GPtrArray *indicators_commonest(const Dictionary *dictionary, const size_t *counts, size_t *seen);

/* Gives each covariate of categories the channels of its commonest ones up to the time `until`, and one for
 * the rest if there are any. The layout has one channel a field so far. `horizon` is in steps. */
void indicators_learn(Layout *layout, const Snapshot *snapshot, int64_t until, size_t horizon);

/* Fails if a field that is `channel` of the layout now holds numbers for categories, or the reverse. */
bool indicators_check_type(const Layout *layout, size_t channel, const Snapshot *snapshot, GError **error);

/* As track_lay, for the channel `track->channel` of a series of the snapshot. What the track points to is
 * added to the panel's buffers. */
bool indicators_lay(Track *track, const Snapshot *snapshot, Panel *panel, GError **error);
/* The same for a field of events of which an item has none. `beside` is another of its series in the
 * snapshot. The track's own series is empty. */
bool indicators_lay_no_events(Track *track, const Series *beside, const Snapshot *snapshot, Panel *panel,
                              GError **error);
