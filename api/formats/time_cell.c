#include "api/formats/time_cell.h"

#include <math.h>

#include "api/formats/decimal.h"

#define LONGEST_STAMP 64

/* Rewrites the date with its year first. */
static bool parse_year_last(Cell cell, DateOrder order, Stamp *stamp)
{
    char text[LONGEST_STAMP], swapped[LONGEST_STAMP];
    if (cell.length >= sizeof text)
        return false;
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';
    const char *parts[3], *at = text;
    size_t lengths[3];
    for (size_t i = 0; i < 3; i++) {
        parts[i] = at;
        lengths[i] = strspn(at, "0123456789");
        at += lengths[i];
        if (i == 2 ? lengths[i] != 4 : !lengths[i] || lengths[i] > 2 || !*at || !strchr("/.-", *at++))
            return false;
    }
    size_t day = order == ORDER_MONTH_FIRST, month = !day;
    char *end = mempcpy(swapped, parts[2], 4);
    *end++ = '-';
    end = mempcpy(end, parts[month], lengths[month]);
    *end++ = '-';
    end = stpcpy(mempcpy(end, parts[day], lengths[day]), at + (*at == ','));
    return stamp_parse(swapped, (size_t)(end - swapped), stamp);
}

bool time_cell_stamp(Cell cell, DateOrder order, Stamp *stamp)
{
    return cell.type == CELL_TEXT &&
           (stamp_parse(cell.text, cell.length, stamp) || (order && parse_year_last(cell, order, stamp)));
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
    *stamp = (Stamp){count > 2 ? STAMP_LOCAL : STAMP_DATE,
                     date_to_day(date) * DAY + parts[2] * HOUR + parts[3] * MINUTE + parts[4] * SECOND};
    return true;
}
