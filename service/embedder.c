#include "service/embedder.h"

#include <curl/curl.h>

#include "core/base/memory.h"
#include "core/base/waiting.h"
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
#define POST_PATIENCE (3 * G_TIME_SPAN_SECOND)
#define REQUEST_PATIENCE (10 * G_TIME_SPAN_SECOND)
#define MOST_WAITING_POSTS 8 /* each holds a thread that other writes need */

/* The model behind the server's name. */
typedef struct {
    GBytes *fingerprint;
    const char *name;
} Identity;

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
    Identity known; /* from the last attempt; zeroed if that failed */
    size_t waiting_posts;
};

/* Of the thread that works off the waiting documents. */
typedef struct {
    Embedder *embedder;
    EmbeddingClient *client;
    int64_t backoff;
    const char *dataset; /* of the batch under way */
    size_t waiting;      /* in it, when that began */
} Worker;

static Identity recall(Embedder *embedder)
{
    HOLD(&embedder->lock);
    if (embedder->known.fingerprint)
        g_bytes_ref(embedder->known.fingerprint);
    return embedder->known;
}

/* Takes the fingerprint. */
static void remember(Embedder *embedder, Identity identity)
{
    HOLD(&embedder->lock);
    g_bytes_unref(embedder->known.fingerprint);
    embedder->known = identity;
}

/* As embedding_batch_run. Returns the name of the model that made the vectors. */
static const char *embed(Embedder *embedder, EmbeddingRun run, const char *const *texts, size_t count,
                         float **vectors, size_t *width, GError **error)
{
    Identity known = recall(embedder);
    run.fingerprint = known.fingerprint;
    if (!embedding_batch_run(&run, texts, count, vectors, error)) {
        remember(embedder, (Identity){0});
        return NULL;
    }
    const char *name = known.name ? known.name : store_name_embedder(embedder->store, run.fingerprint, error);
    *width = fingerprint_width(run.fingerprint);
    remember(embedder, (Identity){run.fingerprint, name});
    return name;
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

/* After a failure. False if the daemon stops. */
static bool back_off(Worker *worker)
{
    worker->backoff = CLAMP(2 * worker->backoff, FIRST_BACKOFF, MOST_BACKOFF);
    int64_t asked = CLAMP(embedding_client_retry_after(worker->client), 0, MOST_RETRY_AFTER_SECONDS);
    int64_t pause = MAX(worker->backoff, asked * G_TIME_SPAN_SECOND);
    return alarm_sleep(&worker->embedder->alarm, pause, pause);
}

/* Gives the batch up once documents have been deleted, as it may hold them. */
static bool wait_for_server(void *context, const GError *cause, bool is_first)
{
    Worker *worker = context;
    note_outcome(worker->embedder, cause);
    if (is_first)
        worker->backoff = 0;
    return back_off(worker) &&
           store_embedding_state(worker->embedder->store, worker->dataset).waiting >= worker->waiting;
}

static bool embed_batch(Worker *worker, const char *dataset, GError **error)
{
    Store *store = worker->embedder->store;
    worker->dataset = dataset;
    worker->waiting = store_embedding_state(store, dataset).waiting;
    g_autoptr(GArray) waiting =
        store_waiting_texts(store, dataset, EMBEDDING_BATCH, EMBEDDING_TEXT_BYTES, error);
    if (!waiting || waiting->len == 0)
        return waiting != NULL;
    const char *texts[EMBEDDING_BATCH];
    float *vectors[EMBEDDING_BATCH] = {0};
    for (size_t i = 0; i < waiting->len; i++)
        texts[i] = g_array_index(waiting, WaitingText, i).text;
    size_t width = 0;
    EmbeddingRun run = {.client = worker->client, .wait = wait_for_server, .context = worker};
    const char *name = embed(worker->embedder, run, texts, waiting->len, vectors, &width, error);
    for (size_t i = 0; i < waiting->len; i++)
        g_array_index(waiting, WaitingText, i).vector = vectors[i];
    return name && store_write_vectors(store, dataset, waiting, name, width, error);
}

/* A batch of each dataset, so that one's backlog does not hold up the others. False if the daemon stops. */
static bool embed_round(Worker *worker)
{
    Embedder *embedder = worker->embedder;
    g_autoptr(GPtrArray) datasets = store_waiting_datasets(embedder->store);
    for (size_t i = 0; i < datasets->len && !embedder->stopping; i++) {
        g_autoptr(GError) error = NULL;
        if (!embed_batch(worker, datasets->pdata[i], &error) && error->code == ERROR_NOT_FOUND)
            g_clear_error(&error); /* deleted meanwhile */
        note_outcome(embedder, error);
        if (error)
            back_off(worker);
        else
            worker->backoff = 0;
    }
    if (datasets->len)
        return !embedder->stopping;
    note_outcome(embedder, NULL);
    return alarm_sleep(&embedder->alarm, LEAST_SLEEP, G_TIME_SPAN_HOUR);
}

static void *keep_embedding(void *data)
{
    Embedder *embedder = data;
    g_autoptr(EmbeddingClient) client =
        embedding_client_new(&embedder->server, &embedder->stopping, INT64_MAX);
    Worker worker = {.embedder = embedder, .client = client};
    while (embed_round(&worker))
        continue;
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
    g_bytes_unref(embedder->known.fingerprint);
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
    HOLD(&embedder->lock);
    if (embedder->waiting_posts == MOST_WAITING_POSTS)
        return;
    embedder->waiting_posts++;
    EmbeddingState state = store_embedding_state(embedder->store, dataset);
    size_t enough = state.embedded + posted + EMBEDDING_BATCH; /* one batch may be under way */
    while (posted && state.waiting && state.embedded < enough && !embedder->failure && !embedder->stopping &&
           wait_until(&embedder->progress, &embedder->lock, end))
        state = store_embedding_state(embedder->store, dataset);
    embedder->waiting_posts--;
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

static bool embed_documents(Embedder *embedder, EmbeddingClient *client, Snapshot *table, size_t first,
                            GError **error)
{
    size_t count = MIN(EMBEDDING_BATCH, table->document_count - first), width = 0;
    const char *texts[EMBEDDING_BATCH] = {0};
    float *vectors[EMBEDDING_BATCH] = {0};
    for (size_t d = 0; d < count; d++)
        texts[d] = table->documents[first + d].text;
    const char *name =
        embed(embedder, (EmbeddingRun){.client = client}, texts, count, vectors, &width, error);
    for (size_t d = 0; d < count; d++)
        table->documents[first + d].embedding = vectors[d];
    if (!name)
        return false;
    if (first && name != table->embedder)
        return FAIL(error, ERROR_UNAVAILABLE, "the embedding server has just changed its model");
    table->embedder = name;
    table->embedding_width = width;
    return true;
}

bool embedder_has_server(const Embedder *embedder)
{
    return embedder->server.url != NULL;
}

bool embedder_embed_now(Embedder *embedder, const char *dataset, Snapshot *table, GError **error)
{
    if (!embedder->server.url)
        return hash_texts(table, error);
    g_autoptr(EmbeddingClient) client = embedding_client_new(&embedder->server, &embedder->stopping,
                                                             g_get_monotonic_time() + REQUEST_PATIENCE);
    for (size_t done = 0; done < table->document_count; done += EMBEDDING_BATCH)
        if (!embed_documents(embedder, client, table, done, error))
            return false;
    EmbeddingState state = store_embedding_state(embedder->store, dataset);
    if (!state.embedded || state.embedder == table->embedder)
        return true;
    /* Only a new document would otherwise show that the stored vectors are another model's. */
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(WaitingText));
    return store_write_vectors(embedder->store, dataset, none, table->embedder, table->embedding_width,
                               error);
}
