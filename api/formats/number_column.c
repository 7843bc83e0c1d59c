#include "api/formats/number_column.h"

#include <math.h>

#include "api/formats/decimal.h"
#include "api/formats/number_cell.h"
#include "api/formats/number_unit.h"
#include "core/base/simd.h"

#define MOST_STATUS_WORDS 3

/* What a column's cells say of its decimal sign. */
typedef struct {
    char sign;    /* of the first cell that reads in only one way; 0 if none does */
    Cell unclear; /* the first that reads in two ways, such as 1,234 */
} Evidence;

static Evidence weigh(const Column *column)
{
    Evidence evidence = {0};
    for (Cell next = column_first(column); next.text && !evidence.sign; cell_next(&next)) {
        Cell cell = cell_trim(next);
        if (cell.type != CELL_TEXT ||
            (!memchr(cell.text, '.', cell.length) && !memchr(cell.text, ',', cell.length)))
            continue;
        double pointed, with_comma;
        bool by_point = number_cell_parse(cell, '.', &pointed),
             by_comma = number_cell_parse(cell, ',', &with_comma);
        if (by_point != by_comma)
            evidence.sign = by_point ? '.' : ',';
        else if (by_point && pointed != with_comma && !evidence.unclear.text)
            evidence.unclear = cell;
    }
    return evidence;
}

/* The bytes between cells may be commas too, which only costs time. */
static bool may_hold_comma(const Column *column)
{
    return column->cells.length && memchr(column->cells.data, ',', column->cells.length);
}

void number_columns_survey(Reading *reading, const GPtrArray *columns)
{
    bool matters = reading->sheet->separator == ';' || reading->has_dotted_dates, point = false,
         comma = false;
    for (size_t i = 0; i < columns->len; i++)
        matters = matters || may_hold_comma(columns->pdata[i]);
    for (size_t i = 0; matters && i < columns->len; i++) {
        char sign = number_cell_resembles(column_first_value(columns->pdata[i]))
                        ? weigh(columns->pdata[i]).sign
                        : '\0';
        point |= sign == '.';
        comma |= sign == ',';
    }
    reading->decimal_sign = point == comma ? '\0' : point ? '.' : ',';
}

static char sign_named(const char *name)
{
    return !name ? '\0' : strcmp(name, ",") == 0 || strcmp(name, "comma") == 0 ? ',' : '.';
}

static bool holds_money(const Column *column)
{
    Amount amount;
    Cell first = column_first_value(column);
    return first.type == CELL_TEXT && amount_split(first, &amount) && amount.unit.length &&
           !amount_unit_is_percent(amount.unit);
}

/* Gives 0 if the cells leave it open; `unclear` is then one that does. */
static char choose_sign(Reading *reading, const Column *column, Cell *unclear)
{
    char known = sign_named(reading_setting(reading, column, "decimal")),
         separator = reading->sheet->separator;
    if (reading_parameter(reading, "decimal"))
        return known;
    /* Where commas are decimal, cells are set off by semicolons, and 1.234 is over a thousand. So may 1.234 €
     * be anywhere, or 1.234 between tabs beside 31.05.2024. */
    bool expects_point = separator != ';' &&
                         !(separator == '\t' && reading->has_dotted_dates && reading->decimal_sign != '.') &&
                         known != ',' && reading->decimal_sign != ',' && !holds_money(column);
    if (expects_point && !may_hold_comma(column))
        return '.';
    Evidence evidence = weigh(column);
    *unclear = evidence.unclear;
    if (!evidence.sign && !unclear->text)
        return '.';
    char sign = evidence.sign ? evidence.sign : reading->decimal_sign;
    bool has_comma = !sign && memchr(unclear->text, ',', unclear->length);
    if (!sign && !has_comma && expects_point)
        return '.';
    /* A remembered comma may be another program's habit, if this one writes points between commas. */
    if (!sign && (known == '.' || has_comma || separator == ';' || separator == '\t'))
        return known;
    if (sign)
        reading_note(reading, column, "decimal", (char[]){sign, '\0'});
    return sign;
}

bool number_column_is_sentinel(const char *sentinels, Cell cell)
{
    for (const char *at = sentinels; at && *at;) {
        size_t length = strcspn(at, ",");
        if (length == cell.length && memcmp(at, cell.text, length) == 0)
            return true;
        at += length + (at[length] == ',');
    }
    return false;
}

static void drop_sentinels(const char *sentinels, double *values, size_t count)
{
    for (const char *at = sentinels; *at;) {
        size_t length = strcspn(at, ",");
        double sentinel;
        for (size_t i = decimal_parse(at, length, &sentinel) ? 0 : count; i < count; i++)
            values[i] = values[i] == sentinel ? NAN : values[i];
        at += length + (at[length] == ',');
    }
}

/* A customary stand-in for a missing value, which recurs and lies well apart from all other values. */
static void suspect_sentinel(Reading *reading, const Column *column, const double *values, double extreme)
{
    static const double customary[] = {-99,     -99.9, -99.99, -200,  -999, -999.9,
                                       -999.99, -9999, -99999, 999.9, 9999, 99999};
    bool is_customary = false;
    for (size_t i = 0; i < G_N_ELEMENTS(customary); i++)
        is_customary |= extreme == customary[i];
    size_t count = 0, near = 0, others = 0;
    for (size_t row = 0; is_customary && row < reading->sheet->rows; row++) {
        count += values[row] == extreme;
        near += fabs(values[row] - extreme) < fabs(extreme) / 4;
        others += !isnan(values[row]) && values[row] != extreme;
    }
    if (count && near == count && others >= 3)
        reading_warn(
            reading,
            "column \"%s\" has %g in %zu of its rows, far from its other values; if that stands for a "
            "missing value, post again with missing=%g, after deleting any such points that were stored",
            column->name, extreme, count, extreme);
}

/* Numbers among a few recurring words, such as OFF, are readings however seldom they come. */
static bool is_text(const Column *column, double least_share)
{
    Cell words[MOST_STATUS_WORDS + 1];
    size_t count = 0, numbers = 0, resembling = 0, word_count = 0;
    for (Cell next = column_first(column); next.text; cell_next(&next)) {
        Cell cell = cell_trim(next);
        if (cell_is_missing(cell))
            continue;
        bool is_number = number_cell_reads(cell);
        count++;
        numbers += is_number;
        resembling += is_number || number_cell_resembles(cell);
        bool is_new = !is_number && word_count <= MOST_STATUS_WORDS;
        for (size_t i = 0; is_new && i < word_count; i++)
            is_new = !cell_equals(cell, words[i]);
        if (is_new)
            words[word_count++] = cell;
        size_t left = column->rows - next.row - 1;
        if (word_count > MOST_STATUS_WORDS &&
            (double)(resembling + left) < least_share * (double)(count + left))
            return true;
    }
    return (double)resembling < least_share * (double)count && (!numbers || word_count > MOST_STATUS_WORDS);
}

static ColumnContent refuse_cell(const Reading *reading, const Column *column, Cell cell, char sign)
{
    double value;
    const char *cause =
        "is not a number; mend it, name it as missing=, or leave the column out with columns=";
    if (number_cell_parse(cell, sign, &value))
        cause = "is too large for a 64-bit float; mend it";
    else if (number_cell_parse(cell, sign == '.' ? ',' : '.', &value))
        cause =
            sign == '.'
                ? "is not a number with a decimal point, as this column's are; mend it, or state decimal=,"
                : "is not a number with a decimal comma, as this column's are; mend it, or state decimal=.";
    else if (cell.type == CELL_TEXT && number_cell_resembles(cell))
        cause =
            "is not a plain, finite number; write it without a unit or other symbol, name it as missing=, or "
            "leave the "
            "column out with columns=";
    sheet_blame(reading->sheet, column, cell.row, reading->error, "%s %s", cell_excerpt(cell).text, cause);
    return COLUMN_REFUSED;
}

/* The percent or currency sign of a column. */
typedef struct {
    Cell unit, marked; /* the first, and its cell */
    Cell other;        /* the first cell with another */
} Units;

static bool read_spelt(Cell cell, char sign, double *value, Units *units)
{
    Cell unit;
    if (!number_cell_read(cell, sign, value, &unit))
        return false;
    if (unit.length && !units->unit.length)
        *units = (Units){.unit = unit, .marked = cell};
    else if (unit.length && !units->other.text && !cell_equals(unit, units->unit))
        units->other = cell;
    return true;
}

/* Beside 12%, 0.5 may mean 0.5% or 50%. Zero is the same either way. */
static Cell first_without_unit(const Column *column, char sign, const double *values)
{
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        double value;
        Cell unit;
        if (fabs(values[cell.row]) > 0 && number_cell_read(cell_trim(cell), sign, &value, &unit) &&
            !unit.length)
            return cell;
    }
    return (Cell){0};
}

/* Money may come with its sign or without. A share may not, since 0.5 after 12% may mean 0.5% or 50%. */
static bool check_same_unit(Reading *reading, const Column *column, Cell cell, const char *unit)
{
    const char *before = reading_recall(reading, column, "unit");
    if (!before &&
        (reading_recalls(reading, column, "as", "number") || reading_recalls(reading, column, "as", "item")))
        before = "";
    bool differs = before && strcmp(before, unit) != 0;
    if (differs && !(*before && *unit))
        differs = amount_unit_is_percent((Cell){.text = *unit ? unit : before, .length = 1});
    return g_strcmp0(reading_setting(reading, column, "units"), "any") == 0 || !differs ||
           READING_FAIL(
               reading, column, cell.row,
               "%s is not in %s, as this column was before, and nothing is converted (12%% reads as 12); "
               "write it in that unit, or state units=any to store the numbers as they stand",
               cell_excerpt(cell).text, *before ? before : "plain numbers");
}

static bool settle_no_unit(Reading *reading, const Column *column, char sign, const double *values)
{
    Cell first = first_without_unit(column, sign, values);
    return !first.text || check_same_unit(reading, column, first, "");
}

static bool settle_unit(Reading *reading, const Column *column, const Units *units, char sign,
                        const double *values)
{
    bool is_percent = amount_unit_is_percent(units->unit);
    Cell other = !units->other.text && is_percent ? first_without_unit(column, sign, values) : units->other;
    if (other.text)
        return READING_FAIL(
            reading, column, other.row,
            "%s is not in the unit of %s on %s %zu; write the whole column in one unit, or leave "
            "it out with columns=",
            cell_excerpt(other).text, cell_excerpt(units->marked).text, sheet_place_word(reading->sheet),
            sheet_place(reading->sheet, units->marked.row));
    g_autofree char *unit = g_strndup(units->unit.text, units->unit.length);
    if (!check_same_unit(reading, column, units->marked, unit))
        return false;
    reading_note(reading, column, "unit", unit);
    g_autofree char *example = g_strndup(units->marked.text, units->marked.length);
    double value;
    number_cell_parse(units->marked, sign, &value);
    reading_describe(reading, "units", column,
                     json_pack("{ss ss sf}", "stripped", unit, "example", example, "reads_as", value));
    return true;
}

/* Reads the plain numbers that fill the first rows, as mostly they do all. Gives the cell after them. */
static Cell read_plain(const Column *column, double *values, size_t *count)
{
    Cell cell = column_first(column);
    size_t row = 0;
    for (; cell.row == row && cell.type != CELL_VECTOR &&
           decimal_parse(cell.text, cell.length, &values[row]) && isfinite(values[row]);
         row++)
        cell_next(&cell);
    *count = row;
    return cell;
}

typedef struct {
    double least, most;
} Range;

/* It passes over NaN. */
VECTORISED static Range range_of(const double *values, size_t count)
{
    double least = INFINITY, most = -INFINITY;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    return (Range){least, most};
}

ColumnContent number_column_read(Reading *reading, const Column *column, double least_share, double *values)
{
    Cell unclear = {0};
    Units units = {0};
    const char *sentinels = reading_setting(reading, column, "missing");
    char chosen = choose_sign(reading, column, &unclear), sign = chosen ? chosen : '.';
    size_t plain = 0;
    Cell cell = sign == '.' ? read_plain(column, values, &plain) : column_first(column);
    for (size_t row = plain; row < reading->sheet->rows; row++)
        values[row] = NAN;
    for (; cell.text; cell_next(&cell)) {
        double value;
        bool is_plain =
            sign == '.' && cell.type != CELL_VECTOR && decimal_parse(cell.text, cell.length, &value);
        if ((is_plain || read_spelt(cell_trim(cell), sign, &value, &units)) && isfinite(value)) {
            values[cell.row] = value;
        } else if (!cell_is_missing(cell) && !number_column_is_sentinel(sentinels, cell_trim(cell))) {
            return is_text(column, least_share) ? COLUMN_TEXT
                                                : refuse_cell(reading, column, cell_trim(cell), sign);
        }
    }
    if (!chosen) {
        sheet_blame(reading->sheet, column, unclear.row, reading->error,
                    "%s could have decimals or thousands; state decimal=. or decimal=,",
                    cell_excerpt(unclear).text);
        return COLUMN_REFUSED;
    }
    if (sign == ',')
        reading_report(reading, "decimal", ",");
    Range range = range_of(values, reading->sheet->rows);
    if (sentinels)
        drop_sentinels(sentinels, values, reading->sheet->rows);
    if (!(units.unit.length ? settle_unit(reading, column, &units, sign, values)
                            : settle_no_unit(reading, column, sign, values)))
        return COLUMN_REFUSED;
    suspect_sentinel(reading, column, values, range.least);
    if (range.most > range.least)
        suspect_sentinel(reading, column, values, range.most);
    return range.least <= range.most ? COLUMN_NUMBERS : COLUMN_EMPTY;
}
