/* Gets all that can be had of a batch of texts, when the server refuses some. */
#pragma once

#include "service/embedding_client.h"

#define EMBEDDING_TEXT_BYTES 8192 /* the rest of a text is not sent */

/* As embedding_client_call, but it splits a refused batch and shortens a refused text. A text that is refused
 * however short is left with NULL. It fails, with ERROR_UNAVAILABLE, only if the server takes no text at all;
 * the caller frees `vectors`, which start as NULL, either way. */
bool embedding_batch_run(EmbeddingClient *client, const char *const *texts, size_t count, float **vectors,
                         size_t *width, GError **error);
