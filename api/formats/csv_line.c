#include "api/formats/csv_line.h"

#include "api/formats/number_cell.h"
#include "api/formats/time_cell.h"

bool csv_cell_is_figure(Cell cell)
{
    return cell.length &&
           (g_ascii_isdigit(cell.text[0]) || number_cell_reads(cell) || time_cell_is_date(cell));
}

static void add_cell(CsvLine *line, const char *at, const char *end)
{
    Cell cell = cell_trim((Cell){.text = at, .length = (size_t)(end - at), .type = CELL_TEXT});
    if (cell.length >= 2 && cell.text[0] == '"' && cell.text[cell.length - 1] == '"')
        cell = cell_trim((Cell){.text = cell.text + 1, .length = cell.length - 2, .type = CELL_TEXT});
    line->filled += cell.length > 0;
    if (line->count < CSV_LINE_CELLS) {
        line->cells[line->count] = cell;
        line->figures += csv_cell_is_figure(cell);
    }
    line->count++;
}

CsvLine csv_line_split(const char *at, const char *end, char separator)
{
    CsvLine line = {0};
    for (size_t i = 0; i < CSV_LINE_CELLS; i++)
        line.cells[i] = (Cell){.text = "", .type = CELL_TEXT};
    const char *start = at;
    for (; at < end; at++) {
        line.has_open_quote ^= *at == '"';
        if (*at == separator && !line.has_open_quote) {
            add_cell(&line, start, at);
            start = at + 1;
        }
    }
    add_cell(&line, start, end);
    return line;
}

const char *csv_line_stop(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

const char *csv_line_after(const char *stop, const char *end)
{
    return stop == end ? end : stop + 1 + (*stop == '\r' && stop + 1 < end && stop[1] == '\n');
}
