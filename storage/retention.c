/* Retention is counted back from the earlier of now and the dataset's newest point, so that neither a feed
 * that stops nor a point far in the future can empty a dataset. Nor can a clock that jumps: see wary_clock.h.
 */
#include "storage/attribute_changes.h"
#include "storage/eraser.h"
#include "storage/feeds.h"
#include "storage/internal.h"

/* In the background, a series is trimmed once this share of the retention is overdue, so that its oldest
 * chunk is not rewritten at every sweep. */
#define SLACK_SHARE (1.0 / 16)
/* A commit that takes a field's newest point looks at all of the dataset's series, so a slice runs about that
 * much longer. */
#define SERIES_A_MICROSECOND 10
/* A deletion passes through the WAL, so a slice takes no more than the disk surely has room for. */
#define ROOM_FOR_A_POINT 64
#define DOCUMENT_POINTS 250
#define ALL_SWEPT SIZE_MAX

bool retention_check(Sql *sql, const char *dataset, const DatasetFacts *facts)
{
    bool steps = facts->state.timeline.counts_steps;
    if (!facts->has_times || !facts->retention.count || steps == (facts->retention.unit == PERIOD_STEPS))
        return sql_ok(sql);
    return sql_fail(sql, ERROR_INVALID, "the data of dataset \"%s\" %s, so its retention must be %s", dataset,
                    steps ? "counts steps" : "has dates",
                    steps ? "a number of steps" : "a duration such as 90d");
}

bool retention_check_table(Sql *sql, const Dataset *dataset, const Snapshot *table)
{
    if (!dataset->next.retention_is_default)
        return true;
    int64_t oldest = TIME_LATEST;
    for (const Series *series = table->series; series < table->series + table->series_count; series++)
        oldest = series->count ? MIN(oldest, series->times[0]) : oldest;
    for (size_t d = 0; d < table->document_count; d++)
        oldest = MIN(oldest, MAX(table->documents[d].time, table->documents[d].about));
    /* From the clock, since the feed's next point will be of now. */
    return oldest >=
               period_add(&dataset->next.state.timeline, g_get_real_time(), dataset->next.retention, -1) ||
           sql_fail(
               sql, ERROR_CONFLICT,
               "a feed created dataset \"%s\", so it keeps %d days and would delete this table's older rows; "
               "nothing was stored: first PUT the dataset with a retention, such as {\"retention\": \"2y\"}, "
               "or use another dataset",
               dataset->name, FEED_RETENTION_DAYS);
}

int64_t retention_cutoff(Store *store, const Dataset *dataset, int64_t arriving)
{
    const Timeline *timeline = &dataset->next.state.timeline;
    if (!dataset->next.retention.count)
        return TIME_EARLIEST;
    int64_t newest = dataset_newest(dataset, NULL);
    newest = MAX(newest, arriving);
    if (newest == TIME_EARLIEST)
        return TIME_EARLIEST;
    int64_t now = timeline->counts_steps ? TIME_LATEST : wary_clock_now(&store->clock);
    return period_add(timeline, MIN(newest, now), dataset->next.retention, -1);
}

/* Deletes about `most` points at most, and returns how many. */
static size_t trim_series(Eraser *eraser, StoredSeries *series, int64_t cutoff, size_t most)
{
    int64_t to = cutoff - 1;
    if (series->next.chunks.count > most)
        to = chunks_reach(eraser->log->sql, series->id, series->next.chunks, TIME_EARLIEST, to, most);
    return eraser_delete(eraser, series, TIME_EARLIEST, to);
}

/* Goes on from `swept`. False if the deadline cut it short, or the count of points that it may delete. */
static bool trim(Store *store, Dataset *dataset, double slack_share, int64_t deadline, size_t most)
{
    int64_t cutoff = retention_cutoff(store, dataset, TIME_EARLIEST);
    if (cutoff == TIME_EARLIEST)
        return true;
    double slack = slack_share * period_length(dataset->next.retention);
    size_t deleted = DOCUMENT_POINTS * documents_expire(store, dataset, cutoff, most / DOCUMENT_POINTS + 1);
    size_t i = dataset->swept, emptied = 0;
    g_autoptr(GPtrArray) gone = g_ptr_array_new(); /* items whose labels go with them */
    Eraser eraser;
    eraser_begin(&eraser, &store->log);
    while (i < dataset->series->len && deleted < most && sql_ok(store->sql)) {
        StoredSeries *series = dataset->series->pdata[i++];
        Extent extent = series_extent(&series->next);
        if (extent.first >= cutoff ||
            (extent.last >= cutoff && (double)cutoff - (double)extent.first < slack))
            continue;
        deleted += trim_series(&eraser, series, cutoff, most - deleted);
        if (!series_extent(&series->next).count) {
            if (feeds_item_is_gone(dataset, series))
                g_ptr_array_add(gone, series->item);
            emptied++;
        } else if (deleted >= most) {
            i--;
        }
        if (g_get_monotonic_time() > deadline)
            break;
    }
    eraser_finish(&eraser);
    attributes_change_labels(store->sql, dataset, ATTRIBUTES_WITHDRAW, (const char **)gone->pdata, gone->len);
    if (deleted) {
        categories_drop_unused(store, dataset);
        mirror_revise(&store->mirror, dataset);
    }
    bool is_done = i >= dataset->series->len && deleted < most;
    dataset->swept = is_done ? ALL_SWEPT : i - emptied; /* the commit takes the emptied ones out */
    return is_done;
}

void retention_apply(Store *store, Dataset *dataset)
{
    dataset->swept = 0;
    trim(store, dataset, 0, INT64_MAX, WHOLE_DELETION);
    dataset->swept = 0;
}

bool retention_sweep(Store *store, int64_t deadline)
{
    size_t most = MAX(space_free(store) / ROOM_FOR_A_POINT, CHUNK_POINTS);
    GHashTableIter each;
    Dataset *dataset;
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset)) {
        int64_t longer = (int64_t)(dataset->series->len / SERIES_A_MICROSECOND);
        if (dataset->swept != ALL_SWEPT && !trim(store, dataset, SLACK_SHARE, deadline + longer, most))
            return false;
    }
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset))
        dataset->swept = 0;
    return true;
}
