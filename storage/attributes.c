#include "storage/attributes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/account.h"
#include "core/base/order.h"
#include "storage/attribute_blocks.h"
#include "storage/attribute_changes.h"
#include "storage/internal.h"

#define STORED_BYTES 64

static void write_attributes(Store *store, void *argument)
{
    const Post *post = argument;
    const Snapshot *table = post->table;
    Dataset *dataset = access_for_post(store, post, table->attribute_count * STORED_BYTES);
    if (!dataset)
        return;
    mirror_stage(&store->mirror, dataset);
    if (attributes_change(store->sql, dataset, ATTRIBUTES_SET, table->attributes, table->attribute_count))
        access_count_write(store, dataset);
}

bool store_write_attributes(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                            GError **error)
{
    return store_write(store, write_attributes, &(Post){dataset, table, reading, 0}, error);
}

/* A filter's list, sorted. */
typedef struct {
    const char **texts; /* NULL admits all */
    size_t count;
} Choice;

static Choice choice_of(const char *const *texts)
{
    if (!texts)
        return (Choice){0};
    size_t count = g_strv_length((char **)texts);
    const char **sorted = g_memdup2(texts, (count + 1) * sizeof *texts);
    qsort(sorted, count, sizeof *sorted, order_strings);
    return (Choice){sorted, count};
}

/* The first of a list that is not before `text`; NULL if there is none. */
static const char *choice_from(const Choice *choice, const char *text)
{
    return choice->texts[COUNT_LEADING(k, choice->count, strcmp(choice->texts[k], text) < 0)];
}

static bool choice_admits(const Choice *choice, const char *text)
{
    return !choice->texts || g_strcmp0(choice_from(choice, text), text) == 0;
}

/* Goes through the blocks that may hold what a filter admits. Its query may be ended between blocks. */
typedef struct {
    Sql *sql;
    int64_t dataset;
    Choice items, names;
    const char *start; /* the first item of interest */
    Query query;
    AttributeBlock block;
    const char *judged; /* the item in `block` that `is_admitted` speaks of */
    bool is_admitted;
} Walk;

static Walk walk_begin(Sql *sql, int64_t dataset, const Filter *filter, const char *start)
{
    return (Walk){sql, dataset, choice_of(filter->items), choice_of(filter->names), .start = start};
}

static void walk_clear(Walk *walk)
{
    query_end(&walk->query);
    attribute_block_clear(&walk->block);
    g_free(walk->items.texts);
    g_free(walk->names.texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

/* Reads the first block that ends at or after this item and name. */
static bool walk_seek(Walk *walk, const char *item, const char *name)
{
    query_end(&walk->query);
    walk->query = attribute_blocks_from(walk->sql, walk->dataset, item, name);
    while (attribute_blocks_next(&walk->query, &walk->block)) {
        const Attribute *last = &walk->block.attributes[walk->block.count - 1];
        if (series_name_compare(last->item, last->name, item, name) >= 0)
            return true;
    }
    return false;
}

static bool walk_next(Walk *walk)
{
    const Attribute *last = walk->block.count ? &walk->block.attributes[walk->block.count - 1] : NULL;
    const char *reached = last ? last->item : walk->start;
    const char *wanted = walk->items.texts ? choice_from(&walk->items, reached) : reached;
    walk->judged = NULL;
    if (!wanted)
        return false;
    if (!last || strcmp(wanted, reached) != 0)
        return walk_seek(walk, wanted, "");
    if (walk->query.statement)
        return attribute_blocks_next(&walk->query, &walk->block);
    /* No name lies between one and the same with this byte added. */
    g_autofree char *item = g_strdup(last->item), *name = g_strconcat(last->name, "\x01", NULL);
    return walk_seek(walk, item, name);
}

static bool walk_admits(Walk *walk, const Attribute *attribute)
{
    if (attribute->item != walk->judged) {
        walk->judged = attribute->item;
        walk->is_admitted = choice_admits(&walk->items, attribute->item);
    }
    return walk->is_admitted && choice_admits(&walk->names, attribute->name);
}

/* Attributes as they are read. Their texts move as they grow, so places stand for pointers. */
typedef struct {
    size_t item, name, category; /* 0 for none */
    double number;
} Placed;
G_STATIC_ASSERT(sizeof(Placed) == sizeof(Attribute));

typedef struct {
    Placed *placed;
    char *texts;
    size_t count, size, most_count, most_size, items;
} Haul;

static bool grow(void *pointer, size_t *capacity, size_t needed, size_t unit, GError **error)
{
    if (*(void **)pointer && needed <= *capacity)
        return true;
    size_t larger = needed + needed / 4;
    if (!account_charge((larger - *capacity) * unit, error))
        return false;
    void *moved = g_try_realloc_n(*(void **)pointer, larger, unit);
    if (!moved)
        return FAIL(error, ERROR_TOO_LARGE, "there is no memory for so many attributes");
    *(void **)pointer = moved;
    *capacity = larger;
    return true;
}

static size_t haul_text(Haul *haul, const char *text)
{
    size_t place = haul->size;
    haul->size = (size_t)(stpcpy(haul->texts + place, text) + 1 - haul->texts);
    return place;
}

static bool haul_has_item(const Haul *haul, const char *item)
{
    return haul->count && strcmp(haul->texts + haul->placed[haul->count - 1].item, item) == 0;
}

/* Takes what the block has of the first `limit` items after `after`. False if it has more, or on a failure.
 */
static bool haul_block(Haul *haul, Walk *walk, const char *after, size_t limit)
{
    enum { RECENT = 61 };
    struct {
        const char *name;
        size_t place;
    } recent[RECENT] = {0};
    const AttributeBlock *block = &walk->block;
    if (!grow(&haul->placed, &haul->most_count, haul->count + block->count, sizeof(Placed),
              &walk->sql->error))
        return false;
    const char *item = NULL;
    size_t first = after ? COUNT_LEADING(k, block->count, strcmp(block->attributes[k].item, after) <= 0) : 0;
    for (const Attribute *each = block->attributes + first; each < block->attributes + block->count; each++) {
        if (!walk_admits(walk, each))
            continue;
        bool is_new = item ? each->item != item : !haul_has_item(haul, each->item);
        if ((is_new && haul->items++ == limit) ||
            !grow(&haul->texts, &haul->most_size, haul->size + block->capacity, 1, &walk->sql->error))
            return false;
        item = each->item;
        typeof(*recent) *name = &recent[(size_t)(each->name - block->data) % RECENT];
        if (name->name != each->name)
            *name = (typeof(*recent)){each->name, haul_text(haul, each->name)};
        Placed *placed = &haul->placed[haul->count++];
        placed->item = is_new ? haul_text(haul, item) : placed[-1].item;
        placed->name = name->place;
        placed->category = each->category ? haul_text(haul, each->category) : 0;
        placed->number = each->number;
    }
    return true;
}

/* Joins the attributes and their texts in one block, for the snapshot. */
static void haul_deliver(Haul *haul, Snapshot *snapshot, GError **error)
{
    size_t needed = haul->count + haul->size / sizeof(Placed) + 1;
    if (!haul->count || !grow(&haul->placed, &haul->most_count, needed, sizeof(Placed), error))
        return;
    char *texts = memcpy(haul->placed + haul->count, haul->texts, haul->size);
    for (size_t i = 0; i < haul->count; i++) {
        Placed placed = haul->placed[i];
        Attribute attribute = {texts + placed.item, texts + placed.name,
                               placed.category ? texts + placed.category : NULL, placed.number};
        memcpy(&haul->placed[i], &attribute, sizeof attribute);
    }
    snapshot->attribute_count = haul->count;
    snapshot->attributes = (Attribute *)g_steal_pointer(&haul->placed);
}

/* Returns whether there are more. */
static bool read_attributes(View *view, const Filter *filter, const char *after, size_t limit,
                            Snapshot *snapshot)
{
    g_auto(Walk) walk = walk_begin(view->sql, view->id, filter, after ?: "");
    Haul haul = {0};
    while (walk_next(&walk) && haul_block(&haul, &walk, after, limit))
        continue;
    if (sql_ok(view->sql))
        haul_deliver(&haul, snapshot, &view->sql->error);
    g_free(haul.placed);
    g_free(haul.texts);
    account_refund(haul.most_size);
    return haul.items > limit;
}

void attributes_select(View *view, const Selection *selection, Snapshot *snapshot)
{
    read_attributes(view, &(Filter){.items = selection->attribute_items}, NULL, SIZE_MAX, snapshot);
}

Snapshot *store_list_attributes(Store *store, const char *dataset, const Filter *filter, const char *after,
                                size_t limit, bool *more, GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return NULL;
    view_unlock(&view);
    Snapshot *snapshot = snapshot_new(view.facts.state.timeline);
    *more = read_attributes(&view, filter, after, limit, snapshot);
    return view_finish(&view, snapshot, error);
}

/* Deletes what the filter admits of the walk's block. Returns how many. */
static size_t thin_block(Walk *walk)
{
    const AttributeBlock *block = &walk->block;
    size_t doomed = 0;
    for (size_t i = 0; i < block->count; i++)
        doomed += walk_admits(walk, &block->attributes[i]);
    if (!doomed)
        return 0;
    query_end(&walk->query);
    attribute_block_delete(walk->sql, block);
    AttributePacker packer = {.sql = walk->sql, .dataset = walk->dataset};
    for (size_t i = 0, left = block->count - doomed; left > 0; i++)
        if (!walk_admits(walk, &block->attributes[i]))
            attribute_packer_add(&packer, &block->attributes[i], --left);
    attribute_packer_finish(&packer);
    return doomed;
}

static void delete_admitted(Sql *sql, const Dataset *dataset, Deletion *deletion)
{
    g_auto(Walk) walk = walk_begin(sql, dataset->id, deletion->filter, "");
    deletion->deleted = 0;
    while (deletion->deleted < deletion->most && walk_next(&walk))
        deletion->deleted += thin_block(&walk);
    deletion->unfinished = deletion->deleted >= deletion->most;
}

void attributes_delete(Store *store, void *argument)
{
    Deletion *deletion = argument;
    Dataset *dataset = access_existing(store, deletion->name);
    if (!dataset)
        return;
    if (deletion->filter->items || deletion->filter->names || deletion->most < dataset->next.attributes) {
        delete_admitted(store->sql, dataset, deletion);
    } else {
        /* Unread, so that damaged blocks can go. */
        SQL_RUN(store->sql, "DELETE FROM attribute_blocks WHERE dataset = ?", SQL_INT(dataset->id));
        deletion->deleted = dataset->next.attributes;
    }
    if (deletion->deleted) {
        access_count_write(store, dataset);
        dataset->next.attributes -= deletion->deleted;
    }
}

bool store_delete_attributes(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                             GError **error)
{
    return deletion_run(store, DELETE_ATTRIBUTES, dataset, filter, deleted, error);
}
