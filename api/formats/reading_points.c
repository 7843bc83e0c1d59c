/* A table of points: wide, with a column for each field or item, or long, with one value in each row. */
#include "api/formats/category_column.h"
#include "api/formats/number_column.h"
#include "api/formats/roles.h"
#include "api/formats/series_builder.h"
#include "core/base/memory.h"
#include "core/base/text_hash.h"

/* A column with fewer numbers than this is taken for notes. */
#define LEAST_SHARE_OF_NUMBERS 0.2
/* A word or two may be a sensor's error message rather than what the column always holds. */
#define LEAST_ROWS_TO_REMEMBER_TEXT 5

typedef struct {
    Reading *reading;
    Joined time, item, field, value;
    bool names_items;      /* the headers do, rather than fields */
    GPtrArray *columns;    /* that may hold values */
    GPtrArray *unused;     /* those of them that hold text */
    GPtrArray *categories; /* the columns that are fields of categories */
    const Column *renamed; /* it may name the item, and holds another name than in the last post */
    size_t read_count;
    bool merges; /* it is stated what to do with duplicates */
} PointsTable;

/* The pair is remembered as one set: the field's columns, then the value's. */
static bool settle_long_form(PointsTable *table)
{
    Reading *reading = table->reading;
    Joined *field = &table->field, *value = &table->value;
    if (!reading_parameter(reading, "field") && !value->count) {
        *field = reading_recall_role(reading, "field");
        if (field->count)
            *value = (Joined){{field->columns[--field->count]}, 1};
    }
    Column *named_value = value->count ? value->columns[0] : ROLES_FIND(reading, "value");
    Column *named_field = ROLES_FIND(reading, "field", "variable", "metric");
    if (!reading_parameter(reading, "field") && !field->count && named_field && named_value &&
        (strcmp(named_field->name, "field") == 0 || roles_holds_names(named_field)))
        *field = (Joined){{named_field}, 1};
    if (field->count == 0)
        return true;
    if (!named_value || value->count > 1 || field->count == READING_MAX_JOINED)
        return FAIL(reading->error, ERROR_INVALID,
                    "field= needs value= to name the one column that holds the values");
    *value = (Joined){{named_value}, 1};
    Joined pair = *field;
    pair.columns[pair.count++] = named_value;
    reading_assign_role(reading, "field", &pair);
    for (size_t i = 0; i < field->count; i++)
        reading_list(reading, "field", field->columns[i]->name);
    reading_report(reading, "value", named_value->name);
    return true;
}

/* A column that may name the item but is not read so does no visible harm while each post has one name in it.
 */
static void note_only_name(PointsTable *table, const Column *column)
{
    Cell first = column_first_value(column), cell = column_first(column);
    while (cell.text && cell_equals(cell_trim(cell), first))
        cell_next(&cell);
    Excerpt name = cell.text ? (Excerpt){""} : cell_excerpt(first);
    const char *before = reading_recall(table->reading, column, "only_name");
    if (before && *before && *name.text && strcmp(before, name.text) != 0)
        table->renamed = column;
    if (before || *name.text)
        reading_note(table->reading, column, "only_name", name.text);
}

/* Where the values are named, no other column is read. */
static void keep_only_values(PointsTable *table)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table->columns->pdata[i];
        if (!reading_parameter(table->reading, "value"))
            reading_warn(table->reading, "column \"%s\" is left out, since the values are in \"%s\"%s",
                         column->name, table->value.columns[0]->name,
                         roles_holds_names(column)
                             ? "; to keep it, post it in a table of its own with categories="
                             : "");
        reading_list(table->reading, "ignored", column->name);
        g_ptr_array_add(table->unused, table->columns->pdata[i]);
        if (roles_holds_names(column) || roles_is_named_for_subject(column))
            note_only_name(table, column);
    }
    g_ptr_array_set_size(table->columns, 0);
    for (size_t i = 0; i < table->value.count; i++)
        if (!g_ptr_array_find(table->categories, table->value.columns[i], NULL))
            g_ptr_array_add(table->columns, table->value.columns[i]);
}

static bool settle_roles(PointsTable *table)
{
    Reading *reading = table->reading;
    if (!roles_stated(reading, "time", &table->time) || !roles_stated(reading, "item", &table->item) ||
        !roles_stated(reading, "field", &table->field) || !roles_stated(reading, "value", &table->value) ||
        !roles_settle_time(reading, &table->time) || !settle_long_form(table))
        return false;
    const char *wide = reading_parameter(reading, "wide");
    table->names_items = g_strcmp0(wide, "items") == 0;
    if (table->names_items && table->item.count)
        return FAIL(reading->error, ERROR_INVALID,
                    "wide=items takes the items from the header, so leave out item=");
    /* Set aside first, so that categories under a name such as region are not taken for the item. */
    if ((!table->field.count && !category_columns_claim(reading, &table->value, table->categories)) ||
        (!table->names_items && !roles_settle_item(reading, &table->item)) ||
        !roles_remaining(reading, table->columns))
        return false;
    if (table->value.count)
        keep_only_values(table);
    for (size_t i = 0; !wide && !table->item.count && i < table->columns->len; i++)
        table->names_items |= reading_recalls(reading, table->columns->pdata[i], "as", "item");
    if (table->names_items)
        reading_report(reading, "wide", "items");
    return !table->names_items || table->categories->len == 0 ||
           FAIL(reading->error, ERROR_INVALID,
                "with wide=items every column is an item, so \"%s\" cannot be a field of categories; post it "
                "in a table of its own",
                ((Column *)table->categories->pdata[0])->name);
}

/* Feeds of two things that are not told apart would overwrite each other's newest points. */
static bool check_not_overwriting(const PointsTable *table)
{
    const Reading *reading = table->reading;
    for (size_t i = 0; table->renamed && !table->merges && i < reading->snapshot->series_count; i++) {
        const Series *series = &reading->snapshot->series[i];
        int64_t time;
        double value;
        if (!reading_newest_stored(reading, series, &time, &value))
            return false;
        size_t until = times_count_until(series->times, series->count, time);
        if (until && series->times[until - 1] == time && series->values[until - 1] != value)
            return READING_FAIL(reading, table->renamed, 0,
                                "this would overwrite points of a post that had another name here; if the "
                                "column names the item, add "
                                "it to item= (as in item=%s), or else state duplicates=last",
                                table->renamed->name);
    }
    return true;
}

static void leave_out(PointsTable *table, Column *column)
{
    reading_list(table->reading, "ignored", column->name);
    reading_warn(table->reading,
                 "column \"%s\" is left out as text; if it names the item, state item=%s, and to keep it as "
                 "a covariate, categories=%s",
                 column->name, column->name, column->name);
    if (column->rows >= LEAST_ROWS_TO_REMEMBER_TEXT)
        reading_note(table->reading, column, "as", "text");
    g_ptr_array_add(table->unused, column);
    note_only_name(table, column);
}

static bool read_values(PointsTable *table, SeriesBuilder *builder, Column *column, double *values)
{
    Reading *reading = table->reading;
    bool is_wanted = table->value.count || reading_parameter(reading, "columns") ||
                     reading_recalls(reading, column, "as", "number") ||
                     reading_recalls(reading, column, "as", "item");
    ColumnContent content = COLUMN_TEXT;
    if (is_wanted || !reading_recalls(reading, column, "as", "text"))
        content = number_column_read(reading, column, is_wanted ? 0 : LEAST_SHARE_OF_NUMBERS, values);
    if (content == COLUMN_TEXT)
        leave_out(table, column);
    if (content == COLUMN_REFUSED && !table->names_items)
        category_column_suggest(reading, column, table->field.count ? &builder->groups : NULL);
    table->read_count += content != COLUMN_TEXT;
    if (content != COLUMN_NUMBERS)
        return content != COLUMN_REFUSED;
    bool merges = reading_setting(reading, column, "duplicates") != NULL;
    if (!merges && roles_is_named_for_subject(column)) {
        note_only_name(table, column);
        if (!series_builder_check_no_item(builder, column))
            return false;
    }
    output_clear(&column->cells);
    reading_note(reading, column, "as", table->names_items ? "item" : "number");
    table->merges |= merges;
    return series_builder_add(builder, column, values, table->names_items ? column->name : NULL,
                              table->field.count   ? NULL
                              : table->names_items ? "value"
                                                   : column->name);
}

static bool add_categories(PointsTable *table, SeriesBuilder *builder, const Column *column,
                           const double *codes)
{
    table->read_count++;
    table->merges |= reading_setting(table->reading, column, "duplicates") != NULL;
    builder->adds_categories = true;
    bool added = series_builder_add(builder, column, codes, NULL, table->field.count ? NULL : column->name);
    builder->adds_categories = false;
    return added;
}

/* Leaves only numbers in the columns that are still to be read. */
static bool read_categories(PointsTable *table, SeriesBuilder *builder, double *codes)
{
    Reading *reading = table->reading;
    for (size_t i = 0; i < table->categories->len; i++) {
        const Column *column = table->categories->pdata[i];
        if (!category_column_read(reading, column, codes) || !add_categories(table, builder, column, codes))
            return false;
    }
    bool found = false;
    return !table->field.count ||
           (category_rows_take(reading, table->value.columns[0], &builder->groups, codes, &found) &&
            (!found || add_categories(table, builder, table->value.columns[0], codes)));
}

static void report_fields(Reading *reading)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(string_hash, g_str_equal);
    reading_list(reading, "fields", NULL);
    for (size_t i = 0; i < reading->snapshot->series_count; i++) {
        char *field = reading->snapshot->series[i].field;
        if ((i > 0 && strcmp(field, reading->snapshot->series[i - 1].field) == 0) ||
            !g_hash_table_add(seen, field))
            continue;
        reading_list(reading, "fields", field);
        if (snapshot_dictionary(reading->snapshot, field))
            reading_list(reading, "categories", field);
    }
}

static bool check_has_values(const PointsTable *table)
{
    const Sheet *sheet = table->reading->sheet;
    if (table->read_count)
        return true;
    if (table->unused->len) {
        const Column *column = table->unused->pdata[table->unused->len - 1];
        Cell first = column_first(column);
        return READING_FAIL(table->reading, column, first.row,
                            "%s is not a number, and no other column holds numbers; post texts as documents, "
                            "or state categories=%s",
                            cell_excerpt(first).text, column->name);
    }
    /* Columns whose cells are all empty write nothing, which is no fault. */
    for (size_t i = 0; i < sheet->columns->len; i++)
        if (!sheet_column(sheet, i)->is_taken && !sheet_column(sheet, i)->rows)
            return true;
    return FAIL(table->reading->error, ERROR_INVALID,
                "the table has no column of values beside its time and item");
}

bool reading_points(Reading *reading)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    g_autoptr(GPtrArray) categories = g_ptr_array_new();
    PointsTable table = {.reading = reading, .columns = columns, .unused = unused, .categories = categories};
    g_auto(SeriesBuilder) builder = {.reading = reading};
    if (!settle_roles(&table) || !series_builder_begin(&builder, &table.time, &table.item, &table.field))
        return false;
    g_autofree double *values = TRY_NEW(double, reading->sheet->rows, reading->error);
    if (!values || !read_categories(&table, &builder, values))
        return false;
    number_columns_survey(reading, columns);
    for (size_t i = 0; i < columns->len; i++)
        if (!read_values(&table, &builder, columns->pdata[i], values))
            return false;
    for (size_t i = 0; builder.merged && !table.merges && i < unused->len; i++)
        if (!series_builder_check_no_item(&builder, unused->pdata[i]))
            return false;
    if (builder.merged && !table.merges)
        reading_warn(reading,
                     "%zu values share their series and time with a different one, and were averaged; state "
                     "duplicates= or item= if that is wrong",
                     builder.merged);
    if (!series_builder_finish(&builder) || !check_not_overwriting(&table))
        return false;
    report_fields(reading);
    return check_has_values(&table);
}
