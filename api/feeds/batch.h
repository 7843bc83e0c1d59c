/* Gathers the samples of one request into a Feed, whichever protocol they came by. For one thread. */
#pragma once

#include "core/series/item_labels.h"
#include "storage/feeds.h"

#define FEED_MOST_LABELS 256
#define FEED_LONGEST_LABELS 16384 /* bytes of one item's names and values */
#define FEED_LONGEST_FIELD 1024
/* How far a sender's clock may be ahead. */
#define FEED_FUTURE G_TIME_SPAN_HOUR

typedef struct FeedBatch FeedBatch;

/* `now` is in microseconds since 1970, as all times here are. */
FeedBatch *feed_batch_new(int64_t now);
void feed_batch_free(FeedBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FeedBatch, feed_batch_free)

/* These three give NULL, or what is wrong. The first two choose the series of the samples that follow. */
const char *feed_batch_set_item(FeedBatch *batch, ItemLabel *labels, size_t count);
const char *feed_batch_set_field(FeedBatch *batch, LabelText field, FedKind kind);
const char *feed_batch_check_time(const FeedBatch *batch, int64_t time);

/* For a protocol in which several names can give one series. False if the chosen series has samples from
 * another `source`. If true, a finite sample must be added next. */
bool feed_batch_claim(FeedBatch *batch, unsigned source);
/* Of two samples at one time, the later wins. One that is not finite is skipped. */
void feed_batch_add(FeedBatch *batch, int64_t time, double value);
void feed_batch_end_series(FeedBatch *batch, int64_t time);
/* Counts a sample that is no number. */
void feed_batch_skip(FeedBatch *batch);
/* Counts a sample or a line that is wrong, and keeps the first such message. */
void feed_batch_refuse(FeedBatch *batch, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    Feed feed;
    size_t skipped, invalid;
    const char *first_fault; /* NULL if nothing was invalid */
} FeedReading;

/* Once, at the end. The reading borrows from the batch. Fails only for lack of memory. */
bool feed_batch_finish(FeedBatch *batch, FeedReading *reading, GError **error);

static inline bool label_text_is(LabelText text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.text, word, text.length) == 0;
}

static inline bool label_text_ends_in(LabelText text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.text + text.length - length, suffix, length) == 0;
}
