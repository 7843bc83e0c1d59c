#include "service/registry.h"

#include <inttypes.h>

#include "core/base/text_hash.h"
#include "service/held.h"

/* Where a model stands. A load works from a copy, and its result is kept only if the epoch is unchanged. */
typedef struct {
    uint64_t epoch;  /* new with each registry_activate; 0 for an unknown model */
    int64_t active;  /* 0 for none */
    int64_t serving; /* `active`, or the version that stands in for it */
} Standing;

typedef struct {
    Standing standing;
    int64_t damaged;   /* the active version that was last reported as damaged */
    GPtrArray *loaded; /* of Loaded, each holding a reference */
} Shelf;

struct Registry {
    Store *store;
    Attempts *attempts;
    atomic_uint_fast64_t loads, load_failures;

    pthread_mutex_t lock; /* guards what follows */
    GHashTable *shelves;  /* model name to Shelf */
    GQueue uses;          /* of Loaded, the most recently used first */
    size_t bytes, most_bytes;
    uint64_t epoch;
};

Loaded *loaded_new(Version *version, int64_t id, int64_t number, const char *dataset, size_t size)
{
    Loaded *loaded = g_new(Loaded, 1);
    *loaded = (Loaded){.version = version_ref(version),
                       .id = id,
                       .number = number,
                       .dataset = g_strdup(dataset),
                       .size = size,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .references = 1,
                       .use.data = loaded};
    return loaded;
}

Loaded *loaded_ref(Loaded *loaded)
{
    loaded->references++;
    return loaded;
}

void loaded_unref(Loaded *loaded)
{
    if (!loaded || --loaded->references > 0)
        return;
    version_unref(loaded->version);
    g_free(loaded->dataset);
    g_free(loaded);
}

/* Holds what was let go under the lock, so that it is freed after the lock is released. */
static GPtrArray *bin_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)loaded_unref);
}

static void let_go(Registry *registry, Loaded *loaded, GPtrArray *bin)
{
    g_queue_unlink(&registry->uses, &loaded->use);
    g_ptr_array_remove_fast(loaded->shelf, loaded);
    registry->bytes -= loaded->size;
    g_ptr_array_add(bin, loaded);
}

/* The newest stays even if it alone passes the cap, or every request would load it anew. */
static void evict(Registry *registry, GPtrArray *bin)
{
    while (registry->bytes > registry->most_bytes && registry->uses.length > 1)
        let_go(registry, registry->uses.tail->data, bin);
}

static Loaded *shelf_find(const Shelf *shelf, int64_t number)
{
    for (size_t i = 0; i < shelf->loaded->len; i++)
        if (((Loaded *)shelf->loaded->pdata[i])->number == number)
            return shelf->loaded->pdata[i];
    return NULL;
}

static void shelf_add(Registry *registry, Shelf *shelf, Loaded *loaded, GPtrArray *bin)
{
    if (shelf_find(shelf, loaded->number))
        return;
    loaded->shelf = shelf->loaded;
    g_ptr_array_add(shelf->loaded, loaded_ref(loaded));
    g_queue_push_head_link(&registry->uses, &loaded->use);
    registry->bytes += loaded->size;
    evict(registry, bin);
}

static void shelf_keep_only(Registry *registry, Shelf *shelf, int64_t number, GPtrArray *bin)
{
    for (size_t i = shelf->loaded->len; i-- > 0;)
        if (((Loaded *)shelf->loaded->pdata[i])->number != number)
            let_go(registry, shelf->loaded->pdata[i], bin);
}

static void shelf_free(void *data)
{
    Shelf *shelf = data;
    g_ptr_array_set_free_func(shelf->loaded, (GDestroyNotify)loaded_unref);
    g_ptr_array_unref(shelf->loaded);
    g_free(shelf);
}

Registry *registry_new(Store *store, Attempts *attempts, size_t most_bytes)
{
    Registry *registry = g_new(Registry, 1);
    *registry = (Registry){.store = store,
                           .attempts = attempts,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .shelves = g_hash_table_new_full(string_hash, g_str_equal, g_free, shelf_free),
                           .most_bytes = most_bytes};
    return registry;
}

void registry_set_cap(Registry *registry, size_t most_bytes)
{
    g_autoptr(GPtrArray) bin = bin_new();
    HOLD(&registry->lock);
    registry->most_bytes = most_bytes;
    evict(registry, bin);
}

void registry_free(Registry *registry)
{
    g_hash_table_unref(registry->shelves);
    g_free(registry);
}

void registry_activate(Registry *registry, const char *model, int64_t active, Loaded *loaded)
{
    g_autoptr(GPtrArray) bin = bin_new();
    HOLD(&registry->lock);
    Shelf *shelf = g_hash_table_lookup(registry->shelves, model);
    if (!shelf) {
        shelf = g_new0(Shelf, 1);
        shelf->loaded = g_ptr_array_new();
        g_hash_table_insert(registry->shelves, g_strdup(model), shelf);
    }
    shelf->standing = (Standing){++registry->epoch, active, active};
    shelf_keep_only(registry, shelf, active, bin);
    if (loaded)
        shelf_add(registry, shelf, loaded, bin);
}

void registry_forget(Registry *registry, const char *model)
{
    g_autoptr(GPtrArray) bin = bin_new();
    HOLD(&registry->lock);
    Shelf *shelf = g_hash_table_lookup(registry->shelves, model);
    if (shelf)
        shelf_keep_only(registry, shelf, 0, bin);
    g_hash_table_remove(registry->shelves, model);
}

static Loaded *look_up(Registry *registry, const char *model, int64_t number, Standing *standing)
{
    HOLD(&registry->lock);
    Shelf *shelf = g_hash_table_lookup(registry->shelves, model);
    *standing = shelf ? shelf->standing : (Standing){0};
    Loaded *loaded = shelf ? shelf_find(shelf, number == VERSION_ACTIVE ? standing->serving : number) : NULL;
    if (!loaded)
        return NULL;
    g_queue_unlink(&registry->uses, &loaded->use);
    g_queue_push_head_link(&registry->uses, &loaded->use);
    return loaded_ref(loaded);
}

Loaded *registry_peek(Registry *registry, const char *model, int64_t number)
{
    Standing standing;
    return look_up(registry, model, number, &standing);
}

static Version *read_version(Registry *registry, int64_t id, GError **error)
{
    g_auto(Attempt) attempt = {0};
    if (!attempt_begin(&attempt, registry->attempts, "load", id, error))
        return NULL;
    g_autoptr(GBytes) bytes = store_version_bytes(registry->store, id, error);
    return bytes ? version_load(bytes, error) : NULL;
}

static Loaded *load(Registry *registry, const char *model, int64_t number, GError **error)
{
    g_autoptr(VersionRecord) record = store_version(registry->store, model, number, error);
    if (!record)
        return NULL;
    g_autoptr(Version) version = read_version(registry, record->id, error);
    if (!version) {
        registry->load_failures++;
        g_prefix_error(error, "version %" PRId64 " of model %s does not load: ", number, model);
        return NULL;
    }
    registry->loads++;
    return loaded_new(version, record->id, number, record->dataset, record->size);
}

static Loaded *load_stand_in(Registry *registry, const char *model, int64_t active)
{
    g_autoptr(GPtrArray) records = store_versions(registry->store, model, NULL);
    Loaded *loaded = NULL;
    for (int older = 1; records && older >= 0; older--)
        for (size_t i = 0; i < records->len && !loaded; i++) {
            int64_t number = ((const VersionRecord *)records->pdata[i])->number;
            if (number != active && (number < active) == older)
                loaded = load(registry, model, number, NULL);
        }
    return loaded;
}

/* Keeps what was loaded, if anything. True if it is news that the active version is damaged. */
static bool settle(Registry *registry, const char *model, Standing standing, Loaded *loaded, bool stands_in)
{
    g_autoptr(GPtrArray) bin = bin_new();
    HOLD(&registry->lock);
    Shelf *shelf = g_hash_table_lookup(registry->shelves, model);
    if (!shelf || shelf->standing.epoch != standing.epoch)
        return false;
    if (loaded)
        shelf_add(registry, shelf, loaded, bin);
    if (!stands_in)
        return false;
    if (loaded)
        shelf->standing.serving = loaded->number;
    bool news = shelf->damaged != standing.active;
    shelf->damaged = standing.active;
    return news;
}

static Loaded *load_active(Registry *registry, const char *model, Standing standing, bool *damaged,
                           GError **error)
{
    g_autoptr(GError) failure = NULL;
    Loaded *loaded = load(registry, model, standing.serving, &failure);
    bool is_damaged = g_error_matches(failure, FORECASTD_ERROR, ERROR_DAMAGED);
    if (is_damaged)
        loaded = load_stand_in(registry, model, standing.active);
    if (settle(registry, model, standing, loaded, is_damaged)) {
        g_warning("%s; %s", failure->message,
                  loaded ? "another version stands in" : "no other version loads");
        if (damaged)
            *damaged = true;
    }
    if (!loaded)
        g_propagate_error(error, g_steal_pointer(&failure));
    return loaded;
}

Loaded *registry_get(Registry *registry, const char *model, int64_t number, bool *damaged, GError **error)
{
    Standing standing;
    Loaded *loaded = look_up(registry, model, number, &standing);
    if (loaded)
        return loaded;
    if (!standing.epoch)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no model %s; GET /v1/models lists them", model);
    if (!standing.active)
        return FAIL_NULL(error, ERROR_CONFLICT, "model %s has no version yet", model);
    if (number == VERSION_ACTIVE)
        return load_active(registry, model, standing, damaged, error);
    loaded = load(registry, model, number, error);
    settle(registry, model, standing, loaded, false);
    return loaded;
}

void registry_figures(Registry *registry, ServiceFigures *figures)
{
    HOLD(&registry->lock);
    figures->models = g_hash_table_size(registry->shelves);
    figures->versions_loaded = registry->uses.length;
    figures->registry_bytes = registry->bytes;
    figures->version_loads = registry->loads;
    figures->version_load_failures = registry->load_failures;
}
