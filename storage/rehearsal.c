#include "storage/rehearsal.h"

#include "storage/internal.h"

static void rehearse(Store *store, void *argument)
{
    const Post *post = argument;
    Dataset *dataset = access_for_post(store, post, 0);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    if (dataset && series_cap_check(store, dataset, post->table) &&
        retention_check_table(store->sql, dataset, post->table) &&
        documents_check_width(store, dataset, post->table->embedding_width))
        categories_encode(store, dataset, post->table, owned);
}

bool store_rehearse_post(Store *store, const char *dataset, const Snapshot *table, GError **error)
{
    return store_write_and_undo(store, rehearse, &(Post){dataset, table, NULL, 0}, error);
}
