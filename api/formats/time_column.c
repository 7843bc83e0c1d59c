#include "api/formats/time_column.h"

#include <stdlib.h>

#include "api/formats/time_cell.h"
#include "core/base/memory.h"
#include "core/series/zone.h"

static const char *const order_names[] = {[ORDER_DAY_FIRST] = "dmy", [ORDER_MONTH_FIRST] = "mdy"};

typedef struct {
    Reading *reading;
    const Column *column;
    TimeColumn *result;
    Timeline local; /* has the zone of stamps without an offset */
    TimeUnit unit;  /* UNIT_NONE for stamps */
    DateOrder order;
    Cell with_offset, without_offset; /* one of each, if there is any */
} TimeReader;

void time_column_clear(TimeColumn *times)
{
    g_free(times->times);
    g_free(times->repeats);
}

static bool is_digits(Cell cell, size_t least, size_t most)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!g_ascii_isdigit(cell.text[i]))
            return false;
    return cell.length >= least && cell.length <= most;
}

/* Year, month and day, or a date; then a time of day, or an hour, a minute and a second. */
static void join_row(Output *text, Cell *cursors, size_t count, size_t row)
{
    const char *separators = " ::";
    text->length = 0;
    for (size_t i = 0; i < count; i++) {
        Cell part = cell_trim(cell_seek(&cursors[i], row));
        char separator = i == 0 ? '\0' : *separators ? *separators++ : ' ';
        if (i == 0 && is_digits(part, 4, 4))
            separators = "-- ::";
        if (separator && (text->length || part.length))
            output_char(text, separator);
        output_text(text, is_digits(part, 1, 1) ? "0" : "");
        output_text(text, part.type == CELL_VECTOR || (!part.length && text->length) ? "?" : "");
        output_bytes(text, part.text, part.type == CELL_VECTOR ? 0 : part.length);
        output_text(text, i + 1 == count && separator == ' ' && is_digits(part, 1, 2) ? ":00" : "");
    }
}

static bool join_columns(const Reading *reading, const Joined *joined, Column *whole)
{
    Cell cursors[READING_MAX_JOINED];
    g_auto(Output) text = {0};
    for (size_t i = 0; i < joined->count; i++)
        cursors[i] = column_first(joined->columns[i]);
    for (size_t row = 0; row < reading->sheet->rows; row++) {
        join_row(&text, cursors, joined->count, row);
        column_add(whole, row, CELL_TEXT, text.data, text.length);
    }
    return (!text.failed && !whole->cells.failed) ||
           FAIL(reading->error, ERROR_TOO_LARGE, "there is no room for a table this large; post it in parts");
}

/* The first cell that reads in only one order decides. Dates with dots have the day first everywhere. */
static bool find_order(TimeReader *reader)
{
    Cell unclear = {0};
    for (Cell cell = column_first(reader->column); cell.text; cell_next(&cell)) {
        Stamp by_day, by_month;
        bool day_fits = time_cell_stamp(cell_trim(cell), ORDER_DAY_FIRST, &by_day);
        bool month_fits = time_cell_stamp(cell_trim(cell), ORDER_MONTH_FIRST, &by_month);
        if (day_fits != month_fits) {
            reader->order = day_fits ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
            reading_note(reader->reading, reader->column, "date_order", order_names[reader->order]);
            return true;
        }
        if (day_fits && by_day.value != by_month.value && !unclear.text)
            unclear = cell_trim(cell);
    }
    reader->order = ORDER_DAY_FIRST;
    return !unclear.text || memchr(unclear.text, '.', 3) ||
           READING_FAIL(reader->reading, reader->column, unclear.row,
                        "%s could have the day or the month first; state date_order=dmy or date_order=mdy",
                        cell_excerpt(unclear).text);
}

static bool choose_spelling(TimeReader *reader, Cell first)
{
    Epoch epoch;
    Stamp stamp;
    reader->unit = UNIT_NONE;
    if (time_cell_epoch(first, &epoch))
        return time_unit_decide(reader->reading, reader->column, &reader->unit);
    if (g_strcmp0(reading_parameter(reader->reading, "time_unit"), "step") == 0)
        reader->unit = UNIT_STEP;
    const char *order = reading_setting(reader->reading, reader->column, "date_order");
    if (order)
        reader->order = strcmp(order, "dmy") == 0 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    return order || time_cell_stamp(first, ORDER_UNKNOWN, &stamp) || find_order(reader);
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

static bool refuse_cell(const TimeReader *reader, Cell cell)
{
    Epoch epoch;
    bool is_number = time_cell_epoch(cell, &epoch);
    const char *cause = "is not a time that can be read; write it as 2024-05-01, 2024-05-01 12:00 or "
                        "2024-05-01T12:00:00Z, or as an epoch";
    if (reader->unit == UNIT_STEP)
        cause = "is not a step; times here count steps, so write a whole number of at most 15 digits";
    else if (reader->unit != UNIT_NONE && is_number)
        cause = "lies outside the years 1 to 9999; mend it, or state another time_unit=";
    else if (reader->unit != UNIT_NONE || is_number)
        cause = "is not written like the times above it; write them all as dates, or all as numbers";
    else if (time_cell_is_date(cell))
        cause = "does not have the day, month and year in the order of this column's other dates; mend it, "
                "or state "
                "date_order=";
    return READING_FAIL(reader->reading, reader->column, cell.row, "%s %s", cell_excerpt(cell).text, cause);
}

static inline bool parse_cell(const TimeReader *reader, Cell cell, Stamp *stamp)
{
    Epoch epoch;
    if (reader->unit == UNIT_NONE)
        return time_cell_stamp(cell, reader->order, stamp);
    if (!time_cell_epoch(cell, &epoch))
        return false;
    *stamp = (Stamp){STAMP_INSTANT, .value = epoch.whole};
    if (reader->unit == UNIT_STEP)
        return !epoch.millionths && llabs(epoch.whole) <= STEP_LIMIT;
    return reader->unit == UNIT_PACKED ? time_cell_packed(epoch.whole, stamp)
                                       : epoch_to_time(epoch, (EpochUnit)reader->unit, &stamp->value);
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
    if (reader->order)
        reading_report(reading, "date_order", order_names[reader->order]);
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
    bool done = join_columns(reading, joined, &whole) && read_column(reading, &whole, times);
    output_clear(&whole.cells);
    return done;
}
