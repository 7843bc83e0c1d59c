#include "api/formats/reading.h"

#include "core/base/account.h"

#define MOST_NOTED_COLUMNS 10000
#define MOST_SETS_OF_A_ROLE 8
#define MOST_LISTED 1000
#define MOST_WARNINGS 20
#define MOST_NAME_BYTES (512 << 20)
#define BYTES_BESIDE_NAMES 160

const char *reading_parameter(const Reading *reading, const char *name)
{
    const TableRequest *request = reading->request;
    return request->parameter ? request->parameter(request->context, name) : NULL;
}

const char *reading_setting(Reading *reading, const Column *column, const char *name)
{
    const char *given = reading_parameter(reading, name);
    if (given)
        reading_note(reading, column, name, given);
    return given ? given : reading_recall(reading, column, name);
}

/* Without regard to case, or to how accents are composed. */
static char *folded(const char *name)
{
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *caseless = g_utf8_casefold(name, -1);
    return g_utf8_normalize(caseless, -1, G_NORMALIZE_DEFAULT);
}

static bool is_same_name(const char *name, const char *wanted)
{
    g_autofree char *own = g_str_is_ascii(name) ? NULL : folded(name);
    return g_ascii_strcasecmp(own ? own : name, wanted) == 0;
}

static Column *find_column(const Sheet *sheet, const char *name, size_t length)
{
    g_autofree char *whole = g_strndup(name, length);
    Column *column = g_hash_table_lookup(sheet->by_name, whole);
    g_autofree char *wanted = column ? NULL : folded(g_strstrip(whole));
    for (size_t i = 0; !column && i < sheet->columns->len; i++)
        if (is_same_name(sheet_column(sheet, i)->name, wanted))
            column = sheet_column(sheet, i);
    return column;
}

static bool refuse_name(Reading *reading, const char *parameter, const char *name)
{
    const Sheet *sheet = reading->sheet;
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < MIN(sheet->columns->len, 12); i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", sheet_column(sheet, i)->name);
    return FAIL(reading->error, ERROR_INVALID, "%s= names the column \"%.*s\", but the table has %s%s",
                parameter, (int)strcspn(name, ","), name, names->str,
                sheet->columns->len > 12 ? " and others" : "");
}

bool reading_recalls_categories(const Reading *reading, const char *field, size_t length)
{
    g_autofree char *name = g_strndup(field, length);
    return reading_recalls(reading, &(Column){.name = name}, "holds", "categories");
}

bool reading_named_columns(Reading *reading, const char *parameter, GPtrArray *columns)
{
    const char *at = reading_parameter(reading, parameter);
    while (at && *at) {
        /* A name may hold commas itself. */
        size_t length = strcspn(at, ",");
        Column *column;
        while (!(column = find_column(reading->sheet, at, length)) && at[length] && length < SHEET_MAX_NAME)
            length += 1 + strcspn(at + length + 1, ",");
        length = column ? length : strcspn(at, ",");
        if (column)
            g_ptr_array_add(columns, column);
        else if (strcmp(parameter, "categories") != 0 || !reading_recalls_categories(reading, at, length))
            return refuse_name(reading, parameter, at);
        at += length + (at[length] == ',');
    }
    return true;
}

/* Adds it with `make` if it is absent. */
static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

const char *reading_recall(const Reading *reading, const Column *column, const char *key)
{
    json_t *notes = json_object_get(json_object_get(reading->memory, "columns"), column->name);
    return json_string_value(json_object_get(notes, key));
}

bool reading_recalls(const Reading *reading, const Column *column, const char *key, const char *value)
{
    return g_strcmp0(reading_recall(reading, column, key), value) == 0;
}

void reading_note(Reading *reading, const Column *column, const char *key, const char *value)
{
    json_t *columns = member(reading->memory, "columns", json_object);
    bool has_room = reading->unrecalled + json_object_size(columns) < MOST_NOTED_COLUMNS ||
                    json_object_get(columns, column->name);
    /* Past the limit, only what changes the meaning of cells is kept. */
    if (reading_recalls(reading, column, key, value) || (!has_room && strcmp(value, "number") == 0))
        return;
    /* Notes are replaced and never changed, so that the many columns of a wide table can share theirs. */
    json_t *before = json_object_get(columns, column->name);
    json_auto_t *notes = before ? json_copy(before) : json_object();
    json_object_set_new(notes, key, json_string(value));
    if (!json_equal(notes, reading->last_notes))
        reading->last_notes = notes;
    json_object_set(columns, column->name, reading->last_notes);
}

static Joined first_set_present(const Reading *reading, const json_t *sets)
{
    for (size_t i = 0; i < json_array_size(sets); i++) {
        json_t *names = json_array_get(sets, i);
        Joined joined = {0};
        while (joined.count < MIN(json_array_size(names), READING_MAX_JOINED)) {
            const char *name = json_string_value(json_array_get(names, joined.count));
            Column *column = name ? find_column(reading->sheet, name, strlen(name)) : NULL;
            if (!column || column->is_taken)
                break;
            joined.columns[joined.count++] = column;
        }
        if (joined.count == json_array_size(names))
            return joined;
    }
    return (Joined){0};
}

Joined reading_recall_role(const Reading *reading, const char *role)
{
    Joined own = first_set_present(reading, json_object_get(reading->memory, role));
    if (own.count || strcmp(role, "item") != 0)
        return own;
    return first_set_present(reading, json_object_get(reading->points_memory, role));
}

void reading_assign_role(Reading *reading, const char *role, const Joined *joined)
{
    if (joined->count == 0)
        return;
    json_t *sets = member(reading->memory, role, json_array), *names = json_array();
    for (size_t i = 0; i < joined->count; i++) {
        joined->columns[i]->is_taken = true;
        json_array_append_new(names, json_string(joined->columns[i]->name));
    }
    for (size_t i = json_array_size(sets); i-- > 0;)
        if (json_equal(json_array_get(sets, i), names))
            json_array_remove(sets, i);
    json_array_insert_new(sets, 0, names);
    json_array_remove(sets, MOST_SETS_OF_A_ROLE);
}

bool reading_newest_stored(const Reading *reading, const Series *series, int64_t *time, double *value)
{
    const TableRequest *request = reading->request;
    *time = TIME_EARLIEST;
    *value = 0;
    if (!request->newest)
        return true;
    g_autoptr(Snapshot) stored =
        request->newest(request->context, series->item, series->field, reading->error);
    if (!stored || stored->series_count == 0)
        return stored;
    const Dictionary *theirs = snapshot_dictionary(stored, series->field);
    const Dictionary *ours = snapshot_dictionary(reading->snapshot, series->field);
    *time = stored->series->times[0];
    *value = stored->series->values[0];
    if (theirs && ours)
        *value = (double)dictionary_find(ours, dictionary_text(theirs, *value));
    return true;
}

void reading_suggest_categories(Reading *reading, const char *name)
{
    if (!reading->error)
        return;
    char *longer = g_strdup_printf("%s; or state categories=%s", (*reading->error)->message, name);
    g_free((*reading->error)->message);
    (*reading->error)->message = longer;
}

bool reading_charge_names(Reading *reading, const char *item, const char *name)
{
    size_t bytes = strlen(item) + strlen(name) + BYTES_BESIDE_NAMES;
    reading->name_bytes += bytes;
    if (reading->name_bytes > MOST_NAME_BYTES)
        return FAIL(
            reading->error, ERROR_TOO_LARGE,
            "the table has too many pairs of item and column, whose names would take over %d MB; post it "
            "in parts",
            MOST_NAME_BYTES >> 20);
    return account_charge(bytes, reading->error);
}

void reading_report(Reading *reading, const char *key, const char *value)
{
    json_object_set_new(reading->read_as, key, json_string(value));
}

void reading_list(Reading *reading, const char *key, const char *value)
{
    json_t *list = member(reading->read_as, key, json_array);
    if (value && json_array_size(list) < MOST_LISTED)
        json_array_append_new(list, json_string(value));
}

void reading_describe(Reading *reading, const char *key, const Column *column, json_t *value)
{
    json_t *entries = member(reading->read_as, key, json_object);
    if (json_object_size(entries) < MOST_LISTED)
        json_object_set(entries, column->name, value);
    json_decref(value);
}

void reading_warn(Reading *reading, const char *format, ...)
{
    if (json_array_size(json_object_get(reading->read_as, "warnings")) == MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    reading_list(reading, "warnings", warning);
}
