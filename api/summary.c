#include "api/summary.h"

#include <string.h>

#include "core/base/text_hash.h"
#include "core/compose/json_values.h"
#include "core/series/grid.h"
#include "storage/select.h"

#define MOST_NAMES 1000
/* The frequency is told from the newest points of series spread over the dataset. */
#define SAMPLED_SERIES 256
#define SAMPLED_POINTS 1024
/* Few series get more each, since closed weekdays take weeks to show. */
#define SHARED_POINTS 65536

/* As PUT takes it, which wants minutes spelt out. */
static json_t *retention_json(Period period)
{
    char text[PERIOD_TEXT_SIZE];
    if (period.count == 0)
        return json_null();
    if (period.unit == PERIOD_STEPS)
        return json_integer(period.count);
    period_format(period, text);
    return json_sprintf("%s%s", text, g_str_has_suffix(text, "m") ? "in" : "");
}

static json_t *embedder_json(const EmbeddingState *state)
{
    if (!state->embedder && !state->embedded)
        return json_null();
    return json_pack("{ss sI sI sI}", "name", state->embedder ? state->embedder : "own", "waiting",
                     (json_int_t)state->waiting, "refused", (json_int_t)state->refused, "ignored",
                     (json_int_t)state->ignored);
}

json_t *summary_brief(const DatasetRecord *dataset)
{
    const Timeline *timeline = &dataset->state.timeline;
    return json_pack(
        "{ss so sb ss so sI sI sI so so sI}", "name", dataset->name, "created",
        time_to_json(&(Timeline){.zone = timeline->zone}, dataset->created / G_USEC_PER_SEC * G_USEC_PER_SEC),
        "counts_steps", timeline->counts_steps, "timezone", timeline_zone_name(timeline), "retention",
        retention_json(dataset->retention), "series", (json_int_t)dataset->series, "documents",
        (json_int_t)dataset->documents, "embedded_documents", (json_int_t)dataset->embedding.embedded,
        "embedding_width",
        dataset->embedding.width ? json_integer((json_int_t)dataset->embedding.width) : json_null(),
        "embedder", embedder_json(&dataset->embedding), "attributes", (json_int_t)dataset->attributes);
}

/* `sorted` need hold no more than MOST_NAMES. */
static void add_names(json_t *summary, const char *count_key, const char *key, const char **sorted,
                      size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < MIN(count, MOST_NAMES); i++)
        json_array_append_new(array, json_string(sorted[i]));
    json_object_set_new(summary, count_key, json_integer((json_int_t)count));
    json_object_set_new(summary, key, array);
}

static void add_items_and_fields(json_t *summary, const Catalog *catalog)
{
    const char *items[MOST_NAMES];
    size_t item_count = 0;
    g_autoptr(GHashTable) fields = g_hash_table_new(string_hash, g_str_equal);
    for (size_t i = 0; i < catalog->count; i++) {
        const CatalogEntry *entry = &catalog->entries[i];
        if ((i == 0 || strcmp(entry->item, entry[-1].item) != 0) && item_count++ < MOST_NAMES)
            items[item_count - 1] = entry->item;
        if (i == 0 || strcmp(entry->field, entry[-1].field) != 0)
            g_hash_table_add(fields, entry->field);
    }
    add_names(summary, "item_count", "items", items, item_count);
    g_autofree const char **sorted_fields = string_keys_in_order(fields);
    add_names(summary, "field_count", "fields", sorted_fields, g_hash_table_size(fields));
    const json_t *listed = json_object_get(summary, "fields");
    json_auto_t *categories = json_object();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *field = json_string_value(json_array_get(listed, i));
        if (catalog_categories(catalog, field))
            json_object_set_new(categories, field,
                                json_integer((json_int_t)catalog_categories(catalog, field)));
    }
    if (json_object_size(categories))
        json_object_set(summary, "categories", categories);
}

static void add_span(json_t *summary, const Catalog *catalog)
{
    int64_t first = TIME_LATEST, last = TIME_EARLIEST;
    size_t points = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        first = MIN(first, catalog->entries[i].first);
        last = MAX(last, catalog->entries[i].last);
        points += catalog->entries[i].count;
    }
    json_object_set_new(summary, "points", json_integer((json_int_t)points));
    json_object_set_new(summary, "first", points ? time_to_json(&catalog->timeline, first) : json_null());
    json_object_set_new(summary, "last", points ? time_to_json(&catalog->timeline, last) : json_null());
}

static Snapshot *read_sample(Store *store, const char *name, const Catalog *catalog, GError **error)
{
    SeriesRange ranges[SAMPLED_SERIES];
    Selection selection = {.ranges = ranges, .count = MIN(catalog->count, SAMPLED_SERIES)};
    for (size_t i = 0; i < selection.count; i++) {
        const CatalogEntry *entry = &catalog->entries[i * catalog->count / selection.count];
        ranges[i] = (SeriesRange){entry->item, entry->field, entry->last, entry->last,
                                  MAX(SAMPLED_POINTS, SHARED_POINTS / selection.count)};
    }
    return store_snapshot(store, name, &selection, error);
}

/* The times of the grid that have no point, between each series' own first and last. Categories such as
 * holidays need none at most times. */
static size_t count_gaps(const Grid *grid, const Catalog *catalog)
{
    size_t gaps = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const CatalogEntry *entry = &catalog->entries[i];
        size_t cells = grid_index(grid, entry->last) - grid_index(grid, entry->first) + 1;
        size_t absent = catalog_categories(catalog, entry->field) ? 0 : cells - MIN(cells, entry->count);
        gaps += MIN(absent, INT64_MAX - gaps);
    }
    return gaps;
}

/* Gives whether the points are regular, and so have a grid. */
static bool infer_frequency(const Snapshot *points, Grid *grid, json_t **frequency)
{
    const Series *series[SAMPLED_SERIES];
    bool spaced = false;
    size_t count = 0, sampled = MIN(points->series_count, SAMPLED_SERIES);
    for (size_t i = 0; i < sampled; i++) {
        const Series *one = &points->series[i * points->series_count / sampled];
        if (snapshot_dictionary(points, one->field))
            continue;
        series[count++] = one;
        spaced |= one->count > 1;
    }
    char text[PERIOD_TEXT_SIZE];
    bool regular = spaced && grid_infer(&points->timeline, series, count, NULL, grid, NULL);
    *frequency =
        spaced ? json_string(regular ? period_format(grid->period, text) : "irregular") : json_null();
    return regular;
}

json_t *summary_frequency(const Snapshot *points)
{
    Grid grid;
    json_t *frequency;
    infer_frequency(points, &grid, &frequency);
    return frequency;
}

static void add_frequency(json_t *summary, const Catalog *catalog, const Snapshot *sample)
{
    Grid grid;
    json_t *frequency;
    bool regular = infer_frequency(sample, &grid, &frequency);
    json_object_set_new(summary, "frequency", frequency);
    g_autofree char *open = regular ? grid_describe_open(&grid) : NULL;
    if (open)
        json_object_set_new(summary, "open", json_string(open));
    json_object_set_new(summary, "gaps",
                        regular ? json_integer((json_int_t)count_gaps(&grid, catalog)) : json_null());
}

json_t *summary_full(Store *store, const char *name, GError **error)
{
    g_autoptr(DatasetRecord) dataset = store_dataset(store, name, error);
    g_autoptr(Catalog) catalog = dataset ? store_census(store, name, error) : NULL;
    g_autoptr(Snapshot) sample = catalog ? read_sample(store, name, catalog, error) : NULL;
    if (!sample)
        return NULL;
    json_t *summary = summary_brief(dataset);
    json_object_set_new(summary, "live_series", json_integer((json_int_t)dataset->live_series));
    json_object_set_new(summary, "points_over_cap", json_integer((json_int_t)dataset->points_over_cap));
    add_span(summary, catalog);
    add_frequency(summary, catalog, sample);
    add_items_and_fields(summary, catalog);
    return summary;
}
