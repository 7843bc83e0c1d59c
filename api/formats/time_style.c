/* What the dates of a column leave unsaid one by one: the order of day, month and year, and whether what
 * looks like a month is one. */
#include <math.h>

#include "api/formats/roles.h"
#include "api/formats/time_cell.h"
#include "api/formats/time_column.h"
#include "api/formats/time_names.h"

#define ORDERS (ORDER_YEAR_FIRST + 1)

const char *const date_order_names[] = {
    [ORDER_DAY_FIRST] = "dmy", [ORDER_MONTH_FIRST] = "mdy", [ORDER_YEAR_FIRST] = "ymd"};

/* The column as read in each order. */
typedef struct {
    bool fits[ORDERS];
    double path[ORDERS];  /* the distances from each row's time to the next, added up */
    Cell first;           /* that an order bears on */
    Cell unclear;         /* the first whose day and month could be swapped */
    Spelling spelling;    /* of `first` */
    bool could_be_yearly; /* with the year first, all begin or end the same month */
} Orders;

static bool could_be_yearly(int64_t time, int64_t previous)
{
    int64_t day = floor_divide(time, DAY);
    Date date = date_of_day(day);
    return (date.day == 1 || date_of_day(day + 1).day == 1) &&
           date.month == date_of_day(floor_divide(previous, DAY)).month;
}

/* Ends once only one order is left. A cell that fits none of those left is refused when it is read. */
static Orders try_orders(const Column *column, DateStyle style)
{
    Orders orders = {.fits = {false, true, true, true}, .could_be_yearly = true};
    int64_t previous[ORDERS] = {0};
    for (Cell next = column_first(column); next.text; cell_next(&next)) {
        Cell cell = cell_trim(next);
        Stamp stamps[ORDERS] = {0};
        Spelling spelling;
        bool fits[ORDERS] = {0};
        int count = 0;
        for (style.order = ORDER_DAY_FIRST; style.order < ORDERS; style.order++) {
            fits[style.order] =
                orders.fits[style.order] && time_cell_spelt(cell, style, &stamps[style.order], &spelling);
            count += fits[style.order];
        }
        if (count == 0 || (time_cell_spelt(cell, (DateStyle){0}, stamps, &spelling) && !spelling.short_year))
            continue;
        int64_t time = stamps[ORDER_YEAR_FIRST].value;
        orders.could_be_yearly = orders.could_be_yearly &&
                                 could_be_yearly(time, orders.first.text ? previous[ORDER_YEAR_FIRST] : time);
        for (DateOrder order = ORDER_DAY_FIRST; order < ORDERS; order++) {
            orders.fits[order] = fits[order];
            orders.path[order] +=
                orders.first.text ? fabs((double)(stamps[order].value - previous[order])) : 0;
            previous[order] = stamps[order].value;
        }
        if (!orders.first.text) {
            orders.first = cell;
            orders.spelling = spelling;
        }
        if (!orders.unclear.text && stamps[ORDER_DAY_FIRST].value != stamps[ORDER_MONTH_FIRST].value)
            orders.unclear = cell;
        if (count == 1)
            break;
    }
    return orders;
}

/* Nearly any 13/01/24 could begin with its year. That is rare, and is ruled out if it would make the times
 * jump about clearly more. With dots or the name of a month it is rarer still, and must be clearly better.
 * Years do jump more than days, so 20/01/01, 21/01/01 is doubted as well. */
static bool find_order(Reading *reading, const Column *column, DateStyle *style)
{
    Orders orders = try_orders(column, *style);
    bool by_day = orders.fits[ORDER_DAY_FIRST], by_month = orders.fits[ORDER_MONTH_FIRST];
    if (!orders.first.text)
        return true;
    style->order = by_day ? ORDER_DAY_FIRST : by_month ? ORDER_MONTH_FIRST : ORDER_YEAR_FIRST;
    if (by_day && by_month && orders.unclear.text && !orders.spelling.is_dotted)
        return READING_FAIL(
            reading, column, orders.unclear.row,
            "%s could have the day or the month first; state date_order=dmy or date_order=mdy%s",
            cell_excerpt(orders.unclear).text,
            orders.fits[ORDER_YEAR_FIRST] ? ", or date_order=ymd for the year" : "");
    bool is_customary = orders.spelling.is_dotted || orders.spelling.names_month;
    double other = orders.path[ORDER_YEAR_FIRST], own = orders.path[style->order];
    if ((by_day || by_month) && orders.fits[ORDER_YEAR_FIRST] &&
        ((orders.could_be_yearly && other > 0) || (is_customary ? 2 * other < own : other <= 1.1 * own)))
        return READING_FAIL(reading, column, orders.first.row,
                            "%s could have the year first or last; state date_order=ymd or date_order=%s",
                            cell_excerpt(orders.first).text, date_order_names[style->order]);
    if (!by_day || !by_month)
        reading_note(reading, column, "date_order", date_order_names[style->order]);
    return true;
}

/* How neighbouring rows differ, when they are read as months. */
typedef struct {
    bool any, within_year;
    bool could_span_years; /* as 2010-11 and 2011-12 could */
} MonthChanges;

static MonthChanges follow_months(const Column *column)
{
    MonthChanges changes = {.could_span_years = true};
    Date previous = {0};
    for (Cell cell = column_first(column); cell.text && !changes.within_year; cell_next(&cell)) {
        Stamp stamp;
        if (!time_cell_spelt(cell_trim(cell), (DateStyle){0}, &stamp, &(Spelling){0}))
            continue;
        Date date = date_of_day(floor_divide(stamp.value, DAY));
        changes.any |= previous.year && date_to_month(date) != date_to_month(previous);
        changes.within_year = date.year == previous.year && date.month != previous.month;
        changes.could_span_years &= date.month == (date.year + 1) % 100;
        previous = date;
    }
    return changes;
}

bool time_check_months(const Reading *reading, const Column *column, Cell first)
{
    TimeName name = time_name_of(column);
    if (name != NAMED_WEEK && name != NAMED_QUARTER &&
        !time_name_contains(column, WORDS("week", "quarter", "qtr")))
        return true;
    return READING_FAIL(reading, column, first.row,
                        "%s would be read as a month, against the column's name; write weeks as 2024-W05 and "
                        "quarters as 2024-Q2, or state %s if these are months",
                        cell_excerpt(first).text,
                        time_cell_is_date(first) ? "date_order=ymd" : "time_unit=digits");
}

static bool check_numbered_months(const Reading *reading, const Column *column, Cell first)
{
    MonthChanges changes = follow_months(column);
    if (changes.any && changes.could_span_years)
        return READING_FAIL(
            reading, column, first.row,
            "%s could be a month or a span of two years; write the first year alone, or state "
            "date_order=ymd if these are months",
            cell_excerpt(first).text);
    return time_check_months(reading, column, first);
}

/* Jul-20 is how spreadsheets write a month, but it may be a day without its year. */
static bool check_short_months(Reading *reading, const Column *column, Cell first)
{
    MonthChanges changes = follow_months(column);
    if (changes.within_year)
        reading_note(reading, column, "short_months", "yes");
    return reading_recall(reading, column, "short_months") ||
           (!changes.any && memchr(first.text, '-', first.length)) ||
           READING_FAIL(
               reading, column, first.row,
               "%s could end in a day or in a year; write the year in full, or state first_year= (as "
               "in first_year=1990) if it is one",
               cell_excerpt(first).text);
}

static bool has_letters(Cell cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (g_ascii_isalpha(cell.text[i]) || (unsigned char)cell.text[i] >= 128)
            return true;
    return false;
}

static bool read_settings(Reading *reading, const Column *column, DateStyle *style)
{
    const char *order = reading_setting(reading, column, "date_order");
    const char *year = reading_setting(reading, column, "first_year");
    int64_t first_year = 0;
    if (year && !g_ascii_string_to_signed(year, 10, 1, 9900, &first_year, NULL))
        return FAIL(reading->error, ERROR_INVALID, "first_year must be a year such as 1950");
    *style = (DateStyle){.first_year = (int)first_year};
    for (DateOrder named = ORDER_DAY_FIRST; named < ORDERS; named++)
        style->order = g_strcmp0(order, date_order_names[named]) == 0 ? named : style->order;
    return true;
}

bool time_style_decide(Reading *reading, const Column *column, DateStyle *style)
{
    Cell first = column_first_value(column);
    Stamp stamp;
    Spelling spelling;
    if (!read_settings(reading, column, style))
        return false;
    if (style->order)
        return true;
    if (!time_cell_spelt(first, *style, &stamp, &spelling) || (spelling.short_year && !spelling.lacks_day))
        return find_order(reading, column, style);
    if (spelling.lacks_day && !has_letters(first))
        return check_numbered_months(reading, column, first);
    return !spelling.lacks_day || !spelling.short_year || style->first_year || !spelling.names_month ||
           check_short_months(reading, column, first);
}
