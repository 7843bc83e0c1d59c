#include "api/feeds/delivery.h"

#include <stdatomic.h>

#include "api/formats/metric.h"
#include "api/server/reply.h"

typedef enum { STORED, SKIPPED, INVALID, EXPIRED, OVER_CAP, FATES } Fate;

static _Atomic size_t samples[FATES];

void feed_write_metrics(Output *text)
{
    static const char *const names[FATES] = {"stored", "skipped", "invalid", "expired", "over_cap"};
    metric_describe(text, "forecastd_feed_samples_total", "Samples from remote write and line protocol.");
    for (Fate fate = 0; fate < FATES; fate++)
        output_printf(text, "forecastd_feed_samples_total{outcome=\"%s\"} %zu\n", names[fate],
                      atomic_load(&samples[fate]));
}

bool feed_reply_failure(Request *request, GError *failure, GError **error)
{
    unsigned status = error_status(failure);
    if (status >= 500) {
        g_propagate_error(error, failure);
        return false;
    }
    g_autofree char *detail = g_utf8_make_valid(failure->message, -1);
    json_auto_t *problem =
        json_pack("{ss ss si ss ss ss}", "type", "about:blank", "title", error_title(failure), "status",
                  (int)status, "detail", detail, "error", detail, "message", detail);
    g_error_free(failure);
    g_autofree char *text = json_dumps(problem, JSON_COMPACT);
    return text && reply_bytes(request, status, "application/problem+json", g_bytes_new(text, strlen(text)));
}

static void add_cause(GString *causes, size_t count, const char *cause, const char *example)
{
    if (count)
        g_string_append_printf(causes, "; %zu %s%s", count, cause, example);
}

bool feed_deliver(Request *request, const char *dataset, FeedBatch *batch, GError **error)
{
    FeedReading reading;
    FeedOutcome outcome = {0};
    if (!feed_batch_finish(batch, &reading, error))
        return false;
    /* A request with nothing of use must not create a dataset. */
    bool has_news = reading.feed.series_count || (!reading.invalid && g_hash_table_size(reading.feed.kinds));
    if ((has_news || reading.feed.end_count) &&
        !store_write_feed(request_storage(request), dataset, &reading.feed, &outcome, error))
        return false;
    samples[STORED] += outcome.stored;
    samples[SKIPPED] += reading.skipped;
    samples[INVALID] += reading.invalid + outcome.categories;
    samples[EXPIRED] += outcome.expired;
    samples[OVER_CAP] += outcome.over_cap;

    g_autoptr(GString) causes = g_string_new(NULL);
    add_cause(causes, outcome.over_cap, "of new series refused, since the dataset has reached max-series",
              "");
    add_cause(causes, outcome.expired, "refused as older than the dataset's retention", "");
    add_cause(causes, outcome.categories, "refused in fields that hold categories", "");
    add_cause(causes, reading.invalid, "invalid, the first being ", reading.first_fault);
    /* Telegraf knows by the first two words that it must not send the batch again. */
    return causes->len == 0 ? reply_nothing(request)
                            : FAIL(error, ERROR_INVALID, "partial write: %zu samples stored%s",
                                   outcome.stored, causes->str);
}
