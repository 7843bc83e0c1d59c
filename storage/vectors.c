#include "storage/vectors.h"

#include <string.h>

#include "core/features/hashed_text.h"
#include "storage/internal.h"

EmbeddingState vectors_state(const Store *store, const DatasetFacts *facts)
{
    const char *server = store->options.embedder;
    const MadeVectors *made = &facts->made;
    if (facts->embedded || !facts->documents)
        return (EmbeddingState){.width = facts->width,
                                .embedded = facts->embedded,
                                .ignored = facts->documents - facts->embedded};
    if (!server)
        return (EmbeddingState){HASHED_TEXT_NAME, HASHED_TEXT_WIDTH, .embedded = facts->documents};
    if (g_strcmp0(made->embedder, server) != 0)
        return (EmbeddingState){server, .waiting = facts->documents};
    return (EmbeddingState){server, made->count ? made->width : 0, made->count,
                            .waiting = facts->documents - made->count - made->refused,
                            .refused = made->refused};
}

static void waiting_text_clear(void *data)
{
    WaitingText *waiting = data;
    g_free(waiting->text);
    g_free(waiting->vector);
}

static void read_waiting(View *view, size_t limit, size_t most_bytes, GArray *texts)
{
    bool afresh = g_strcmp0(view->facts.made.embedder, view->store->options.embedder) != 0;
    g_auto(Query) query =
        QUERY(view->sql,
              afresh ? "SELECT id, digest, text FROM documents INDEXED BY documents_plain WHERE dataset = ?"
                       " AND embedding IS NULL ORDER BY latest DESC LIMIT ?"
                     : "SELECT id, digest, text FROM documents INDEXED BY documents_waiting WHERE dataset = ?"
                       " AND embedding IS NULL AND made IS NULL ORDER BY id DESC LIMIT ?",
              SQL_INT(view->id), SQL_INT(limit));
    while (query_next(&query)) {
        const char *text = query_text(&query, 2) ? query_text(&query, 2) : "";
        WaitingText waiting = {query_int(&query, 0), query_int(&query, 1),
                               g_strndup(text, strnlen(text, most_bytes)), NULL};
        g_array_append_val(texts, waiting);
    }
}

GArray *store_waiting_texts(Store *store, const char *dataset, size_t limit, size_t most_bytes,
                            GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return NULL;
    view_unlock(&view);
    g_autoptr(GArray) texts = g_array_new(false, false, sizeof(WaitingText));
    g_array_set_clear_func(texts, waiting_text_clear);
    if (vectors_state(store, &view.facts).waiting)
        read_waiting(&view, limit, most_bytes, texts);
    return view_close(&view, error) ? g_steal_pointer(&texts) : NULL;
}

typedef struct {
    const char *dataset;
    const GArray *texts;
    size_t width;
} Delivery;

/* Old vectors go only now that the new embedder has answered, so a mistyped setting costs none. */
static void adopt_embedder(Store *store, Dataset *dataset, size_t width)
{
    MadeVectors *made = &dataset->next.made;
    if (g_strcmp0(made->embedder, store->options.embedder) == 0 && made->width == width)
        return;
    SQL_RUN(store->sql, "UPDATE documents SET made = NULL WHERE dataset = ? AND made IS NOT NULL",
            SQL_INT(dataset->id));
    *made = (MadeVectors){.embedder = store->options.embedder, .width = width};
}

static void write_vectors(Store *store, void *argument)
{
    const Delivery *delivery = argument;
    size_t size = delivery->width * sizeof(float);
    Dataset *dataset = access_existing(store, delivery->dataset);
    if (!dataset || !upkeep_require_space(store, store->sql, 2 * size * delivery->texts->len))
        return;
    access_count_write(store, dataset);
    adopt_embedder(store, dataset, delivery->width);
    for (size_t i = 0; i < delivery->texts->len; i++) {
        const WaitingText *text = &g_array_index(delivery->texts, WaitingText, i);
        *(text->vector ? &dataset->next.made.count : &dataset->next.made.refused) += SQL_RUN(
            store->sql,
            "UPDATE documents SET made = coalesce(?, x'') WHERE id = ? AND dataset = ? AND digest = ?"
            " AND made IS NULL",
            SQL_BLOB(text->vector, size), SQL_INT(text->id), SQL_INT(dataset->id), SQL_INT(text->digest));
    }
}

bool store_write_vectors(Store *store, const char *dataset, const GArray *texts, size_t width, GError **error)
{
    return store_write(store, write_vectors, &(Delivery){dataset, texts, width}, error);
}

GPtrArray *store_waiting_datasets(Store *store)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    const Dataset *dataset;
    pthread_mutex_lock(&store->mirror.brief);
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset))
        if (vectors_state(store, &dataset->now).waiting)
            g_ptr_array_add(names, g_strdup(dataset->name));
    pthread_mutex_unlock(&store->mirror.brief);
    return names;
}
