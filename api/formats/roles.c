#include "api/formats/roles.h"

#include <stdlib.h>

#include "api/formats/item_columns.h"
#include "api/formats/number_cell.h"

static const char *const *const item_names = WORDS("series", "uniqueid", "item", "itemid", "seriesid");
/* Things that are measured. Were such a column left out, the rows of one would overwrite those of another. */
static const char *const *const subjects = WORDS(
    "host", "instance", "server", "device", "sensor", "meter", "machine", "station", "site", "store", "shop",
    "sku", "product", "symbol", "ticker", "location", "region", "country", "city", "patient", "entity");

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

bool roles_is_named(const Column *column, const char *const *names)
{
    g_autofree char *plain = plain_name(column->name);
    return !column->is_taken && g_strv_contains(names, plain);
}

Column *roles_find(const Reading *reading, const char *const *names)
{
    for (size_t i = 0; i < reading->sheet->columns->len; i++)
        if (roles_is_named(sheet_column(reading->sheet, i), names))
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

bool roles_holds_names(const Column *column)
{
    Cell first = column_first_value(column);
    double value;
    return first.length && !number_cell_resembles(first) && !number_cell_parse(first, '.', &value);
}

bool roles_is_named_for_item(const Column *column)
{
    return roles_is_named(column, item_names);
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
    if (column->is_taken || !roles_is_named_for_subject(column) || reading_recall(reading, column, "as") ||
        reading_recall(reading, column, "only_name"))
        return false;
    g_autofree char *plain = plain_name(column->name);
    return g_str_has_suffix(plain, "id") ? column->rows > 0 : roles_holds_names(column);
}

static bool recognise_item(Reading *reading, Joined *item)
{
    const Sheet *sheet = reading->sheet;
    for (size_t i = 0; i < sheet->columns->len && item->count < 2; i++)
        if (roles_is_named_for_item(sheet_column(sheet, i)))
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
    if (reading->request->kind == TABLE_POINTS)
        item_columns_of_sdmx(reading, item);
    if (!reading_parameter(reading, "item") && !item->count) {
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
