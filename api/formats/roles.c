#include "api/formats/roles.h"

#include <stdlib.h>

#include "api/formats/number_cell.h"
#include "api/formats/time_cell.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const time_names = WORDS("timestamp", "time", "ds", "date", "datetime", "ts");
static const char *const *const period_names =
    WORDS("t", "step", "epoch", "unixtime", "period", "timeperiod", "year", "month", "week", "day");
static const char *const *const time_of_day_names =
    WORDS("time", "hour", "timeofday", "zeit", "uhrzeit", "heure", "hora");
static const char *const *const item_names = WORDS("series", "uniqueid", "item", "itemid", "seriesid");
/* Things that are measured. Were such a column left out, the rows of one would overwrite those of another. */
static const char *const *const subjects =
    WORDS("host", "instance", "server", "device", "sensor", "meter", "machine", "station", "site", "store",
          "shop", "sku", "product", "symbol", "ticker", "location", "region", "country", "city", "patient");

/* In lower case and without spaces or punctuation, so that "Unique ID" is unique_id. */
static char *plain_name(const char *name)
{
    char *plain = g_ascii_strdown(name, -1), *to = plain;
    for (const char *from = plain; *from; from++)
        if (!strchr(" _-@", *from))
            *to++ = *from;
    *to = '\0';
    return plain;
}

static bool is_named(const Column *column, const char *const *names)
{
    g_autofree char *plain = plain_name(column->name);
    return !column->is_taken && g_strv_contains(names, plain);
}

Column *roles_find(const Reading *reading, const char *const *names)
{
    for (size_t i = 0; i < reading->sheet->columns->len; i++)
        if (is_named(sheet_column(reading->sheet, i), names))
            return sheet_column(reading->sheet, i);
    return NULL;
}

bool roles_stated(Reading *reading, const char *role, Joined *joined)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    *joined = (Joined){0};
    if (!reading_named_columns(reading, role, columns))
        return false;
    if (columns->len > READING_MAX_JOINED)
        return FAIL(reading->error, ERROR_INVALID, "%s= may join at most %d columns", role,
                    READING_MAX_JOINED);
    for (; joined->count < columns->len; joined->count++) {
        Column *column = joined->columns[joined->count] = columns->pdata[joined->count];
        if (column->is_taken)
            return FAIL(reading->error, ERROR_INVALID,
                        "%s= names the column \"%s\", which already has a role", role, column->name);
        column->is_taken = true;
    }
    return true;
}

/* How strongly its name and its first cell suggest that the column is the time; 0 for not at all. */
static int time_rank(const Column *column)
{
    Cell first = column_first_value(column);
    int64_t time_of_day;
    Epoch epoch;
    if (column->is_taken || !first.length || stamp_parse_time_of_day(first.text, first.length, &time_of_day))
        return 0;
    bool is_date = time_cell_is_date(first);
    if (is_named(column, time_names))
        return is_date || (time_cell_epoch(first, &epoch) && llabs(epoch.whole) >= EPOCH_LEAST) ? 4 : 2;
    return is_date ? 3 : is_named(column, period_names);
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

bool roles_holds_names(const Column *column)
{
    Cell first = column_first_value(column);
    double value;
    return first.length && !number_cell_resembles(first) && !number_cell_parse(first, '.', &value);
}

bool roles_is_named_for_subject(const Column *column)
{
    g_autofree char *plain = plain_name(column->name);
    plain[strlen(plain) - (g_str_has_suffix(plain, "id")     ? 2
                           : g_str_has_suffix(plain, "name") ? 4
                                                             : 0)] = '\0';
    return g_strv_contains(subjects, plain);
}

/* A column "store" may also count stores, so it names one only if it holds text, or ends in "id". */
static bool names_subject(const Reading *reading, const Column *column)
{
    if (column->is_taken || !roles_is_named_for_subject(column) || reading_recall(reading, column, "as"))
        return false;
    g_autofree char *plain = plain_name(column->name);
    return g_str_has_suffix(plain, "id") ? column->rows > 0 : roles_holds_names(column);
}

static bool recognise_item(Reading *reading, Joined *item)
{
    const Sheet *sheet = reading->sheet;
    for (size_t i = 0; i < sheet->columns->len && item->count < 2; i++)
        if (is_named(sheet_column(sheet, i), item_names))
            item->columns[item->count++] = sheet_column(sheet, i);
    if (item->count > 1)
        return FAIL(reading->error, ERROR_INVALID,
                    "both \"%s\" and \"%s\" could be the item column; choose with item=, or join them with "
                    "item=%s,%s",
                    item->columns[0]->name, item->columns[1]->name, item->columns[0]->name,
                    item->columns[1]->name);
    if (item->count || reading->request->kind == TABLE_DOCUMENTS)
        return true;
    for (size_t i = 0; i < sheet->columns->len && item->count < READING_MAX_JOINED; i++)
        if (names_subject(reading, sheet_column(sheet, i)))
            item->columns[item->count++] = sheet_column(sheet, i);
    /* In a table of attributes, the others describe the first. */
    if (reading->request->kind == TABLE_ATTRIBUTES)
        item->count = item->count && item->columns[0]->position == 0;
    return true;
}

bool roles_settle_item(Reading *reading, Joined *item)
{
    if (!reading_parameter(reading, "item")) {
        *item = reading_recall_role(reading, "item");
        if (item->count == 0 && !recognise_item(reading, item))
            return false;
    }
    reading_assign_role(reading, "item", item);
    reading_list(reading, "item", NULL);
    for (size_t i = 0; i < item->count; i++)
        reading_list(reading, "item", item->columns[i]->name);
    return true;
}

bool roles_remaining(Reading *reading, GPtrArray *columns)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    if (!reading_named_columns(reading, "columns", named))
        return false;
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < named->len; i++)
        g_hash_table_add(kept, named->pdata[i]);
    for (size_t i = 0; i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        Cell first = column_first(column);
        if (column->is_taken || !first.text)
            continue;
        bool is_skipped = named->len ? !g_hash_table_contains(kept, column)
                                     : reading_recalls(reading, column, "as", "skip");
        /* pandas and R number the rows in a first column without a name. */
        bool numbers_rows = i == 0 && !*column->name && g_ascii_isdigit(first.text[0]);
        if (is_skipped && !reading_recall(reading, column, "as"))
            reading_note(reading, column, "as", "skip");
        if (is_skipped || numbers_rows)
            reading_list(reading, "ignored", column->name);
        else if (*column->name)
            g_ptr_array_add(columns, column);
        else
            return READING_FAIL(
                reading, column, first.row,
                "%s stands in a column without a name; name it in the header, or leave it out with "
                "columns=",
                cell_excerpt(first).text);
    }
    return true;
}
