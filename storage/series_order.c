#include "storage/series_order.h"

#include <string.h>

static bool precedes(const StoredSeries *a, const StoredSeries *b)
{
    return series_name_compare(a->item, a->field, b->item, b->field) < 0;
}

static void merge(void **series, size_t half, size_t count, void **scratch)
{
    memcpy(scratch, series, half * sizeof *series);
    for (size_t i = 0, j = half; i < half;) {
        void **to = &series[i + j - half];
        *to = j < count && precedes(series[j], scratch[i]) ? series[j++] : scratch[i++];
    }
}

/* Series come in long ascending runs, one for each table, which GLib's sort would merge all the same. */
static void sort_runs(void **series, size_t count, void **scratch)
{
    size_t half = count / 2;
    if (half == 0)
        return;
    sort_runs(series, half, scratch);
    sort_runs(series + half, count - half, scratch);
    if (precedes(series[half], series[half - 1]))
        merge(series, half, count, scratch);
}

static void sort(GPtrArray *series)
{
    g_autofree void **scratch = g_new(void *, series->len / 2);
    sort_runs(series->pdata, series->len, scratch);
}

/* Merges from the back, so that one new series among many costs a search and a move. */
void series_order_insert(GPtrArray *sorted, GPtrArray *added)
{
    size_t end = sorted->len;
    sort(added);
    g_ptr_array_set_size(sorted, (int)(end + added->len));
    for (size_t left = added->len; left > 0; left--) {
        StoredSeries *series = added->pdata[left - 1];
        size_t place = series_seek(sorted, end, series->item, series->field);
        memmove(sorted->pdata + place + left, sorted->pdata + place, (end - place) * sizeof(void *));
        sorted->pdata[place + left - 1] = series;
        end = place;
    }
}

void series_order_remove(GPtrArray *sorted, GPtrArray *removed)
{
    if (removed->len == 0)
        return;
    sort(removed);
    const StoredSeries *first = removed->pdata[0];
    size_t kept = series_seek(sorted, sorted->len, first->item, first->field), passed = 0;
    for (size_t i = kept; passed < removed->len; i++) {
        if (sorted->pdata[i] == removed->pdata[passed])
            passed++;
        else
            sorted->pdata[kept++] = sorted->pdata[i];
    }
    g_ptr_array_remove_range(sorted, (unsigned)kept, removed->len);
}
