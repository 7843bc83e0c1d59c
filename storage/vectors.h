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
 * embedder or width, those are dropped, and their documents wait again. */
bool store_write_vectors(Store *store, const char *dataset, const GArray *texts, size_t width,
                         GError **error);
/* The names of the datasets in which a document waits. Never blocks. */
GPtrArray *store_waiting_datasets(Store *store);
