/* The cap on a dataset's series. Only those that have not ended count, and only new ones are refused. */
#include "storage/internal.h"
#include "storage/rows.h"

/* Line protocol cannot say that a series has ended, nor does a Prometheus that was stopped. */
#define SILENCE G_TIME_SPAN_DAY
#define SEARCH_INTERVAL G_TIME_SPAN_MINUTE
#define WARNING_INTERVAL G_TIME_SPAN_MINUTE

void series_cap_end(Store *store, StoredSeries *series, int64_t time)
{
    if (!series_is_live(&series->next) || time < series_extent(&series->next).last)
        return;
    mirror_stage_series(&store->mirror, series);
    series->next.ended = time;
    rows_save_series(store->sql, series);
}

/* In the open transaction. It may fall short of the true room, but not below `wanted`. */
static size_t room_for(const Store *store, const Dataset *dataset, size_t wanted)
{
    size_t most = store->options.most_series, live = dataset->next.live_series;
    if (g_hash_table_size(dataset->by_name) + wanted <= most)
        return wanted;
    for (size_t i = 0; i < dataset->staged_series->len; i++) {
        const StoredSeries *series = dataset->staged_series->pdata[i];
        live = live + series_is_live(&series->next) - series_is_live(&series->now);
    }
    return most - MIN(live, most);
}

static void end_silent_series(Store *store, Dataset *dataset)
{
    int64_t newest = MIN(dataset_newest(dataset, NULL), wary_clock_now(&store->clock));
    for (size_t i = 0; i < dataset->series->len; i++) {
        StoredSeries *series = dataset->series->pdata[i];
        int64_t last = series_extent(&series->next).last;
        if (last + SILENCE < newest)
            series_cap_end(store, series, last);
    }
}

size_t series_cap_room_for_feed(Store *store, Dataset *dataset, size_t wanted)
{
    size_t room = room_for(store, dataset, wanted);
    if (room >= wanted || dataset->series->len == 0 || g_get_monotonic_time() < dataset->next_search)
        return room;
    dataset->next_search = g_get_monotonic_time() + SEARCH_INTERVAL;
    end_silent_series(store, dataset);
    return room_for(store, dataset, wanted);
}

void series_cap_count_refusals(Store *store, Dataset *dataset, size_t points)
{
    mirror_stage(&store->mirror, dataset);
    dataset->next.points_over_cap += points;
    if (g_get_monotonic_time() < dataset->next_warning)
        return;
    dataset->next_warning = g_get_monotonic_time() + WARNING_INTERVAL;
    g_warning("dataset \"%s\" has reached max-series (%zu), and refuses new series; send fewer, or raise it",
              dataset->name, store->options.most_series);
}

bool series_cap_check(Store *store, const Dataset *dataset, const Snapshot *table)
{
    size_t room = room_for(store, dataset, table->series_count), added = 0;
    for (size_t i = 0; room < table->series_count && i < table->series_count; i++)
        added += !dataset_find_series(dataset, table->series[i].item, table->series[i].field);
    return added <= room ||
           sql_fail(store->sql, ERROR_UNPROCESSABLE,
                    "the table has %zu new series, and max-series (%zu) leaves dataset \"%s\" room for %zu; "
                    "nothing was stored: delete series, use another dataset, or raise max-series",
                    added, store->options.most_series, dataset->name, room);
}
