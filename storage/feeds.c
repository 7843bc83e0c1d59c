#include "storage/feeds.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "storage/attribute_changes.h"
#include "storage/internal.h"
#include "storage/rows.h"

typedef struct {
    const char *dataset;
    const Feed *feed;
    FeedOutcome outcome;
} Delivery;

static void copy_kind(void *field, void *kind, void *kinds)
{
    g_hash_table_insert(kinds, g_strdup(field), kind);
}

static GHashTable *kinds_of(const Dataset *dataset)
{
    return dataset->next_fed_fields ? dataset->next_fed_fields : dataset->fed_fields;
}

/* Readers share the last commit's table, so a change goes to a copy. */
static void set_kind(Mirror *mirror, Dataset *dataset, const char *field, FedKind kind)
{
    mirror_stage(mirror, dataset);
    if (!dataset->next_fed_fields) {
        dataset->next_fed_fields = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
        if (dataset->fed_fields)
            g_hash_table_foreach(dataset->fed_fields, copy_kind, dataset->next_fed_fields);
    }
    g_hash_table_insert(dataset->next_fed_fields, g_strdup(field), GINT_TO_POINTER(kind));
}

void feeds_load(Sql *sql, Mirror *mirror)
{
    g_auto(Query) query =
        QUERY(sql, "SELECT name, field, kind FROM fed_fields JOIN datasets ON id = dataset");
    for (Dataset *dataset; query_next(&query) && (dataset = rows_dataset(&query, mirror));)
        set_kind(mirror, dataset, query_name(&query, 1), query_int(&query, 2));
}

static void raise_kind(Store *store, Dataset *dataset, const char *field, FedKind kind)
{
    if (kind <= fed_kind(kinds_of(dataset), field))
        return;
    set_kind(&store->mirror, dataset, field, kind);
    SQL_RUN(store->sql, "REPLACE INTO fed_fields (dataset, field, kind) VALUES (?, ?, ?)",
            SQL_INT(dataset->id), SQL_TEXT(field), SQL_INT(kind));
}

/* Declarations come apart from the points, and often before them, so they too are held to the cap. */
static void raise_kinds(Store *store, Dataset *dataset, GHashTable *kinds)
{
    g_autofree const char **fields = string_keys_in_order(kinds);
    for (size_t f = 0; fields[f]; f++) {
        GHashTable *known = kinds_of(dataset);
        if (!known || g_hash_table_size(known) < store->options.most_series || fed_kind(known, fields[f]))
            raise_kind(store, dataset, fields[f], fed_kind(kinds, fields[f]));
    }
}

static bool has_item(const Dataset *dataset, const char *item)
{
    size_t place = dataset_seek(dataset, item, "");
    return place < dataset->series->len &&
           strcmp(((const StoredSeries *)dataset->series->pdata[place])->item, item) == 0;
}

/* For the series that were staged from the place `start` on. An attribute that a user has set stays. */
static void describe_new_series(Store *store, Dataset *dataset, size_t start, GHashTable *kinds)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(string_hash, g_str_equal);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = start; i < dataset->staged_series->len; i++) {
        const StoredSeries *series = dataset->staged_series->pdata[i];
        if (series->now.chunks.count || series->now.tail.count)
            continue;
        raise_kind(store, dataset, series->field, fed_kind(kinds, series->field));
        if (g_hash_table_add(seen, series->item) && !has_item(dataset, series->item))
            g_ptr_array_add(items, series->item);
    }
    attributes_change_labels(store->sql, dataset, ATTRIBUTES_ADD, (const char **)items->pdata, items->len);
}

static void end_series(Store *store, Dataset *dataset, const Feed *feed)
{
    for (const FeedEnd *end = feed->ends; end < feed->ends + feed->end_count; end++) {
        StoredSeries *series = dataset_find_series(dataset, end->item, end->field);
        if (series)
            series_cap_end(store, series, end->time);
    }
}

/* Fills `taken`, which has room for all of the feed's series, with views of what the dataset can take. */
static void admit(Store *store, Dataset *dataset, const Feed *feed, Snapshot *taken, FeedOutcome *outcome)
{
    int64_t newest = TIME_EARLIEST;
    for (size_t i = 0; i < feed->series_count; i++)
        newest = MAX(newest, feed->series[i].times[feed->series[i].count - 1]);
    int64_t cutoff = retention_cutoff(store, dataset, newest);
    size_t room = series_cap_room_for_feed(store, dataset, feed->series_count);
    bool fits = room >= feed->series_count;
    GHashTable *categories = dataset_next_categories(dataset);
    for (size_t i = 0; i < feed->series_count; i++) {
        Series series = feed->series[i];
        if (series.times[0] < cutoff)
            series = series_within(&series, &(SeriesRange){.from = cutoff, .to = TIME_LATEST});
        outcome->expired += feed->series[i].count - series.count;
        bool takes_room = !fits && !dataset_find_series(dataset, series.item, series.field);
        if (category_counts_get(categories, series.field)) {
            outcome->categories += series.count;
        } else if (takes_room && room == 0) {
            outcome->over_cap += series.count;
        } else if (series.count) {
            room -= takes_room;
            outcome->stored += series.count;
            taken->series[taken->series_count++] = series;
        }
    }
}

static void write_samples(Store *store, Dataset *dataset, const Feed *feed, FeedOutcome *outcome)
{
    g_autofree Series *series = TRY_NEW(Series, feed->series_count, &store->sql->error);
    if (!series)
        return;
    Snapshot taken = {.series = series};
    admit(store, dataset, feed, &taken, outcome);
    if (outcome->over_cap)
        series_cap_count_refusals(store, dataset, outcome->over_cap);
    if (outcome->stored == 0)
        return;
    size_t staged = dataset->staged_series->len;
    log_write(&store->log, dataset, &taken);
    describe_new_series(store, dataset, staged, feed->kinds);
    access_count_write(store, dataset);
    dataset->next.state.points_written += outcome->stored;
}

static void write_feed(Store *store, void *argument)
{
    Delivery *delivery = argument;
    const Feed *feed = delivery->feed;
    const Snapshot table = {.series = (Series *)feed->series, .series_count = feed->series_count};
    delivery->outcome = (FeedOutcome){0};
    bool is_new = !g_hash_table_contains(store->mirror.datasets, delivery->dataset);
    Dataset *dataset = access_for_post(store, &(Post){.dataset = delivery->dataset, .table = &table},
                                       snapshot_point_count(&table) * (sizeof(int64_t) + sizeof(double)));
    if (!dataset)
        return;
    if (is_new) {
        dataset->next.retention = (Period){PERIOD_DAYS, FEED_RETENTION_DAYS};
        dataset->next.retention_is_default = true;
    }
    if (feed->kinds)
        raise_kinds(store, dataset, feed->kinds);
    /* Before, to make room for the series that take their place; after, for those that have just begun. */
    end_series(store, dataset, feed);
    write_samples(store, dataset, feed, &delivery->outcome);
    end_series(store, dataset, feed);
}

bool store_write_feed(Store *store, const char *dataset, const Feed *feed, FeedOutcome *outcome,
                      GError **error)
{
    Delivery delivery = {dataset, feed, {0}};
    bool written = store_write(store, write_feed, &delivery, error);
    *outcome = delivery.outcome;
    return written;
}

bool feeds_item_is_gone(const Dataset *dataset, const StoredSeries *emptied)
{
    if (!fed_kind(dataset->fed_fields, emptied->field))
        return false;
    for (size_t i = dataset_seek(dataset, emptied->item, ""); i < dataset->series->len; i++) {
        const StoredSeries *series = dataset->series->pdata[i];
        if (strcmp(series->item, emptied->item) != 0)
            break;
        if (series_extent(&series->next).count)
            return false;
    }
    return true;
}
