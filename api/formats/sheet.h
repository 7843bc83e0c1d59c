/* The cells of a table as text, column by column. Every format is read into a Sheet, so that columns are
 * recognised in one place and each is judged as a whole. It takes about as much memory as the text did. */
#pragma once

#include "api/formats/output.h"

#define SHEET_MAX_COLUMNS 200000
#define SHEET_MAX_NAME 1024
#define SHEET_MAX_SKIPPED 100

typedef enum {
    CELL_GAP,    /* private: rows without a cell */
    CELL_TEXT,   /* any CSV cell, or a JSON string */
    CELL_NUMBER, /* as JSON writes one */
    CELL_VECTOR, /* unaligned floats */
} CellType;

typedef struct {
    char *name;
    size_t position; /* from 0 */
    Output cells;    /* each is a varint of its length and type, then its bytes; empty ones are left out */
    size_t rows;     /* one past its last cell */
    bool is_taken;   /* it has been given a role */
} Column;

typedef enum { SHEET_CSV, SHEET_JSON, SHEET_NDJSON } SheetFormat;

typedef struct {
    bool is_timeless; /* set before it is filled: a row needs no time, so a line without a date may be one */
    SheetFormat format;
    char separator;     /* of CSV */
    size_t header_line; /* of CSV */
    /* Of CSV: the first lines under the header that are no rows, and the first that might have been one. */
    size_t skipped[SHEET_MAX_SKIPPED], skipped_count;
    size_t subheading_line, footer_line;
    GPtrArray *columns; /* of Column */
    GHashTable *by_name;
    size_t rows;
    Output marks;     /* the rows that do not stand on the line after the previous one */
    size_t last_line; /* of the newest row */
} Sheet;

Sheet *sheet_new(void);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* Fills an empty sheet from any format. `max_size` limits a gzipped body once it is decompressed. `charset`
 * is NULL for UTF-8. */
bool sheet_read_body(Sheet *sheet, const void *body, size_t size, size_t max_size, const char *charset,
                     GError **error);
/* Both take valid UTF-8 that has no NUL and is not blank. */
bool sheet_read_csv(Sheet *sheet, const char *text, size_t size, GError **error);
bool sheet_read_json(Sheet *sheet, const char *text, size_t size, GError **error);

/* Only the empty name may be repeated. */
Column *sheet_add_column(Sheet *sheet, const char *name, size_t length, GError **error);
/* Ends the row that has the number `rows`, which began on that line. */
void sheet_end_row(Sheet *sheet, size_t line);
/* Fails if memory ran out while the sheet was filled. */
bool sheet_check(const Sheet *sheet, GError **error);

static inline Column *sheet_column(const Sheet *sheet, size_t position)
{
    return sheet->columns->pdata[position];
}

/* The line of a row, or in JSON its number, from 1; and which of the two words applies. */
size_t sheet_place(const Sheet *sheet, size_t row);
const char *sheet_place_word(const Sheet *sheet);
/* Sets ERROR_INVALID, with the row's place and the column (which may be NULL) before the message. */
void sheet_blame(const Sheet *sheet, const Column *column, size_t row, GError **error, const char *format,
                 ...) G_GNUC_PRINTF(5, 6);
#define SHEET_FAIL(...) (sheet_blame(__VA_ARGS__), false)

static inline char *cell_put_header(char *at, size_t length, CellType type)
{
    size_t header = length << 2 | type;
    for (; header >= 128; header >>= 7)
        *at++ = (char)(header | 128);
    *at++ = (char)header;
    return at;
}

/* Most cells are so short that two moves which overlap cost less than a call. */
static inline void cell_copy(char *to, const char *from, size_t length)
{
    if (length >= 4 && length <= 8) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else {
        memcpy(to, from, length);
    }
}

/* Rows must ascend. */
static inline void column_add(Column *column, size_t row, CellType type, const void *bytes, size_t length)
{
    char *at = length ? output_reserve(&column->cells, length + 20) : NULL;
    if (!at)
        return;
    /* The processor follows only a few columns by itself. */
    __builtin_prefetch(at + 64, 1);
    if (row > column->rows)
        at = cell_put_header(at, row - column->rows, CELL_GAP);
    at = cell_put_header(at, length, type);
    cell_copy(at, bytes, length);
    column->cells.length = (size_t)(at - column->cells.data) + length;
    column->rows = row + 1;
}

/* A cell, and a cursor over those that follow it in its column. */
typedef struct {
    const char *text; /* not terminated; NULL after the last cell */
    size_t length;
    size_t row; /* SIZE_MAX after the last cell */
    CellType type;
    const char *end;
} Cell;

static inline void cell_next(Cell *cell)
{
    const char *at = cell->text + cell->length;
    for (cell->row++; at < cell->end; cell->row += cell->length) {
        size_t header = (unsigned char)*at & 127;
        for (int shift = 7; *at++ & 128; shift += 7)
            header |= (size_t)(*at & 127) << shift;
        cell->length = header >> 2;
        cell->type = header & 3;
        cell->text = at;
        if (cell->type != CELL_GAP)
            return;
    }
    *cell = (Cell){.row = SIZE_MAX};
}

/* `column` may be NULL. */
static inline Cell column_first(const Column *column)
{
    Cell cell = {.row = SIZE_MAX};
    if (column && column->cells.length) {
        cell.text = column->cells.data;
        cell.end = cell.text + column->cells.length;
        cell_next(&cell);
    }
    return cell;
}

/* Moves the cursor on to `row`, and gives that row's cell, which may be empty. */
static inline Cell cell_seek(Cell *cursor, size_t row)
{
    while (cursor->row < row)
        cell_next(cursor);
    return cursor->row == row ? *cursor : (Cell){.text = "", .row = row, .type = CELL_TEXT};
}

/* The result is no longer a cursor. */
static inline Cell cell_trim(Cell cell)
{
    for (; cell.type == CELL_TEXT && cell.length && g_ascii_isspace(cell.text[0]); cell.length--)
        cell.text++;
    while (cell.type == CELL_TEXT && cell.length && g_ascii_isspace(cell.text[cell.length - 1]))
        cell.length--;
    return cell;
}

static inline bool cell_equals(Cell a, Cell b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* A body's bytes, which `buffer` holds if it was gzipped. */
bool sheet_body_bytes(const void *body, size_t size, size_t max_size, Output *buffer, Cell *bytes,
                      GError **error);
/* A body as UTF-8 text that is not blank, without its byte order mark. `buffer` holds it if it was gzipped or
 * converted.
 */
bool sheet_body_text(const void *body, size_t size, size_t max_size, const char *charset, Output *buffer,
                     Cell *text, GError **error);

/* Whether it is empty, or a word such as NA or null. */
bool cell_is_missing(Cell cell);
/* The first cell that is not missing, trimmed; an empty one if there is none. */
Cell column_first_value(const Column *column);
/* The cell as a name or a text: without the apostrophe that output_csv_cell puts before a formula. */
Cell sheet_unguard(const Sheet *sheet, Cell cell);

/* The start of a cell in quotes, for a message. */
typedef struct {
    char text[64];
} Excerpt;
Excerpt cell_excerpt(Cell cell);
