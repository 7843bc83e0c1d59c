#include "api/server/cache.h"

#include <string.h>

#include "core/base/text_hash.h"

/* The response, its headers and the table's slot. */
#define ENTRY_OVERHEAD 1024
/* No one reply may take more than this share of the cache. */
#define LARGEST_SHARE 2

struct Cache {
    GHashTable *entries; /* by key; holds a reference to each */
    GQueue by_use;       /* the entries that are done, the most recently used first */
    size_t capacity;
    uint64_t sweeps;
    CacheFigures figures;
};

void cache_entry_unref(void *data)
{
    CacheEntry *entry = data;
    if (--entry->references > 0)
        return;
    if (entry->rendering.response)
        MHD_destroy_response(entry->rendering.response);
    g_clear_error(&entry->error);
    g_slist_free(entry->waiters);
    g_free(entry);
}

Cache *cache_new(void)
{
    Cache *cache = g_new0(Cache, 1);
    cache->entries = g_hash_table_new_full(string_hash, g_str_equal, NULL, cache_entry_unref);
    return cache;
}

void cache_free(Cache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

static void drop(Cache *cache, CacheEntry *entry)
{
    if (entry->cost) {
        g_queue_unlink(&cache->by_use, &entry->link);
        cache->figures.bytes -= entry->cost;
    }
    g_hash_table_remove(cache->entries, entry->key);
}

static void evict_oldest(Cache *cache)
{
    drop(cache, g_queue_peek_tail(&cache->by_use));
    cache->figures.evictions++;
}

static void shrink_to_capacity(Cache *cache)
{
    while (cache->figures.bytes > cache->capacity)
        evict_oldest(cache);
}

void cache_set_capacity(Cache *cache, size_t bytes)
{
    cache->capacity = bytes;
    shrink_to_capacity(cache);
}

CacheEntry *cache_find(Cache *cache, const char *key, const ForecastStamp *stamp)
{
    CacheEntry *entry = g_hash_table_lookup(cache->entries, key);
    if (!entry || memcmp(&entry->rendering.stamp, stamp, sizeof *stamp) != 0)
        return NULL;
    if (entry->cost) {
        g_queue_unlink(&cache->by_use, &entry->link);
        g_queue_push_head_link(&cache->by_use, &entry->link);
        entry->used_in = cache->sweeps;
    }
    cache->figures.hits++;
    entry->references++;
    return entry;
}

CacheEntry *cache_begin(Cache *cache, const char *key, const ForecastStamp *stamp)
{
    CacheEntry *previous = g_hash_table_lookup(cache->entries, key);
    bool follows = previous && previous->rendering.stamp.version_id == stamp->version_id;
    size_t earlier_load = follows ? previous->rendering.quick_load : 0;
    if (previous)
        drop(cache, previous);
    size_t key_size = strlen(key) + 1;
    CacheEntry *entry = g_malloc0(sizeof *entry + key_size);
    memcpy(entry->key, key, key_size);
    entry->rendering.stamp = *stamp;
    entry->earlier_load = earlier_load;
    entry->link.data = entry;
    entry->references = 2;
    g_hash_table_insert(cache->entries, entry->key, entry);
    cache->figures.misses++;
    return entry;
}

void cache_finish(Cache *cache, CacheEntry *entry)
{
    if (g_hash_table_lookup(cache->entries, entry->key) != entry)
        return;
    /* A next page's link repeats the key. */
    size_t cost = entry->rendering.size + 2 * strlen(entry->key) + ENTRY_OVERHEAD;
    if (entry->error || cost > cache->capacity / LARGEST_SHARE) {
        drop(cache, entry);
        return;
    }
    entry->cost = cost;
    entry->used_in = cache->sweeps;
    cache->figures.bytes += cost;
    g_queue_push_head_link(&cache->by_use, &entry->link);
    shrink_to_capacity(cache);
}

void cache_sweep(Cache *cache)
{
    cache->sweeps++;
    for (CacheEntry *oldest; (oldest = g_queue_peek_tail(&cache->by_use));) {
        if (cache->sweeps - oldest->used_in < CACHE_IDLE_SWEEPS)
            break;
        evict_oldest(cache);
    }
}

CacheFigures cache_figures(const Cache *cache)
{
    CacheFigures figures = cache->figures;
    figures.entries = cache->by_use.length;
    return figures;
}
