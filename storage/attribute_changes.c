#include "storage/attribute_changes.h"

#include <stdlib.h>

#include "core/base/order.h"
#include "core/series/item_labels.h"
#include "storage/attribute_blocks.h"

/* So many labels are held in memory at a time. */
#define LABELS_AT_ONCE 10000

typedef struct {
    const Attribute *at, *end;
} Span;

typedef struct {
    size_t changed, count;
} Merged;

static int compare_keys(const void *left, const void *right)
{
    const Attribute *a = left, *b = right;
    return series_name_compare(a->item, a->name, b->item, b->name);
}

/* What is left of a stored attribute and a given one with its item and name. Any of the three may be NULL. */
static const Attribute *settle(AttributeChange change, const Attribute *stored, const Attribute *given)
{
    if (!given)
        return stored;
    bool is_same = stored && attribute_compare(stored, given) == 0;
    if (change == ATTRIBUTES_WITHDRAW)
        return is_same ? NULL : stored;
    return is_same || (stored && change == ATTRIBUTES_ADD) ? stored : given;
}

/* Without a packer, it only looks for the first change. */
static Merged merge(AttributeChange change, Span stored, Span given, AttributePacker *packer)
{
    Merged merged = {0};
    while ((stored.at < stored.end || given.at < given.end) && (packer || !merged.changed)) {
        int order = given.at == given.end     ? -1
                    : stored.at == stored.end ? 1
                                              : compare_keys(stored.at, given.at);
        const Attribute *old = order <= 0 ? stored.at++ : NULL;
        const Attribute *kept = settle(change, old, order >= 0 ? given.at++ : NULL);
        merged.changed += kept != old;
        merged.count += kept != NULL;
        if (kept && packer)
            attribute_packer_add(packer, kept, MAX(stored.end - stored.at, given.end - given.at));
    }
    return merged;
}

/* Reads the block where the first belongs, if there is any block, and returns those that belong there. */
static Span find_block(Sql *sql, int64_t dataset, Span given, AttributeBlock *block)
{
    g_auto(Query) query = attribute_blocks_from(sql, dataset, given.at->item, given.at->name);
    g_autofree char *item = NULL, *name = NULL;
    block->count = 0;
    if (!attribute_blocks_next(&query, block) || !attribute_blocks_peek(&query, &item, &name))
        return given;
    size_t count = COUNT_LEADING(k, given.end - given.at,
                                 series_name_compare(given.at[k].item, given.at[k].name, item, name) < 0);
    sql_check(sql, count ? SQLITE_OK : SQLITE_CORRUPT);
    return (Span){given.at, given.at + count};
}

size_t attributes_change(Sql *sql, Dataset *dataset, AttributeChange change, const Attribute *attributes,
                         size_t count)
{
    g_auto(AttributeBlock) block = {0};
    size_t changed = 0;
    for (size_t done = 0; done < count;) {
        Span given = find_block(sql, dataset->id, (Span){attributes + done, attributes + count}, &block);
        if (!sql_ok(sql))
            break;
        done = (size_t)(given.end - attributes);
        Span stored = block.count ? (Span){block.attributes, block.attributes + block.count}
                                  : (Span){attributes, attributes};
        if (!merge(change, stored, given, NULL).changed)
            continue;
        if (block.count)
            attribute_block_delete(sql, &block);
        AttributePacker packer = {.sql = sql, .dataset = dataset->id};
        Merged merged = merge(change, stored, given, &packer);
        attribute_packer_finish(&packer);
        dataset->next.attributes += merged.count - block.count;
        changed += merged.changed;
    }
    return changed;
}

/* By name. A user's item in a feed's field may repeat one, and then the first counts. */
static void append_labels(const char *item, GArray *labels, GStringChunk *texts)
{
    g_autoptr(GString) name = g_string_new(NULL), value = g_string_new(NULL);
    size_t first = labels->len;
    for (const char *rest = item; item_labels_next(&rest, name, value);) {
        Attribute label = {(char *)item, g_string_chunk_insert(texts, name->str),
                           g_string_chunk_insert(texts, value->str), 0};
        size_t place =
            first + COUNT_LEADING(k, labels->len - first,
                                  compare_keys(&g_array_index(labels, Attribute, first + k), &label) < 0);
        if (place == labels->len || compare_keys(&g_array_index(labels, Attribute, place), &label) != 0)
            g_array_insert_val(labels, place, label);
    }
}

void attributes_change_labels(Sql *sql, Dataset *dataset, AttributeChange change, const char **items,
                              size_t count)
{
    if (count > 1)
        qsort(items, count, sizeof *items, order_strings);
    for (size_t done = 0; done < count;) {
        g_autoptr(GArray) labels = g_array_new(false, false, sizeof(Attribute));
        g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
        while (done < count && labels->len < LABELS_AT_ONCE)
            append_labels(items[done++], labels, texts);
        attributes_change(sql, dataset, change, (const Attribute *)labels->data, labels->len);
    }
}
