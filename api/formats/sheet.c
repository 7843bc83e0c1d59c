#include "api/formats/sheet.h"

#include <stdio.h>

#include "core/base/text_hash.h"

typedef struct {
    uint32_t row, line;
} Mark;

static void column_free(void *pointer)
{
    Column *column = pointer;
    g_free(column->name);
    output_clear(&column->cells);
    g_free(column);
}

Sheet *sheet_new(void)
{
    Sheet *sheet = g_new0(Sheet, 1);
    sheet->columns = g_ptr_array_new_with_free_func(column_free);
    sheet->by_name = g_hash_table_new(string_hash, g_str_equal);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    g_hash_table_unref(sheet->by_name);
    g_ptr_array_unref(sheet->columns);
    output_clear(&sheet->marks);
    g_free(sheet);
}

Column *sheet_add_column(Sheet *sheet, const char *name, size_t length, GError **error)
{
    Excerpt shown = cell_excerpt((Cell){.text = name, .length = length, .type = CELL_TEXT});
    if (sheet->columns->len == SHEET_MAX_COLUMNS)
        return FAIL_NULL(error, ERROR_TOO_LARGE, "a table may have at most %d columns; post it in parts",
                         SHEET_MAX_COLUMNS);
    if (length > SHEET_MAX_NAME)
        return FAIL_NULL(error, ERROR_INVALID, "the column name %s is longer than %d bytes; shorten it",
                         shown.text, SHEET_MAX_NAME);
    Column *column = g_new0(Column, 1);
    column->name = g_strndup(name, length);
    column->position = sheet->columns->len;
    g_ptr_array_add(sheet->columns, column);
    if (!g_hash_table_insert(sheet->by_name, column->name, column) && length)
        return FAIL_NULL(error, ERROR_INVALID, "two columns are named %s; rename one", shown.text);
    return column;
}

void sheet_end_row(Sheet *sheet, size_t line)
{
    if (line != sheet->last_line + 1)
        output_bytes(&sheet->marks, &(Mark){(uint32_t)sheet->rows, (uint32_t)line}, sizeof(Mark));
    sheet->last_line = line;
    sheet->rows++;
}

bool sheet_check(const Sheet *sheet, GError **error)
{
    bool failed = sheet->marks.failed || sheet->rows >= UINT32_MAX;
    for (size_t i = 0; i < sheet->columns->len; i++)
        failed |= sheet_column(sheet, i)->cells.failed;
    return !failed ||
           FAIL(error, ERROR_TOO_LARGE, "there is no room for a table this large; post it in parts");
}

size_t sheet_place(const Sheet *sheet, size_t row)
{
    const Mark *marks = (const Mark *)sheet->marks.data;
    for (size_t i = sheet->marks.length / sizeof *marks; sheet->format != SHEET_JSON && i-- > 0;)
        if (marks[i].row <= row)
            return marks[i].line + (row - marks[i].row);
    return row + 1;
}

const char *sheet_place_word(const Sheet *sheet)
{
    return sheet->format == SHEET_JSON ? "row" : "line";
}

void sheet_blame(const Sheet *sheet, const Column *column, size_t row, GError **error, const char *format,
                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *named = !column         ? g_strdup("")
                             : *column->name ? g_strdup_printf(", column \"%s\"", column->name)
                                             : g_strdup_printf(", column %zu", column->position + 1);
    g_set_error(error, FORECASTD_ERROR, ERROR_INVALID, "%s %zu%s: %s", sheet_place_word(sheet),
                sheet_place(sheet, row), named, cause);
}

bool cell_is_missing(Cell cell)
{
    static const char *const words[] = {"",    "NA",   "N/A", "#N/A", "<NA>", "null", "NaN",
                                        "NaT", "None", ".",   "\\N",  "..",   "#NV"};
    cell = cell_trim(cell);
    for (size_t i = 0; cell.type == CELL_TEXT && cell.length <= 4 && i < G_N_ELEMENTS(words); i++)
        if (strlen(words[i]) == cell.length && g_ascii_strncasecmp(cell.text, words[i], cell.length) == 0)
            return true;
    return false;
}

Cell column_first_value(const Column *column)
{
    Cell cell = column_first(column);
    while (cell.text && cell_is_missing(cell))
        cell_next(&cell);
    return cell.text ? cell_trim(cell) : (Cell){.text = "", .type = CELL_TEXT};
}

Cell sheet_unguard(const Sheet *sheet, Cell cell)
{
    if (sheet->format == SHEET_CSV && cell.length && cell.text[0] == '\'' &&
        output_formula_guards(cell.text, cell.length) > 0) {
        cell.text++;
        cell.length--;
    }
    return cell;
}

Excerpt cell_excerpt(Cell cell)
{
    Excerpt excerpt = {"a list"};
    if (cell.type == CELL_VECTOR)
        return excerpt;
    const char *end;
    g_utf8_validate_len(cell.text, MIN(cell.length, sizeof excerpt.text - sizeof "\"...\""), &end);
    snprintf(excerpt.text, sizeof excerpt.text, "\"%.*s%s\"", (int)(end - cell.text), cell.text,
             end < cell.text + cell.length ? "..." : "");
    for (char *at = excerpt.text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return excerpt;
}
