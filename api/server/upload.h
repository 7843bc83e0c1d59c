/* Receives request bodies into memory, under a cap on each and a cap on all together. On the event loop. */
#pragma once

#include "api/server/request.h"

/* A body up to this size is always taken, so that big uploads do not shut out trickling ones. */
#define UPLOAD_SMALL_BYTES (64 << 10)

typedef struct {
    size_t most_each, most_together;
    size_t held;
} Uploads;

/* The Content-Length; 0 if there is none. */
uint64_t upload_declared_size(const Request *request);
/* Refuses early what would be refused on the way. */
bool upload_begin(const Uploads *uploads, const Request *request, GError **error);
/* A failure releases what has been received. */
bool upload_append(Uploads *uploads, Request *request, const char *data, size_t size, GError **error);
/* Makes what has been received the request's body. */
bool upload_finish(Request *request, GError **error);
void upload_release(Uploads *uploads, Request *request);
