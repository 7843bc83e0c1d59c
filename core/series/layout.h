/* The rules that turn a snapshot into a panel. */
#pragma once

#include "core/series/grid.h"

typedef enum { AGGREGATE_MEAN, AGGREGATE_SUM, AGGREGATE_LAST, AGGREGATE_MIN, AGGREGATE_MAX } Aggregate;

/* A version keeps the one it was trained with, so channels keep their numbers. */
typedef struct {
    Grid grid;
    Aggregate aggregate;
    bool absent_is_zero;
    char **channels; /* [channel_count] field names, NULL-terminated: targets, past covariates, known
                        covariates */
    size_t channel_count, target_count, known_count;
    /* Points are used at their own times. The grid is then of their usual spacing, and serves to count the
     * horizon in and to hold steps out. */
    bool irregular;
    bool has_issue_lag;
    Period issue_lag;
} Layout;

static inline bool layout_is_known(const Layout *layout, size_t channel)
{
    return channel >= layout->channel_count - layout->known_count;
}

void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)
void layout_transfer(Archive *archive, Layout *layout);
/* Whether a model of one layout forecasts the same things as a model of the other. */
bool layout_matches(const Layout *a, const Layout *b);

/* An index for layout_channel, which borrows the layout's names. */
GHashTable *layout_index_channels(const Layout *layout);
/* SIZE_MAX for a field that the layout does not use. */
static inline size_t layout_channel(GHashTable *index, const char *field)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(index, field)) - 1;
}

/* The last step that data up to the time `until` covers in full. `grid` is the layout's, or a track's. */
int64_t layout_last_step(const Grid *grid, int64_t until);
/* Up to which time a forecast from this step of `grid` sees documents. */
int64_t layout_issue_time(const Layout *layout, const Grid *grid, int64_t index);
/* The time of the newest point of any target; 0 if there is none. */
int64_t layout_newest_target(const Layout *layout, const Snapshot *snapshot);
