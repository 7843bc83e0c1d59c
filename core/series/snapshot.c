#include "core/series/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"
#include "core/base/text_hash.h"

Snapshot *snapshot_new(Timeline timeline)
{
    Snapshot *snapshot = g_new0(Snapshot, 1);
    snapshot->timeline = timeline;
    return snapshot;
}

static void series_clear(Series *series)
{
    g_free(series->item);
    g_free(series->field);
    g_free(series->times);
    g_free(series->values);
}

static void document_clear(Document *document)
{
    g_free(document->text);
    if (document->box) {
        g_atomic_rc_box_release(document->box);
        return;
    }
    g_free(document->id);
    g_free(document->item);
    g_free(document->embedding);
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->series_count; i++)
        series_clear(&snapshot->series[i]);
    for (size_t i = 0; i < snapshot->document_count; i++)
        document_clear(&snapshot->documents[i]);
    g_clear_pointer(&snapshot->fed_fields, g_hash_table_unref);
    g_free(snapshot->series);
    g_free(snapshot->documents);
    g_free(snapshot->attributes);
    g_clear_pointer(&snapshot->dictionaries, g_hash_table_unref);
    g_clear_pointer(&snapshot->counters, g_hash_table_unref);
    g_free(snapshot);
}

int series_name_compare(const char *item_a, const char *field_a, const char *item_b, const char *field_b)
{
    return strcmp(item_a, item_b) ?: strcmp(field_a, field_b);
}

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

const Series *snapshot_find(const Snapshot *snapshot, const char *item, const char *field)
{
    Series key = {.item = (char *)item, .field = (char *)field};
    if (snapshot->series_count == 0)
        return NULL;
    return bsearch(&key, snapshot->series, snapshot->series_count, sizeof key, compare_series);
}

const Dictionary *snapshot_dictionary(const Snapshot *snapshot, const char *field)
{
    return snapshot->dictionaries ? g_hash_table_lookup(snapshot->dictionaries, field) : NULL;
}

Dictionary *snapshot_add_dictionary(Snapshot *snapshot, const char *field)
{
    if (!snapshot->dictionaries)
        snapshot->dictionaries =
            g_hash_table_new_full(string_hash, g_str_equal, g_free, (GDestroyNotify)dictionary_free);
    if (!g_hash_table_contains(snapshot->dictionaries, field))
        g_hash_table_insert(snapshot->dictionaries, g_strdup(field), dictionary_new());
    return g_hash_table_lookup(snapshot->dictionaries, field);
}

bool snapshot_is_counter(const Snapshot *snapshot, const char *field)
{
    return snapshot->counters && g_hash_table_contains(snapshot->counters, field);
}

void snapshot_add_counter(Snapshot *snapshot, const char *field)
{
    if (!snapshot->counters)
        snapshot->counters = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(snapshot->counters, g_strdup(field));
}

AttributeRow snapshot_attributes(const Snapshot *snapshot, const char *item)
{
    size_t first =
        COUNT_LEADING(k, snapshot->attribute_count, strcmp(snapshot->attributes[k].item, item) < 0);
    size_t count = 0;
    while (first + count < snapshot->attribute_count &&
           strcmp(snapshot->attributes[first + count].item, item) == 0)
        count++;
    return (AttributeRow){count ? snapshot->attributes + first : NULL, count};
}

static int compare_attribute_name(const void *name, const void *attribute)
{
    return strcmp(name, ((const Attribute *)attribute)->name);
}

const Attribute *attribute_find(AttributeRow row, const char *name)
{
    return row.count ? bsearch(name, row.attributes, row.count, sizeof(Attribute), compare_attribute_name)
                     : NULL;
}

int attribute_compare(const Attribute *a, const Attribute *b)
{
    if (!a || !b)
        return !a - !b;
    if (a->category || b->category)
        return g_strcmp0(a->category, b->category);
    return COMPARE(a->number, b->number);
}

size_t snapshot_point_count(const Snapshot *snapshot)
{
    size_t count = 0;
    for (size_t i = 0; i < snapshot->series_count; i++)
        count += snapshot->series[i].count;
    return count;
}

size_t times_count_until(const int64_t *times, size_t count, int64_t time)
{
    return COUNT_LEADING(k, count, times[k] <= time);
}
