#include "service/embedding_batch.h"

#include <string.h>

#include "storage/vectors.h"

#define LEAST_BYTES 64 /* any model takes a text this short */
#define LAST_TRIES 3   /* so that a server that fails now and then costs no text its embedding */

typedef struct {
    EmbeddingRun *run;
    GError *refusal; /* the last */
    GError *outage;
} Batch;

static char *beginning(const char *text, size_t most_bytes)
{
    const char *end;
    g_utf8_validate_len(text, strnlen(text, most_bytes), &end);
    return g_strndup(text, end - text);
}

static bool attempt(Batch *batch, const char *const *texts, size_t count, size_t most_bytes, float **vectors)
{
    if (batch->outage)
        return false;
    g_auto(GStrv) sent = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        sent[i] = beginning(texts[i], most_bytes);
    g_clear_error(&batch->refusal);
    size_t width = fingerprint_width(batch->run->fingerprint);
    if (embedding_client_call(batch->run->client, (const char *const *)sent, count, vectors, &width,
                              &batch->refusal))
        return true;
    if (batch->refusal->code != ERROR_UNPROCESSABLE)
        batch->outage = g_steal_pointer(&batch->refusal);
    return false;
}

/* Sets `outage` unless the probe gets the expected model's vector. */
static void probe(Batch *batch)
{
    float *vector = NULL;
    size_t width = 0;
    if (batch->outage || !embedding_client_call(batch->run->client, (const char *[]){EMBEDDING_PROBE}, 1,
                                                &vector, &width, &batch->outage))
        return;
    g_autoptr(GBytes) seen = g_bytes_new_take(vector, width * sizeof *vector);
    if (!batch->run->fingerprint)
        batch->run->fingerprint = g_bytes_ref(seen);
    if (!fingerprints_match(batch->run->fingerprint, seen))
        g_set_error(&batch->outage, FORECASTD_ERROR, ERROR_CONFLICT,
                    "the embedding server has just changed its model");
}

/* A broken server and a bad text fail alike, and the probe tells them apart. If the text broke the server,
 * to start over once it is back would break it again for ever: the search goes on from here. */
static bool server_works(Batch *batch)
{
    if (batch->outage)
        return false;
    const EmbeddingRun *run = batch->run;
    probe(batch);
    for (bool is_first = true; batch->outage; is_first = false) {
        if (batch->outage->code == ERROR_CONFLICT || !run->wait ||
            !run->wait(run->context, batch->outage, is_first))
            return false;
        g_clear_error(&batch->outage);
        probe(batch);
    }
    return true;
}

/* Starts with the whole text again, as the refusal may have been a passing fault. */
static void shorten(Batch *batch, const char *text, float **vector)
{
    size_t bytes = strnlen(text, EMBEDDING_TEXT_BYTES);
    for (int tries = 0; !attempt(batch, &text, 1, bytes, vector);) {
        g_autoptr(GError) refusal = g_steal_pointer(&batch->refusal);
        if (!server_works(batch))
            return;
        if (bytes > LEAST_BYTES) {
            bytes /= 2;
        } else if (++tries == LAST_TRIES) {
            g_warning("a text is left without an embedding: %s", refusal->message);
            return;
        }
    }
}

static void bisect(Batch *batch, const char *const *texts, size_t count, float **vectors)
{
    if (attempt(batch, texts, count, EMBEDDING_TEXT_BYTES, vectors) || !server_works(batch))
        return;
    if (count == 1) {
        shorten(batch, *texts, vectors);
        return;
    }
    bisect(batch, texts, count / 2, vectors);
    bisect(batch, texts + count / 2, count - count / 2, vectors + count / 2);
}

bool embedding_batch_run(EmbeddingRun *run, const char *const *texts, size_t count, float **vectors,
                         GError **error)
{
    Batch batch = {.run = run};
    if (!run->fingerprint)
        probe(&batch);
    bisect(&batch, texts, count, vectors);
    probe(&batch);
    g_clear_error(&batch.refusal);
    if (!batch.outage)
        return true;
    g_clear_pointer(&run->fingerprint, g_bytes_unref);
    batch.outage->code = ERROR_UNAVAILABLE;
    g_propagate_error(error, batch.outage);
    return false;
}
