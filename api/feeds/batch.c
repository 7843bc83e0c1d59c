#include "api/feeds/batch.h"

#include <math.h>

#include "api/formats/output.h"
#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"

/* GLib's tables abort when memory runs out, so a request's names are bounded. */
#define MOST_NAME_BYTES (256 << 20)
#define NAME_OVERHEAD 64
#define BLOCK_SERIES 256
#define YEAR (365 * G_TIME_SPAN_DAY)

typedef struct {
    char *item, *field; /* the field is interned in `kinds` */
    unsigned hash, source;
    size_t count, next; /* `next` is where its next sample is laid out */
} Gathered;

typedef struct {
    Gathered *series;
    int64_t time;
    double value;
} Sample;

struct FeedBatch {
    int64_t now;
    GString *item, *field;
    unsigned item_hash;
    char *kept_item, *kept_field; /* those two, once they are in `names` */
    Gathered *current;            /* NULL until the chosen series has a sample */

    GStringChunk *names;
    size_t name_bytes;
    GHashTable *kinds, *by_name;
    GPtrArray *gathered;  /* in the order that they came */
    GPtrArray *blocks;    /* own them, BLOCK_SERIES to each */
    Output samples, ends; /* of Sample and of FeedEnd */
    size_t skipped, invalid;
    char *first_fault;

    Series *series;
    int64_t *times;
    double *values;
};

static unsigned gathered_hash(const void *series)
{
    return ((const Gathered *)series)->hash;
}

static gboolean gathered_equal(const void *left, const void *right)
{
    const Gathered *a = left, *b = right;
    return a->field == b->field && strcmp(a->item, b->item) == 0;
}

FeedBatch *feed_batch_new(int64_t now)
{
    FeedBatch *batch = g_new(FeedBatch, 1);
    *batch = (FeedBatch){.now = now,
                         .item = g_string_new(NULL),
                         .field = g_string_new(NULL),
                         .names = g_string_chunk_new(1 << 15),
                         .kinds = g_hash_table_new(string_hash, g_str_equal),
                         .by_name = g_hash_table_new(gathered_hash, gathered_equal),
                         .gathered = g_ptr_array_new(),
                         .blocks = g_ptr_array_new_with_free_func(g_free)};
    return batch;
}

void feed_batch_free(FeedBatch *batch)
{
    g_string_free(batch->item, true);
    g_string_free(batch->field, true);
    g_string_chunk_free(batch->names);
    g_hash_table_unref(batch->kinds);
    g_hash_table_unref(batch->by_name);
    g_ptr_array_unref(batch->gathered);
    g_ptr_array_unref(batch->blocks);
    output_clear(&batch->samples);
    output_clear(&batch->ends);
    g_free(batch->first_fault);
    g_free(batch->series);
    g_free(batch->times);
    g_free(batch->values);
    g_free(batch);
}

static bool is_full(const FeedBatch *batch)
{
    return batch->name_bytes > MOST_NAME_BYTES || batch->samples.failed;
}

static void count_name(FeedBatch *batch, size_t bytes)
{
    batch->name_bytes += bytes;
    batch->samples.failed |= !account_charge(bytes, NULL);
}

static char *keep(FeedBatch *batch, const GString *name)
{
    count_name(batch, name->len + NAME_OVERHEAD);
    return is_full(batch) ? "" : g_string_chunk_insert_len(batch->names, name->str, (gssize)name->len);
}

const char *feed_batch_set_item(FeedBatch *batch, ItemLabel *labels, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += labels[i].name.length + labels[i].value.length;
    batch->current = NULL;
    if (bytes > FEED_LONGEST_LABELS)
        return "its labels take more than " G_STRINGIFY(FEED_LONGEST_LABELS) " bytes";
    if (!item_labels_spell(labels, count, batch->item))
        return "two of its labels have the same name";
    if (batch->kept_item && strlen(batch->kept_item) == batch->item->len &&
        memcmp(batch->kept_item, batch->item->str, batch->item->len) == 0)
        return NULL;
    batch->kept_item = NULL;
    if (!g_utf8_validate_len(batch->item->str, batch->item->len, NULL))
        return "its labels are not UTF-8 text";
    batch->item_hash = text_hash(batch->item->str, batch->item->len, 0);
    return NULL;
}

const char *feed_batch_set_field(FeedBatch *batch, LabelText field, FedKind kind)
{
    batch->current = NULL;
    if (field.length == 0 || field.length > FEED_LONGEST_FIELD)
        return "a metric needs a name, of at most " G_STRINGIFY(FEED_LONGEST_FIELD) " bytes";
    g_string_append_len(g_string_truncate(batch->field, 0), field.text, (gssize)field.length);
    void *kept, *known = NULL;
    if (strlen(batch->field->str) < field.length ||
        !g_hash_table_lookup_extended(batch->kinds, batch->field->str, &kept, &known)) {
        if (!g_utf8_validate_len(field.text, field.length, NULL))
            return "the metric's name is not UTF-8 text";
        kept = keep(batch, batch->field);
    }
    if ((int)kind > GPOINTER_TO_INT(known))
        g_hash_table_insert(batch->kinds, kept, GINT_TO_POINTER(kind));
    batch->kept_field = kept;
    return NULL;
}

const char *feed_batch_check_time(const FeedBatch *batch, int64_t time)
{
    if (time > batch->now + FEED_FUTURE)
        return "its time is over an hour ahead; check the sender's clock, and the unit of its times";
    /* Seconds or milliseconds that are taken for a finer unit land in the first weeks of 1970. */
    return time < YEAR ? "its time is before 1971; check the unit of the sender's times" : NULL;
}

static char *kept_item(FeedBatch *batch)
{
    if (!batch->kept_item)
        batch->kept_item = keep(batch, batch->item);
    return batch->kept_item;
}

static Gathered *find_series(FeedBatch *batch)
{
    Gathered key = {.item = batch->item->str,
                    .field = batch->kept_field,
                    .hash = batch->item_hash * 0x9e3779b1U + g_direct_hash(batch->kept_field)};
    Gathered *series = g_hash_table_lookup(batch->by_name, &key);
    if (series)
        return series;
    key.item = kept_item(batch);
    size_t place = batch->gathered->len % BLOCK_SERIES;
    if (place == 0)
        g_ptr_array_add(batch->blocks, g_new(Gathered, BLOCK_SERIES));
    series = (Gathered *)batch->blocks->pdata[batch->blocks->len - 1] + place;
    *series = key;
    count_name(batch, NAME_OVERHEAD);
    g_hash_table_add(batch->by_name, series);
    g_ptr_array_add(batch->gathered, series);
    return series;
}

bool feed_batch_claim(FeedBatch *batch, unsigned source)
{
    if (is_full(batch))
        return true;
    batch->current = find_series(batch);
    if (batch->current->count == 0)
        batch->current->source = source;
    return batch->current->source == source;
}

void feed_batch_add(FeedBatch *batch, int64_t time, double value)
{
    if (!isfinite(value) || is_full(batch)) {
        feed_batch_skip(batch);
        return;
    }
    if (!batch->current)
        batch->current = find_series(batch);
    batch->current->count++;
    output_bytes(&batch->samples, &(Sample){batch->current, time, value}, sizeof(Sample));
}

void feed_batch_end_series(FeedBatch *batch, int64_t time)
{
    output_bytes(&batch->ends, &(FeedEnd){kept_item(batch), batch->kept_field, time}, sizeof(FeedEnd));
}

void feed_batch_skip(FeedBatch *batch)
{
    batch->skipped++;
}

void feed_batch_refuse(FeedBatch *batch, const char *format, ...)
{
    if (batch->invalid++)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    batch->first_fault = g_utf8_make_valid(message, -1);
}

static int64_t time_at(const void *times, size_t position)
{
    return ((const int64_t *)times)[position];
}

/* Of the samples at one time, the last to come stays. */
static bool put_in_order(Series *series, GError **error)
{
    size_t count = series->count, ascending = 1;
    while (ascending < count && series->times[ascending - 1] < series->times[ascending])
        ascending++;
    if (ascending == count)
        return true;
    size_t scratch = count * (2 * sizeof(Ranked) + sizeof(double)); /* qsort takes a copy */
    if (!account_charge(scratch, error))
        return false;
    g_autofree Ranked *order = order_by_key(count, time_at, series->times, error);
    g_autofree double *values = TRY_NEW(double, count, error);
    if (!order || !values)
        return false;
    memcpy(values, series->values, count * sizeof *values);
    series->count = 0;
    for (size_t i = 0; i < count; i++) {
        series->times[series->count] = order[i].key;
        series->values[series->count] = values[order[i].position];
        series->count += i + 1 == count || order[i + 1].key != order[i].key;
    }
    account_refund(scratch);
    return true;
}

static bool lay_out(FeedBatch *batch, GError **error)
{
    size_t count = batch->samples.length / sizeof(Sample), start = 0;
    if (!account_charge(batch->gathered->len * sizeof(Series) + count * (sizeof(int64_t) + sizeof(double)),
                        error))
        return false;
    batch->series = TRY_NEW(Series, batch->gathered->len, error);
    batch->times = TRY_NEW(int64_t, count, error);
    batch->values = TRY_NEW(double, count, error);
    if (!batch->series || !batch->times || !batch->values)
        return false;
    for (size_t s = 0; s < batch->gathered->len; s++) {
        Gathered *series = batch->gathered->pdata[s];
        batch->series[s] =
            (Series){series->item, series->field, series->count, batch->times + start, batch->values + start};
        series->next = start;
        start += series->count;
    }
    const Sample *samples = (const Sample *)batch->samples.data;
    for (size_t i = 0; i < count; i++) {
        size_t place = samples[i].series->next++;
        batch->times[place] = samples[i].time;
        batch->values[place] = samples[i].value;
    }
    for (size_t s = 0; s < batch->gathered->len; s++)
        if (!put_in_order(&batch->series[s], error))
            return false;
    return true;
}

bool feed_batch_finish(FeedBatch *batch, FeedReading *reading, GError **error)
{
    if (!account_check(error))
        return false;
    if (is_full(batch) || batch->ends.failed)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the request has too many series, whose names may take %d MB; send it in parts",
                    MOST_NAME_BYTES >> 20);
    if (!lay_out(batch, error))
        return false;
    Feed feed = {batch->series, batch->gathered->len, (const FeedEnd *)batch->ends.data,
                 batch->ends.length / sizeof(FeedEnd), batch->kinds};
    *reading = (FeedReading){feed, batch->skipped, batch->invalid, batch->first_fault};
    return true;
}
