#include "tests/support/write_request.h"

#include <snappy-c.h>
#include <string.h>

double stale_marker(void)
{
    return ((union {
               uint64_t bits;
               double value;
           }){UINT64_C(0x7ff0000000000002)})
        .value;
}

static void put_varint(GString *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static void put_bytes(GString *message, unsigned number, const char *bytes, size_t size)
{
    put_varint(message, number << 3 | 2);
    put_varint(message, size);
    g_string_append_len(message, bytes, (gssize)size);
}

void write_request_sample(GString *request, const char *const *labels, int64_t milliseconds, double value)
{
    g_autoptr(GString) series = g_string_new(NULL), part = g_string_new(NULL);
    for (; *labels; labels += 2) {
        put_bytes(part, 1, labels[0], strlen(labels[0]));
        put_bytes(part, 2, labels[1], strlen(labels[1]));
        put_bytes(series, 1, part->str, part->len);
        g_string_truncate(part, 0);
    }
    /* Proto3 leaves a zero out. */
    if (value != 0) {
        put_varint(part, 1 << 3 | 1);
        g_string_append_len(part, (const char *)&value, sizeof value);
    }
    put_varint(part, 2 << 3);
    put_varint(part, milliseconds);
    put_bytes(series, 2, part->str, part->len);
    put_bytes(request, 1, series->str, series->len);
}

void write_request_metadata(GString *request, const char *family, unsigned type)
{
    g_autoptr(GString) metadata = g_string_new(NULL);
    put_varint(metadata, 1 << 3);
    put_varint(metadata, type);
    put_bytes(metadata, 2, family, strlen(family));
    put_bytes(metadata, 4, "help", 4);
    put_bytes(request, 3, metadata->str, metadata->len);
}

GString *write_request_compress(const char *request, size_t size)
{
    size_t length = snappy_max_compressed_length(size);
    GString *body = g_string_sized_new(length);
    snappy_compress(request, size, body->str, &length);
    return g_string_set_size(body, length);
}
