/* Gets all that can be had of a batch of texts, all from one model, when the server refuses some or dies.
 * Blocks, on the thread that has the client. */
#pragma once

#include "service/embedding_client.h"

#define EMBEDDING_TEXT_BYTES 8192 /* the rest of a text is not sent */
/* Any model takes it. Databases keep its vectors as the fingerprints of models, so it never changes. */
#define EMBEDDING_PROBE "Heavy rain delayed the harvest, and prices rose."

typedef struct {
    EmbeddingClient *client;
    /* Of the model that is expected, or NULL to ask for it. A run sets it, and a failed one clears it. */
    GBytes *fingerprint;
    /* Called while a server that a text may have brought down takes none. It sleeps, and returns whether to
     * ask again. NULL waits for nothing. */
    bool (*wait)(void *context, const GError *cause, bool is_first);
    void *context;
} EmbeddingRun;

/* As embedding_client_call, but it splits a refused batch and shortens a refused text. A text that is refused
 * however short is left with NULL. It fails, with ERROR_UNAVAILABLE, if the server takes no text at all or
 * has changed its model; the caller frees `vectors`, which start as NULL, either way. */
bool embedding_batch_run(EmbeddingRun *run, const char *const *texts, size_t count, float **vectors,
                         GError **error);
