/* When the clocks go back, an hour of local times comes twice. The order of the rows tells which is which, or
 * else what the series already holds. */
#include <stdlib.h>

#include "api/formats/time_column.h"
#include "core/series/calendar.h"

static bool refuse_order(const Reading *reading, const TimeColumn *times, size_t row)
{
    return READING_FAIL(
        reading, times->column, row,
        "this local time came twice as the clocks went back, and the rows around it are not in the "
        "order of time; sort them, or write the times with an offset");
}

/* `rows` are neighbours in one repeated hour, and `step` is -1 if they run newest first. The series may have
 * other rows before and after that hour. */
static bool resolve_run(Reading *reading, TimeColumn *times, const uint32_t *rows, size_t count, int step,
                        bool has_earlier, bool has_later)
{
    size_t turn = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t advance = step * (times->times[rows[i]] - times->times[rows[i - 1]]);
        if (advance < 0 && turn)
            return refuse_order(reading, times, rows[i]);
        turn = advance < 0 ? i : turn;
    }
    /* Hourly rows do not turn back: they show one time twice. */
    if (!turn && times->times[rows[0]] == times->times[rows[count - 1]])
        turn = count / 2;
    if (!turn && !has_earlier && !has_later)
        return true;
    if (!turn)
        reading_warn(reading,
                     "%s %zu: this local time came twice as the clocks went back, and is taken as the %s; "
                     "an offset would settle it",
                     sheet_place_word(reading->sheet), sheet_place(reading->sheet, rows[0]),
                     has_earlier ? "first" : "second");
    for (size_t i = 0; i < count; i++) {
        bool is_second = turn ? (i >= turn) == (step > 0) : !has_earlier;
        times->times[rows[i]] += is_second ? times->repeats[rows[i]] * MINUTE : 0;
        times->repeats[rows[i]] = 0;
    }
    return true;
}

bool time_column_resolve(Reading *reading, TimeColumn *times, const uint32_t *rows, size_t count)
{
    g_autoptr(GHashTable) seen = NULL;
    for (size_t from = 0, to; times->repeats && from < count; from = to) {
        to = from + 1;
        if (!times->repeats[rows[from]])
            continue;
        int64_t time = times->times[rows[from]];
        while (to < count && times->repeats[rows[to]] && llabs(times->times[rows[to]] - time) < DAY)
            to++;
        seen = seen ? seen : g_hash_table_new(NULL, NULL);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(floor_divide(time, 7 * DAY))))
            return refuse_order(reading, times, rows[from]);
        bool newest_first =
            from > 0 ? times->times[rows[from - 1]] > time : to < count && times->times[rows[to]] < time;
        bool has_above = from > 0, has_below = to < count;
        if (!resolve_run(reading, times, rows + from, to - from, newest_first ? -1 : 1,
                         newest_first ? has_below : has_above, newest_first ? has_above : has_below))
            return false;
    }
    return true;
}

static bool find_newest(const Reading *reading, const TimeColumn *times, OpenSeries *open, bool *differs)
{
    const Series *series = &reading->snapshot->series[open->index];
    int64_t last = series->times[series->count - 1];
    double value;
    if (!reading_newest_stored(reading, series, &open->newest, &value))
        return false;
    *differs |= open->newest == last && value != series->values[series->count - 1];
    return open->newest <= last + times->repeats[open->row] * MINUTE ||
           READING_FAIL(reading, times->column, open->row,
                        "this local time came twice as the clocks went back, and the series has later points "
                        "already; write it with its offset, or state the offset as timezone=");
}

/* A feed runs forward, so one that has been past a time is on its second pass. One that stands at that very
 * time is too, unless the table only says again what is stored. */
bool time_column_place_open(Reading *reading, const TimeColumn *times, OpenSeries *open, size_t count)
{
    bool differs = false;
    for (size_t i = 0; i < count; i++)
        if (!find_newest(reading, times, &open[i], &differs))
            return false;
    for (size_t i = 0; i < count; i++) {
        Series *series = &reading->snapshot->series[open[i].index];
        int64_t last = series->times[series->count - 1];
        bool is_second = open[i].newest > last || (open[i].newest == last && differs);
        for (size_t k = 0; is_second && k < series->count; k++)
            series->times[k] += times->repeats[open[i].row] * MINUTE;
        if (i == 0)
            reading_warn(
                reading,
                "%s %zu: this local time came twice as the clocks went back, and by the stored points "
                "is taken as the %s; an offset would settle it",
                sheet_place_word(reading->sheet), sheet_place(reading->sheet, open[i].row),
                is_second ? "second" : "first");
    }
    return true;
}
