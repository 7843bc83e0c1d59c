/* The daemon's embedder of text. With a server, a thread of its own works off the documents that wait in
 * storage; the built-in one needs none. All calls are safe on any thread. */
#pragma once

#include "core/series/snapshot.h"
#include "service/embedding_client.h"
#include "storage/store.h"

typedef struct Embedder Embedder;

/* Copies `server`, whose name must be the store's `embedder`. */
Embedder *embedder_start(Store *store, const EmbeddingServer *server, GError **error);
/* Cuts its calls short and joins the thread. From one thread, any number of times. */
void embedder_stop(Embedder *embedder);
void embedder_free(Embedder *embedder);

/* Has it look for waiting documents. Never blocks. */
void embedder_ring(Embedder *embedder);
/* For g_free: why the last attempt failed, or NULL if it did not. Never blocks. */
char *embedder_failure(Embedder *embedder);
/* Whether every attempt has failed for as long as the server's timeout. Never blocks. */
bool embedder_is_down(Embedder *embedder);
/* After a post of `posted` documents: waits a few seconds for their embeddings, unless that is in vain. */
void embedder_await(Embedder *embedder, const char *dataset, size_t posted);

bool embedder_has_server(const Embedder *embedder);
/* Embeds a table of one or more texts that has no embeddings, and stores none of it. Blocks. If the server's
 * model is no longer the dataset's, the dataset is embedded again. ERROR_UNAVAILABLE, with the cause, if the
 * server fails. A text that it refuses gets no embedding. */
bool embedder_embed_now(Embedder *embedder, const char *dataset, Snapshot *table, GError **error);
