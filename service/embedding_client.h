/* One call to an OpenAI-compatible /v1/embeddings. A client keeps its connection, and is for one thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "core/base/error.h"

#define EMBEDDING_BATCH 32 /* the most that TEI takes by default */

typedef struct {
    const char *url;         /* from embedding_url_complete; NULL for the built-in embedder */
    const char *model, *key; /* may be NULL */
    size_t timeout_seconds;  /* of one call */
} EmbeddingServer;

/* For g_free: the URL, with /v1/embeddings completed. ERROR_INVALID unless it is plain http or https. */
char *embedding_url_complete(const char *url, GError **error);
/* Interned: what datasets and versions know its vectors by. NULL for the built-in embedder. */
const char *embedding_server_name(const EmbeddingServer *server);

typedef struct EmbeddingClient EmbeddingClient;

/* Borrows both. Calls fail at once when `stopping` is set, and after `deadline` on the monotonic clock. */
EmbeddingClient *embedding_client_new(const EmbeddingServer *server, const atomic_bool *stopping,
                                      int64_t deadline);
void embedding_client_free(EmbeddingClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmbeddingClient, embedding_client_free)

/* Sets each of vectors[count] to a new one of length 1, or none of them. `count` is at most EMBEDDING_BATCH.
 * *width must be 0 or what the server gives, and is set. ERROR_UNPROCESSABLE if one of the texts may be the
 * cause, otherwise ERROR_UNAVAILABLE. No message holds the URL or the key. */
bool embedding_client_call(EmbeddingClient *client, const char *const *texts, size_t count, float **vectors,
                           size_t *width, GError **error);
/* The seconds that the last reply's Retry-After asked for, or 0. */
int64_t embedding_client_retry_after(const EmbeddingClient *client);
