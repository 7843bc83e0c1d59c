/* Which columns hold the time. */
#include <stdlib.h>

#include "api/formats/roles.h"
#include "api/formats/time_cell.h"
#include "api/formats/time_names.h"
#include "core/base/text_hash.h"

static const char *const *const time_names = WORDS("timestamp", "time", "ds", "date", "datetime", "ts");
static const char *const *const time_of_day_names =
    WORDS("time", "hour", "timeofday", "zeit", "uhrzeit", "heure", "hora", "ora", "tijd");

/* What suggests that a column is the time, from the weakest. */
typedef enum {
    RANK_NONE,
    RANK_PERIOD_NAME,
    RANK_NAME,
    RANK_MONTHS,
    RANK_DATES,
    RANK_NAME_AND_TIMES
} TimeRank;

static bool is_time_of_day(Cell cell)
{
    return cell.type == CELL_TEXT && spelling_is_time_of_day(cell.text, cell.length);
}

/* 13.01.24 could be either. */
static bool holds_times_of_day(const Reading *reading, const Column *column)
{
    Cell first = column_first_value(column);
    if (!is_time_of_day(first) || !time_cell_is_date(first))
        return is_time_of_day(first);
    return column->position > 0 && roles_is_named(column, time_of_day_names) &&
           time_cell_is_date(column_first_value(sheet_column(reading->sheet, column->position - 1)));
}

static TimeRank time_rank(const Reading *reading, const Column *column)
{
    Cell first = column_first_value(column);
    Epoch epoch;
    Spelling spelling;
    if (column->is_taken || !first.length || holds_times_of_day(reading, column))
        return RANK_NONE;
    bool is_date = time_cell_find_spelling(first, &spelling);
    TimeName name = time_name_of(column);
    if (name == NAMED_DATE || name == NAMED_TIME)
        return is_date || (time_cell_epoch(first, &epoch) && llabs(epoch.whole) >= EPOCH_LEAST)
                   ? RANK_NAME_AND_TIMES
                   : RANK_NAME;
    if (is_date)
        return spelling.short_year ? RANK_NAME : spelling.lacks_day ? RANK_MONTHS : RANK_DATES;
    return name == NAMED_YEAR || name == NAMED_PERIOD || name == NAMED_COUNTER ||
                   roles_is_named(column, WORDS("month", "week", "day"))
               ? RANK_PERIOD_NAME
               : RANK_NONE;
}

/* The free column with this name, if its first cell is a number of one or two digits, or a word that goes
 * with a year, as July, Q3 and M07 do. */
static Column *find_part(const Reading *reading, TimeName name)
{
    for (size_t i = 0; i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        Cell first = column_first_value(column);
        if (column->is_taken || !first.length || first.type == CELL_VECTOR || time_name_of(column) != name)
            continue;
        g_autofree char *text =
            g_strdup_printf("2020-%.*s", (int)MIN(first.length, SPELLING_LONGEST), first.text);
        if (time_cell_is_digits(first, 1, 2)
                ? name != NAMED_PERIOD
                : time_cell_is_date((Cell){.text = text, .length = strlen(text), .type = CELL_TEXT}))
            return column;
    }
    return NULL;
}

/* Whether a time has rows that only `column` tells apart. If not, it may be a measure, such as hours worked.
 */
static bool splits_times(const Joined *time, const Column *column)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(string_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) key = g_string_new("");
    Cell cursors[READING_MAX_JOINED] = {0};
    for (size_t i = 0; i < time->count; i++)
        cursors[i] = column_first(time->columns[i]);
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        g_string_truncate(key, 0);
        for (size_t i = 0; i < time->count; i++) {
            Cell part = cell_seek(&cursors[i], cell.row);
            g_string_append_c(g_string_append_len(key, part.text, (gssize)part.length), '-');
        }
        const char *before = g_hash_table_lookup(seen, key->str);
        if (before && !cell_equals(cell, (Cell){.text = before, .length = strlen(before)}))
            return true;
        if (!before)
            g_hash_table_insert(seen, g_strdup(key->str), g_strndup(cell.text, cell.length));
    }
    return false;
}

static bool join(Joined *time, Column *column)
{
    if (column)
        time->columns[time->count++] = column;
    return column;
}

/* A year, with its month and day, its week or its quarter. */
static bool recognise_parts(const Reading *reading, Joined *time)
{
    Column *year = NULL, *week = find_part(reading, NAMED_WEEK);
    for (size_t i = 0; !year && i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        if (!column->is_taken && time_cell_is_digits(column_first_value(column), 4, 4) &&
            time_name_of(column) == NAMED_YEAR)
            year = column;
    }
    if (!join(time, year))
        return false;
    if (join(time, find_part(reading, NAMED_MONTH))) {
        if (!join(time, find_part(reading, NAMED_DAY)) && week)
            time->count = 0;
    } else if (!find_part(reading, NAMED_DAY) && !join(time, find_part(reading, NAMED_PERIOD))) {
        /* Their short names also stand for a flow or for kilowatts. */
        Column *part = week ? week : find_part(reading, NAMED_QUARTER);
        join(time, part && (strlen(part->name) > 2 || splits_times(time, part)) ? part : NULL);
    }
    return time->count > 1;
}

static bool refuse_without_time(const Reading *reading)
{
    const Column *first = sheet_column(reading->sheet, 0);
    for (size_t i = 1, periods = 0; i < reading->sheet->columns->len; i++) {
        const char *text = sheet_column(reading->sheet, i)->name;
        Cell name = {.text = text, .length = strlen(text), .type = CELL_TEXT};
        periods = time_cell_is_date(name) || time_cell_is_digits(name, 4, 4) ? periods + 1 : 0;
        if (periods == 2)
            return FAIL(
                reading->error, ERROR_INVALID,
                "line %zu, column %zu: times such as %s seem to run across the header; give the table a "
                "row for each time (unpivot or transpose it), or name its time column with time=",
                MAX(reading->sheet->header_line, 1), i + 1, cell_excerpt(name).text);
    }
    return READING_FAIL(reading, first, 0,
                        "no column is named like a time (timestamp, time, date, ds) or holds dates such as "
                        "2024-05-01, and the first holds %s; name the time column with time=",
                        cell_excerpt(column_first_value(first)).text);
}

static bool recognise_time(Reading *reading, Joined *time)
{
    Column *best = NULL, *rival = NULL;
    TimeRank best_rank = RANK_NONE;
    for (size_t i = 0; i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        TimeRank rank = time_rank(reading, column);
        if (rank > best_rank) {
            best = column;
            best_rank = rank;
            rival = NULL;
        } else if (rank && rank == best_rank) {
            rival = column;
        }
    }
    if (best_rank <= RANK_PERIOD_NAME && recognise_parts(reading, time))
        return true;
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

static bool holds_days(const Joined *time)
{
    Cell first = column_first_value(time->columns[0]);
    Spelling spelling;
    if (time->count > 1)
        return time->count == 3 && time_name_of(time->columns[2]) == NAMED_DAY;
    return time_cell_is_digits(first, 8, 8) ||
           (time_cell_find_spelling(first, &spelling) && !spelling.lacks_day &&
            !memchr(first.text, ':', first.length));
}

/* A date column and a column of times of day belong together. What is less plainly one is not joined to a
 * time that the dataset remembers, since it has been stored as a field. */
static void join_time_of_day(const Reading *reading, Joined *time, bool is_recalled)
{
    if (!holds_days(time))
        return;
    Column *clock = roles_find(reading, time_of_day_names);
    if (is_time_of_day(column_first_value(clock)) && clock != time->columns[0] && join(time, clock))
        return;
    if (is_recalled)
        return;
    size_t next = time->columns[time->count - 1]->position + 1;
    clock = next < reading->sheet->columns->len ? sheet_column(reading->sheet, next) : NULL;
    if (clock && !clock->is_taken && is_time_of_day(column_first_value(clock)) &&
        time_name_contains(clock, WORDS("time", "zeit", "heure", "hora", "start", "utc")) &&
        splits_times(time, clock) && join(time, clock))
        return;
    for (TimeName name = NAMED_HOUR; name <= NAMED_SECOND; name++) {
        Column *part = find_part(reading, name);
        if (!part || !splits_times(time, part) || !join(time, part))
            return;
    }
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
        bool is_recalled = time->count > 0;
        if (!is_recalled &&
            (!check_header(reading, sheet_column(reading->sheet, 0)) || !recognise_time(reading, time)))
            return false;
        join_time_of_day(reading, time, is_recalled);
    }
    reading_assign_role(reading, "time", time);
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < time->count; i++)
        g_string_append_printf(names, "%s%s", i ? "," : "", time->columns[i]->name);
    reading_report(reading, "time", names->str);
    return check_header(reading, time->columns[0]);
}
