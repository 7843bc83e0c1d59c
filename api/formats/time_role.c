/* Which columns hold the time. */
#include <stdlib.h>

#include "api/formats/roles.h"
#include "api/formats/time_cell.h"

static const char *const *const time_names = WORDS("timestamp", "time", "ds", "date", "datetime", "ts");
static const char *const *const period_names =
    WORDS("t", "step", "epoch", "unixtime", "period", "timeperiod", "year", "month", "week", "day");
static const char *const *const time_of_day_names =
    WORDS("time", "hour", "timeofday", "zeit", "uhrzeit", "heure", "hora");

/* How strongly its name and its first cell suggest that the column is the time; 0 for not at all. */
static int time_rank(const Column *column)
{
    Cell first = column_first_value(column);
    int64_t time_of_day;
    Epoch epoch;
    if (column->is_taken || !first.length || stamp_parse_time_of_day(first.text, first.length, &time_of_day))
        return 0;
    bool is_date = time_cell_is_date(first);
    if (roles_is_named(column, time_names))
        return is_date || (time_cell_epoch(first, &epoch) && llabs(epoch.whole) >= EPOCH_LEAST) ? 4 : 2;
    return is_date ? 3 : roles_is_named(column, period_names);
}

static bool refuse_without_time(const Reading *reading)
{
    const Column *first = sheet_column(reading->sheet, 0);
    return READING_FAIL(reading, first, 0,
                        "no column is named like a time (timestamp, time, date, ds) or holds dates such as "
                        "2024-05-01, and the first holds %s; name the time column with time=",
                        cell_excerpt(column_first_value(first)).text);
}

static bool recognise_time(Reading *reading, Joined *time)
{
    Column *best = NULL, *rival = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        int rank = time_rank(column);
        if (rank > best_rank) {
            best = column;
            best_rank = rank;
            rival = NULL;
        } else if (rank && rank == best_rank) {
            rival = column;
        }
    }
    /* An empty one is better blamed for its empty cells. */
    best = best ? best : roles_find(reading, time_names);
    if (!best)
        return refuse_without_time(reading);
    if (rival)
        return FAIL(reading->error, ERROR_INVALID,
                    "both \"%s\" and \"%s\" could be the time column; choose with time=, or join them with "
                    "time=%s,%s",
                    best->name, rival->name, best->name, rival->name);
    *time = (Joined){{best}, 1};
    return true;
}

/* A date column and a column of times of day belong together. */
static void join_time_of_day(const Reading *reading, Joined *time)
{
    Column *clock = roles_find(reading, time_of_day_names);
    Cell date = column_first_value(time->columns[0]), hour = column_first_value(clock);
    int64_t time_of_day;
    if (time->count == 1 && time_cell_is_date(date) && !memchr(date.text, ':', date.length) &&
        stamp_parse_time_of_day(hour.text, hour.length, &time_of_day))
        time->columns[time->count++] = clock;
}

/* A table without a header would lose its first row to the names. */
static bool check_header(const Reading *reading, const Column *column)
{
    Cell name = {.text = column->name, .length = strlen(column->name), .type = CELL_TEXT};
    Epoch epoch;
    if (!time_cell_is_date(name) && !(time_cell_epoch(name, &epoch) && llabs(epoch.whole) >= EPOCH_LEAST))
        return true;
    return FAIL(
        reading->error, ERROR_INVALID,
        "line %zu, column %zu: the time %s stands where a column name should; give the table a header such "
        "as timestamp,value, with a row for each time",
        MAX(reading->sheet->header_line, 1), column->position + 1, cell_excerpt(name).text);
}

bool roles_settle_time(Reading *reading, Joined *time)
{
    if (time->count == 0) {
        *time = reading_recall_role(reading, "time");
        if (time->count == 0 &&
            (!check_header(reading, sheet_column(reading->sheet, 0)) || !recognise_time(reading, time)))
            return false;
        join_time_of_day(reading, time);
    }
    reading_assign_role(reading, "time", time);
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < time->count; i++)
        g_string_append_printf(names, "%s%s", i ? "," : "", time->columns[i]->name);
    reading_report(reading, "time", names->str);
    return check_header(reading, time->columns[0]);
}
