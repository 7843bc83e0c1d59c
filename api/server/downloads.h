/* Counts the memory of replies that are being sent, under a cap on all together. On the event loop. */
#pragma once

#include "api/server/request.h"

/* A reply up to this size is always sent, and mostly leaves for the kernel at once. */
#define DOWNLOAD_SMALL_BYTES (64 << 10)

typedef struct {
    size_t most_together, held;
    GHashTable *readers; /* how many requests send each response, since a cached one is in memory once */
} Downloads;

/* For a request whose reply is set. Fails if other replies have the room. */
bool download_begin(Downloads *downloads, Request *request, GError **error);
void download_end(Downloads *downloads, Request *request);
