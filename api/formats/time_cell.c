#include "api/formats/time_cell.h"

#include <math.h>
#include <stdlib.h>

#include "api/formats/decimal.h"

#define MOST_ROUNDED_DIGITS 7

bool time_cell_spelt(Cell cell, DateStyle style, Stamp *stamp, Spelling *spelling)
{
    return cell.type == CELL_TEXT && spelling_parse(cell.text, cell.length, style, stamp, spelling);
}

bool time_cell_find_spelling(Cell cell, Spelling *spelling)
{
    Stamp stamp;
    for (DateOrder order = ORDER_DAY_FIRST; order <= ORDER_YEAR_FIRST; order++)
        if (time_cell_spelt(cell, (DateStyle){.order = order}, &stamp, spelling))
            return true;
    return false;
}

bool time_cell_is_date(Cell cell)
{
    return time_cell_find_spelling(cell, &(Spelling){0});
}

bool time_cell_is_digits(Cell cell, size_t least, size_t most)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!g_ascii_isdigit(cell.text[i]))
            return false;
    return cell.length >= least && cell.length <= most;
}

/* With an exponent, a plus sign or a decimal comma. A long double holds every count of nanoseconds. */
static bool parse_real_epoch(Cell cell, Epoch *epoch)
{
    char text[SPELLING_LONGEST];
    double rough;
    if (cell.length >= sizeof text)
        return false;
    *(char *)mempcpy(text, cell.text, cell.length) = '\0';
    char *comma = strchr(text, ',');
    /* The comma of 1,000 may group digits. */
    if (comma && (comma - text > 4 || strpbrk(text, "eE")))
        *comma = '.';
    if (!decimal_parse(text, cell.length, &rough) || !(fabs(rough) < 0x1p63))
        return false;
    long double whole, fraction = modfl(strtold(text, NULL), &whole);
    *epoch = (Epoch){(int64_t)whole, (int32_t)roundl(fraction * 1e6L)};
    return true;
}

bool time_cell_epoch(Cell cell, Epoch *epoch)
{
    return cell.type != CELL_VECTOR &&
           (epoch_parse(cell.text, cell.length, epoch) || parse_real_epoch(cell, epoch));
}

bool time_cell_looks_rounded(Cell cell)
{
    size_t digits = 0;
    for (size_t i = 0; cell.type == CELL_TEXT && i < cell.length; i++) {
        if (g_ascii_tolower(cell.text[i]) == 'e')
            return digits <= MOST_ROUNDED_DIGITS;
        digits += g_ascii_isdigit(cell.text[i]);
    }
    return false;
}
