/* The versions that are in memory, and which one is each model's active one. Versions are loaded on first
 * use, and the least recently used are let go when their bytes pass a cap. A reader's reference keeps a
 * version alive through a swap or an eviction. The lock is never held during I/O. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/compose/version.h"
#include "service/attempts.h"
#include "service/forecasts.h"
#include "storage/models.h"

typedef struct Registry Registry;

/* Counted. Immutable, except where it says otherwise. */
typedef struct {
    Version *version;
    int64_t id, number;
    char *dataset;
    size_t size;

    pthread_mutex_t lock; /* guards these two */
    ForecastStamp stamp;  /* of its latest forecast, if it reads documents */
    int64_t stamped;      /* the time that `stamp` was taken for */

    /* Private to registry.c. */
    atomic_size_t references;
    GList use;
    GPtrArray *shelf;
} Loaded;

/* Takes a reference to `version`. */
Loaded *loaded_new(Version *version, int64_t id, int64_t number, const char *dataset, size_t size);
Loaded *loaded_ref(Loaded *loaded);
void loaded_unref(Loaded *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loaded, loaded_unref)

Registry *registry_new(Store *store, Attempts *attempts, size_t most_bytes);
void registry_set_cap(Registry *registry, size_t most_bytes);
void registry_free(Registry *registry);

/* Follows any change to a model's versions: `active` (0 for none) serves from now on, and the others, which
 * may have been pruned, are let go. `loaded` is that version if the caller has it, or NULL. */
void registry_activate(Registry *registry, const char *model, int64_t active, Loaded *loaded);
void registry_forget(Registry *registry, const char *model);

/* `number` may be VERSION_ACTIVE. NULL if that version is not in memory. Never blocks. */
Loaded *registry_peek(Registry *registry, const char *model, int64_t number);

/* Loads the version if need be. If VERSION_ACTIVE is asked for and its bytes are damaged, or loading it kills
 * the daemon, the nearest version that loads stands in, an older one first, and the first caller to find that
 * out gets *damaged set (`damaged` may be NULL). ERROR_CONFLICT if the model has no version yet. */
Loaded *registry_get(Registry *registry, const char *model, int64_t number, bool *damaged, GError **error);

/* Fills in the registry's own figures. */
void registry_figures(Registry *registry, ServiceFigures *figures);
