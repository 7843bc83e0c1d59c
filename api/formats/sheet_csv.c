/* CSV into a sheet. Most cells only need cutting at the separator, or out of their quotes. libcsv, which
 * takes several times as long, reads a record from the first cell on that needs more. */
#include <csv.h>

#include "api/formats/csv_aside.h"
#include "api/formats/csv_layout.h"
#include "core/base/account.h"

/* A footer is looked for only this near the end. */
#define LONGEST_FOOTER 2048
#define LINES_PER_CHECK 64
/* A cell shorter than this has a header of one byte. */
#define SHORT_CELL 32
#define EACH_BYTE UINT64_C(0x0101010101010101)

typedef struct {
    Sheet *sheet;
    GError *error;
    const char *end;   /* of the text */
    const char *quote; /* see find_next */
    struct csv_parser parser;
    bool has_header, in_record, is_filled, lacks_footer;
    size_t line, record_line, blank_line;
    size_t position; /* of the next cell */
    size_t needed;   /* cells up to the header's last name */
    Cell header;     /* its line */
    size_t gaps;     /* runs of blank lines under the first row */
} CsvReader;

static bool add_name(CsvReader *reader, const char *text, size_t length)
{
    Cell name =
        sheet_unguard(reader->sheet, cell_trim((Cell){.text = text, .length = length, .type = CELL_TEXT}));
    if (name.length)
        reader->needed = reader->position + 1;
    if (sheet_add_column(reader->sheet, name.text, name.length, &reader->error))
        return true;
    g_prefix_error(&reader->error, "line %zu, column %zu: ", reader->record_line, reader->position + 1);
    return false;
}

static bool refuse_extra_cell(CsvReader *reader, const char *text, size_t length)
{
    return FAIL(
        &reader->error, ERROR_INVALID,
        "line %zu, column %zu: %s lies beyond the %u columns of the header on line %zu; put cells that hold "
        "the separator in double quotes, or complete the header",
        reader->record_line, reader->position + 1,
        cell_excerpt((Cell){.text = text, .length = length, .type = CELL_TEXT}).text,
        reader->sheet->columns->len, reader->sheet->header_line);
}

static inline __attribute__((always_inline)) void add_cell(CsvReader *reader, const char *text, size_t length)
{
    Sheet *sheet = reader->sheet;
    if (reader->error)
        return;
    if (!reader->has_header)
        add_name(reader, length ? text : "", length);
    else if (reader->position < sheet->columns->len)
        column_add(sheet_column(sheet, reader->position), sheet->rows, CELL_TEXT, text, length);
    else if (length)
        refuse_extra_cell(reader, text, length);
    reader->is_filled |= length > 0;
    reader->position++;
}

static void end_record(CsvReader *reader)
{
    if (reader->has_header && reader->is_filled) {
        sheet_end_row(reader->sheet, reader->record_line);
        /* It may have been cut off, or a cell in the middle left out. */
        if (reader->position < reader->needed && !reader->error)
            sheet_blame(
                reader->sheet, sheet_column(reader->sheet, reader->position), reader->sheet->rows - 1,
                &reader->error,
                "the row ends after %zu of the header's %zu cells; add separators for empty cells, or remove "
                "the line",
                reader->position, reader->needed);
    }
    reader->has_header = true;
    reader->in_record = reader->is_filled = false;
    reader->position = 0;
}

static void on_cell(void *text, size_t length, void *reader)
{
    add_cell(reader, text, length);
}

static void on_record(int terminator G_GNUC_UNUSED, void *reader)
{
    end_record(reader);
}

static bool refuse_quote(CsvReader *reader, const char *cause)
{
    if (reader->error)
        return false;
    if (csv_error(&reader->parser) != CSV_EPARSE)
        return FAIL(&reader->error, ERROR_TOO_LARGE, "line %zu: there is no room for a cell this long",
                    reader->record_line);
    return FAIL(
        &reader->error, ERROR_INVALID,
        "line %zu, column %zu: %s; put the whole cell in double quotes, and double each quote inside it",
        reader->record_line, reader->position + 1, cause);
}

/* The first `character` from `at` on, or `end`. `known` keeps it for the next call. */
static inline const char *find_next(const char **known, const char *at, const char *end, char character)
{
    if (!*known || *known < at) {
        *known = memchr(at, character, (size_t)(end - at));
        *known = *known ? *known : end;
    }
    return *known;
}

/* The first `character` before `stop`, or `stop`. Eight bytes at a time, as cells are too short for memchr.
 */
static inline const char *find_near(const char *at, const char *stop, const char *end, char character)
{
    for (; at < stop && end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = GUINT64_FROM_LE(word) ^ EACH_BYTE * (unsigned char)character;
        uint64_t zeros = (word - EACH_BYTE) & ~word & EACH_BYTE << 7;
        if (zeros)
            return MIN(at + __builtin_ctzll(zeros) / 8, stop);
    }
    while (at < stop && *at != character)
        at++;
    return MIN(at, stop);
}

static inline void add_trimmed_cell(CsvReader *reader, const char *at, const char *last)
{
    while (at < last && (*at == ' ' || *at == '\t'))
        at++;
    while (at < last && (last[-1] == ' ' || last[-1] == '\t'))
        last--;
    add_cell(reader, at, (size_t)(last - at));
}

/* As column_add, if that needs no gap and no growth. SHORT_CELL bytes of `text` are read. */
static inline bool column_add_short(Column *column, size_t row, const char *text, size_t length)
{
    Output *cells = &column->cells;
    if (column->rows != row || cells->capacity - cells->length <= SHORT_CELL + 1)
        return false;
    char *at = cells->data + cells->length;
    cells->length += 1 + length;
    column->rows = row + 1;
    __builtin_prefetch(at + 128, 1);
    *at = (char)(length << 2 | CELL_TEXT);
    memcpy(at + 1, text, SHORT_CELL);
    return true;
}

/* Takes the cells of a line without quotes for as long as they are usual: short, bare, and under a cell of
 * the row before. It leaves at least the last, and gives the first that it leaves. Since any byte that is
 * written might change the reader, what the loop needs of it is copied. */
static inline const char *cut_usual_cells(CsvReader *reader, const char *at, const char *stop)
{
    const Sheet *sheet = reader->sheet;
    Column **columns = (Column **)sheet->columns->pdata;
    const char *end = reader->end;
    size_t position = 0, count = sheet->columns->len, row = sheet->rows;
    if (end - stop < SHORT_CELL)
        return at;
    for (char separator = sheet->separator; position < count; position++) {
        const char *last = find_near(at, stop, end, separator);
        size_t length = (size_t)(last - at);
        if (last == stop || length - 1 >= SHORT_CELL - 1 || (unsigned char)*at <= ' ' ||
            (unsigned char)last[-1] <= ' ' || !column_add_short(columns[position], row, at, length))
            break;
        at = last + 1;
    }
    reader->position = position;
    reader->is_filled = position > 0;
    return at;
}

/* Reads the line that ends at `stop`. Gives NULL if that was the whole record, or else the first cell that
 * has a quote other than one at each end. */
static inline const char *cut_record(CsvReader *reader, const char *at, const char *stop)
{
    const char *end = reader->end, *quote = find_next(&reader->quote, at, end, '"');
    if (quote >= stop && reader->has_header)
        at = cut_usual_cells(reader, at, stop);
    for (char separator = reader->sheet->separator;; at++) {
        if (at == quote && at < stop) {
            const char *closing = memchr(at + 1, '"', (size_t)(stop - at - 1));
            if (!closing || (closing + 1 < stop && closing[1] != separator))
                return at;
            add_cell(reader, at + 1, (size_t)(closing - at - 1));
            at = closing + 1;
            quote = find_next(&reader->quote, at, end, '"');
        } else {
            const char *last = find_near(at, stop, end, separator);
            if (quote < last)
                return at;
            add_trimmed_cell(reader, at, last);
            at = last;
        }
        if (at == stop)
            break;
    }
    end_record(reader);
    return NULL;
}

/* Files that were joined repeat the header, each perhaps with its byte order mark. */
static bool repeats_header(const CsvReader *reader, const char *at, const char *stop)
{
    if (*at == '\xef' && stop - at > 3 && memcmp(at, "\ufeff", 3) == 0)
        at += 3;
    return (size_t)(stop - at) == reader->header.length &&
           memcmp(at, reader->header.text, reader->header.length) == 0;
}

static bool is_aside(CsvReader *reader, const char *at, const char *stop, const char *end)
{
    Sheet *sheet = reader->sheet;
    CsvPlace place = {sheet, reader->needed, end};
    if (sheet->footer_line || repeats_header(reader, at, stop) || (*at == '#' && csv_is_comment(&place, at)))
        return true;
    if (sheet->rows == 0) {
        bool is_subheading = csv_is_subheading(&place, at);
        if (is_subheading && !sheet->subheading_line)
            sheet->subheading_line = reader->line;
        return is_subheading;
    }
    if (end - at > LONGEST_FOOTER || reader->lacks_footer)
        return false;
    reader->lacks_footer = !csv_may_have_footer(&place, at);
    bool follows_gap = reader->blank_line + 1 == reader->line;
    if (!reader->lacks_footer && csv_is_footer(&place, at, follows_gap && reader->gaps == 1))
        sheet->footer_line = reader->line;
    return sheet->footer_line;
}

/* Gives whether the line is blank or no row, and keeps count of those. */
static inline bool skip_line(CsvReader *reader, const char *at, const char *stop, const char *end)
{
    Sheet *sheet = reader->sheet;
    if (!reader->has_header) {
        reader->header = (Cell){.text = at, .length = (size_t)(stop - at)};
        return false;
    }
    const char *first = at;
    while (first < stop && (*first == sheet->separator || *first == ' ' || *first == '"'))
        first++;
    if (first == stop && !memchr(at, '"', (size_t)(stop - at))) {
        reader->gaps += sheet->rows && reader->blank_line + 1 != reader->line;
        reader->blank_line = reader->line;
        return true;
    }
    if (first == stop || !is_aside(reader, at, stop, end))
        return false;
    if (sheet->skipped_count < SHEET_MAX_SKIPPED)
        sheet->skipped[sheet->skipped_count++] = reader->line;
    return true;
}

static void read_lines(CsvReader *reader, const char *at, const char *end)
{
    const char *feed = NULL, *carriage = NULL;
    for (; at < end && !reader->error; reader->line++) {
        if (reader->line % LINES_PER_CHECK == 0 && !account_check(&reader->error))
            break;
        find_next(&feed, at, end, '\n');
        find_next(&carriage, at, end, '\r');
        const char *stop = MIN(feed, carriage), *next = stop == end ? end : stop + 1;
        next += next == feed && next < end;
        if (!reader->in_record)
            reader->record_line = reader->line;
        if (!reader->in_record && skip_line(reader, at, stop, end)) {
            at = next;
            continue;
        }
        const char *rest = reader->in_record ? at : cut_record(reader, at, stop);
        if (rest) {
            size_t length = (size_t)(next - rest);
            reader->in_record = true;
            if (csv_parse(&reader->parser, rest, length, on_cell, on_record, reader) < length)
                refuse_quote(reader, "a double quote is out of place");
        }
        at = next;
    }
    if (!reader->error && csv_fini(&reader->parser, on_cell, on_record, reader) != 0)
        refuse_quote(reader, "a double quote is never closed");
}

bool sheet_read_csv(Sheet *sheet, const char *text, size_t size, GError **error)
{
    if (!memchr(text, '\n', size) && !memchr(text, '\r', size))
        return FAIL(error, ERROR_INVALID,
                    "the table is a single line, but CSV needs a header and then rows; with curl, use "
                    "--data-binary @FILE, since -d strips the line ends");
    CsvLayout layout = csv_layout_find(text, size);
    sheet->format = SHEET_CSV;
    sheet->separator = layout.separator;
    sheet->header_line = layout.header_line;
    CsvReader reader = {.sheet = sheet, .end = text + size, .line = layout.header_line};
    csv_init(&reader.parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&reader.parser, (unsigned char)layout.separator);
    csv_set_blk_size(&reader.parser, 1 << 16);
    read_lines(&reader, text + layout.header_offset, text + size);
    csv_free(&reader.parser);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error && sheet_check(sheet, error);
}
