#include "api/formats/category_column.h"

#include <math.h>

#include "api/formats/number_cell.h"
#include "api/formats/number_column.h"
#include "core/base/memory.h"
#include "core/base/text_hash.h"

static FieldType stored_type(const Reading *reading, const char *field)
{
    const TableRequest *request = reading->request;
    return request->field_type ? request->field_type(request->context, field) : FIELD_ABSENT;
}

/* What is stored outweighs what is remembered, and a stated `categories=` replaces that. */
static bool settle_field(Reading *reading, const char *field, bool is_named, bool *has_categories)
{
    const Column key = {.name = (char *)field};
    bool is_recalled = reading_recalls(reading, &key, "holds", "categories");
    *has_categories = false;
    if (!is_named && !is_recalled && !reading->request->has_categories)
        return true;
    FieldType stored = stored_type(reading, field);
    if (is_named && stored == FIELD_OF_NUMBERS)
        return FAIL(
            reading->error, ERROR_CONFLICT,
            "the field \"%s\" holds numbers, so it cannot take categories; use another name, or delete "
            "its points first",
            field);
    *has_categories = is_named || stored == FIELD_OF_CATEGORIES ||
                      (stored == FIELD_ABSENT && is_recalled && !reading_parameter(reading, "categories"));
    if (*has_categories || is_recalled)
        reading_note(reading, &key, "holds", *has_categories ? "categories" : "numbers");
    return true;
}

static bool is_among(const Joined *joined, const Column *column)
{
    for (size_t i = 0; i < joined->count; i++)
        if (joined->columns[i] == column)
            return true;
    return false;
}

bool category_columns_claim(Reading *reading, const Joined *values, GPtrArray *columns)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new(), kept = g_ptr_array_new();
    if (!reading_named_columns(reading, "categories", named))
        return false;
    Joined item = reading_parameter(reading, "item") ? (Joined){0} : reading_recall_role(reading, "item");
    for (size_t i = 0; i < reading->sheet->columns->len; i++) {
        Column *column = sheet_column(reading->sheet, i);
        bool is_named = g_ptr_array_find(named, column, NULL), is_value = is_among(values, column),
             has_categories;
        if (is_named && column->is_taken && !is_value)
            return FAIL(reading->error, ERROR_INVALID,
                        "categories= names the column \"%s\", which already has a role", column->name);
        if (!is_named && !is_value && (column->is_taken || is_among(&item, column)))
            continue;
        if (!settle_field(reading, column->name, is_named, &has_categories) ||
            (has_categories && !kept->len && !reading_named_columns(reading, "columns", kept)))
            return false;
        if (!has_categories)
            continue;
        column->is_taken = true;
        if (is_named || is_value || (kept->len ? g_ptr_array_find(kept, column, NULL) : !values->count))
            g_ptr_array_add(columns, column);
        else
            reading_list(reading, "ignored", column->name);
    }
    return true;
}

/* Reads the cells of one column. */
typedef struct {
    Reading *reading;
    const Column *column;
    const char *sentinels;
} Coder;

static Coder coder_start(Reading *reading, const Column *column, double *codes)
{
    for (size_t row = 0; row < reading->sheet->rows; row++)
        codes[row] = NAN;
    return (Coder){reading, column, reading_setting(reading, column, "missing")};
}

/* Among categories, "none" is one like any other and NA may be North America, so no word is dropped unasked.
 */
static void warn_if_like_missing(const Coder *coder, Cell cell, const char *field, const char *text)
{
    if (cell_is_missing(cell) && g_ascii_strcasecmp(text, "none") != 0)
        reading_warn(coder->reading,
                     "\"%s\" is kept as a category of \"%s\"; if it stands for a missing value, delete those "
                     "points and post again with missing=%s",
                     text, field, text);
}

static bool code_cell(const Coder *coder, Cell cell, const char *field, double *code)
{
    Reading *reading = coder->reading;
    if (cell_trim(cell).length == 0 || number_column_is_sentinel(coder->sentinels, cell_trim(cell)))
        return true;
    cell = sheet_unguard(reading->sheet, cell);
    if (cell.type == CELL_VECTOR || cell.length > CATEGORY_MOST_BYTES)
        return READING_FAIL(reading, coder->column, cell.row,
                            "%s cannot be a category; use text of at most %d bytes, or post it as a document",
                            cell_excerpt(cell).text, CATEGORY_MOST_BYTES);
    char text[CATEGORY_MOST_BYTES + 1];
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';
    Dictionary *dictionary = snapshot_add_dictionary(reading->snapshot, field);
    size_t before = dictionary->texts->len;
    *code = (double)dictionary_add(dictionary, text);
    if (dictionary->texts->len == before)
        return true;
    warn_if_like_missing(coder, cell, field, text);
    if (before == FIELD_MOST_CATEGORIES)
        return READING_FAIL(
            reading, coder->column, cell.row,
            "the field \"%s\" can have at most %d categories; group them, or post texts as documents", field,
            FIELD_MOST_CATEGORIES);
    return reading_charge_names(reading, field, text);
}

bool category_column_read(Reading *reading, const Column *column, double *codes)
{
    Coder coder = coder_start(reading, column, codes);
    for (Cell cell = column_first(column); cell.text; cell_next(&cell))
        if (!code_cell(&coder, cell, column->name, &codes[cell.row]))
            return false;
    return true;
}

/* Adds to `named` those of `fields` that the parameter names. A name may hold commas itself. */
static bool find_named_fields(Reading *reading, GHashTable *fields, GHashTable *named)
{
    for (const char *at = reading_parameter(reading, "categories"); at && *at;) {
        void *field = NULL;
        size_t length = 0;
        while (!field && at[length] && length < SHEET_MAX_NAME) {
            length += 1 + strcspn(at + length + 1, ",");
            g_autofree char *name = g_strndup(at, length);
            field = g_hash_table_lookup(fields, name);
        }
        length = field ? length : strcspn(at, ",");
        if (field)
            g_hash_table_add(named, field);
        else if (!reading_recalls_categories(reading, at, length))
            return FAIL(
                reading->error, ERROR_INVALID,
                "categories= names \"%.*s\", but no row is of that field; in a table of one value a row "
                "it names fields, not columns",
                (int)length, at);
        at += length + (at[length] == ',');
    }
    return true;
}

/* Adds the groups' fields of categories to the set `found`. */
static bool find_fields(Reading *reading, const Groups *groups, GHashTable *found)
{
    g_autoptr(GHashTable) fields = g_hash_table_new(string_hash, g_str_equal);
    g_autoptr(GHashTable) named = g_hash_table_new(string_hash, g_str_equal);
    for (size_t g = 0; g < groups->count; g++)
        g_hash_table_add(fields, (char *)groups->groups[g].field);
    if (!find_named_fields(reading, fields, named))
        return false;
    for (size_t g = 0; g < groups->count; g++) {
        char *field = (char *)groups->groups[g].field;
        if (!g_hash_table_remove(fields, field))
            continue;
        bool has_categories;
        if (!settle_field(reading, field, g_hash_table_contains(named, field), &has_categories))
            return false;
        if (has_categories)
            g_hash_table_add(found, field);
    }
    return true;
}

/* fields[rows], for g_free: each row's field if it is in the set `among`, or if that is NULL. */
static const char **fields_by_row(const Reading *reading, const Groups *groups, GHashTable *among,
                                  GError **error)
{
    const char **fields = TRY_NEW(const char *, reading->sheet->rows, error);
    for (const Group *group = groups->groups; fields && group < groups->groups + groups->count; group++) {
        size_t count = !among || g_hash_table_contains(among, group->field) ? group->count : 0;
        for (size_t i = 0; i < count; i++)
            fields[groups->rows[group->start + i]] = group->field;
    }
    return fields;
}

bool category_rows_take(Reading *reading, Column *column, const Groups *groups, double *codes, bool *found)
{
    g_autoptr(GHashTable) of_categories = g_hash_table_new(string_hash, g_str_equal);
    if (!find_fields(reading, groups, of_categories))
        return false;
    *found = g_hash_table_size(of_categories) > 0;
    if (!*found)
        return true;
    g_autofree const char **fields = fields_by_row(reading, groups, of_categories, reading->error);
    if (!fields)
        return false;
    Coder coder = coder_start(reading, column, codes);
    Cell cell = column_first(column);
    G_GNUC_UNUSED g_auto(Output) all_cells = column->cells;
    column->cells = (Output){0};
    column->rows = 0;
    for (; cell.text; cell_next(&cell)) {
        if (!fields[cell.row])
            column_add(column, cell.row, cell.type, cell.text, cell.length);
        else if (!code_cell(&coder, cell, fields[cell.row], &codes[cell.row]))
            return false;
    }
    return sheet_check(reading->sheet, reading->error);
}

static bool is_word(const char *sentinels, Cell cell)
{
    double value;
    return cell.type == CELL_TEXT && !cell_is_missing(cell) && !number_column_is_sentinel(sentinels, cell) &&
           !number_cell_parse(cell, '.', &value) && !number_cell_parse(cell, ',', &value);
}

void category_column_suggest(Reading *reading, const Column *column, const Groups *groups)
{
    const char *sentinels = reading_setting(reading, column, "missing");
    Cell cell = column_first(column);
    while (cell.text && !is_word(sentinels, cell_trim(cell)))
        cell_next(&cell);
    g_autofree const char **fields = cell.text && groups ? fields_by_row(reading, groups, NULL, NULL) : NULL;
    const char *field = fields ? fields[cell.row] : column->name;
    if (cell.text && stored_type(reading, field) != FIELD_OF_NUMBERS)
        reading_suggest_categories(reading, field);
}
