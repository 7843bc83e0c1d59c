/* From the bytes of a request to the text of a table. */
#include <libdeflate.h>

#include "api/formats/sheet.h"
#include "core/base/account.h"

/* Gzip seldom packs a table tighter. */
#define USUAL_SWELLING 16
#define LEAST_ROOM 4096
/* A byte of another charset may take this many in UTF-8. */
#define CHARSET_SWELLING 3
#define CHECKED_AT_ONCE 256

static bool starts_with(const char *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static Cell text_of(const Output *buffer)
{
    return buffer->data ? (Cell){.text = buffer->data, .length = buffer->length, .type = CELL_TEXT}
                        : (Cell){.text = "", .type = CELL_TEXT};
}

/* Gzip ends with the size of its text, but the data may be cut short, or several files joined. */
static size_t likely_size(const char *bytes, size_t size)
{
    uint32_t stated = 0;
    if (size >= sizeof stated)
        memcpy(&stated, bytes + size - sizeof stated, sizeof stated);
    return MAX(MIN(GUINT32_FROM_LE(stated), USUAL_SWELLING * size), LEAST_ROOM);
}

/* libdeflate unpacks a file in one go, so one that does not fit is begun again with twice the room. */
static bool gunzip(const char *bytes, size_t size, size_t max_size, Output *text, GError **error)
{
    struct libdeflate_decompressor *unpacker = libdeflate_alloc_decompressor();
    enum libdeflate_result status = LIBDEFLATE_INSUFFICIENT_SPACE;
    size_t room = MIN(likely_size(bytes, size), max_size);
    while (unpacker && size && output_reserve(text, room - text->length)) {
        size_t taken, made;
        status = libdeflate_gzip_decompress_ex(unpacker, bytes, size, text->data + text->length,
                                               room - text->length, &taken, &made);
        if (status == LIBDEFLATE_SUCCESS) {
            bytes += taken;
            size -= taken;
            text->length += made;
        } else if (status == LIBDEFLATE_INSUFFICIENT_SPACE && room < max_size) {
            room = MIN(2 * room, max_size);
        } else {
            break;
        }
    }
    libdeflate_free_decompressor(unpacker);
    if (!account_check(error))
        return false;
    if (text->failed || status == LIBDEFLATE_INSUFFICIENT_SPACE)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the body is too large once decompressed (the limit is %zu bytes); send it in parts, or "
                    "raise max-body",
                    max_size);
    return status == LIBDEFLATE_SUCCESS ||
           FAIL(error, ERROR_INVALID,
                "the gzip data is damaged or cut short; with curl, use --data-binary @FILE");
}

static bool refuse_text(const char *text, const char *fault, const char *cause, GError **error)
{
    size_t line = 1, column = 1;
    for (const char *at = text; at < fault; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && (at + 1 == fault || at[1] != '\n'));
        line += ends_line;
        column = ends_line ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    return FAIL(error, ERROR_INVALID,
                "line %zu, character %zu: %s; save the table as CSV in UTF-8, or name its encoding, as in "
                "Content-Type: text/csv; charset=windows-1252 or charset=utf-16",
                line, column, cause);
}

/* Of CHECKED_AT_ONCE bytes. It has no early exit, so that it is vectorised. */
static bool is_ascii_without_nul(const char *text)
{
    unsigned char highest = 0;
    for (size_t i = 0; i < CHECKED_AT_ONCE; i++)
        highest = MAX(highest, (unsigned char)(text[i] - 1));
    return highest < 127;
}

/* GLib takes a byte at a time, so it is spared the stretches of plain ASCII. */
static bool check_utf8(const char *text, size_t size, GError **error)
{
    const char *at = text, *end = text + size, *fault;
    for (; end - at >= CHECKED_AT_ONCE; at = fault) {
        fault = at + CHECKED_AT_ONCE;
        /* A character that the stretch cuts in two starts the next. */
        if (!is_ascii_without_nul(at) && !g_utf8_validate_len(at, CHECKED_AT_ONCE, &fault) && fault == at)
            break;
    }
    return g_utf8_validate_len(at, (size_t)(end - at), &fault) ||
           refuse_text(text, fault,
                       *fault ? "this is not UTF-8 text" : "this is a NUL byte, which text never has", error);
}

static bool convert(const char *charset, Output *buffer, Cell *text, GError **error)
{
    g_autoptr(GError) failure = NULL;
    size_t taken = 0, length = 0, most = CHARSET_SWELLING * text->length;
    if (!account_charge(most, error))
        return false;
    g_autofree char *converted =
        g_convert(text->text, (gssize)text->length, "UTF-8", charset, &taken, &length, &failure);
    account_refund(most);
    if (failure && failure->code != G_CONVERT_ERROR_ILLEGAL_SEQUENCE)
        return FAIL(
            error, ERROR_INVALID,
            "Content-Type names the charset \"%s\", which is unknown; use one such as utf-8, windows-1252 "
            "or utf-16",
            charset);
    if (!converted || taken < text->length)
        return refuse_text(text->text, text->text + taken,
                           "this is not in the charset that Content-Type names", error);
    output_clear(buffer);
    *buffer = (Output){g_steal_pointer(&converted), length, .capacity = length + 1};
    *text = text_of(buffer);
    return account_charge(buffer->capacity, error);
}

bool sheet_body_bytes(const void *body, size_t size, size_t max_size, Output *buffer, Cell *bytes,
                      GError **error)
{
    if (size >= UINT32_MAX)
        return FAIL(error, ERROR_TOO_LARGE, "a table may take at most 4 GB; post it in parts");
    *bytes = (Cell){.text = body, .length = size, .type = CELL_TEXT};
    if (!starts_with(body, size, "\x1f\x8b"))
        return true;
    bool inflated = gunzip(body, size, max_size, buffer, error);
    *bytes = text_of(buffer);
    return inflated;
}

bool sheet_body_text(const void *body, size_t size, size_t max_size, const char *charset, Output *buffer,
                     Cell *text, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!sheet_body_bytes(body, size, max_size, buffer, text, error))
        return false;
    if (charset && text->length && !convert(charset, buffer, text, error))
        return false;
    if (starts_with(text->text, text->length, byte_order_mark)) {
        text->text += strlen(byte_order_mark);
        text->length -= strlen(byte_order_mark);
    }
    if (cell_trim(*text).length == 0)
        return FAIL(error, ERROR_INVALID, "the body is empty; send a table as CSV, JSON or NDJSON");
    return check_utf8(text->text, text->length, error);
}

bool sheet_read_body(Sheet *sheet, const void *body, size_t size, size_t max_size, const char *charset,
                     GError **error)
{
    g_auto(Output) buffer = {0};
    Cell text;
    if (!sheet_body_text(body, size, max_size, charset, &buffer, &text, error))
        return false;
    char first = cell_trim(text).text[0];
    return (first == '[' || first == '{' ? sheet_read_json : sheet_read_csv)(sheet, text.text, text.length,
                                                                             error);
}
