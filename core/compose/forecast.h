/* A forecast from a version and the newest data, in two steps: forecast_select says what to read, and
 * forecast_compute answers from the snapshot of that. Both are pure and safe on any thread. */
#pragma once

#include "core/compose/version.h"
#include "core/evaluate/widening.h"
#include "core/series/period.h"
#include "core/series/selection.h"

#define FORECAST_MAX_LEVELS 99
#define FORECAST_MAX_SAMPLES 10000
#define FORECAST_MAX_HISTORY 100000
#define FORECAST_MAX_TIMES 10000
#define FORECAST_PAGE 10000

typedef struct Overlay Overlay;

enum { SUM_ITEMS = 1 << 0, SUM_FIELDS = 1 << 1, SUM_TIME = 1 << 2 };

/* Borrows all that it points to. */
typedef struct {
    const char *const *items, *const *fields; /* NULL-terminated; NULL for all */
    const char *const *where;                 /* as where_read takes them */
    const char *by; /* the attribute whose values each get a total over items; NULL for one total */
    /* Of the catalog's items, and of all with `where` or `by`. It may be NULL unless the version or the query
     * has a `where`, or the query has `by` or names a new item. */
    const Snapshot *attributes;
    Period horizon;       /* a count of 0 for the model's own */
    const double *levels; /* [level_count], ascending, inside (0, 1) */
    size_t level_count;
    size_t samples, history;
    bool has_as_of;
    int64_t as_of;
    int64_t now; /* without as_of, documents published up to this time are seen */
    unsigned sum;
    /* The event whose probability is asked; NaN for none. With both: between them if `above` is at most
     * `below`, otherwise outside them. */
    double above, below;
    size_t offset, limit; /* the page of entries */
    /* [at_count] strictly ascending: the times to answer for. On a regular grid they must be its labels. */
    const int64_t *at;
    size_t at_count;
    /* In place of what follows the data: the unobserved grid points of [from, to], or the times `at`.
     * TIME_EARLIEST and TIME_LATEST stand for each series' own first and last point. */
    bool imputes;
    int64_t from, to;
    const Overlay *overlay; /* laid over the stored data by service_forecast; may be NULL */
    Widening widening;      /* of all that follows the data; imputed values keep their own spread */
    bool wants_own_band;
} ForecastQuery;

typedef struct {
    char *item, *field; /* NULL where summed over */
    /* The value of the query's `by` that a total is of: a text, or else a number, or else NaN for the items
     * that have none. */
    char *category;
    double number;
    size_t steps;         /* 1 for a total over time, which carries its last step's time */
    int64_t *times;       /* [steps] */
    double *mean;         /* [steps] */
    double *mean_without; /* [steps] without a what-if's documents; NULL if it has none */
    double *quantiles;    /* [level_count][steps] */
    /* [2][steps] the 0.1 and 0.9 quantiles before the widening; NULL unless asked for, and for a total or a
     * new item. */
    double *own_band;
    double *samples; /* [samples][steps]; NULL if none were asked for */
    /* [steps], or NULL if no event was asked for: that it holds at a step, and that it has held by then. */
    double *probability, *probability_by;
    size_t first_crossing; /* the first step by which the event is as likely as not; `steps` if none */
    size_t history_count;
    int64_t *history_times; /* [history_count] */
    double *history_values; /* [history_count], NaN where missing */
    const char *fallback;   /* the simpler kind that stood in, or "similar_items"; NULL if none did */
    bool ended;
    bool is_rate; /* its numbers are increases per second, or totals of nothing else */
} ForecastEntry;

typedef struct {
    Timeline timeline;
    char frequency[PERIOD_TEXT_SIZE];
    ForecastEntry *entries;
    size_t count;
    bool more; /* there is a next page */
    /* Joint draws were made in this many groups, which are independent of each other. It exceeds 1 where the
     * request was too large, or its times too far apart, to draw at once. */
    size_t sample_groups;
} Forecast;

/* `catalog` holds the items of forecast_items_read and the item "", or everything, as it must if a new item
 * that the query names has attributes. `newest` is the time of the newest target point of all the
 * items that the version covers. ERROR_NOT_FOUND names an unknown item or field. */
typedef struct ForecastRequest ForecastRequest;
ForecastRequest *forecast_select(const Version *version, const Catalog *catalog, int64_t newest,
                                 const ForecastQuery *query, GError **error);
void forecast_request_free(ForecastRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForecastRequest, forecast_request_free)

/* The request borrows the version, the catalog and the query. */
const Selection *forecast_selection(const ForecastRequest *request);
Forecast *forecast_compute(const ForecastRequest *request, const Snapshot *snapshot, GError **error);
void forecast_free(Forecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forecast, forecast_free)

/* The fields that the version forecasts, NULL-terminated and borrowed. */
const char *const *forecast_targets(const Version *version);
/* Whether documents, and so the query's `now`, can change this version's forecasts. */
bool forecast_reads_documents(const Version *version);
/* The items that the query names and those that their forecasts read, or NULL if it takes all. The list is
 * NULL-terminated and for g_free; its names are borrowed. */
const char **forecast_items_read(const Version *version, const ForecastQuery *query);
/* Whether the query names an item that has no point of any target. */
bool forecast_names_new_item(const Version *version, const Catalog *catalog, const ForecastQuery *query);
