/* A block's `data` holds, for each attribute:
 *   a byte: 1 if an item follows, plus 2 for a category, plus 4 times the number of its name;
 *   the item, unless it is that of the attribute before;
 *   the name, if its number is 0. The first 63 that are spelt in a block take the numbers from 1 on;
 *   the category, or a float64.
 * Texts end in a NUL. The row's `item` and `name` are those of the first attribute, and its `checksum` is the
 * CRC-32 of `data`. */
#include "storage/attribute_blocks.h"

#include <libdeflate.h>
#include <string.h>

/* Two fill a page. A change to one attribute rewrites its block, and a search reads it. */
#define BLOCK_BYTES ((size_t)1900)

enum { HAS_ITEM = 1, IS_CATEGORY = 2, NAME_SHIFT = 2, LEAST_BYTES = 2 };

void attribute_block_clear(AttributeBlock *block)
{
    g_free(block->attributes);
    g_free(block->data);
}

Query attribute_blocks_from(Sql *sql, int64_t dataset, const char *item, const char *name)
{
    Query before = QUERY(sql,
                         "SELECT item, name FROM attribute_blocks WHERE dataset = ?"
                         " AND (item, name) <= (?, ?) ORDER BY item DESC, name DESC LIMIT 1",
                         SQL_INT(dataset), SQL_TEXT(item), SQL_TEXT(name));
    bool found = query_next(&before);
    Query query = QUERY(sql,
                        "SELECT item, name, id, checksum, data FROM attribute_blocks WHERE dataset = ?"
                        " AND (item, name) >= (?, ?) ORDER BY item, name",
                        SQL_INT(dataset));
    /* Copies, since the query outlives the row that they come from. */
    for (int i = 0; i < 2 && sql_ok(sql); i++)
        sql_check(sql, sqlite3_bind_text(query.statement, i + 2, found ? query_name(&before, i) : "", -1,
                                         SQLITE_TRANSIENT)); /* NOLINT(performance-no-int-to-ptr) */
    query_end(&before);
    return query;
}

static char *take_text(char **at)
{
    char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

/* Enough NULs follow the data to end an attribute that is cut short. */
static bool unpack(AttributeBlock *block, size_t size)
{
    char *at = block->data, *end = at + size, *item = NULL, *names[BLOCK_NAMES];
    size_t name_count = 0;
    for (block->count = 0; at < end;) {
        unsigned head = (unsigned char)*at++, number = head >> NAME_SHIFT;
        item = head & HAS_ITEM ? take_text(&at) : item;
        if (!item || number > name_count)
            return false;
        Attribute *attribute = &block->attributes[block->count++];
        *attribute = (Attribute){.item = item, .name = number ? names[number - 1] : take_text(&at)};
        if (!number && name_count < BLOCK_NAMES)
            names[name_count++] = attribute->name;
        if (head & IS_CATEGORY) {
            attribute->category = take_text(&at);
        } else {
            memcpy(&attribute->number, at, sizeof(double));
            at += sizeof(double);
        }
    }
    return at == end && block->count > 0;
}

static bool fail_damaged(const Query *query)
{
    return sql_fail(
        query->sql, ERROR_DAMAGED,
        "the database is damaged (a block of attributes): restore it from a backup, or delete the "
        "dataset's attributes with all=true and post them again");
}

bool attribute_blocks_next(Query *query, AttributeBlock *block)
{
    enum { PADDING = 16 };
    if (!query_next(query))
        return false;
    size_t size;
    const void *data = query_blob(query, 4, &size);
    if (!data || query_int(query, 3) != libdeflate_crc32(0, data, size))
        return fail_damaged(query);
    if (size > block->capacity) {
        attribute_block_clear(block);
        block->capacity = MAX(size, 2 * BLOCK_BYTES);
        block->data = g_malloc(block->capacity + PADDING);
        block->attributes = g_new(Attribute, block->capacity / LEAST_BYTES + 1);
    }
    block->id = query_int(query, 2);
    memcpy(block->data, data, size);
    memset(block->data + size, 0, PADDING);
    bool is_whole = unpack(block, size) && strcmp(block->attributes->item, query_name(query, 0)) == 0 &&
                    strcmp(block->attributes->name, query_name(query, 1)) == 0;
    return is_whole ? sql_ok(query->sql) : fail_damaged(query);
}

bool attribute_blocks_peek(Query *query, char **item, char **name)
{
    if (!query_next(query))
        return false;
    *item = g_strdup(query_name(query, 0));
    *name = g_strdup(query_name(query, 1));
    return true;
}

void attribute_block_delete(Sql *sql, const AttributeBlock *block)
{
    SQL_RUN(sql, "DELETE FROM attribute_blocks WHERE id = ?", SQL_INT(block->id));
}

static void write_block(AttributePacker *packer)
{
    GString *data = packer->data;
    SQL_RUN(packer->sql,
            "INSERT INTO attribute_blocks (dataset, item, name, checksum, data) VALUES (?, ?, ?, ?, ?)",
            SQL_INT(packer->dataset), SQL_TEXT(data->str + 1), SQL_TEXT(data->str + packer->names[0]),
            SQL_INT(libdeflate_crc32(0, data->str, data->len)), SQL_BLOB(data->str, data->len));
    data->len = packer->count = packer->name_count = packer->last_name = 0;
}

/* Items mostly have the same names, so the search begins after the last one found. 0 if there is none. */
static size_t number_of_name(AttributePacker *packer, const char *name)
{
    for (size_t tried = 0; tried < packer->name_count; tried++) {
        packer->last_name = packer->last_name < packer->name_count ? packer->last_name + 1 : 1;
        if (strcmp(packer->data->str + packer->names[packer->last_name - 1], name) == 0)
            return packer->last_name;
    }
    return 0;
}

/* Returns where they begin. */
static size_t put(GString *data, const void *bytes, size_t size)
{
    size_t start = data->len;
    if (start + size >= data->allocated_len)
        g_string_set_size(data, start + size);
    memcpy(data->str + start, bytes, size);
    data->len = start + size;
    return start;
}

static size_t put_text(GString *data, const char *text)
{
    return put(data, text, strlen(text) + 1);
}

void attribute_packer_add(AttributePacker *packer, const Attribute *attribute, size_t left)
{
    GString *data = packer->data = packer->data ?: g_string_sized_new(BLOCK_BYTES);
    bool has_item = !packer->count || strcmp(data->str + packer->item, attribute->item) != 0;
    size_t number = number_of_name(packer, attribute->name);
    uint8_t head = has_item * HAS_ITEM + (attribute->category ? IS_CATEGORY : 0) + (number << NAME_SHIFT);
    put(data, &head, 1);
    if (has_item)
        packer->item = put_text(data, attribute->item);
    size_t name = number ? 0 : put_text(data, attribute->name);
    if (name && packer->name_count < BLOCK_NAMES)
        packer->names[packer->name_count++] = name;
    if (attribute->category)
        put_text(data, attribute->category);
    else
        put(data, &attribute->number, sizeof(double));
    packer->count++;
    /* A short rest stays in the block, or each addition to a full one would split off a tiny one. */
    if (data->len >= (left < packer->count / 2 ? 2 * BLOCK_BYTES : BLOCK_BYTES))
        write_block(packer);
}

void attribute_packer_finish(AttributePacker *packer)
{
    if (packer->count)
        write_block(packer);
    if (packer->data)
        g_string_free(g_steal_pointer(&packer->data), true);
}
