/* The text of a reply as it is built. A zeroed Output is empty. Its room is charged to the thread's account.
 * When memory runs out the failure sticks: later calls do nothing and output_finish reports it, so a writer
 * checks once, at the end. What it held is freed at once, so it must never be the only owner of a pointer. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "core/series/timeline.h"

typedef struct {
    char *data; /* [length], not terminated */
    size_t length, capacity;
    bool failed;
} Output;

void output_clear(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

/* Takes the text and leaves `output` empty. A NUL follows the bytes. NULL with an error if memory ran
 * out on the way. */
GBytes *output_finish(Output *output, GError **error);

bool output_grow(Output *output, size_t size);

/* Room for `size` more bytes, or NULL. The caller adds what it wrote to `length`. */
static inline char *output_reserve(Output *output, size_t size)
{
    if (output->capacity - output->length <= size && !output_grow(output, size))
        return NULL;
    return output->data + output->length;
}

static inline void output_bytes(Output *output, const void *bytes, size_t size)
{
    char *room = output_reserve(output, size);
    if (room) {
        memcpy(room, bytes, size);
        output->length += size;
    }
}

static inline void output_text(Output *output, const char *text)
{
    output_bytes(output, text, strlen(text));
}

static inline void output_char(Output *output, char character)
{
    output_bytes(output, &character, 1);
}

void output_printf(Output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);
void output_integer(Output *output, int64_t value);
/* Finite ones, with commas between them. Each reads back as the same float. */
void output_floats(Output *output, const float *values, size_t count);

/* Each of these two writes `null` for a number that is not finite. */
/* Reads back as the same double. */
void output_exact(Output *output, double value);
/* For estimates: ten significant digits, and at least three decimals as far as a double holds them. Rounding
 * never reverses the order of two numbers. */
void output_rounded(Output *output, double value);

/* In quotes; `null` for NULL. `text` is UTF-8. */
void output_json_string(Output *output, const char *text);
/* Quoted where needed; empty for NULL. Text that a spreadsheet would run as a formula gets a leading
 * apostrophe. */
void output_csv_cell(Output *output, const char *text);

/* How many apostrophes stand before a formula's first character; -1 if the text is no formula. */
ptrdiff_t output_formula_guards(const char *text, size_t length);

/* RFC 3339 or an integer step, bare, as in CSV. */
void output_time(Output *output, const Timeline *timeline, int64_t time);
/* RFC 3339 in quotes, or an integer step. */
void output_json_time(Output *output, const Timeline *timeline, int64_t time);
