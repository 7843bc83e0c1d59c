/* Which rows of a dataset to list or delete. */
#pragma once

#include "core/series/timeline.h"

/* Lists are NULL-terminated, and NULL admits all. */
typedef struct {
    const char *const *items;
    const char *const *names; /* fields of points, ids of documents, or names of attributes */
    int64_t from, to;         /* inclusive; a document's `time`; ignored for attributes */
} Filter;

#define FILTER_ALL ((Filter){.from = TIME_EARLIEST, .to = TIME_LATEST})
