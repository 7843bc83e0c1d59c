/* What readers look up in the mirror. */
#include <string.h>

#include "core/base/order.h"
#include "storage/mirror.h"

Dataset *mirror_find(const Mirror *mirror, const char *name, GError **error)
{
    Dataset *dataset = g_hash_table_lookup(mirror->datasets, name);
    if (!dataset || !dataset->now.state.revision)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no dataset \"%s\": post data to it first", name);
    return dataset;
}

size_t series_seek(const GPtrArray *sorted, size_t end, const char *item, const char *field)
{
    size_t low = 0;
    while (low < end) {
        size_t middle = low + (end - low) / 2;
        const StoredSeries *series = sorted->pdata[middle];
        if (series_name_compare(series->item, series->field, item, field) < 0)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

size_t dataset_seek(const Dataset *dataset, const char *item, const char *field)
{
    return series_seek(dataset->series, dataset->series->len, item, field);
}

/* Adds the series from `start` on, while they are of `item` if that is not NULL. */
static void match_from(const Dataset *dataset, size_t start, const char *item, const char *const *fields,
                       size_t most, GPtrArray *matches)
{
    for (size_t i = start; i < dataset->series->len && matches->len < most; i++) {
        StoredSeries *series = dataset->series->pdata[i];
        if (item && strcmp(series->item, item) != 0)
            return;
        if (!fields || g_strv_contains(fields, series->field))
            g_ptr_array_add(matches, series);
    }
}

GPtrArray *dataset_match(const Dataset *dataset, const Filter *filter, size_t start, size_t most)
{
    GPtrArray *matches = g_ptr_array_new();
    if (!filter->items) {
        match_from(dataset, start, NULL, filter->names, most, matches);
        return matches;
    }
    size_t count = g_strv_length((char **)filter->items);
    g_autofree const char **items = g_memdup2(filter->items, (count + 1) * sizeof *items);
    qsort(items, count, sizeof *items, order_strings);
    for (size_t i = 0; i < count; i++) {
        size_t first = dataset_seek(dataset, items[i], "");
        if (i == 0 || strcmp(items[i], items[i - 1]) != 0)
            match_from(dataset, MAX(start, first), items[i], filter->names, most, matches);
    }
    return matches;
}

int64_t dataset_newest(const Dataset *dataset, const char *const *fields)
{
    g_autofree const char **all =
        fields ? NULL : (const char **)g_hash_table_get_keys_as_array(dataset->newest, NULL);
    int64_t newest = TIME_EARLIEST;
    for (const char *const *field = fields ? fields : all; *field; field++) {
        const int64_t *time = g_hash_table_lookup(dataset->newest, *field);
        if (time)
            newest = MAX(newest, *time);
    }
    return newest;
}
