/* The vectors of documents that were posted as text alone. The built-in embedder's are made on each read, in
 * less time than a disk gives them. A server's are stored, and a document waits until it has its own. */
#pragma once

#include "storage/store.h"

typedef struct {
    int64_t id, digest;
    char *text;    /* its beginning, perhaps cut within a character */
    float *vector; /* for the caller to fill; NULL stands for a text that the server refuses */
} WaitingText;

/* Of WaitingText, the last posted first, with at most `most_bytes` of each text. It frees their vectors. */
GArray *store_waiting_texts(Store *store, const char *dataset, size_t limit, size_t most_bytes,
                            GError **error);
/* Passes over the documents that have been deleted or replaced since. If the dataset holds vectors of another
 * embedder, those are dropped, and their documents wait again. `embedder` is from store_name_embedder. */
bool store_write_vectors(Store *store, const char *dataset, const GArray *texts, const char *embedder,
                         size_t width, GError **error);
/* The names of the datasets in which a document waits. Never blocks. */
GPtrArray *store_waiting_datasets(Store *store);

/* A model's fingerprint is its vector, of length 1, of a fixed sentence. */
static inline size_t fingerprint_width(GBytes *fingerprint)
{
    return g_bytes_get_size(fingerprint) / sizeof(float);
}

bool fingerprints_match(GBytes *a, GBytes *b);
/* Interned, and the same for ever: the store's `embedder` for the first model that was seen under that name,
 * and followed by " #2" and so on for later ones. */
const char *store_name_embedder(Store *store, GBytes *fingerprint, GError **error);
