#include "storage/attributes.h"

#include <string.h>

#include "core/base/account.h"
#include "storage/internal.h"

#define ROW_BYTES 64
/* In memory, with the allocator's share of its strings. */
#define BYTES_BESIDE_TEXTS 130

#define ROW_VALUES 4
#define INSERT "INSERT OR IGNORE INTO attributes (dataset, item, name, value) VALUES "
#define ROW "(?, ?, ?, ?)"

/* `count` is 1 or SQL_BATCH_ROWS. Returns how many were new or changed. */
static size_t upsert(Sql *sql, Dataset *dataset, const Attribute *attributes, size_t count)
{
    SqlValue values[SQL_BATCH_ROWS * ROW_VALUES], *value = values;
    for (const Attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        *value++ = SQL_INT(dataset->id);
        *value++ = SQL_TEXT(attribute->item);
        *value++ = SQL_TEXT(attribute->name);
        *value++ = attribute->category ? SQL_TEXT(attribute->category) : SQL_REAL(attribute->number);
    }
    size_t added = sql_run(sql, count == 1 ? INSERT ROW : INSERT SQL_BATCH(ROW), values), changed = added;
    dataset->next.attributes += added;
    for (size_t i = 0; added < count && i < count; i++)
        changed += sql_run(
            sql,
            "UPDATE attributes SET value = ?4 WHERE dataset = ?1 AND item = ?2 AND name = ?3 AND value != ?4",
            values + i * ROW_VALUES);
    return changed;
}

static void write_attributes(Store *store, void *argument)
{
    const Post *post = argument;
    Dataset *dataset = access_for_post(store, post, post->table->attribute_count * ROW_BYTES);
    if (!dataset)
        return;
    size_t changed = 0;
    mirror_stage(&store->mirror, dataset);
    for (size_t done = 0, count; done < post->table->attribute_count; done += count) {
        count = post->table->attribute_count - done < SQL_BATCH_ROWS ? 1 : SQL_BATCH_ROWS;
        changed += upsert(store->sql, dataset, post->table->attributes + done, count);
    }
    if (changed)
        access_count_write(store, dataset);
}

bool store_write_attributes(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                            GError **error)
{
    return store_write(store, write_attributes, &(Post){dataset, table, reading, 0}, error);
}

/* The condition on dataset ?1, items ?2 and names ?3. */
static char *filtered(const char *before, const Filter *filter, const char *after)
{
    return g_strconcat(before, " FROM attributes WHERE dataset = ?1",
                       filter->items ? " AND item IN (SELECT value FROM json_each(?2))" : "",
                       filter->names ? " AND name IN (SELECT value FROM json_each(?3))" : "", after, NULL);
}

static Attribute attribute_of(const Query *query)
{
    bool is_category = query_int(query, 2);
    return (Attribute){g_strdup(query_name(query, 0)), g_strdup(query_name(query, 1)),
                       is_category ? query_copy(query, 3) : NULL, is_category ? 0 : query_real(query, 3)};
}

/* Returns whether there are more. */
static bool read_attributes(View *view, const Filter *filter, const char *after, size_t limit,
                            Snapshot *snapshot)
{
    g_autofree char *text = filtered("SELECT item, name, typeof(value) = 'text', value", filter,
                                     after ? " AND item > ?4 ORDER BY item, name" : " ORDER BY item, name");
    g_autofree char *items = sql_list(filter->items), *names = sql_list(filter->names);
    Query query =
        QUERY(view->sql, text, SQL_INT(view->id), SQL_TEXT(items), SQL_TEXT(names), SQL_TEXT(after));

    GArray *attributes = g_array_new(false, false, sizeof(Attribute));
    const char *item = NULL;
    bool more = false;
    for (size_t item_count = 0; query_next(&query);) {
        item_count += g_strcmp0(item, query_text(&query, 0)) != 0;
        more = item_count > limit;
        if (more)
            break;
        Attribute attribute = attribute_of(&query);
        g_array_append_val(attributes, attribute);
        item = attribute.item;
        size_t texts =
            strlen(item) + strlen(attribute.name) + (attribute.category ? strlen(attribute.category) : 0);
        if (!account_charge(BYTES_BESIDE_TEXTS + texts, &view->sql->error))
            break;
    }
    query_end(&query);

    snapshot->attribute_count = attributes->len;
    snapshot->attributes = (Attribute *)g_array_free(attributes, false);
    return more;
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

void attributes_delete(Store *store, void *argument)
{
    Deletion *deletion = argument;
    const Filter *filter = deletion->filter;
    Dataset *dataset = access_existing(store, deletion->name);
    if (!dataset)
        return;
    g_autofree char *text =
        filtered("DELETE FROM attributes WHERE dataset = ?1 AND (item, name) IN (SELECT item, name", filter,
                 " LIMIT ?4)");
    g_autofree char *items = sql_list(filter->items), *names = sql_list(filter->names);
    deletion->deleted = SQL_RUN(store->sql, text, SQL_INT(dataset->id), SQL_TEXT(items), SQL_TEXT(names),
                                SQL_INT(deletion->most));
    deletion->unfinished = deletion->deleted == deletion->most;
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
