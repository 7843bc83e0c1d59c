/* How the memory that this process may use is divided by default, so that all who hold much of it fit
 * together. docs/operations.md has the table. */
#pragma once

#include <stddef.h>

typedef enum {
    SHARE_JOBS,      /* running trainings and backtests */
    SHARE_REQUESTS,  /* parsing, reads, forecasts and their replies */
    SHARE_VERSIONS,  /* the registry */
    SHARE_UPLOADS,   /* request bodies as they came */
    SHARE_CACHE,     /* the cache of rendered forecasts */
    SHARE_DOCUMENTS, /* the vectors that storage keeps for forecasts */
    SHARE_POINTS,    /* the points that it keeps for them */
    SHARE_BODY,      /* the largest body, which is a part of SHARE_UPLOADS */
} MemoryShare;

/* Bytes. It reads the cgroup's files, so ask at the start and at a reload, not for each request. */
size_t memory_share(MemoryShare share);
/* The same, for a process that may use `memory` bytes. */
size_t memory_share_of(MemoryShare share, size_t memory);
