/* Rendered forecasts, by the URL that asked for them, each good for as long as its stamp is the service's. An
 * entry exists from the moment that its computation starts, so identical requests can wait for it.
 *
 * Only the event loop touches the cache and its entries, so there are no locks. */
#pragma once

#include <microhttpd.h>

#include "service/forecasts.h"

#define ETAG_SIZE 35

typedef struct Cache Cache;

typedef struct {
    struct MHD_Response *response;
    char etag[ETAG_SIZE]; /* with its quotes */
    size_t size;
    ForecastStamp stamp;
    size_t quick_load; /* as in haste.h, if it was quick to compute; otherwise 0 */
} Rendering;

/* While it is being computed, it has neither a response nor an error. */
typedef struct {
    Rendering rendering;
    GError *error;
    struct Request *maker; /* the request that computes it */
    size_t earlier_load;   /* the `quick_load` of the rendering that it replaces, if of the same version */
    GSList *waiters;       /* the requests that are parked until it is done */

    /* The cache's own. */
    size_t references, cost;
    uint64_t used_in; /* the sweep */
    GList link;
    char key[];
} CacheEntry;

Cache *cache_new(void);
void cache_free(Cache *cache);
void cache_set_capacity(Cache *cache, size_t bytes);

/* A new reference to the entry with this key and stamp, done or not; NULL if there is none. */
CacheEntry *cache_find(Cache *cache, const char *key, const ForecastStamp *stamp);
/* A reference to a new entry that is not done, in place of any other with this key. */
CacheEntry *cache_begin(Cache *cache, const char *key, const ForecastStamp *stamp);
/* Call it once the entry has its rendering or its error. It stays if it is a rendering that fits. */
void cache_finish(Cache *cache, CacheEntry *entry);
void cache_entry_unref(void *entry);

/* Drops the entries that have not been used for CACHE_IDLE_SWEEPS of these calls. */
#define CACHE_IDLE_SWEEPS 60
void cache_sweep(Cache *cache);

typedef struct {
    size_t entries, bytes;
    uint64_t hits, misses, evictions; /* a request that waits for another's computation is a hit */
} CacheFigures;

CacheFigures cache_figures(const Cache *cache);
