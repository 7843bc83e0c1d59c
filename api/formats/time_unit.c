/* What the numbers in a time column count. */
#include <stdlib.h>

#include "api/formats/time_cell.h"
#include "api/formats/time_column.h"

/* A count of steps starts near 0. Numbers that start higher may be a spreadsheet's days, or anything. */
#define MOST_FIRST_STEP 1000

const char *const time_unit_names[UNIT_NONE] = {"s", "ms", "us", "ns", "step", "digits"};

typedef struct {
    int64_t least, largest;  /* the lowest number, and the largest size */
    Cell first, small;       /* `small` is the first that is too small for an epoch, and not 0 */
    Cell by_unit[UNIT_STEP]; /* the first whose size suggests each unit */
    bool has_fraction;
    bool are_packed; /* each is a date in digits, and all are as long */
} Sizes;

static Sizes measure(const Column *column)
{
    Sizes sizes = {.least = INT64_MAX, .are_packed = true};
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        Epoch epoch;
        Stamp stamp;
        if (!time_cell_epoch(cell_trim(cell), &epoch))
            continue;
        int64_t size = llabs(epoch.whole);
        if (!sizes.first.text)
            sizes.first = cell;
        sizes.least = MIN(sizes.least, epoch.whole);
        sizes.largest = MAX(sizes.largest, size);
        sizes.has_fraction |= epoch.millionths != 0;
        sizes.are_packed = sizes.are_packed && !epoch.millionths && time_cell_packed(epoch.whole, &stamp) &&
                           sizes.largest < 10 * sizes.least;
        Cell *example = size >= EPOCH_LEAST ? &sizes.by_unit[epoch_unit(size)] : &sizes.small;
        if (size && !example->text)
            *example = cell;
    }
    return sizes;
}

static TimeUnit unit_named(const char *name)
{
    TimeUnit unit = 0;
    while (unit < UNIT_NONE && g_strcmp0(name, time_unit_names[unit]) != 0)
        unit++;
    return unit;
}

static bool is_named_for_dates(const Column *column)
{
    g_autofree char *name = g_ascii_strdown(column->name, -1);
    return strstr(name, "date") || strstr(name, "year") || strstr(name, "month") || strstr(name, "hour") ||
           strstr(name, "period");
}

/* A number that would be an epoch in a coarser unit is one, unless the times really pass through 1970. */
static bool check_one_unit(const Reading *reading, const Column *column, const Sizes *sizes, TimeUnit unit)
{
    Cell odd = sizes->small;
    for (TimeUnit other = 0; other < unit; other++)
        odd = sizes->by_unit[other].text ? sizes->by_unit[other] : odd;
    if (!odd.text || sizes->least <= 0)
        return true;
    return READING_FAIL(
        reading, column, odd.row,
        "%s is far smaller than %s, and in the same unit would fall in the early 1970s; mend it, or "
        "state time_unit=%s",
        cell_excerpt(odd).text, cell_excerpt(sizes->by_unit[unit]).text, time_unit_names[unit]);
}

static bool decide_large(const Reading *reading, const Column *column, const Sizes *sizes, TimeUnit *unit)
{
    TimeUnit known = *unit;
    *unit = (TimeUnit)epoch_unit(sizes->largest);
    if (sizes->are_packed && (known == UNIT_PACKED || (known == UNIT_NONE && is_named_for_dates(column)))) {
        *unit = UNIT_PACKED;
        return true;
    }
    if (sizes->are_packed && known == UNIT_NONE)
        return READING_FAIL(
            reading, column, sizes->first.row,
            "%s could be an epoch or a date and time in digits; state time_unit=%s, or write it as "
            "2024-05-01 12:00",
            cell_excerpt(sizes->first).text, time_unit_names[*unit]);
    if (known < UNIT_STEP && known != *unit)
        return READING_FAIL(reading, column, sizes->by_unit[*unit].row,
                            "%s looks like an epoch in %s, but this column has been in %s; state time_unit=",
                            cell_excerpt(sizes->by_unit[*unit]).text, time_unit_names[*unit],
                            time_unit_names[known]);
    return check_one_unit(reading, column, sizes, *unit);
}

static bool decide_small(Reading *reading, const Column *column, const Sizes *sizes, TimeUnit *unit)
{
    if (*unit < UNIT_STEP && reading_recall(reading, column, "near_1970"))
        return true;
    if (sizes->are_packed && (*unit == UNIT_PACKED || sizes->least > 9999 || is_named_for_dates(column))) {
        *unit = UNIT_PACKED;
        return true;
    }
    if (!reading->has_times && !sizes->has_fraction && sizes->least <= MOST_FIRST_STEP) {
        *unit = UNIT_STEP;
        return true;
    }
    return READING_FAIL(reading, column, sizes->first.row,
                        "%s is too small for an epoch; write dates such as 2024-05-01, or state %s",
                        cell_excerpt(sizes->first).text,
                        reading->has_times
                            ? "time_unit=s if it is seconds since 1970"
                            : "time_unit=step if it counts steps, or time_unit=s for seconds since 1970");
}

bool time_unit_decide(Reading *reading, const Column *column, TimeUnit *unit)
{
    *unit = unit_named(reading_parameter(reading, "time_unit"));
    if (*unit == UNIT_NONE && reading->has_times && reading->snapshot->timeline.counts_steps)
        *unit = UNIT_STEP;
    if (*unit == UNIT_STEP)
        return true;
    Sizes sizes = measure(column);
    bool is_small = sizes.largest < EPOCH_LEAST;
    if (*unit != UNIT_NONE && is_small)
        reading_note(reading, column, "near_1970", "yes");
    if (*unit == UNIT_NONE) {
        *unit = unit_named(reading_recall(reading, column, "time_unit"));
        if (!(is_small ? decide_small(reading, column, &sizes, unit)
                       : decide_large(reading, column, &sizes, unit)))
            return false;
    }
    reading_note(reading, column, "time_unit", time_unit_names[*unit]);
    return true;
}
