#include "api/formats/output.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/formats/decimal.h"
#include "core/base/account.h"

/* Past this, room grows by less, since all of it is charged and the system moves it without copying. */
#define LARGE_OUTPUT (4 << 20)

void output_clear(Output *output)
{
    account_refund(output->capacity);
    g_free(output->data);
    *output = (Output){0};
}

/* Faults of small pages would take longer than filling them. The advice covers the block's whole mapping,
 * which could no longer be moved if it were split. */
static void prefer_huge_pages(char *data, size_t size)
{
    size_t lead = (uintptr_t)data % (size_t)getpagesize();
    madvise(data - lead, lead + size, MADV_HUGEPAGE);
}

bool output_grow(Output *output, size_t size)
{
    if (output->failed)
        return false;
    size_t step = output->capacity < LARGE_OUTPUT ? output->capacity : output->capacity / 4;
    size_t capacity = MAX(output->capacity + step, output->length + size + 64);
    bool has_room = size <= SIZE_MAX / 4 && account_charge(capacity - output->capacity, NULL);
    char *data = has_room ? g_try_realloc(output->data, capacity) : NULL;
    if (!data) {
        output_clear(output);
        output->failed = true;
        return false;
    }
    if (capacity >= LARGE_OUTPUT)
        prefer_huge_pages(data, capacity);
    output->data = data;
    output->capacity = capacity;
    return true;
}

GBytes *output_finish(Output *output, GError **error)
{
    char *end = output_reserve(output, 1);
    bool is_whole =
        account_check(error) &&
        ((end && !output->failed) ||
         FAIL(error, ERROR_TOO_LARGE, "there is no room for a reply this large; ask for less at a time"));
    if (!is_whole) {
        output_clear(output);
        return NULL;
    }
    *end = '\0';
    Output done = *output;
    *output = (Output){0};
    account_refund(done.capacity - done.length);
    /* A body may be cached, and is counted by its length. */
    char *fitted = g_try_realloc(done.data, done.length + 1);
    return g_bytes_new_take(fitted ? fitted : done.data, done.length);
}

void output_printf(Output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    output_text(output, text);
}

void output_integer(Output *output, int64_t value)
{
    char *room = output_reserve(output, DECIMAL_TEXT_SIZE);
    if (room)
        output->length += decimal_write_integer(value, room);
}

/* NULL if there is nothing more to write. */
static inline char *room_for_number(Output *output, double value)
{
    if (isfinite(value))
        return output_reserve(output, DECIMAL_TEXT_SIZE);
    output_text(output, "null");
    return NULL;
}

void output_exact(Output *output, double value)
{
    char *room = room_for_number(output, value);
    if (room)
        output->length += decimal_write_exact(value, room);
}

void output_floats(Output *output, const float *values, size_t count)
{
    char *room = output_reserve(output, DECIMAL_FLOATS_SIZE(count));
    if (room)
        output->length += decimal_write_floats(values, count, room);
}

void output_rounded(Output *output, double value)
{
    char *room = room_for_number(output, value);
    if (room)
        output->length += decimal_write_rounded(value, 10, 3, room);
}

void output_json_string(Output *output, const char *text)
{
    if (!text) {
        output_text(output, "null");
        return;
    }
    output_char(output, '"');
    for (;; text++) {
        const char *start = text;
        while ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\')
            text++;
        output_bytes(output, start, (size_t)(text - start));
        if (!*text)
            break;
        if (*text == '"' || *text == '\\' || *text == '\n')
            output_bytes(output, (char[]){'\\', *text == '\n' ? 'n' : *text}, 2);
        else
            output_printf(output, "\\u%04x", (unsigned)*text);
    }
    output_char(output, '"');
}

/* An import may trim spaces, and East Asian spreadsheets take the full-width signs too. */
static bool starts_formula(const char *at, const char *end)
{
    if (at < end && (*at == '\t' || *at == '\r'))
        return true;
    while (at < end && g_ascii_isspace(*at))
        at++;
    gunichar first = at < end ? g_utf8_get_char_validated(at, end - at) : 0;
    return first == '=' || first == '+' || first == '-' || first == '@' || first == U'＝' || first == U'＋' ||
           first == U'－' || first == U'＠';
}

ptrdiff_t output_formula_guards(const char *text, size_t length)
{
    size_t guards = 0;
    while (guards < length && text[guards] == '\'')
        guards++;
    return starts_formula(text + guards, text + length) ? (ptrdiff_t)guards : -1;
}

void output_csv_cell(Output *output, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    if (length == 0)
        return;
    bool quoted = strpbrk(text, "\",;\t\r\n") || text[0] == ' ' || text[length - 1] == ' ';
    if (quoted)
        output_char(output, '"');
    if (output_formula_guards(text, length) >= 0)
        output_char(output, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        output_bytes(output, text, (size_t)(quote - text));
        output_text(output, "\"\"");
    }
    output_text(output, text);
    if (quoted)
        output_char(output, '"');
}

void output_time(Output *output, const Timeline *timeline, int64_t time)
{
    char *room = output_reserve(output, MAX(TIME_TEXT_SIZE, DECIMAL_TEXT_SIZE));
    if (room)
        output->length += timeline->counts_steps ? decimal_write_integer(time, room)
                                                 : timeline_format(timeline, time, room);
}

void output_json_time(Output *output, const Timeline *timeline, int64_t time)
{
    if (!timeline->counts_steps)
        output_char(output, '"');
    output_time(output, timeline, time);
    if (!timeline->counts_steps)
        output_char(output, '"');
}
