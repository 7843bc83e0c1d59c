/* The rules that turn a snapshot into a panel. */
#pragma once

#include "core/series/grid.h"

typedef enum { AGGREGATE_MEAN, AGGREGATE_SUM, AGGREGATE_LAST, AGGREGATE_MIN, AGGREGATE_MAX } Aggregate;

/* What a channel stands for, where its field holds categories. */
typedef struct {
    char *category; /* NULL for a field of numbers; "" for all the categories that have no channel */
    bool of_events; /* the field has points only where something happens, so a step without one is 0 */
    bool of_days;   /* it is posted by the day, on a finer grid, so a point lasts until midnight */
} Indicator;

/* A version keeps the one it was trained with, so channels keep their numbers. */
typedef struct {
    Grid grid;
    Aggregate aggregate;
    bool absent_is_zero;
    /* [channel_count] field names, NULL-terminated: targets, past covariates, known covariates. A covariate
     * of categories has several channels in a row, each with its name; see indicators.h. */
    char **channels;
    Indicator *indicators; /* [channel_count]; may be NULL if all fields hold numbers */
    size_t events_ahead;   /* how many steps past the targets a known field of events is laid out */
    size_t channel_count, target_count, known_count;
    /* Points are used at their own times. The grid is then of their usual spacing, and serves to count the
     * horizon in and to hold steps out. */
    bool irregular;
    bool has_issue_lag;
    Period issue_lag;
    bool *rates; /* [channel_count] whether it is laid as a rate, as in rates.h; NULL if none is */
} Layout;

static inline bool layout_is_known(const Layout *layout, size_t channel)
{
    return channel >= layout->channel_count - layout->known_count;
}

static inline bool layout_is_rate(const Layout *layout, size_t channel)
{
    return layout->rates && layout->rates[channel];
}

/* As in Indicator. */
static inline const char *layout_category(const Layout *layout, size_t channel)
{
    return layout->indicators ? layout->indicators[channel].category : NULL;
}

static inline bool layout_holds_events(const Layout *layout, size_t channel)
{
    return layout->indicators && layout->indicators[channel].of_events;
}

/* The first channel of the field after this channel's; `channel_count` if there is none. */
size_t layout_next_field(const Layout *layout, size_t channel);
/* The fields of the channels from `from` up to `end`, each once. NULL-terminated, for g_free; the names are
 * borrowed. */
char **layout_fields(const Layout *layout, size_t from, size_t end);

void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)
void layout_transfer(Archive *archive, Layout *layout);
/* Whether a model of one layout forecasts the same things as a model of the other, from the same fields.
 * Their channels of categories may differ. */
bool layout_matches(const Layout *a, const Layout *b);

/* An index for layout_channel, which borrows the layout's names. */
GHashTable *layout_index_channels(const Layout *layout);
/* The first of its channels; SIZE_MAX for a field that the layout does not use. */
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
