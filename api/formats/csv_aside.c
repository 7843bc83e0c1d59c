#include "api/formats/csv_aside.h"

#include "api/formats/csv_line.h"
#include "api/formats/number_cell.h"
#include "api/formats/time_cell.h"

#define MOST_SUBHEADINGS 3
#define MOST_FOOTER_LINES 40
#define NO_DATES SIZE_MAX

static CsvLine take_line(const CsvPlace *place, const char **at)
{
    const char *start = *at, *stop = csv_line_stop(start, place->end);
    *at = csv_line_after(stop, place->end);
    return csv_line_split(start, stop, place->sheet->separator);
}

static size_t column_of_dates(const Sheet *sheet)
{
    for (size_t i = 0; !sheet->is_timeless && i < MIN(sheet->columns->len, CSV_LINE_CELLS); i++) {
        Cell first = column_first(sheet_column(sheet, i));
        if (first.text && time_cell_is_date(cell_trim(first)))
            return i;
    }
    return NO_DATES;
}

/* A row may begin with # too, as the item #12 does. */
bool csv_is_comment(const CsvPlace *place, const char *at)
{
    bool is_set_off = at + 1 == place->end || at[1] == '#' || g_ascii_isspace(at[1]);
    CsvLine line = take_line(place, &at);
    if (line.count == 1 && !line.has_open_quote)
        return place->needed > 1 && (is_set_off || !g_ascii_isdigit(line.cells[0].text[1]));
    if (!is_set_off || line.cells[0].length == 1)
        return is_set_off && line.filled == 1;
    bool is_dated = place->sheet->rows ? column_of_dates(place->sheet) == 0
                                       : time_cell_is_date(take_line(place, &at).cells[0]);
    return is_dated || (line.has_open_quote ? line.count == 1
                                            : line.count < place->needed || line.filled > place->needed);
}

bool csv_is_subheading(const CsvPlace *place, const char *at)
{
    CsvLine line = take_line(place, &at), row = line;
    if (place->sheet->is_timeless || line.figures || line.has_open_quote)
        return false;
    for (size_t i = 0; i < MOST_SUBHEADINGS && !row.figures && !row.has_open_quote; i++)
        row = take_line(place, &at);
    bool has_date = false, has_number = false;
    for (size_t i = 0; i < CSV_LINE_CELLS; i++) {
        has_date |= time_cell_is_date(row.cells[i]);
        has_number |=
            (line.filled == 1 || !cell_is_missing(line.cells[i])) && number_cell_reads(row.cells[i]);
    }
    return has_date && has_number;
}

bool csv_names_total(Cell cell)
{
    static const char *const words[] = {
        "total",  "totals", "grand total",    "sum",           "summe",         "gesamt",
        "totale", "totaal", "summa",          "suma",          "итого",         "合计",
        "合計",   "합계",   "gesamtergebnis", "total général", "total general", NULL};
    g_autofree char *word = g_utf8_strdown(cell.text, (gssize)MIN(cell.length, SHEET_MAX_NAME * 64UL));
    return g_strv_contains(words, g_strchomp(g_strdelimit(word, ":", ' ')));
}

static bool has_word(Cell cell)
{
    for (size_t i = 0, run = 0; i < cell.length; i++) {
        run = g_ascii_isalpha(cell.text[i]) || cell.text[i] & 0x80 ? run + 1 : 0;
        if (run == 3)
            return true;
    }
    return false;
}

static bool is_note(const CsvPlace *place, const CsvLine *line, size_t dates, bool stands_apart)
{
    Cell first = line->cells[0];
    if (line->has_open_quote || (dates != NO_DATES && time_cell_is_date(line->cells[dates])))
        return false;
    if (dates != NO_DATES && (csv_names_total(first) || csv_names_total(line->cells[dates])))
        return !csv_cell_is_figure(line->cells[dates]);
    bool is_short = line->count < place->needed, is_alone = line->filled == 1 && first.length;
    if (is_short && is_alone && strchr("#(*`-=+", first.text[0]))
        return !csv_cell_is_figure(first) &&
               (first.length == 1 || !g_ascii_isalnum(first.text[1]) || *first.text == '(');
    if (!has_word(first))
        return false;
    bool is_labelled = memmem(first.text, first.length, ": ", 2);
    if (dates == 0)
        return is_alone || (stands_apart && (is_labelled || is_short)) || (is_labelled && !line->figures);
    return (is_short || (is_alone && dates != NO_DATES)) && (stands_apart || (is_alone && is_labelled));
}

bool csv_may_have_footer(const CsvPlace *place, const char *at)
{
    const char *last = place->end;
    while (last > at && (g_ascii_isspace(last[-1]) || last[-1] == place->sheet->separator || last[-1] == '"'))
        last--;
    while (last > at && last[-1] != '\n' && last[-1] != '\r')
        last--;
    return csv_is_footer(place, last, true);
}

bool csv_is_footer(const CsvPlace *place, const char *at, bool stands_apart)
{
    size_t dates = column_of_dates(place->sheet);
    for (size_t notes = 0; at < place->end && notes < MOST_FOOTER_LINES;) {
        CsvLine line = take_line(place, &at);
        if (line.filled && !is_note(place, &line, dates, stands_apart))
            return false;
        stands_apart |= !line.filled;
        notes += line.filled > 0;
    }
    return at == place->end;
}
