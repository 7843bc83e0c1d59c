#include "core/series/cases.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

typedef struct {
    Cases cases;
    Chart *charts;
    Attribute *attributes; /* their strings are the snapshot's */
} OwnedCases;

/* The series of one item, by field. */
typedef struct {
    const Series *series;
    size_t count;
} SeriesRow;

static SeriesRow series_of(const Snapshot *snapshot, const char *item)
{
    size_t first = 0, count = 0;
    for (size_t end = snapshot->series_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(snapshot->series[middle].item, item) < 0)
            first = middle + 1;
        else
            end = middle;
    }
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

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void collect_fields(GHashTable *fields, SeriesRow row, int64_t until)
{
    for (size_t s = 0; s < row.count; s++)
        if (row.series[s].times[0] <= until)
            g_hash_table_add(fields, row.series[s].field);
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
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t latest = TIME_EARLIEST;
    for (; *items; items++) {
        SeriesRow row = series_of(snapshot, *items);
        int64_t cutoff;
        if (!read_cutoff(snapshot, *items, &cutoff, error))
            return NULL;
        collect_fields(fields, row, cutoff);
        int64_t end = cutoff == TIME_LATEST ? newest_point(row, label) : cutoff;
        latest = MAX(latest, end);
    }
    collect_fields(fields, series_of(snapshot, ""), latest);
    g_hash_table_remove(fields, label);
    unsigned count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(fields, &count);
    qsort(names, count, sizeof *names, compare_names);
    return g_strdupv(names);
}

/* Gives the fields that have no chart yet those of the row. Both are in strcmp order. */
static void fill_charts(const Cases *cases, SeriesRow row, int64_t until, Chart *charts)
{
    for (size_t f = 0, s = 0; f < cases->field_count && s < row.count;) {
        const Series *series = &row.series[s];
        int order = strcmp(cases->fields[f], series->field);
        if (order == 0 && charts[f].count == 0)
            charts[f] = (Chart){times_count_until(series->times, series->count, until), series->times,
                                series->values};
        f += order <= 0;
        s += order >= 0;
    }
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
    OwnedCases *owned = g_new(OwnedCases, 1);
    *owned = (OwnedCases){{snapshot->timeline, fields, width, TRY_NEW(Case, count, error), count},
                          TRY_NEW(Chart, count * width, error),
                          TRY_NEW(Attribute, attributes, error)};
    g_autoptr(Cases) cases = &owned->cases;
    if (!cases->cases || !owned->charts || !owned->attributes)
        return NULL;
    SeriesRow shared = series_of(snapshot, "");
    Attribute *next = owned->attributes;
    for (size_t c = 0; c < count; c++) {
        Chart *charts = owned->charts + c * width;
        int64_t end;
        if (!read_cutoff(snapshot, items[c], &end, error))
            return NULL;
        fill_charts(cases, series_of(snapshot, items[c]), end, charts);
        if (end == TIME_LATEST)
            end = newest_charted(charts, width);
        fill_charts(cases, shared, end, charts);
        cases->cases[c] = (Case){items[c], charts, end == TIME_EARLIEST ? 0 : end,
                                 copy_features(snapshot_attributes(snapshot, items[c]), label, next)};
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
