/* What the numbers in a time column count. */
#include <stdlib.h>

#include "api/formats/roles.h"
#include "api/formats/time_cell.h"
#include "api/formats/time_column.h"
#include "api/formats/time_names.h"

/* A count of steps starts near 0. Numbers that start higher may be a spreadsheet's days, or anything. */
#define MOST_FIRST_STEP 1000
#define LEAST_FIRST_STEP (-1000000)
/* Numbers outside these are not taken for years under a name that would suit steps as well. */
#define FIRST_LIKELY_YEAR 1700
#define LAST_LIKELY_YEAR 2040
/* As seconds, 1653 or 2286; as milliseconds, months from 1970. */
#define LEAST_UNLIKELY_EPOCH INT64_C(10000000000)

const char *const time_unit_names[UNIT_NONE] = {"s", "ms", "us", "ns", "step", "digits", "serial"};

typedef struct {
    int64_t least, largest;  /* the lowest number, and the largest size */
    Cell first, small;       /* `small` is the first that is too small for an epoch, and not 0 */
    Cell by_unit[UNIT_STEP]; /* the first whose size suggests each unit */
    bool has_fraction;
    bool has_exact;  /* not all look rounded */
    bool are_packed; /* all are as long, and dates in digits, but for a few that will be refused */
} Sizes;

static Sizes measure(const Column *column)
{
    Sizes sizes = {.least = INT64_MAX};
    size_t packed = 0, others = 0;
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
        sizes.has_exact = sizes.has_exact || !time_cell_looks_rounded(cell);
        /* After a hundred, the share is known well enough. */
        if (others < packed + 100)
            ++*(stamp_from_digits(epoch.whole, &stamp) ? &packed : &others);
        Cell *example = size >= EPOCH_LEAST ? &sizes.by_unit[epoch_unit(size)] : &sizes.small;
        if (size && !example->text)
            *example = cell;
    }
    sizes.are_packed = packed > 3 * others && !sizes.has_fraction && sizes.largest / 10 < sizes.least;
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
    TimeName name = time_name_of(column);
    return name == NAMED_YEAR || name == NAMED_DATE || name == NAMED_PERIOD ||
           time_name_contains(column, WORDS("date", "year", "month", "hour", "period"));
}

/* Whether numbers of four digits are years. */
static bool are_years(Reading *reading, const Column *column, const Sizes *sizes)
{
    TimeName name = time_name_of(column);
    if (is_named_for_dates(column))
        return name != NAMED_HOUR;
    if (name != NAMED_TIME || sizes->least == sizes->largest || sizes->least < FIRST_LIKELY_YEAR ||
        sizes->largest > LAST_LIKELY_YEAR)
        return false;
    reading_warn(reading, "column \"%s\" is read as years; if it counts steps, state time_unit=step",
                 column->name);
    return true;
}

static bool is_unlikely_epoch(int64_t size, TimeUnit unit)
{
    for (; unit > UNIT_S; unit--)
        size /= 1000;
    return size >= LEAST_UNLIKELY_EPOCH;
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
            "%s could be an epoch or a date and time in digits; state time_unit=%s or time_unit=digits",
            cell_excerpt(sizes->first).text, time_unit_names[*unit]);
    if (known < UNIT_STEP && known != *unit)
        return READING_FAIL(reading, column, sizes->by_unit[*unit].row,
                            "%s looks like an epoch in %s, but this column has been in %s; state time_unit=",
                            cell_excerpt(sizes->by_unit[*unit]).text, time_unit_names[*unit],
                            time_unit_names[known]);
    if (known != *unit && is_unlikely_epoch(sizes->largest, *unit))
        return READING_FAIL(reading, column, sizes->by_unit[*unit].row,
                            "%s would lie centuries away as an epoch in %s; state time_unit= (a finer unit "
                            "puts it near 1970)",
                            cell_excerpt(sizes->by_unit[*unit]).text, time_unit_names[*unit]);
    if (!sizes->has_exact)
        return READING_FAIL(reading, column, sizes->first.row,
                            "%s has lost digits, as in a spreadsheet's display; export it in full, or state "
                            "time_unit=%s if it is exact",
                            cell_excerpt(sizes->first).text, time_unit_names[*unit]);
    return check_one_unit(reading, column, sizes, *unit);
}

static bool decide_small(Reading *reading, const Column *column, const Sizes *sizes, TimeUnit *unit)
{
    if ((*unit < UNIT_STEP && reading_recall(reading, column, "near_1970")) || *unit == UNIT_SERIAL ||
        (*unit == UNIT_PACKED && sizes->are_packed))
        return true;
    if (sizes->are_packed && (sizes->least > 9999 || are_years(reading, column, sizes))) {
        *unit = UNIT_PACKED;
        bool are_months = sizes->least > 9999 && sizes->least <= 999999;
        return !are_months || time_check_months(reading, column, sizes->first);
    }
    if (!reading->has_times && !sizes->has_fraction && sizes->least <= MOST_FIRST_STEP &&
        sizes->least >= LEAST_FIRST_STEP) {
        *unit = UNIT_STEP;
        return true;
    }
    return READING_FAIL(
        reading, column, sizes->first.row,
        "%s is too small for an epoch; write dates such as 2024-05-01, or state %s%s, or "
        "time_unit=s for seconds since 1970",
        cell_excerpt(sizes->first).text, reading->has_times ? "" : "time_unit=step if it counts steps, ",
        sizes->are_packed ? "time_unit=digits for years" : "time_unit=serial for a spreadsheet's days");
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
    if (*unit < UNIT_STEP && is_small)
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
