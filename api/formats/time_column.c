#include "api/formats/time_column.h"

#include <stdlib.h>

#include "api/formats/time_cell.h"
#include "core/base/memory.h"
#include "core/series/zone.h"

/* A year of two digits that would be read as this one or later is as likely a century earlier. */
#define FIRST_DOUBTED_YEAR 2040
/* Spreadsheets count a 29 February 1900, so only their later days are right. */
#define FIRST_SERIAL_DAY 61
#define SERIAL_DAY_OF_1970 25569

typedef struct {
    Reading *reading;
    const Column *column;
    TimeColumn *result;
    Timeline local; /* has the zone of stamps without an offset */
    TimeUnit unit;  /* UNIT_NONE for stamps */
    DateStyle style;
    Cell with_offset, without_offset; /* one of each, if there is any */
} TimeReader;

void time_column_clear(TimeColumn *times)
{
    g_free(times->times);
    g_free(times->repeats);
}

static bool choose_spelling(TimeReader *reader, Cell first)
{
    Epoch epoch;
    Spelling spelling;
    reader->unit = UNIT_NONE;
    reader->reading->has_dotted_dates |= time_cell_find_spelling(first, &spelling) && spelling.is_dotted;
    if (time_cell_epoch(first, &epoch))
        return time_unit_decide(reader->reading, reader->column, &reader->unit);
    if (g_strcmp0(reading_parameter(reader->reading, "time_unit"), "step") == 0)
        reader->unit = UNIT_STEP;
    return time_style_decide(reader->reading, reader->column, &reader->style);
}

/* A `timezone=` is remembered for as long as the dataset's own zone stays what it was. */
static bool choose_zone(TimeReader *reader)
{
    Reading *reading = reader->reading;
    Timeline *timeline = &reading->snapshot->timeline;
    const char *name = reading_parameter(reading, "timezone");
    if (!name && reading_recalls(reading, reader->column, "dataset_zone", timeline_zone_name(timeline)))
        name = reading_recall(reading, reader->column, "timezone");
    reader->local = *timeline;
    if (!name)
        return true;
    if (!timeline_set_zone(&reader->local, name, reading->error))
        return false;
    if (!reading->has_times && !timeline->zone)
        timeline->zone = reader->local.zone;
    reading_note(reading, reader->column, "timezone", timeline_zone_name(&reader->local));
    reading_note(reading, reader->column, "dataset_zone", timeline_zone_name(timeline));
    return true;
}

static const char *why_date_fails(const TimeReader *reader, Cell cell)
{
    Stamp stamp;
    Spelling spelling;
    if (!time_cell_spelt(cell, reader->style, &stamp, &spelling))
        return "does not have the day, month and year in the order of this column's other dates; mend it, or "
               "state date_order=";
    if (spelling.short_year >= FIRST_DOUBTED_YEAR && !reader->style.first_year)
        return "could lie in this century or the last; state the earliest year that two digits stand for, as "
               "in first_year=1930";
    return "has a zone abbreviation that does not tell the offset; state the zone that uses it with "
           "timezone= "
           "(as in timezone=America/Chicago), or write the offset";
}

static bool refuse_cell(const TimeReader *reader, Cell cell)
{
    Epoch epoch;
    bool is_number = time_cell_epoch(cell, &epoch), is_date = time_cell_is_date(cell);
    const char *cause = "is not a time that can be read; write it as 2024-05-01, 2024-05-01 12:00 or "
                        "2024-05-01T12:00:00Z, or as an epoch, or name another column with time=";
    if (reader->unit == UNIT_STEP)
        cause = "is not a step; times here count steps, so write a whole number of at most 15 digits";
    else if (reader->unit >= UNIT_PACKED && reader->unit != UNIT_NONE && is_number)
        cause = "is no date, as this column's other numbers are; mend it, or state another time_unit=";
    else if (reader->unit != UNIT_NONE && is_number)
        cause = "lies outside the years 1 to 9999; mend it, or state another time_unit=";
    else if (reader->unit == UNIT_NONE ? is_number : is_date)
        cause = "is not written like the times above it; write them all as dates, or all as numbers";
    else if (is_date)
        cause = why_date_fails(reader, cell);
    return READING_FAIL(reader->reading, reader->column, cell.row, "%s %s", cell_excerpt(cell).text, cause);
}

/* Kept out of the loop that reads ISO 8601. */
static __attribute__((noinline)) bool parse_spelt(const TimeReader *reader, Cell cell, Stamp *stamp)
{
    Spelling spelling;
    DateOrder order = reader->style.order;
    if ((order == ORDER_DAY_FIRST || order == ORDER_MONTH_FIRST) && cell.type == CELL_TEXT &&
        stamp_parse_year_last(cell.text, cell.length, order == ORDER_DAY_FIRST, stamp))
        return true;
    if (!time_cell_spelt(cell, reader->style, stamp, &spelling) ||
        (spelling.short_year >= FIRST_DOUBTED_YEAR && !reader->style.first_year))
        return false;
    if (!*spelling.zone_name)
        return true;
    int64_t clock = stamp->value;
    stamp->form = STAMP_INSTANT;
    bool is_known = zone_named_instant(reader->local.zone, clock, spelling.zone_name, &stamp->value);
    stamp->minutes = (int)((clock - stamp->value) / MINUTE);
    return is_known;
}

/* A spreadsheet's days. Their fractions are inexact, so they are rounded to the second. */
static bool parse_serial(Epoch days, Stamp *stamp)
{
    if (days.whole < FIRST_SERIAL_DAY || days.whole - SERIAL_DAY_OF_1970 >= CALENDAR_LAST / DAY)
        return false;
    int64_t seconds = (days.millionths * (DAY / SECOND) + SECOND / 2) / SECOND;
    *stamp = (Stamp){.form = seconds ? STAMP_LOCAL : STAMP_DATE,
                     .value = (days.whole - SERIAL_DAY_OF_1970) * DAY + seconds * SECOND};
    return true;
}

static inline bool parse_cell(const TimeReader *reader, Cell cell, Stamp *stamp)
{
    Epoch epoch;
    if (reader->unit == UNIT_NONE)
        return (cell.type == CELL_TEXT && stamp_parse(cell.text, cell.length, stamp)) ||
               parse_spelt(reader, cell, stamp);
    if (!time_cell_epoch(cell, &epoch))
        return false;
    *stamp = (Stamp){.form = STAMP_INSTANT, .value = epoch.whole};
    if (reader->unit < UNIT_STEP)
        return epoch_to_time(epoch, (EpochUnit)reader->unit, &stamp->value);
    if (reader->unit == UNIT_SERIAL)
        return parse_serial(epoch, stamp);
    return !epoch.millionths && (reader->unit == UNIT_STEP ? llabs(epoch.whole) <= STEP_LIMIT
                                                           : stamp_from_digits(epoch.whole, stamp));
}

static bool place_in_zone(TimeReader *reader, Cell cell, Stamp stamp)
{
    TimeColumn *result = reader->result;
    int64_t instants[2];
    int count = zone_instants(reader->local.zone, stamp.value, instants);
    result->times[cell.row] = instants[0];
    if (count == 1 || stamp.form == STAMP_DATE)
        return true;
    if (count == 0)
        return READING_FAIL(
            reader->reading, reader->column, cell.row,
            "the clocks in %s skipped %s; mend it, or state the zone that the times are in with "
            "timezone= (an offset such as +01:00 has no summer time)",
            timeline_zone_name(&reader->local), cell_excerpt(cell).text);
    if (!result->repeats)
        result->repeats = TRY_NEW(uint16_t, reader->reading->sheet->rows, reader->reading->error);
    if (result->repeats)
        result->repeats[cell.row] = (uint16_t)((instants[1] - instants[0]) / MINUTE);
    return result->repeats != NULL;
}

static bool read_cells(TimeReader *reader)
{
    TimeColumn *result = reader->result;
    for (Cell next = column_first(reader->column); next.text; cell_next(&next)) {
        Cell cell = cell_trim(next);
        Stamp stamp;
        if (!parse_cell(reader, cell, &stamp)) {
            if (cell_is_missing(cell))
                continue;
            return refuse_cell(reader, cell);
        }
        result->times[cell.row] = stamp.value;
        if (stamp.form == STAMP_INSTANT && reader->unit == UNIT_NONE)
            offsets_note(&result->offsets, stamp.value, stamp.minutes);
        result->are_dates &= stamp.form == STAMP_DATE;
        if (stamp.form == STAMP_LOCAL && !reader->without_offset.text)
            reader->without_offset = cell;
        if (stamp.form == STAMP_INSTANT && !reader->with_offset.text && cell.text[cell.length - 1] != 'Z')
            reader->with_offset = cell;
        if (stamp.form != STAMP_INSTANT && reader->local.zone && !place_in_zone(reader, cell, stamp))
            return false;
    }
    if (reader->with_offset.text && reader->without_offset.text && !reader->local.zone &&
        !reading_recall(reader->reading, reader->column, "timezone"))
        return READING_FAIL(reader->reading, reader->column, reader->without_offset.row,
                            "%s has no offset, though %s has one; add it, or state timezone=",
                            cell_excerpt(reader->without_offset).text,
                            cell_excerpt(reader->with_offset).text);
    return true;
}

static bool settle_timeline(const TimeReader *reader, Cell first)
{
    Reading *reading = reader->reading;
    Timeline *timeline = &reading->snapshot->timeline;
    bool counts_steps = reader->unit == UNIT_STEP;
    if (reading->has_times && counts_steps != timeline->counts_steps)
        return READING_FAIL(reading, reader->column, first.row, "%s is read as a %s, but this dataset %s",
                            cell_excerpt(first).text, counts_steps ? "step" : "time",
                            counts_steps
                                ? "has dates and times; leave out time_unit=step, or use another dataset"
                                : "counts steps; write whole numbers, or use another dataset");
    timeline->counts_steps = counts_steps;
    reading->has_times = true;
    if (json_object_get(reading->read_as, "time_unit"))
        return true;
    reading_report(reading, "time_unit", reader->unit == UNIT_NONE ? "iso" : time_unit_names[reader->unit]);
    if (reader->style.order)
        reading_report(reading, "date_order", date_order_names[reader->style.order]);
    if (!counts_steps)
        reading_report(reading, "timezone", timeline_zone_name(&reader->local));
    return true;
}

static bool read_column(Reading *reading, const Column *column, TimeColumn *times)
{
    TimeReader reader = {.reading = reading, .column = column, .result = times};
    Cell first = column_first_value(column);
    return !first.length || (choose_spelling(&reader, first) && choose_zone(&reader) && read_cells(&reader) &&
                             settle_timeline(&reader, first));
}

bool time_column_read(Reading *reading, const Joined *joined, TimeColumn *times)
{
    *times = (TimeColumn){.column = joined->columns[0], .are_dates = true};
    times->times = TRY_NEW(int64_t, reading->sheet->rows, reading->error);
    if (!times->times)
        return false;
    for (size_t row = 0; row < reading->sheet->rows; row++)
        times->times[row] = NO_TIME;
    if (joined->count == 1)
        return read_column(reading, times->column, times);
    Column whole = {.name = times->column->name, .position = times->column->position};
    bool done = time_columns_join(reading, joined, &whole) && read_column(reading, &whole, times);
    output_clear(&whole.cells);
    return done;
}
