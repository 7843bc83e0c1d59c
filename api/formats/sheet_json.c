/* JSON into a sheet, as yajl streams it: an array of rows, rows one after another, or an object of columns.
 */
#include <math.h>
#include <yajl/yajl_parse.h>

#include "api/formats/decimal.h"
#include "api/formats/embedding_cell.h"
#include "api/formats/sheet.h"

typedef enum { AT_TOP, IN_ROWS, IN_ROW, IN_COLUMNS, IN_COLUMN, IN_VECTOR } Place;

typedef struct {
    Sheet *sheet;
    GError *error;
    yajl_handle parser;
    const char *text;
    size_t size;
    size_t counted, line; /* the line on which the byte `counted` stands */
    Place place, around_vector;
    bool has_columns; /* rather than rows */
    Column *column;
    size_t row;
    Output vector;
    GString *key;
} JsonReader;

static void count_lines(JsonReader *reader, size_t offset)
{
    const char *at = reader->text + reader->counted, *end = reader->text + MIN(offset, reader->size);
    for (; at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
        reader->line++;
    reader->counted = MAX(reader->counted, (size_t)(end - reader->text));
}

static bool refuse(JsonReader *reader, const char *cause)
{
    if (reader->place == AT_TOP || reader->place == IN_ROWS)
        count_lines(reader, yajl_get_bytes_consumed(reader->parser));
    sheet_end_row(reader->sheet, reader->line);
    return SHEET_FAIL(reader->sheet, reader->column, reader->row, &reader->error, "%s", cause);
}

static bool refuse_value(JsonReader *reader)
{
    return refuse(reader, reader->place == IN_VECTOR ? "a list may hold only numbers; flatten the table"
                          : reader->place == IN_COLUMNS
                              ? "this is not a list, though the first column is; give every "
                                "column one value for each row"
                          : reader->column
                              ? "a cell may not hold an object; post a flat array of objects, or an "
                                "object of arrays"
                              : "a row must be an object, such as {\"time\": \"2024-05-01\", \"sales\": 3}");
}

static int add_value(JsonReader *reader, CellType type, const void *bytes, size_t length)
{
    if (reader->place != IN_ROW && reader->place != IN_COLUMN)
        return refuse_value(reader);
    if (length && reader->column->rows > reader->row)
        return refuse(reader, "the key stands twice in this object; remove one");
    column_add(reader->column, reader->row, type, bytes, length);
    reader->row += reader->place == IN_COLUMN;
    return true;
}

/* The body was checked as a whole, but an escape can spell anything. */
static bool check_text(JsonReader *reader, const char *text, size_t length)
{
    bool is_verbatim = (uintptr_t)text - (uintptr_t)reader->text < reader->size;
    return is_verbatim || g_utf8_validate_len(text, length, NULL) ||
           refuse(reader, "a string has an escape that is NUL or no character; remove it");
}

static int on_null(void *reader)
{
    return add_value(reader, CELL_TEXT, "", 0);
}

static int on_boolean(void *reader, int value)
{
    return add_value(reader, CELL_TEXT, value ? "true" : "false", value ? 4 : 5);
}

static int on_number(void *context, const char *text, size_t length)
{
    JsonReader *reader = context;
    if (reader->place != IN_VECTOR)
        return add_value(reader, CELL_NUMBER, text, length);
    /* One number too many is enough for whoever reads the list to refuse it. */
    if (reader->vector.length > EMBEDDING_MAX_WIDTH * sizeof(float))
        return true;
    double value;
    float single = decimal_parse(text, length, &value) ? (float)value : NAN;
    output_bytes(&reader->vector, &single, sizeof single);
    return true;
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return check_text(reader, (const char *)text, length) && add_value(reader, CELL_TEXT, text, length);
}

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
    JsonReader *reader = context;
    Sheet *sheet = reader->sheet;
    const char *name = (const char *)bytes;
    if (!check_text(reader, name, length))
        return false;
    /* Rows nearly always have their keys in one order. */
    size_t next = reader->column ? reader->column->position + 1 : 0;
    Column *column = !reader->has_columns && next < sheet->columns->len ? sheet_column(sheet, next) : NULL;
    if (!column || strncmp(column->name, name, length) != 0 || column->name[length]) {
        g_string_append_len(g_string_truncate(reader->key, 0), name, MIN(length, SHEET_MAX_NAME + 1));
        column = reader->has_columns ? NULL : g_hash_table_lookup(sheet->by_name, reader->key->str);
    }
    reader->column = column ? column : sheet_add_column(sheet, name, length, &reader->error);
    if (reader->has_columns)
        reader->row = 0;
    return reader->column != NULL;
}

static int on_object(void *context)
{
    JsonReader *reader = context;
    if (reader->place != AT_TOP && reader->place != IN_ROWS)
        return refuse_value(reader);
    if (reader->sheet->format == SHEET_NDJSON)
        count_lines(reader, yajl_get_bytes_consumed(reader->parser));
    reader->place = reader->has_columns ? IN_COLUMNS : IN_ROW;
    return true;
}

static int on_object_end(void *context)
{
    JsonReader *reader = context;
    bool by_line = reader->sheet->format == SHEET_NDJSON;
    if (reader->column && !reader->has_columns)
        sheet_end_row(reader->sheet, by_line ? reader->line : reader->row + 1);
    reader->row = reader->sheet->rows;
    reader->column = NULL;
    reader->place = by_line || reader->has_columns ? AT_TOP : IN_ROWS;
    return true;
}

static int on_array(void *context)
{
    JsonReader *reader = context;
    if (reader->place == AT_TOP && reader->sheet->format == SHEET_JSON) {
        reader->place = IN_ROWS;
    } else if (reader->place == IN_COLUMNS) {
        reader->place = IN_COLUMN;
    } else if (reader->place == IN_ROW || reader->place == IN_COLUMN) {
        reader->around_vector = reader->place;
        reader->place = IN_VECTOR;
        reader->vector.length = 0;
    } else {
        return refuse_value(reader);
    }
    return true;
}

static bool end_column(JsonReader *reader)
{
    Sheet *sheet = reader->sheet;
    reader->place = IN_COLUMNS;
    if (reader->column->position == 0)
        sheet->rows = reader->row;
    return reader->row == sheet->rows ||
           FAIL(&reader->error, ERROR_INVALID,
                "column \"%s\" has %zu values and column \"%s\" has %zu; make them as long, with null for a "
                "gap",
                reader->column->name, reader->row, sheet_column(sheet, 0)->name, sheet->rows);
}

static int on_array_end(void *context)
{
    JsonReader *reader = context;
    if (reader->place == IN_COLUMN)
        return end_column(reader);
    if (reader->place == IN_ROWS) {
        reader->place = AT_TOP;
        return true;
    }
    reader->place = reader->around_vector;
    reader->sheet->marks.failed |= reader->vector.failed;
    return add_value(reader, CELL_VECTOR, reader->vector.data, reader->vector.length);
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

/* Whether the first key of the object at `at` has a list that is a column, rather than one row's embedding.
 */
static bool opens_with_column(const char *at, const char *end)
{
    const char *key = skip_space(at + 1, end);
    if (key == end || *key != '"')
        return false;
    for (at = key + 1; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    bool is_embedding =
        at - key == strlen("\"embedding") && !g_ascii_strncasecmp(key + 1, "embedding", at - key - 1);
    for (const char *expected = "\":["; *expected; expected++) {
        if (at == end || *at != *expected)
            return false;
        at = skip_space(at + 1, end);
    }
    return !is_embedding || at == end || !(g_ascii_isdigit(*at) || *at == '-');
}

static bool refuse_syntax(JsonReader *reader, size_t offset)
{
    unsigned char *message = yajl_get_error(reader->parser, 0, NULL, 0);
    const char *cause = strstr((char *)message, ": ");
    g_autofree char *tidy = g_strchomp(g_strdelimit(g_strdup(cause ? cause + 2 : (char *)message), ".", ' '));
    yajl_free_error(reader->parser, message);
    count_lines(reader, offset ? offset - 1 : 0);
    const char *line_end = memrchr(reader->text, '\n', reader->counted);
    size_t position = (size_t)(reader->text + reader->counted - (line_end ? line_end + 1 : reader->text)) + 1;
    bool is_word = strstr(tidy, "invalid char") || strstr(tidy, "invalid string");
    return FAIL(&reader->error, ERROR_INVALID, "line %zu, column %zu: the JSON is not valid (%s); %s",
                reader->line, position, tidy,
                is_word ? "put text in double quotes, and write null for NaN" : "mend it there");
}

bool sheet_read_json(Sheet *sheet, const char *text, size_t size, GError **error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    JsonReader reader = {.sheet = sheet, .text = text, .size = size, .line = 1, .key = g_string_new("")};
    const char *first = skip_space(text, text + size);
    reader.has_columns = *first == '{' && opens_with_column(first, text + size);
    sheet->format = *first == '[' || reader.has_columns ? SHEET_JSON : SHEET_NDJSON;
    reader.parser = yajl_alloc(&callbacks, NULL, &reader);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1);
    yajl_config(reader.parser, yajl_allow_multiple_values, sheet->format == SHEET_NDJSON);
    if (yajl_parse(reader.parser, (const unsigned char *)text, size) == yajl_status_error)
        refuse_syntax(&reader, yajl_get_bytes_consumed(reader.parser));
    else if (!reader.error && yajl_complete_parse(reader.parser) == yajl_status_error)
        refuse_syntax(&reader, size);
    yajl_free(reader.parser);
    output_clear(&reader.vector);
    g_string_free(reader.key, true);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error && sheet_check(sheet, error);
}
