/* A line that names the protocol, and then the body. The line is "remote" for remote write's protobuf, which
 * is compressed here, "snappy" for that as it is sent, and otherwise the precision of line protocol. */
#include <string.h>

#include "api/feeds/line_protocol.h"
#include "api/feeds/remote_write.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/write_request.h"

#define NOW INT64_C(1800000000000000)
#define MOST_BYTES (1 << 16)

/* An item's name gives back the labels that spell it. */
static void check_item(const char *item)
{
    g_autoptr(GString) name = g_string_new(NULL), value = g_string_new(NULL);
    g_autoptr(GString) one = g_string_new(NULL), spelt = g_string_new(NULL);
    for (const char *rest = item; item_labels_next(&rest, name, value);) {
        g_assert_true(
            item_labels_spell(&(ItemLabel){{name->str, name->len}, {value->str, value->len}}, 1, one));
        g_string_append_printf(spelt, "%s%s", spelt->len ? "," : "", one->str);
    }
    g_assert_cmpstr(spelt->str, ==, item);
}

static void check_reading(const FeedReading *reading)
{
    const Feed *feed = &reading->feed;
    g_assert((reading->invalid > 0) == (reading->first_fault && *reading->first_fault));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t s = 0; s < feed->series_count; s++) {
        const Series *series = &feed->series[s];
        fuzz_check_series(series, &(Timeline){0});
        check_item(series->item);
        g_assert(*series->field && strlen(series->field) <= FEED_LONGEST_FIELD);
        g_assert_cmpint(series->times[series->count - 1], <=, NOW + FEED_FUTURE);
        g_assert_true(g_hash_table_add(seen, g_strconcat(series->item, "\xff", series->field, NULL)));
    }
    for (size_t e = 0; e < feed->end_count; e++) {
        check_item(feed->ends[e].item);
        g_assert(g_utf8_validate(feed->ends[e].field, -1, NULL));
    }
}

static bool read_body(const char *protocol, const char *body, size_t size, FeedBatch *batch, GError **error)
{
    if (strcmp(protocol, "snappy") == 0)
        return remote_write_read(body, size, MOST_BYTES, batch, error);
    if (strcmp(protocol, "remote") == 0) {
        g_autoptr(GString) packed = write_request_compress(body, size);
        return remote_write_read(packed->str, packed->len, MOST_BYTES, batch, error);
    }
    int64_t unit;
    if (!line_protocol_unit(protocol, &unit, error))
        return false;
    line_protocol_read(body, size, unit, NOW, batch);
    return true;
}

static bool run(const char *data, size_t size)
{
    g_autofree char *protocol = fuzz_take_text(&data, &size, '\n');
    g_autoptr(FeedBatch) batch = feed_batch_new(NOW);
    FeedReading reading = {0};
    GError *error = NULL;
    if (!fuzz_outcome(read_body(protocol, data, size, batch, &error) &&
                          feed_batch_finish(batch, &reading, &error),
                      &error))
        return false;
    check_reading(&reading);
    return reading.feed.series_count > 0;
}

static void make_seeds(GPtrArray *seeds)
{
    g_autoptr(GString) request = g_string_new(NULL);
    const char *const up[] = {"__name__", "up", "job", "a,b=c", NULL}, *const hits[] = {"__name__",
                                                                                        "hits_total", NULL};
    write_request_sample(request, up, NOW / 1000, 1);
    write_request_sample(request, up, NOW / 1000 - 5, 0.5);
    write_request_sample(request, hits, NOW / 1000 - 5, 7);
    write_request_sample(request, hits, NOW / 1000, stale_marker());
    write_request_metadata(request, "hits", METRIC_COUNTER);
    write_request_metadata(request, "up", METRIC_GAUGE);
    g_ptr_array_add(seeds, g_string_free_to_bytes(g_string_prepend(
                               write_request_compress(request->str, request->len), "snappy\n")));
    g_ptr_array_add(seeds, g_string_free_to_bytes(g_string_prepend(g_steal_pointer(&request), "remote\n")));
}

const FuzzTarget fuzz_feeds = {.name = "feeds", .run = run, .make_seeds = make_seeds};
