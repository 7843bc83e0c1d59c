/* The documents that forecasts read lately, with their vectors, so that the next forecast need neither fetch
 * nor embed them. Nothing is ever stale: a document is found by its row, its digest and its embedder. Safe on
 * any thread. Private to storage/. */
#pragma once

#include <stdbool.h>

#include "core/series/snapshot.h"

typedef struct KeptDocuments KeptDocuments;

typedef struct {
    int64_t row, digest;
    const char *embedder; /* as in Snapshot, and compared by address */
    size_t width;
} KeptDocumentKey;

KeptDocuments *kept_documents_new(size_t most_bytes);
void kept_documents_free(KeptDocuments *kept);

/* Forgets them all if no forecast has asked for any for 10 minutes. */
void kept_documents_expire(KeptDocuments *kept);

/* Whether so many can be kept at once. */
bool kept_documents_can_hold(const KeptDocuments *kept, size_t count, size_t width);
/* Gives `out` the document, without its text, in a box that is shared. False if it is not kept. */
bool kept_documents_get(KeptDocuments *kept, KeptDocumentKey key, Document *out);
/* Copies a document that has an embedding. Others may be forgotten for it. */
void kept_documents_put(KeptDocuments *kept, KeptDocumentKey key, const Document *document);
