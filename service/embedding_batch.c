#include "service/embedding_batch.h"

#include <string.h>

#define LEAST_BYTES 64 /* any model takes a text this short */

typedef struct {
    EmbeddingClient *client;
    size_t width;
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
    if (embedding_client_call(batch->client, (const char *const *)sent, count, vectors, &batch->width,
                              &batch->refusal))
        return true;
    if (batch->refusal->code != ERROR_UNPROCESSABLE)
        batch->outage = g_steal_pointer(&batch->refusal);
    return false;
}

/* A broken server and a bad text get the same statuses. A harmless text tells them apart. */
static bool server_works(Batch *batch)
{
    g_autofree float *vector = NULL;
    if (!attempt(batch, (const char *[]){"hello"}, 1, LEAST_BYTES, &vector) && !batch->outage)
        batch->outage = g_steal_pointer(&batch->refusal);
    return !batch->outage;
}

/* Starts with the whole text again, as the refusal may have been a passing fault. */
static void shorten(Batch *batch, const char *text, float **vector)
{
    size_t bytes = strnlen(text, EMBEDDING_TEXT_BYTES);
    for (; !attempt(batch, &text, 1, bytes, vector); bytes /= 2) {
        g_autoptr(GError) refusal = g_steal_pointer(&batch->refusal);
        if (!server_works(batch))
            return;
        if (bytes <= LEAST_BYTES) {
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

bool embedding_batch_run(EmbeddingClient *client, const char *const *texts, size_t count, float **vectors,
                         size_t *width, GError **error)
{
    Batch batch = {.client = client, .width = *width};
    bisect(&batch, texts, count, vectors);
    g_clear_error(&batch.refusal);
    *width = batch.width;
    if (!batch.outage)
        return true;
    batch.outage->code = ERROR_UNAVAILABLE;
    g_propagate_error(error, batch.outage);
    return false;
}
