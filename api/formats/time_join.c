/* Writes the cells of several columns as one time: a year and its parts, or a date; then a time of day, or an
 * hour, a minute and a second. */
#include <stdlib.h>

#include "api/formats/time_cell.h"
#include "api/formats/time_column.h"
#include "api/formats/time_names.h"

typedef struct {
    Cell cursor;
    const char *before;        /* the separator */
    const char *before_digits; /* that of a number, which may need a letter to say what it counts */
    size_t width;              /* to which a number is filled with zeros */
} Piece;

static size_t longest_number(const Column *column)
{
    size_t longest = 0;
    for (Cell cell = column_first(column); cell.text; cell_next(&cell))
        if (time_cell_is_digits(cell_trim(cell), 1, 6))
            longest = MAX(longest, cell_trim(cell).length);
    return longest;
}

static int compare_names(const void *left, const void *right)
{
    return (int)time_name_of(*(Column *const *)left) - (int)time_name_of(*(Column *const *)right);
}

/* Returns how many there are. */
static size_t plan_pieces(Joined joined, Piece *pieces)
{
    bool are_parts = true;
    for (size_t i = 0; i < joined.count; i++)
        are_parts &= time_name_of(joined.columns[i]) <= NAMED_SECOND;
    if (are_parts)
        qsort((void *)joined.columns, joined.count, sizeof(Column *), compare_names);
    size_t date_pieces = time_cell_is_digits(column_first_value(joined.columns[0]), 4, 4) ? 3 : 1;
    for (size_t i = 0; i < joined.count; i++) {
        TimeName name = time_name_of(joined.columns[i]);
        /* An hour must not be taken for the day that is missing. */
        date_pieces = i && name == NAMED_HOUR ? MIN(date_pieces, i) : date_pieces;
        const char *before = i == 0 ? "" : i < date_pieces ? "-" : i == date_pieces ? " " : ":";
        pieces[i] = (Piece){column_first(joined.columns[i]), before, before, 2};
        if (i == 1 && date_pieces > 1 && (name == NAMED_QUARTER || name == NAMED_WEEK))
            pieces[i].before_digits = name == NAMED_WEEK ? "-W" : "-Q";
        /* In a column with 1830, 30 is half past midnight. */
        if (i == date_pieces)
            pieces[i].width = MAX(2, (longest_number(joined.columns[i]) + 1) / 2 * 2);
    }
    return joined.count;
}

static void join_row(Output *text, Piece *pieces, size_t count, size_t row)
{
    text->length = 0;
    for (size_t i = 0; i < count; i++) {
        Piece *piece = &pieces[i];
        Cell part = cell_trim(cell_seek(&piece->cursor, row));
        bool is_number = time_cell_is_digits(part, 1, SIZE_MAX);
        if (text->length || part.length)
            output_text(text, is_number ? piece->before_digits : *piece->before == ':' ? " " : piece->before);
        for (size_t width = part.length; is_number && width < piece->width; width++)
            output_char(text, '0');
        output_text(text, part.type == CELL_VECTOR || (!part.length && text->length) ? "?" : "");
        output_bytes(text, part.text, part.type == CELL_VECTOR ? 0 : part.length);
    }
}

bool time_columns_join(const Reading *reading, const Joined *joined, Column *whole)
{
    Piece pieces[READING_MAX_JOINED];
    g_auto(Output) text = {0};
    size_t count = plan_pieces(*joined, pieces);
    for (size_t row = 0; row < reading->sheet->rows; row++) {
        join_row(&text, pieces, count, row);
        column_add(whole, row, CELL_TEXT, text.data, text.length);
    }
    return (!text.failed && !whole->cells.failed) ||
           FAIL(reading->error, ERROR_TOO_LARGE, "there is no room for a table this large; post it in parts");
}
