#include "api/feeds/remote_write.h"

#include <snappy-c.h>

#include "api/feeds/protobuf.h"
#include "core/base/account.h"

#define STALE_MARKER UINT64_C(0x7ff0000000000002)
#define LONGEST_NAME_SHOWN 200

enum {
    REQUEST_SERIES = PROTOBUF_KEY(1, WIRE_BYTES),
    REQUEST_METADATA = PROTOBUF_KEY(3, WIRE_BYTES),
    SERIES_LABEL = PROTOBUF_KEY(1, WIRE_BYTES),
    SERIES_SAMPLE = PROTOBUF_KEY(2, WIRE_BYTES),
    SERIES_HISTOGRAM = PROTOBUF_KEY(4, WIRE_BYTES),
    LABEL_NAME = PROTOBUF_KEY(1, WIRE_BYTES),
    LABEL_VALUE = PROTOBUF_KEY(2, WIRE_BYTES),
    SAMPLE_VALUE = PROTOBUF_KEY(1, WIRE_FIXED64),
    SAMPLE_TIME = PROTOBUF_KEY(2, WIRE_VARINT),
    METADATA_TYPE = PROTOBUF_KEY(1, WIRE_VARINT),
    METADATA_FAMILY = PROTOBUF_KEY(2, WIRE_BYTES),
};
enum { TYPE_COUNTER = 1, TYPE_GAUGE = 2, TYPE_GAUGE_HISTOGRAM = 4 };

static LabelText text_of(Protobuf bytes)
{
    return (LabelText){bytes.at, bytes.end - bytes.at};
}

static ItemLabel read_label(Protobuf message)
{
    ItemLabel label = {{"", 0}, {"", 0}};
    for (ProtobufField field; protobuf_next(&message, &field);) {
        if (field.key == LABEL_NAME)
            label.name = text_of(field.bytes);
        else if (field.key == LABEL_VALUE)
            label.value = text_of(field.bytes);
    }
    return label;
}

FedKind remote_write_kind_by_name(LabelText name)
{
    bool counts = label_text_ends_in(name, "_total") || label_text_ends_in(name, "_count") ||
                  label_text_ends_in(name, "_sum") || label_text_ends_in(name, "_bucket");
    return counts ? FED_NAMED_AS_COUNTER : FED_PLAIN;
}

/* NULL, or what is wrong with the labels. To Prometheus, a label with an empty value is absent. */
static const char *choose_series(Protobuf message, FeedBatch *batch, LabelText *name)
{
    ItemLabel labels[FEED_MOST_LABELS];
    size_t count = 0;
    for (ProtobufField field; protobuf_next(&message, &field);) {
        if (field.key != SERIES_LABEL)
            continue;
        ItemLabel label = read_label(field.bytes);
        if (label.name.length == 0)
            return "a label has no name";
        if (count == FEED_MOST_LABELS)
            return "it has more than " G_STRINGIFY(FEED_MOST_LABELS) " labels";
        if (label_text_is(label.name, "__name__"))
            *name = label.value;
        else if (label.value.length)
            labels[count++] = label;
    }
    const char *fault = feed_batch_set_item(batch, labels, count);
    return fault ? fault : feed_batch_set_field(batch, *name, remote_write_kind_by_name(*name));
}

static const char *read_sample(Protobuf message, FeedBatch *batch)
{
    uint64_t bits = 0;
    int64_t time = 0;
    for (ProtobufField field; protobuf_next(&message, &field);) {
        if (field.key == SAMPLE_VALUE)
            bits = field.number;
        else if (field.key == SAMPLE_TIME)
            time = CLAMP((int64_t)field.number, 0, INT64_MAX / 1000) * 1000;
    }
    const char *fault = feed_batch_check_time(batch, time);
    if (fault)
        return fault;
    double value;
    memcpy(&value, &bits, sizeof value);
    if (bits == STALE_MARKER)
        feed_batch_end_series(batch, time);
    else
        feed_batch_add(batch, time, value);
    return NULL;
}

static void read_series(Protobuf message, FeedBatch *batch)
{
    LabelText name = {"", 0};
    const char *wrong_labels = choose_series(message, batch, &name);
    for (ProtobufField field; protobuf_next(&message, &field);) {
        if (field.key == SERIES_HISTOGRAM)
            feed_batch_skip(batch);
        if (field.key != SERIES_SAMPLE)
            continue;
        const char *fault = wrong_labels ? wrong_labels : read_sample(field.bytes, batch);
        if (fault)
            feed_batch_refuse(batch, "a sample of \"%.*s\": %s", (int)MIN(name.length, LONGEST_NAME_SHOWN),
                              name.text, fault);
    }
}

/* The counters of histograms and summaries are told by their names. */
static void read_metadata(Protobuf message, FeedBatch *batch)
{
    uint64_t type = 0;
    LabelText family = {"", 0};
    for (ProtobufField field; protobuf_next(&message, &field);) {
        if (field.key == METADATA_TYPE)
            type = field.number;
        else if (field.key == METADATA_FAMILY)
            family = text_of(field.bytes);
    }
    if (type == TYPE_COUNTER || type == TYPE_GAUGE) {
        feed_batch_set_field(batch, family, type == TYPE_COUNTER ? FED_DECLARED_COUNTER : FED_DECLARED_GAUGE);
    } else if (type == TYPE_GAUGE_HISTOGRAM) {
        g_autofree char *name =
            g_strdup_printf("%.*s_bucket", (int)MIN(family.length, FEED_LONGEST_FIELD), family.text);
        feed_batch_set_field(batch, (LabelText){name, strlen(name)}, FED_DECLARED_GAUGE);
    }
}

static bool read_request(const char *bytes, size_t size, FeedBatch *batch, GError **error)
{
    bool damaged = false;
    Protobuf message = {bytes, bytes + size, &damaged};
    for (ProtobufField field; !damaged && protobuf_next(&message, &field);) {
        if (field.key == REQUEST_SERIES)
            read_series(field.bytes, batch);
        else if (field.key == REQUEST_METADATA)
            read_metadata(field.bytes, batch);
    }
    return !damaged ||
           FAIL(error, ERROR_INVALID, "the body is not a WriteRequest in protobuf, or is cut short");
}

static bool refuse_compression(GError **error)
{
    return FAIL(error, ERROR_INVALID, "the body is not in snappy's block format, or is cut short");
}

bool remote_write_read(const char *body, size_t size, size_t most_bytes, FeedBatch *batch, GError **error)
{
    size_t length;
    if (snappy_uncompressed_length(body, size, &length) != SNAPPY_OK)
        return refuse_compression(error);
    if (length <= most_bytes && !account_charge(length, error))
        return false;
    g_autofree char *bytes = length <= most_bytes ? g_try_malloc(length + 1) : NULL;
    if (!bytes)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the body takes %zu bytes once decompressed, which is too many; lower "
                    "max_samples_per_send, or raise max-body",
                    length);
    if (snappy_uncompress(body, size, bytes, &length) != SNAPPY_OK)
        return refuse_compression(error);
    return read_request(bytes, length, batch, error);
}
