#include "storage/vectors.h"

#include <string.h>

#include "core/features/hashed_text.h"
#include "storage/internal.h"

/* Other hardware or precision leaves a model above this cosine to itself. */
#define SAME_MODEL 0.97
#define NUMBER_SIGN " #"

/* Whether the vectors are of any model that has had the server's name. */
static bool is_servers(const Store *store, const MadeVectors *made)
{
    const char *server = store->options.embedder;
    if (!made->embedder || !server || !g_str_has_prefix(made->embedder, server))
        return false;
    const char *rest = made->embedder + strlen(server);
    return !*rest || g_str_has_prefix(rest, NUMBER_SIGN);
}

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
    if (!is_servers(store, made))
        return (EmbeddingState){server, .waiting = facts->documents};
    return (EmbeddingState){made->embedder, made->count ? made->width : 0, made->count,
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
    bool afresh = !is_servers(view->store, &view->facts.made);
    g_auto(Query) query =
        QUERY(view->sql,
              afresh ? "SELECT id, digest, text FROM documents INDEXED BY documents_by_time WHERE dataset = ?"
                       " ORDER BY time DESC LIMIT ?"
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
    const char *dataset, *embedder;
    const GArray *texts;
    size_t width;
} Delivery;

/* Old vectors go only now that the new embedder has answered, so a mistyped setting costs none. */
static void adopt_embedder(Store *store, Dataset *dataset, const Delivery *delivery)
{
    MadeVectors *made = &dataset->next.made;
    if (g_strcmp0(made->embedder, delivery->embedder) == 0)
        return;
    /* Not before, since every text that is posted pays for it. */
    sql_script(store->sql, "CREATE INDEX IF NOT EXISTS documents_waiting ON documents (dataset)"
                           " WHERE embedding IS NULL AND made IS NULL");
    SQL_RUN(store->sql, "UPDATE documents SET made = NULL WHERE dataset = ? AND made IS NOT NULL",
            SQL_INT(dataset->id));
    *made = (MadeVectors){.embedder = delivery->embedder, .width = delivery->width};
}

static void write_vectors(Store *store, void *argument)
{
    const Delivery *delivery = argument;
    size_t size = delivery->width * sizeof(float);
    Dataset *dataset = access_existing(store, delivery->dataset);
    if (!dataset || !space_require(store, store->sql, 2 * size * delivery->texts->len))
        return;
    access_count_write(store, dataset);
    adopt_embedder(store, dataset, delivery);
    for (size_t i = 0; i < delivery->texts->len; i++) {
        const WaitingText *text = &g_array_index(delivery->texts, WaitingText, i);
        *(text->vector ? &dataset->next.made.count : &dataset->next.made.refused) += SQL_RUN(
            store->sql,
            "UPDATE documents SET made = coalesce(?, x'') WHERE id = ? AND dataset = ? AND digest = ?"
            " AND made IS NULL",
            SQL_BLOB(text->vector, size), SQL_INT(text->id), SQL_INT(dataset->id), SQL_INT(text->digest));
    }
}

bool store_write_vectors(Store *store, const char *dataset, const GArray *texts, const char *embedder,
                         size_t width, GError **error)
{
    return store_write(store, write_vectors, &(Delivery){dataset, embedder, texts, width}, error);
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

bool fingerprints_match(GBytes *a, GBytes *b)
{
    if (g_bytes_get_size(a) != g_bytes_get_size(b))
        return false;
    const float *left = g_bytes_get_data(a, NULL), *right = g_bytes_get_data(b, NULL);
    double cosine = 0;
    for (size_t i = 0; i < fingerprint_width(a); i++)
        cosine += (double)left[i] * right[i];
    return cosine >= SAME_MODEL;
}

typedef struct {
    GBytes *fingerprint;
    size_t number;
} Naming;

static void number_model(Store *store, void *argument)
{
    Naming *naming = argument;
    const char *name = store->options.embedder;
    size_t size;
    g_auto(Query) query =
        QUERY(store->sql, "SELECT fingerprint FROM embedders WHERE name = ? ORDER BY id", SQL_TEXT(name));
    for (naming->number = 1; query_next(&query); naming->number++) {
        const void *stored = query_blob(&query, 0, &size);
        g_autoptr(GBytes) known = g_bytes_new(stored, size);
        if (fingerprints_match(known, naming->fingerprint))
            return;
    }
    const void *vector = g_bytes_get_data(naming->fingerprint, &size);
    SQL_RUN(store->sql, "INSERT INTO embedders (name, fingerprint) VALUES (?, ?)", SQL_TEXT(name),
            SQL_BLOB(vector, size));
}

const char *store_name_embedder(Store *store, GBytes *fingerprint, GError **error)
{
    Naming naming = {fingerprint, 0};
    if (!store_write(store, number_model, &naming, error))
        return NULL;
    g_autofree char *later = g_strdup_printf("%s" NUMBER_SIGN "%zu", store->options.embedder, naming.number);
    return naming.number == 1 ? store->options.embedder : g_intern_string(later);
}
