/* The forecast of a new item's series: it will be like that of one of its peers, but nobody knows which, so
 * it is the mixture of their distributions. Private to core/compose. */
#pragma once

#include "core/compose/forecast/scope.h"
#include "core/compose/version/outlook.h"

#define SIMILAR_ITEMS "similar_items"

/* The forecasts of all the peers of a request. They are made apart from those of its own series, which may be
 * the same ones from other origins. Starts zeroed, and must not be moved. */
typedef struct {
    ForecastRequest request; /* borrows all */
    const Snapshot *snapshot;
    Scope scope;
    Outlook outlook;
    GHashTable *positions; /* in the scope, by CatalogEntry */
} PeerForecasts;

/* Does nothing for a request without newcomers. The caller clears `peers`, even on failure. */
bool peer_forecasts_start(PeerForecasts *peers, const ForecastRequest *request, const Snapshot *snapshot,
                          GError **error);
void peer_forecasts_clear(PeerForecasts *peers);

/* Starts zeroed. */
typedef struct {
    size_t count, steps;
    size_t positions[MOST_PEERS]; /* in the peers' scope, the most alike first */
    double weights[MOST_PEERS];   /* they add up to 1 */
    Bounds bounds[MOST_PEERS];
    Marginal *marginals; /* [count][steps] */
} Mixture;

bool mixture_start(Mixture *mixture, const PeerForecasts *peers, const Newcomer *newcomer,
                   const int64_t *places, size_t steps, GError **error);
void mixture_clear(Mixture *mixture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mixture, mixture_clear)

double mixture_mean(const Mixture *mixture, size_t step);
/* Fills out[count][steps] for these ascending levels. */
bool mixture_quantiles(const Mixture *mixture, const double *levels, size_t count, double *out,
                       GError **error);
/* As paths_add. Under one seed a path keeps to one peer at every step, so a total over time holds the doubt
 * about the item's level in full. */
void mixture_add_paths(const Mixture *mixture, size_t step, uint64_t seed, const float *draws, size_t count,
                       double *totals);
