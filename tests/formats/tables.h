/* Posts tables to the reader as a dataset would: each post sees the timeline and the memory of those before.
 */
#pragma once

#include "api/formats/listing.h"
#include "api/formats/table.h"
#include "tests/support/check.h"

/* Zeroed, it is a new dataset that takes points. */
typedef struct {
    TableKind kind;
    Timeline timeline;
    bool has_times;
    char *memory;
    Table *table; /* the last one that was read */
    char *text;   /* what the last call returned */
} Posts;

void posts_clear(Posts *posts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Posts, posts_clear)

/* `query` is as in a URL. Gives the rows of the table's CSV listing, or "error: " and the message. A gzipped
 * body may hold a megabyte. */
const char *post_bytes(Posts *posts, const void *body, size_t size, const char *query);
const char *post(Posts *posts, const char *body, const char *query);
/* A key of the last `read_as`, as compact JSON. */
const char *posts_read_as(Posts *posts, const char *key);

/* A table for a new dataset, and its listing, or words from its refusal. */
typedef struct {
    const char *body, *query, *expected;
} TableCase;

void assert_tables_read(TableKind kind, const TableCase *cases, size_t count);
void assert_tables_refused(TableKind kind, const TableCase *cases, size_t count);
