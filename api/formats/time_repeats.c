/* When the clocks go back, an hour of local times comes twice. The order of the rows tells which is which. */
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

/* `rows` are neighbours in one repeated hour, and `step` is -1 if they run newest first. */
static bool resolve_run(Reading *reading, TimeColumn *times, const uint32_t *rows, size_t count, int step)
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
    if (!turn) {
        reading_warn(reading,
                     "%s %zu: this local time came twice as the clocks went back, and is taken as the first; "
                     "an offset would settle it",
                     sheet_place_word(reading->sheet), sheet_place(reading->sheet, rows[0]));
        return true;
    }
    for (size_t i = step > 0 ? turn : 0; i < (step > 0 ? count : turn); i++)
        times->times[rows[i]] += times->repeats[rows[i]] * MINUTE;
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
        if (!resolve_run(reading, times, rows + from, to - from, newest_first ? -1 : 1))
            return false;
    }
    return true;
}
