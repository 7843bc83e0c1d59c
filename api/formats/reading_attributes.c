/* A table of attributes: a row for each item, or as they are listed, a row for each item and name. */
#include <math.h>
#include <stdlib.h>

#include "api/formats/csv_aside.h"
#include "api/formats/decimal.h"
#include "api/formats/groups.h"
#include "api/formats/number_column.h"
#include "api/formats/roles.h"
#include "core/base/account.h"
#include "core/base/memory.h"

/* With fewer numbers than this, a column holds categories such as 1, 2 and XL. */
#define LEAST_SHARE_OF_NUMBERS 0.6

typedef struct {
    Reading *reading;
    Groups groups;
    uint32_t *group_of;  /* [rows] */
    Attribute **written; /* [groups]: what the current column has given each */
    double *numbers;     /* [rows] */
    GPtrArray *columns, *categories;
    bool is_listing;
} AttributesTable;

static void attributes_table_clear(AttributesTable *table)
{
    groups_clear(&table->groups);
    g_free(table->group_of);
    g_free(table->written);
    g_free(table->numbers);
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->categories);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AttributesTable, attributes_table_clear)

static bool settle_roles(AttributesTable *table)
{
    Reading *reading = table->reading;
    Joined item, name = {0};
    if (!roles_stated(reading, "item", &item) || !roles_settle_item(reading, &item))
        return false;
    if (item.count == 0)
        return FAIL(
            reading->error, ERROR_INVALID,
            "attributes need an item column; call it item, series or unique_id, or name it with item=");
    Column *names = ROLES_FIND(reading, "name");
    table->is_listing = names && reading->sheet->columns->len == 3 && ROLES_FIND(reading, "value") &&
                        strcmp(item.columns[0]->name, "item") == 0;
    if (table->is_listing) {
        names->is_taken = true;
        name = (Joined){{names}, 1};
    }
    if (reading->sheet->columns->len == item.count)
        return FAIL(reading->error, ERROR_INVALID, "the table has no column of attributes beside its item");
    return roles_remaining(reading, table->columns) &&
           reading_named_columns(reading, "categories", table->categories) &&
           groups_find(reading, &item, &name, &table->groups);
}

static bool allocate(AttributesTable *table)
{
    Reading *reading = table->reading;
    size_t cells = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        for (Cell cell = column_first(table->columns->pdata[i]); cell.text; cell_next(&cell))
            cells++;
    reading->snapshot->attributes = TRY_NEW(Attribute, cells, reading->error);
    table->group_of = TRY_NEW(uint32_t, reading->sheet->rows, reading->error);
    table->written = TRY_NEW(Attribute *, table->groups.count, reading->error);
    table->numbers = TRY_NEW(double, reading->sheet->rows, reading->error);
    if (!reading->snapshot->attributes || !table->group_of || !table->written || !table->numbers)
        return false;
    for (size_t g = 0; g < table->groups.count; g++)
        for (size_t i = 0; i < table->groups.groups[g].count; i++)
            table->group_of[table->groups.rows[table->groups.groups[g].start + i]] = (uint32_t)g;
    return true;
}

/* A category unless `number` is one. */
static bool add(AttributesTable *table, const Column *column, Cell cell, double number)
{
    Reading *reading = table->reading;
    const Group *group = &table->groups.groups[table->group_of[cell.row]];
    const char *name = table->is_listing ? group->field : column->name;
    if (cell.type == CELL_VECTOR || cell.length > SHEET_MAX_NAME || !*name)
        return READING_FAIL(
            reading, column, cell.row,
            "%s cannot be an attribute; give a name and a number, or text of at most %d bytes",
            cell_excerpt(cell).text, SHEET_MAX_NAME);
    cell = sheet_unguard(reading->sheet, cell);
    g_autofree char *category = isnan(number) ? g_strndup(cell.text, cell.length) : NULL;
    Attribute **written = &table->written[table->group_of[cell.row]];
    if (*written)
        return (g_strcmp0((*written)->category, category) == 0 &&
                (category || (*written)->number == number)) ||
               READING_FAIL(reading, column, cell.row,
                            "an earlier row gives the item \"%s\" another value; keep one row for each item",
                            group->item);
    if (!reading_charge_names(reading, group->item, name) || !account_charge(cell.length, reading->error))
        return false;
    *written = &reading->snapshot->attributes[reading->snapshot->attribute_count++];
    **written = (Attribute){g_strdup(group->item), g_strdup(name), g_steal_pointer(&category),
                            isnan(number) ? 0 : number};
    return true;
}

/* Such as a postal code, which a number would lose. */
static bool has_leading_zero(Cell cell)
{
    return cell.type == CELL_TEXT && cell.length > 1 && cell.text[0] == '0' && g_ascii_isdigit(cell.text[1]);
}

/* Among codes such as EU and APAC, NA is North America or Namibia. */
static bool holds_codes(const Column *column)
{
    for (Cell cell = column_first(column); cell.text; cell_next(&cell))
        for (size_t i = 0; i < cell.length; i++)
            if (cell.length < 2 || cell.length > 5 || !g_ascii_isupper(cell.text[i]))
                return false;
    return true;
}

static ColumnContent read_content(AttributesTable *table, const Column *column)
{
    Reading *reading = table->reading;
    bool was_number = reading_recalls(reading, column, "as", "number");
    if (g_ptr_array_find(table->categories, column, NULL) ||
        reading_recalls(reading, column, "as", "category"))
        return COLUMN_TEXT;
    for (Cell cell = column_first(column); cell.text && !was_number; cell_next(&cell))
        if (has_leading_zero(cell))
            return COLUMN_TEXT;
    ColumnContent content =
        number_column_read(reading, column, was_number ? 0 : LEAST_SHARE_OF_NUMBERS, table->numbers);
    if (content == COLUMN_REFUSED)
        reading_suggest_categories(reading, column->name);
    return content;
}

static bool read_column(AttributesTable *table, const Column *column)
{
    ColumnContent content = read_content(table, column);
    if (content == COLUMN_REFUSED || content == COLUMN_EMPTY)
        return content == COLUMN_EMPTY;
    bool is_text = content == COLUMN_TEXT, keeps_na = is_text && holds_codes(column);
    const char *sentinels = reading_setting(table->reading, column, "missing");
    reading_note(table->reading, column, "as", is_text ? "category" : "number");
    reading_list(table->reading, is_text ? "categories" : "numbers", column->name);
    memset(table->written, 0, table->groups.count * sizeof *table->written);
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        bool is_missing = !is_text ? isnan(table->numbers[cell.row])
                                   : (cell_is_missing(cell) && !(keeps_na && cell.length == 2)) ||
                                         number_column_is_sentinel(sentinels, cell);
        if (!is_missing && !add(table, column, cell, is_text ? NAN : table->numbers[cell.row]))
            return false;
    }
    return true;
}

/* In a listing each row has its own type, which JSON shows and CSV does not. */
static bool read_listing(AttributesTable *table, const Column *column)
{
    for (Cell cell = column_first(column); cell.text; cell_next(&cell)) {
        double number;
        bool is_number = (cell.type == CELL_NUMBER || table->reading->sheet->format == SHEET_CSV) &&
                         !has_leading_zero(cell) && decimal_parse(cell.text, cell.length, &number) &&
                         isfinite(number);
        if (!add(table, column, cell, is_number ? number : NAN))
            return false;
    }
    return true;
}

static int compare_attributes(const void *left, const void *right)
{
    const Attribute *a = left, *b = right;
    return series_name_compare(a->item, a->name, b->item, b->name);
}

/* It is kept, since points may have such an item too. */
static void suspect_total(const AttributesTable *table)
{
    const Sheet *sheet = table->reading->sheet;
    const char *item = table->groups.groups[table->group_of[sheet->rows - 1]].item;
    if (sheet->format == SHEET_CSV && !table->is_listing && table->groups.count > 1 &&
        csv_names_total((Cell){.text = item, .length = strlen(item)}))
        reading_warn(table->reading,
                     "line %zu is read as the item \"%s\"; if it only adds up the others, leave it out",
                     sheet_place(sheet, sheet->rows - 1), item);
}

bool reading_attributes(Reading *reading)
{
    g_auto(AttributesTable)
        table = {.reading = reading, .columns = g_ptr_array_new(), .categories = g_ptr_array_new()};
    if (!settle_roles(&table) || !allocate(&table))
        return false;
    suspect_total(&table);
    number_columns_survey(reading, table.columns);
    for (size_t i = 0; i < table.columns->len; i++)
        if (!(table.is_listing ? read_listing : read_column)(&table, table.columns->pdata[i]))
            return false;
    qsort(reading->snapshot->attributes, reading->snapshot->attribute_count, sizeof(Attribute),
          compare_attributes);
    return true;
}
