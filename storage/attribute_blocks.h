/* A dataset's attributes lie in blocks, which follow one another in the order of item and name. Private to
 * storage/. Failures stick to the Sql. */
#pragma once

#include "core/series/snapshot.h"
#include "storage/sql.h"

/* Starts zeroed, and can be read into again and again. */
typedef struct {
    int64_t id;
    Attribute *attributes; /* [count], whose texts lie in `data`: an item's once, and a name mostly once */
    size_t count, capacity;
    char *data;
} AttributeBlock;

void attribute_block_clear(AttributeBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AttributeBlock, attribute_block_clear)

/* The dataset's blocks, from the one that holds the place of this item and name. */
Query attribute_blocks_from(Sql *sql, int64_t dataset, const char *item, const char *name);
/* False at the end of such a query, which leaves `block` as it was. */
bool attribute_blocks_next(Query *query, AttributeBlock *block);
/* The item and name that the next block begins with, for g_free. False if there is none. */
bool attribute_blocks_peek(Query *query, char **item, char **name);
void attribute_block_delete(Sql *sql, const AttributeBlock *block);

enum { BLOCK_NAMES = 63 };

/* Writes attributes as new blocks. Starts zeroed but for its first two members. */
typedef struct {
    Sql *sql;
    int64_t dataset;
    GString *data;
    size_t count, item;        /* `item` is where the last one is spelt in `data` */
    size_t names[BLOCK_NAMES]; /* likewise */
    size_t name_count, last_name;
} AttributePacker;

/* In order, and where no stored block lies. `left` is about how many will follow. */
void attribute_packer_add(AttributePacker *packer, const Attribute *attribute, size_t left);
void attribute_packer_finish(AttributePacker *packer);
