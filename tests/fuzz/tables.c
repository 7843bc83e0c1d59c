/* Posts to one dataset, with a form feed between them. Each is a line of query and then the body. Besides the
 * reading options, the query may have "documents" or "attributes" for the kind, and "charset". */
#include <stdlib.h>
#include <string.h>

#include "api/formats/listing.h"
#include "api/formats/table.h"
#include "tests/fuzz/fuzz.h"

#define MOST_BYTES (1 << 16)

typedef struct {
    GHashTable *query;
    Table *stored; /* the last points */
    Timeline timeline;
    bool has_times;
    json_t *memory;
} FuzzedDataset;

static const char *parameter(void *context, const char *name)
{
    return g_hash_table_lookup(((FuzzedDataset *)context)->query, name);
}

static FieldType field_type(void *context, const char *field)
{
    const Snapshot *stored = ((FuzzedDataset *)context)->stored->snapshot;
    for (size_t s = 0; s < stored->series_count; s++)
        if (strcmp(stored->series[s].field, field) == 0)
            return snapshot_dictionary(stored, field) ? FIELD_OF_CATEGORIES : FIELD_OF_NUMBERS;
    return FIELD_ABSENT;
}

static Snapshot *newest(void *context, const char *item, const char *field, GError **error G_GNUC_UNUSED)
{
    const Snapshot *stored = ((FuzzedDataset *)context)->stored->snapshot;
    const Series *series = snapshot_find(stored, item, field);
    Snapshot *found = snapshot_new(stored->timeline);
    if (!series)
        return found;
    double value = series->values[series->count - 1];
    const Dictionary *dictionary = snapshot_dictionary(stored, field);
    if (dictionary)
        value =
            (double)dictionary_add(snapshot_add_dictionary(found, field), dictionary_text(dictionary, value));
    Series last = {g_strdup(item), g_strdup(field), 1,
                   g_memdup2(&series->times[series->count - 1], sizeof(int64_t)),
                   g_memdup2(&value, sizeof value)};
    found->series = g_memdup2(&last, sizeof last);
    found->series_count = 1;
    return found;
}

static GHashTable *take_query(const char **data, size_t *size)
{
    GHashTable *query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *line = fuzz_take_text(data, size, '\n');
    for (char *rest = line; rest;) {
        char *name = g_strdup(strsep(&rest, "&")), *value = name;
        strsep(&value, "=");
        g_hash_table_replace(query, name, value ? value : "");
    }
    return query;
}

/* A listing of numbers that is posted again gives the same points. */
static void check_round_trip(const Snapshot *snapshot, GBytes *listing)
{
    TableRequest request = {.max_size = MOST_BYTES, .timeline = snapshot->timeline, .has_times = true};
    request.body = g_bytes_get_data(listing, &request.size);
    /* It may still be refused, if a name or a number leaves a doubt that only a parameter settles. */
    g_autoptr(Table) again = table_read(&request, NULL);
    if (!again)
        return;
    g_assert_cmpuint(again->snapshot->series_count, ==, snapshot->series_count);
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *first = &snapshot->series[s], *second = &again->snapshot->series[s];
        g_assert_cmpstr(first->item, ==, second->item);
        g_assert_cmpstr(first->field, ==, second->field);
        g_assert_cmpmem(first->times, first->count * sizeof(int64_t), second->times,
                        second->count * sizeof(int64_t));
        for (size_t i = 0; i < first->count; i++)
            g_assert_cmpfloat(first->values[i], ==, second->values[i]);
    }
}

static void check_listings(const Snapshot *snapshot, TableKind kind)
{
    GBytes *(*list)(const Snapshot *, Format, GError **) = kind == TABLE_POINTS      ? listing_points
                                                           : kind == TABLE_DOCUMENTS ? listing_documents
                                                                                     : listing_attributes;
    g_autoptr(GBytes) csv = list(snapshot, FORMAT_CSV, NULL), json = list(snapshot, FORMAT_JSON, NULL);
    g_assert(csv && json);
    fuzz_check_json(g_bytes_ref(json));
    if (snapshot->series_count && !snapshot->dictionaries)
        check_round_trip(snapshot, snapshot_point_count(snapshot) % 2 ? csv : json);
}

static Table *read_post(FuzzedDataset *dataset, TableKind kind, const char *body, size_t size)
{
    const char *charset = parameter(dataset, "charset");
    char *memory = json_dumps(dataset->memory, 0);
    TableRequest request = {.kind = kind,
                            .body = body,
                            .size = size,
                            .max_size = MOST_BYTES,
                            .charset = !charset          ? NULL
                                       : *charset == 'u' ? "utf-16le"
                                                         : "windows-1252",
                            .parameter = parameter,
                            .newest = dataset->stored ? newest : NULL,
                            .field_type = dataset->stored ? field_type : NULL,
                            .context = dataset,
                            .timeline = dataset->timeline,
                            .has_times = dataset->has_times,
                            .has_categories = dataset->stored && dataset->stored->snapshot->dictionaries,
                            .memory = memory};
    GError *error = NULL;
    Table *table = table_read(&request, &error);
    fuzz_outcome(table, &error);
    free(memory);
    return table;
}

static bool post(FuzzedDataset *dataset, const char *data, size_t size)
{
    g_autoptr(GHashTable) query = dataset->query = take_query(&data, &size);
    TableKind kind = g_hash_table_contains(query, "documents")    ? TABLE_DOCUMENTS
                     : g_hash_table_contains(query, "attributes") ? TABLE_ATTRIBUTES
                                                                  : TABLE_POINTS;
    g_autoptr(Table) table = read_post(dataset, kind, data, size);
    if (!table)
        return false;
    fuzz_check_snapshot(table->snapshot);
    check_listings(table->snapshot, kind);
    json_auto_t *patch = json_loads(table->memory ? table->memory : "{}", 0, NULL);
    g_assert_cmpint(json_object_update_recursive(dataset->memory, patch), ==, 0);
    dataset->timeline = table->snapshot->timeline;
    dataset->has_times |= table->snapshot->series_count || table->snapshot->document_count;
    if (table->snapshot->series_count) {
        table_free(dataset->stored);
        dataset->stored = g_steal_pointer(&table);
    }
    return true;
}

static bool run(const char *data, size_t size)
{
    FuzzedDataset dataset = {.memory = json_object()};
    bool accepted = false;
    for (int posts = 0; size && posts < 3; posts++) {
        g_autoptr(GBytes) one = fuzz_take(&data, &size, '\f');
        accepted |= post(&dataset, g_bytes_get_data(one, NULL), g_bytes_get_size(one));
    }
    table_free(dataset.stored);
    json_decref(dataset.memory);
    return accepted;
}

const FuzzTarget fuzz_tables = {.name = "tables", .run = run};
