/* A table of attributes: a row for each item, or as they are listed, a row for each item and name. */
#include <math.h>

#include "api/formats/csv_aside.h"
#include "api/formats/decimal.h"
#include "api/formats/groups.h"
#include "api/formats/number_column.h"
#include "api/formats/roles.h"
#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/order.h"

/* With fewer numbers than this, a column holds categories such as 1, 2 and XL. */
#define LEAST_SHARE_OF_NUMBERS 0.6

/* A group has one for each column in which it has a cell. */
typedef struct {
    uint32_t first, count;
    uint32_t last_column; /* counted from 1 */
    char *item;           /* the snapshot's copy */
} Slots;

typedef struct {
    Reading *reading;
    Groups groups;
    uint32_t *group_of; /* [rows] */
    /* Each attribute has its slot from the start, so that they need no sorting. */
    Slots *slots;       /* [groups] */
    uint32_t *places;   /* [cells], column by column: which of its group's slots each has */
    size_t *first_cell; /* [columns] in `places` */
    size_t slot_count;
    char *texts;     /* the room left for them, behind the slots */
    double *numbers; /* [rows] */
    GPtrArray *columns, *categories;
    bool is_listing;
} AttributesTable;

static void attributes_table_clear(AttributesTable *table)
{
    groups_clear(&table->groups);
    g_free(table->group_of);
    g_free(table->slots);
    g_free(table->places);
    g_free(table->first_cell);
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

static int compare_columns(const void *left, const void *right, void *columns)
{
    Column *const *all = columns;
    return strcmp(all[*(const size_t *)left]->name, all[*(const size_t *)right]->name);
}

/* Gives each cell its place among those of its group, by the name of its column. */
static void place_cells(AttributesTable *table)
{
    size_t count = table->columns->len;
    g_autofree size_t *order = g_new(size_t, count);
    for (size_t c = 0; c < count; c++)
        order[c] = c;
    g_qsort_with_data(order, (int)count, sizeof *order, compare_columns, table->columns->pdata);
    for (size_t c = 0; c < count; c++) {
        uint32_t *place = table->places + table->first_cell[order[c]];
        for (Cell cell = column_first(table->columns->pdata[order[c]]); cell.text; cell_next(&cell)) {
            Slots *slots = &table->slots[table->group_of[cell.row]];
            slots->count += slots->last_column != c + 1;
            slots->last_column = (uint32_t)c + 1;
            *place++ = slots->count - 1;
        }
    }
}

/* The first eight bytes of an item, as a number that sorts as they do. */
static int64_t group_prefix(const void *groups, size_t position)
{
    const char *item = ((const Group *)groups)[position].item;
    uint64_t prefix = 0;
    for (size_t i = 0; i < sizeof prefix && item[i]; i++)
        prefix |= (uint64_t)(unsigned char)item[i] << (56 - 8 * i);
    return (int64_t)(prefix ^ (uint64_t)INT64_MIN);
}

static int compare_groups(const void *left, const void *right, void *groups)
{
    const Group *a = (Group *)groups + ((const Ranked *)left)->position;
    const Group *b = (Group *)groups + ((const Ranked *)right)->position;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

static bool place_groups(AttributesTable *table)
{
    size_t count = table->groups.count;
    g_autofree Ranked *order = order_by_key(count, group_prefix, table->groups.groups, table->reading->error);
    if (!order)
        return false;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && order[end].key == order[first].key)
            continue;
        if (end - first > 1)
            g_qsort_with_data(order + first, (int)(end - first), sizeof *order, compare_groups,
                              table->groups.groups);
        first = end;
    }
    for (size_t g = 0; g < count; g++) {
        Slots *slots = &table->slots[order[g].position];
        slots->first = (uint32_t)table->slot_count;
        table->slot_count += slots->count;
    }
    return true;
}

/* Returns how many bytes the texts may take. */
static size_t count_cells(AttributesTable *table, size_t *cells)
{
    size_t bytes = 0;
    for (size_t c = 0; c < table->columns->len; c++) {
        const Column *column = table->columns->pdata[c];
        table->first_cell[c] = *cells;
        bytes += strlen(column->name) + 1;
        for (Cell cell = column_first(column); cell.text; cell_next(&cell), ++*cells)
            bytes += MIN(cell.length, SHEET_MAX_NAME) + 1;
    }
    for (const Group *group = table->groups.groups; group < table->groups.groups + table->groups.count;
         group++)
        bytes += strlen(group->item) + strlen(group->field) + 2;
    return bytes;
}

static bool allocate(AttributesTable *table)
{
    Reading *reading = table->reading;
    size_t cells = 0;
    table->first_cell = g_new(size_t, table->columns->len);
    size_t bytes = count_cells(table, &cells);
    table->group_of = TRY_NEW(uint32_t, reading->sheet->rows, reading->error);
    table->slots = TRY_NEW(Slots, table->groups.count, reading->error);
    table->places = TRY_NEW(uint32_t, cells, reading->error);
    table->numbers = TRY_NEW(double, reading->sheet->rows, reading->error);
    if (!table->group_of || !table->slots || !table->places || !table->numbers ||
        !account_charge(cells * sizeof *table->places + bytes, reading->error))
        return false;
    for (size_t g = 0; g < table->groups.count; g++)
        for (size_t i = 0; i < table->groups.groups[g].count; i++)
            table->group_of[table->groups.rows[table->groups.groups[g].start + i]] = (uint32_t)g;
    place_cells(table);
    if (!place_groups(table) || !(reading->snapshot->attributes = memory_take(
                                      1, table->slot_count * sizeof(Attribute) + bytes, reading->error)))
        return false;
    table->texts = (char *)(reading->snapshot->attributes + table->slot_count);
    return true;
}

static char *keep_text(AttributesTable *table, const char *text, size_t length)
{
    char *kept = memcpy(table->texts, text, length);
    table->texts += length + 1;
    return kept;
}

static bool has_value(const Attribute *attribute, Cell cell, double number)
{
    if (!attribute->category)
        return attribute->number == number;
    return isnan(number) && strlen(attribute->category) == cell.length &&
           memcmp(attribute->category, cell.text, cell.length) == 0;
}

/* A category unless `number` is one. `name` is the snapshot's copy of the column's, or NULL in a listing. */
static bool add(AttributesTable *table, const Column *column, char *name, uint32_t place, Cell cell,
                double number)
{
    Reading *reading = table->reading;
    const Group *group = &table->groups.groups[table->group_of[cell.row]];
    if (cell.type == CELL_VECTOR || cell.length > SHEET_MAX_NAME || !*(name ?: group->field))
        return READING_FAIL(
            reading, column, cell.row,
            "%s cannot be an attribute; give a name and a number, or text of at most %d bytes",
            cell_excerpt(cell).text, SHEET_MAX_NAME);
    cell = sheet_unguard(reading->sheet, cell);
    Slots *slots = &table->slots[table->group_of[cell.row]];
    Attribute *attribute = &reading->snapshot->attributes[slots->first + place];
    if (attribute->item)
        return has_value(attribute, cell, number) ||
               READING_FAIL(reading, column, cell.row,
                            "an earlier row gives the item \"%s\" another value; keep one row for each item",
                            group->item);
    if (!reading_charge_names(reading, group->item, name ?: group->field))
        return false;
    attribute->item = slots->item = slots->item ?: keep_text(table, group->item, strlen(group->item));
    attribute->name = name ?: keep_text(table, group->field, strlen(group->field));
    attribute->category = isnan(number) ? keep_text(table, cell.text, cell.length) : NULL;
    attribute->number = isnan(number) ? 0 : number;
    reading->snapshot->attribute_count++;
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

static bool read_column(AttributesTable *table, const Column *column, const uint32_t *place)
{
    ColumnContent content = read_content(table, column);
    if (content == COLUMN_REFUSED || content == COLUMN_EMPTY)
        return content == COLUMN_EMPTY;
    bool is_text = content == COLUMN_TEXT, keeps_na = is_text && holds_codes(column);
    const char *sentinels = reading_setting(table->reading, column, "missing");
    reading_note(table->reading, column, "as", is_text ? "category" : "number");
    reading_list(table->reading, is_text ? "categories" : "numbers", column->name);
    char *name = keep_text(table, column->name, strlen(column->name));
    for (Cell cell = column_first(column); cell.text; cell_next(&cell), place++) {
        bool is_missing = !is_text ? isnan(table->numbers[cell.row])
                                   : (cell_is_missing(cell) && !(keeps_na && cell.length == 2)) ||
                                         number_column_is_sentinel(sentinels, cell);
        if (!is_missing && !add(table, column, name, *place, cell, is_text ? NAN : table->numbers[cell.row]))
            return false;
    }
    return true;
}

/* In a listing each row has its own type, which JSON shows and CSV does not. */
static bool read_listing(AttributesTable *table, const Column *column, const uint32_t *place)
{
    for (Cell cell = column_first(column); cell.text; cell_next(&cell), place++) {
        double number;
        bool is_number = (cell.type == CELL_NUMBER || table->reading->sheet->format == SHEET_CSV) &&
                         !has_leading_zero(cell) && decimal_parse(cell.text, cell.length, &number) &&
                         isfinite(number);
        if (!add(table, column, NULL, *place, cell, is_number ? number : NAN))
            return false;
    }
    return true;
}

/* Missing values leave their slots empty. */
static void close_gaps(const AttributesTable *table)
{
    Snapshot *snapshot = table->reading->snapshot;
    for (size_t i = 0, kept = 0; i < table->slot_count && snapshot->attribute_count < table->slot_count; i++)
        if (snapshot->attributes[i].item)
            snapshot->attributes[kept++] = snapshot->attributes[i];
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
        if (!(table.is_listing ? read_listing : read_column)(&table, table.columns->pdata[i],
                                                             table.places + table.first_cell[i]))
            return false;
    close_gaps(&table);
    return true;
}
