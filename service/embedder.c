#include "service/embedder.h"

#include <curl/curl.h>

#include "core/base/memory.h"
#include "core/features/hashed_text.h"
#include "service/alarm.h"
#include "service/embedding_batch.h"
#include "service/held.h"
#include "storage/datasets.h"
#include "storage/vectors.h"

#define LEAST_SLEEP (5 * G_TIME_SPAN_MILLISECOND) /* a stream of points costs no more passes than this */
#define FIRST_BACKOFF (100 * G_TIME_SPAN_MILLISECOND)
#define MOST_BACKOFF (10 * G_TIME_SPAN_SECOND)
#define MOST_RETRY_AFTER_SECONDS 600
/* Both hold a thread that other requests need. */
#define POST_PATIENCE (3 * G_TIME_SPAN_SECOND)
#define REQUEST_PATIENCE (10 * G_TIME_SPAN_SECOND)

struct Embedder {
    Store *store;
    EmbeddingServer server; /* owns its texts */
    pthread_t thread;
    bool started;
    atomic_bool stopping;
    Alarm alarm;

    pthread_mutex_t lock;    /* guards what follows */
    pthread_cond_t progress; /* after each attempt */
    char *failure;
    int64_t failing_since;
};

static bool embed_batch(Embedder *embedder, EmbeddingClient *client, const char *dataset, GError **error)
{
    g_autoptr(GArray) waiting =
        store_waiting_texts(embedder->store, dataset, EMBEDDING_BATCH, EMBEDDING_TEXT_BYTES, error);
    if (!waiting || waiting->len == 0)
        return waiting != NULL;
    const char *texts[EMBEDDING_BATCH];
    float *vectors[EMBEDDING_BATCH] = {0};
    for (size_t i = 0; i < waiting->len; i++)
        texts[i] = g_array_index(waiting, WaitingText, i).text;
    size_t width = 0;
    bool answered = embedding_batch_run(client, texts, waiting->len, vectors, &width, error);
    for (size_t i = 0; i < waiting->len; i++)
        g_array_index(waiting, WaitingText, i).vector = vectors[i];
    return answered && store_write_vectors(embedder->store, dataset, waiting, width, error);
}

static void note_outcome(Embedder *embedder, const GError *error)
{
    HOLD(&embedder->lock);
    if (error && !embedder->failure) {
        embedder->failing_since = g_get_monotonic_time();
        if (!embedder->stopping)
            g_warning("documents wait for their embeddings: %s", error->message);
    } else if (!error && embedder->failure) {
        g_message("documents no longer wait for the embedding server");
    }
    g_free(embedder->failure);
    embedder->failure = error ? g_strdup(error->message) : NULL;
    pthread_cond_broadcast(&embedder->progress);
}

/* A batch of each dataset, so that one's backlog does not hold up the others. Returns whether any waited. */
static bool embed_round(Embedder *embedder, EmbeddingClient *client, GError **error)
{
    g_autoptr(GPtrArray) datasets = store_waiting_datasets(embedder->store);
    for (size_t i = 0; i < datasets->len && !*error; i++) {
        if (!embed_batch(embedder, client, datasets->pdata[i], error) && (*error)->code == ERROR_NOT_FOUND)
            g_clear_error(error); /* deleted meanwhile */
        note_outcome(embedder, *error);
    }
    if (datasets->len == 0)
        note_outcome(embedder, NULL);
    return datasets->len > 0;
}

static void *keep_embedding(void *data)
{
    Embedder *embedder = data;
    g_autoptr(EmbeddingClient) client =
        embedding_client_new(&embedder->server, &embedder->stopping, INT64_MAX);
    for (int64_t least = 0, most = 0, backoff = 0; alarm_sleep(&embedder->alarm, least, most);) {
        g_autoptr(GError) error = NULL;
        bool busy = embed_round(embedder, client, &error);
        backoff = error ? CLAMP(2 * backoff, FIRST_BACKOFF, MOST_BACKOFF) : 0;
        int64_t asked = error ? embedding_client_retry_after(client) : 0;
        least =
            busy ? MAX(backoff, CLAMP(asked, 0, MOST_RETRY_AFTER_SECONDS) * G_TIME_SPAN_SECOND) : LEAST_SLEEP;
        most = busy ? least : G_TIME_SPAN_HOUR;
    }
    return NULL;
}

Embedder *embedder_start(Store *store, const EmbeddingServer *server, GError **error)
{
    Embedder *embedder = g_new(Embedder, 1);
    *embedder = (Embedder){.store = store,
                           .server = {g_strdup(server->url), g_strdup(server->model), g_strdup(server->key),
                                      server->timeout_seconds},
                           .alarm = ALARM_INIT,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .progress = PTHREAD_COND_INITIALIZER};
    if (!server->url)
        return embedder;
    embedder->started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
                        pthread_create(&embedder->thread, NULL, keep_embedding, embedder) == 0;
    if (embedder->started)
        return embedder;
    embedder_free(embedder);
    return FAIL_NULL(error, ERROR_INTERNAL, "cannot start the client of the embedding server");
}

void embedder_stop(Embedder *embedder)
{
    if (!embedder || !embedder->started)
        return;
    embedder->started = false;
    embedder->stopping = true;
    alarm_close(&embedder->alarm);
    pthread_join(embedder->thread, NULL);
    HOLD(&embedder->lock);
    pthread_cond_broadcast(&embedder->progress);
}

void embedder_free(Embedder *embedder)
{
    if (!embedder)
        return;
    embedder_stop(embedder);
    g_free((char *)embedder->server.url);
    g_free((char *)embedder->server.model);
    g_free((char *)embedder->server.key);
    g_free(embedder->failure);
    g_free(embedder);
}

void embedder_ring(Embedder *embedder)
{
    alarm_ring(&embedder->alarm);
}

char *embedder_failure(Embedder *embedder)
{
    HOLD(&embedder->lock);
    return g_strdup(embedder->failure);
}

bool embedder_is_down(Embedder *embedder)
{
    HOLD(&embedder->lock);
    return embedder->failure && g_get_monotonic_time() - embedder->failing_since >=
                                    (int64_t)embedder->server.timeout_seconds * G_TIME_SPAN_SECOND;
}

/* The last posted are embedded first, so behind a backlog it is enough that as many have been done. */
void embedder_await(Embedder *embedder, const char *dataset, size_t posted)
{
    int64_t end = g_get_monotonic_time() + POST_PATIENCE;
    struct timespec until = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};
    HOLD(&embedder->lock);
    EmbeddingState state = store_embedding_state(embedder->store, dataset);
    size_t enough = state.embedded + posted + EMBEDDING_BATCH; /* one batch may be under way */
    while (posted && state.waiting && state.embedded < enough && !embedder->failure && !embedder->stopping &&
           pthread_cond_clockwait(&embedder->progress, &embedder->lock, CLOCK_MONOTONIC, &until) == 0)
        state = store_embedding_state(embedder->store, dataset);
}

static bool hash_texts(Snapshot *table, GError **error)
{
    table->embedder = HASHED_TEXT_NAME;
    table->embedding_width = HASHED_TEXT_WIDTH;
    for (size_t d = 0; d < table->document_count; d++) {
        Document *document = &table->documents[d];
        document->embedding = TRY_NEW(float, HASHED_TEXT_WIDTH, error);
        if (!document->embedding)
            return false;
        hashed_text_embed(document->text, document->embedding);
    }
    return true;
}

static bool embed_documents(EmbeddingClient *client, Document *documents, size_t count, size_t *width,
                            GError **error)
{
    const char *texts[EMBEDDING_BATCH] = {0};
    float *vectors[EMBEDDING_BATCH] = {0};
    for (size_t d = 0; d < count; d++)
        texts[d] = documents[d].text;
    bool answered = embedding_batch_run(client, texts, count, vectors, width, error);
    for (size_t d = 0; d < count; d++)
        documents[d].embedding = vectors[d];
    return answered;
}

bool embedder_embed_now(Embedder *embedder, Snapshot *table, size_t width, GError **error)
{
    if (!embedder->server.url)
        return hash_texts(table, error);
    g_autoptr(EmbeddingClient) client = embedding_client_new(&embedder->server, &embedder->stopping,
                                                             g_get_monotonic_time() + REQUEST_PATIENCE);
    for (size_t done = 0; done < table->document_count; done += EMBEDDING_BATCH)
        if (!embed_documents(client, table->documents + done,
                             MIN(EMBEDDING_BATCH, table->document_count - done), &width, error))
            return false;
    table->embedder = embedding_server_name(&embedder->server);
    table->embedding_width = width;
    return true;
}
