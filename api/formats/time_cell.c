#include "api/formats/time_cell.h"

#include <math.h>
#include <stdio.h>

#include "api/formats/decimal.h"

#define LONGEST_STAMP 64

/* A day, a month or a year. */
typedef struct {
    int value;
    size_t digits; /* 0 for the name of a month */
} Part;

static bool take_part(const char **at, Part *part)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *part = (Part){0};
    for (; g_ascii_isdigit(**at) && part->digits <= 4; part->digits++)
        part->value = part->value * 10 + (*(*at)++ - '0');
    size_t letters = 0;
    while (!part->digits && g_ascii_isalpha((*at)[letters]))
        letters++;
    for (int i = 0; letters >= 3 && i < 12; i++)
        part->value = g_ascii_strncasecmp(*at, months[i], letters) == 0 ? i + 1 : part->value;
    *at += letters;
    return part->value > 0;
}

/* Rewrites the date with its year first. */
static bool parse_year_last(Cell cell, DateOrder order, Stamp *stamp)
{
    char text[LONGEST_STAMP], swapped[2 * LONGEST_STAMP];
    if (cell.length >= sizeof text)
        return false;
    *(char *)mempcpy(text, cell.text, cell.length) = '\0';
    const char *at = text;
    Part parts[3];
    for (size_t i = 0; i < 3; i++) {
        at += i ? strspn(at, "/.-, ") : 0;
        if (!take_part(&at, &parts[i]) || (i == 2 ? parts[i].digits != 4 : parts[i].digits > 2))
            return false;
    }
    /* 1,2 2024 and 1 2 2024 are no dates, but Jan 2, 2024 is. */
    bool is_named = !parts[0].digits != !parts[1].digits;
    if (!is_named && (!order || !parts[0].digits || strcspn(text, ", ") < (size_t)(at - text)))
        return false;
    size_t month = is_named ? parts[0].digits > 0 : order == ORDER_DAY_FIRST;
    int length = snprintf(swapped, sizeof swapped, "%04d-%d-%d%s", parts[2].value, parts[month].value,
                          parts[!month].value, at + (*at == ','));
    return stamp_parse(swapped, (size_t)length, stamp);
}

bool time_cell_stamp(Cell cell, DateOrder order, Stamp *stamp)
{
    return cell.type == CELL_TEXT &&
           (stamp_parse(cell.text, cell.length, stamp) || parse_year_last(cell, order, stamp));
}

bool time_cell_is_date(Cell cell)
{
    Stamp stamp;
    return time_cell_stamp(cell, ORDER_DAY_FIRST, &stamp) || time_cell_stamp(cell, ORDER_MONTH_FIRST, &stamp);
}

bool time_cell_epoch(Cell cell, Epoch *epoch)
{
    if (cell.type == CELL_VECTOR)
        return false;
    if (epoch_parse(cell.text, cell.length, epoch))
        return true;
    /* Programs write 1.7145648e9 for a double. A spreadsheet writes 1.71456E+12, having lost the other
     * digits. */
    double value, whole;
    if ((cell.type != CELL_NUMBER && cell.length < strlen("1.714564800e9")) ||
        !decimal_parse(cell.text, cell.length, &value) || !(fabs(value) < 0x1p63))
        return false;
    double millionths = round(modf(value, &whole) * 1e6);
    *epoch = (Epoch){(int64_t)whole, (int32_t)millionths};
    return true;
}

bool time_cell_packed(int64_t number, Stamp *stamp)
{
    /* Month, day, hour, minute, second. */
    int parts[5] = {1, 1}, count = 0;
    for (int64_t rest = number; rest > 9999; rest /= 100)
        count++;
    if (count > 5)
        return false;
    for (int i = count - 1; i >= 0; i--, number /= 100)
        parts[i] = (int)(number % 100);
    Date date = {(int)MAX(number, 0), parts[0], parts[1]};
    if (date.year < (count > 2 ? 1950 : 1600) || date.year > 2200 || !date_is_valid(date) || parts[2] > 23 ||
        parts[3] > 59 || parts[4] > 59)
        return false;
    *stamp =
        (Stamp){count > 2 ? STAMP_LOCAL : STAMP_DATE,
                .value = date_to_day(date) * DAY + parts[2] * HOUR + parts[3] * MINUTE + parts[4] * SECOND};
    return true;
}
