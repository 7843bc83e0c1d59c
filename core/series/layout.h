/* The rules that turn a snapshot into a panel. */
#pragma once

#include "core/series/grid.h"

typedef enum { AGGREGATE_MEAN, AGGREGATE_SUM, AGGREGATE_LAST, AGGREGATE_MIN, AGGREGATE_MAX } Aggregate;

/* A version keeps the one it was trained with, so channels keep their numbers. */
typedef struct {
    Grid grid;
    Aggregate aggregate;
    bool absent_is_zero;
    char **channels; /* [channel_count] field names: the targets, then the past covariates; NULL-terminated */
    size_t channel_count, target_count;
    bool has_issue_lag;
    Period issue_lag;
} Layout;

void layout_clear(Layout *layout);
void layout_transfer(Archive *archive, Layout *layout);
/* Whether a model of one layout forecasts the same things as a model of the other. */
bool layout_matches(const Layout *a, const Layout *b);
/* Maps each field name, borrowed, to its channel plus one. */
GHashTable *layout_index_channels(const Layout *layout);

/* The last step that data up to the time `until` covers in full. `grid` is the layout's, or a track's. */
int64_t layout_last_step(const Grid *grid, int64_t until);
/* Up to which time a forecast from this step of `grid` sees documents. */
int64_t layout_issue_time(const Layout *layout, const Grid *grid, int64_t index);
