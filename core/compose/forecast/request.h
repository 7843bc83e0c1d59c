/* The inside of a forecast request. Private to core/compose. */
#pragma once

#include "core/compose/forecast.h"
#include "core/compose/version/parts.h"

/* A series that the reply covers. */
typedef struct {
    const CatalogEntry *entry;
    size_t channel;
    size_t group;        /* series of one group make one entry of the reply */
    const Attribute *by; /* its item's value of the query's `by`, if it has one */
    bool is_new;         /* its item has no points, and `entry` is one of the request's blanks */
} Wanted;

/* With fewer, a band would miss much of the spread between items. */
enum { MOST_PEERS = 64 };

/* A series of a new item, and the series of the items most like it. */
typedef struct {
    Wanted wanted;
    size_t count;
    const CatalogEntry *peers[MOST_PEERS];
    double weights[MOST_PEERS]; /* descending from 1 */
} Newcomer;

struct ForecastRequest {
    const Version *version;
    const ForecastQuery *query;
    Timeline timeline; /* the dataset's, as it is now */
    size_t steps;
    int64_t present;    /* what a series must trail to have ended */
    int64_t until;      /* the newest time that is seen */
    bool aligned;       /* all series continue from one time, rather than each from its own last point */
    bool shares_index;  /* they continue from `start`, as the series of a total must */
    int64_t start;      /* the index that totals across series continue from */
    int64_t start_time; /* on an irregular layout, the time that aligned series continue from */
    Wanted *wanted;     /* by group; of this page, unless the query imputes */
    size_t wanted_count;
    CatalogEntry *blanks; /* for the series that the new items would have; they borrow their names */
    Newcomer *newcomers;  /* by group; of this page */
    Wanted *peers;        /* of all newcomers, each once */
    size_t blank_count, newcomer_count, peer_count;
    bool more;
    Selection *selection;
};

/* Whether a series of `count` points trails the time `newest` by more than the horizon and ten usual gaps. */
bool forecast_has_ended(const Version *version, int64_t first, int64_t last, size_t count, int64_t newest);
/* Up to which time documents are seen. */
int64_t forecast_issue_time(const ForecastRequest *request);
/* Fills the request's selection, once its series are chosen. `channels` is from layout_index_channels. */
bool forecast_select_ranges(ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                            GError **error);

/* Sets skipped[catalog->count] for the targets that a kind with `cohort_size` can do without. It sets none if
 * a target began after the time `settled`. */
bool forecast_skip_cohorts(const ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                           int64_t settled, bool *skipped, GError **error);

static inline bool forecast_asks_event(const ForecastQuery *query)
{
    return !isnan(query->above) || !isnan(query->below);
}

static inline AttributeRow forecast_attributes(const ForecastQuery *query, const char *item)
{
    return query->attributes ? snapshot_attributes(query->attributes, item) : (AttributeRow){0};
}

static inline bool forecast_totals_series(const ForecastQuery *query)
{
    return query->sum & (SUM_ITEMS | SUM_FIELDS);
}
