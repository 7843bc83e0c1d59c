#include "core/series/cases.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "core/series/indicators.h"

/* Of a shared field, a case has this many of the newest points, or more if its span holds more. */
#define SHARED_POINTS 1000

typedef struct {
    Cases cases;
    Chart *charts;
    Attribute *attributes; /* their strings are the snapshot's */
    GPtrArray *flags;      /* the values of the charts of categories */
} OwnedCases;

/* The series of one item, by field. */
typedef struct {
    const Series *series;
    size_t count;
} SeriesRow;

static SeriesRow series_of(const Snapshot *snapshot, const char *item)
{
    size_t first = COUNT_LEADING(k, snapshot->series_count, strcmp(snapshot->series[k].item, item) < 0);
    size_t count = 0;
    while (first + count < snapshot->series_count && strcmp(snapshot->series[first + count].item, item) == 0)
        count++;
    return (SeriesRow){count ? snapshot->series + first : NULL, count};
}

const char **cases_items(const Snapshot *snapshot, GError **error)
{
    const char **items = TRY_NEW(const char *, snapshot->series_count + snapshot->attribute_count + 1, error);
    const char *last = "";
    for (size_t s = 0, a = 0, count = 0;
         items && (s < snapshot->series_count || a < snapshot->attribute_count);) {
        bool series_first = a == snapshot->attribute_count ||
                            (s < snapshot->series_count &&
                             strcmp(snapshot->series[s].item, snapshot->attributes[a].item) <= 0);
        const char *item = series_first ? snapshot->series[s++].item : snapshot->attributes[a++].item;
        if (strcmp(item, last) != 0)
            last = items[count++] = item;
    }
    return items;
}

/* TIME_LATEST if the item has none. */
static bool read_cutoff(const Snapshot *snapshot, const char *item, int64_t *time, GError **error)
{
    const Attribute *cutoff = attribute_find(snapshot_attributes(snapshot, item), CUTOFF_ATTRIBUTE);
    *time = TIME_LATEST;
    if (!cutoff)
        return true;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text =
        cutoff->category ? cutoff->category : g_ascii_formatd(number, sizeof number, "%.19g", cutoff->number);
    g_autoptr(GError) cause = NULL;
    return timeline_parse(&snapshot->timeline, text, time, &cause) ||
           FAIL(error, ERROR_UNPROCESSABLE, "the attribute cutoff of the item \"%s\": %s", item,
                cause->message);
}

/* `fields` has NULL for one of numbers, and else how often each code occurs. */
static void collect_fields(GHashTable *fields, const Snapshot *snapshot, SeriesRow row, int64_t until)
{
    for (const Series *series = row.series; series < row.series + row.count; series++) {
        const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
        if (series->times[0] <= until && !g_hash_table_contains(fields, series->field))
            g_hash_table_insert(fields, series->field,
                                dictionary ? g_new0(size_t, dictionary->texts->len) : NULL);
        size_t *counts = g_hash_table_lookup(fields, series->field);
        for (size_t k = 0; counts && k < series->count && series->times[k] <= until; k++)
            counts[(size_t)series->values[k]]++;
    }
}

static char **name_charts(GHashTable *fields, const Snapshot *snapshot)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    GHashTableIter each;
    const char *field;
    size_t *counts, seen;
    g_hash_table_iter_init(&each, fields);
    while (g_hash_table_iter_next(&each, (void **)&field, (void **)&counts)) {
        g_autoptr(GPtrArray) texts =
            counts ? indicators_commonest(snapshot_dictionary(snapshot, field), counts, &seen) : NULL;
        for (size_t k = 0; texts && k < texts->len; k++)
            g_hash_table_add(names, g_strconcat(field, "=", texts->pdata[k], NULL));
        if (!texts)
            g_hash_table_add(names, g_strdup(field));
    }
    g_autofree const char **sorted = string_keys_in_order(names);
    return g_strdupv((char **)sorted);
}

static int64_t newest_point(SeriesRow row, const char *label)
{
    int64_t newest = TIME_EARLIEST;
    for (size_t s = 0; s < row.count; s++)
        if (strcmp(row.series[s].field, label) != 0)
            newest = MAX(newest, row.series[s].times[row.series[s].count - 1]);
    return newest;
}

char **cases_fields(const Snapshot *snapshot, const char *const *items, const char *label, GError **error)
{
    g_autoptr(GHashTable) fields = g_hash_table_new_full(string_hash, g_str_equal, NULL, g_free);
    int64_t latest = TIME_EARLIEST;
    for (; *items; items++) {
        SeriesRow row = series_of(snapshot, *items);
        int64_t cutoff;
        if (!read_cutoff(snapshot, *items, &cutoff, error))
            return NULL;
        collect_fields(fields, snapshot, row, cutoff);
        int64_t end = cutoff == TIME_LATEST ? newest_point(row, label) : cutoff;
        latest = MAX(latest, end);
    }
    collect_fields(fields, snapshot, series_of(snapshot, ""), latest);
    g_hash_table_remove(fields, label);
    return name_charts(fields, snapshot);
}

static bool chart_categories(const OwnedCases *owned, const Series *series, const Dictionary *dictionary,
                             int64_t until, Chart *charts, GError **error)
{
    size_t count = times_count_until(series->times, series->count, until), length = strlen(series->field);
    for (size_t f = 0; f < owned->cases.field_count; f++) {
        const char *name = owned->cases.fields[f];
        if (strncmp(name, series->field, length) != 0 || name[length] != '=')
            continue;
        double *flags = TRY_NEW(double, count, error),
               code = (double)dictionary_find(dictionary, name + length + 1);
        if (!flags)
            return false;
        g_ptr_array_add(owned->flags, flags);
        for (size_t k = 0; k < count; k++)
            flags[k] = series->values[k] == code;
        charts[f] = (Chart){count, series->times, flags};
    }
    return true;
}

/* The fields and the row are both in strcmp order. */
static bool fill_charts(const OwnedCases *owned, const Snapshot *snapshot, SeriesRow row, int64_t until,
                        Chart *charts, GError **error)
{
    const Cases *cases = &owned->cases;
    for (size_t f = 0, s = 0; s < row.count; s++) {
        const Series *series = &row.series[s];
        const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
        if (dictionary && !chart_categories(owned, series, dictionary, until, charts, error))
            return false;
        int order = -1;
        while (f < cases->field_count && (order = strcmp(cases->fields[f], series->field)) < 0)
            f++;
        if (order == 0 && !dictionary)
            charts[f] = (Chart){times_count_until(series->times, series->count, until), series->times,
                                series->values};
    }
    return true;
}

static Chart newest_of(Chart chart, size_t count)
{
    size_t skipped = chart.count - MIN(count, chart.count);
    return skipped ? (Chart){count, chart.times + skipped, chart.values + skipped} : chart;
}

static size_t count_since(Chart chart, int64_t time)
{
    return chart.count - times_count_until(chart.times, chart.count, time - 1);
}

Chart case_chart_in_span(const Case *one, size_t field)
{
    Chart chart = one->charts[field];
    return one->span ? newest_of(chart, count_since(chart, one->end - one->span)) : chart;
}

/* Gives the fields that have no chart yet the shared ones. */
static void share_charts(const Chart *shared, size_t count, int64_t end, int64_t span, Chart *charts)
{
    for (size_t f = 0; f < count && end != TIME_EARLIEST; f++) {
        if (charts[f].count)
            continue;
        Chart seen = {times_count_until(shared[f].times, shared[f].count, end), shared[f].times,
                      shared[f].values};
        size_t in_span = count_since(seen, end - span);
        charts[f] = newest_of(seen, MAX(in_span, SHARED_POINTS));
    }
}

static int64_t span_charted(const Chart *charts, size_t count, int64_t end)
{
    int64_t span = 0;
    for (size_t f = 0; f < count; f++)
        if (charts[f].count)
            span = MAX(span, end - charts[f].times[0]);
    return span;
}

static int64_t newest_charted(const Chart *charts, size_t count)
{
    int64_t newest = TIME_EARLIEST;
    for (size_t f = 0; f < count; f++)
        if (charts[f].count)
            newest = MAX(newest, charts[f].times[charts[f].count - 1]);
    return newest;
}

static AttributeRow copy_features(AttributeRow row, const char *label, Attribute *out)
{
    size_t count = 0;
    for (size_t a = 0; a < row.count; a++)
        if (strcmp(row.attributes[a].name, label) != 0 &&
            strcmp(row.attributes[a].name, CUTOFF_ATTRIBUTE) != 0)
            out[count++] = row.attributes[a];
    return (AttributeRow){out, count};
}

Cases *cases_new(const Snapshot *snapshot, const char *const *items, const char *const *fields,
                 const char *label, GError **error)
{
    size_t count = g_strv_length((char **)items), width = g_strv_length((char **)fields), attributes = 0;
    for (size_t c = 0; c < count; c++)
        attributes += snapshot_attributes(snapshot, items[c]).count;
    if (!account_charge(count * width * sizeof(Chart) + attributes * sizeof(Attribute), error))
        return NULL;
    OwnedCases *owned = g_new(OwnedCases, 1);
    *owned = (OwnedCases){{snapshot->timeline, fields, width, TRY_NEW(Case, count, error), count},
                          TRY_NEW(Chart, count * width, error),
                          TRY_NEW(Attribute, attributes, error),
                          g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Cases) cases = &owned->cases;
    g_autofree Chart *shared = TRY_NEW(Chart, width, error);
    if (!cases->cases || !owned->charts || !owned->attributes || !shared ||
        !fill_charts(owned, snapshot, series_of(snapshot, ""), TIME_LATEST, shared, error))
        return NULL;
    Attribute *next = owned->attributes;
    for (size_t c = 0; c < count; c++) {
        Chart *charts = owned->charts + c * width;
        int64_t end;
        if (!read_cutoff(snapshot, items[c], &end, error) ||
            !fill_charts(owned, snapshot, series_of(snapshot, items[c]), end, charts, error))
            return NULL;
        if (end == TIME_LATEST)
            end = newest_charted(charts, width);
        int64_t span = span_charted(charts, width, end);
        share_charts(shared, width, end, span, charts);
        cases->cases[c] = (Case){items[c], charts, end == TIME_EARLIEST ? 0 : end,
                                 copy_features(snapshot_attributes(snapshot, items[c]), label, next), span};
        next += cases->cases[c].attributes.count;
    }
    return g_steal_pointer(&cases);
}

void cases_free(Cases *cases)
{
    if (!cases)
        return;
    OwnedCases *owned = (OwnedCases *)cases;
    g_free(cases->cases);
    g_free(owned->charts);
    g_free(owned->attributes);
    g_ptr_array_unref(owned->flags);
    g_free(owned);
}

size_t cases_point_count(const Cases *cases)
{
    size_t count = 0;
    for (size_t c = 0; c < cases->count; c++)
        for (size_t f = 0; f < cases->field_count; f++)
            count += cases->cases[c].charts[f].count;
    return count;
}
