#include "api/formats/table.h"

#include <stdlib.h>

#include "api/formats/reading.h"
#include "api/formats/recall.h"
#include "core/base/account.h"
#include "core/base/json_text.h"

/* Reading takes time for every row of every column, and JSON can name many columns and fill few. */
#define MOST_CELLS 4e8
/* What reading takes beside the cells: a row's time, group, order and value, and a column's notes. */
#define BYTES_PER_ROW 28
#define BYTES_PER_COLUMN 400

static const struct {
    const char *name; /* its key in the memory, which is stored */
    bool (*read)(Reading *reading);
} kinds[] = {
    [TABLE_POINTS] = {"points", reading_points},
    [TABLE_DOCUMENTS] = {"documents", reading_documents},
    [TABLE_ATTRIBUTES] = {"attributes", reading_attributes},
};

static const struct {
    const char *name, *values[8];
} choices[] = {
    {"time_unit", {"step", "s", "ms", "us", "ns", "digits", "serial"}},
    {"date_order", {"dmy", "mdy", "ymd"}},
    {"decimal", {".", ",", "point", "comma"}},
    {"units", {"same", "any"}},
    {"wide", {"items", "fields"}},
    {"duplicates", {"last", "sum", "mean"}},
};

static bool check_parameters(const Reading *reading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        const char *value = reading_parameter(reading, choices[i].name);
        if (value && !g_strv_contains(choices[i].values, value)) {
            g_autofree char *allowed = g_strjoinv("\" or \"", (char **)choices[i].values);
            return FAIL(reading->error, ERROR_INVALID, "%s must be \"%s\"", choices[i].name, allowed);
        }
    }
    return true;
}

static void report_skipped(Reading *reading)
{
    const Sheet *sheet = reading->sheet;
    json_t *lines = json_array();
    for (size_t i = 0; i < sheet->skipped_count; i++)
        json_array_append_new(lines, json_integer((json_int_t)sheet->skipped[i]));
    json_object_set_new(reading->read_as, "skipped_lines", lines);
    if (sheet->subheading_line)
        reading_warn(reading, "line %zu is left out as part of the header", sheet->subheading_line);
    if (sheet->footer_line)
        reading_warn(reading, "all from line %zu on is left out as notes or totals", sheet->footer_line);
}

static void report_layout(Reading *reading)
{
    static const char *const formats[] = {
        [SHEET_CSV] = "csv", [SHEET_JSON] = "json", [SHEET_NDJSON] = "ndjson"};
    const Sheet *sheet = reading->sheet;
    reading_report(reading, "format", formats[sheet->format]);
    if (sheet->format == SHEET_CSV) {
        reading_report(reading, "separator", (char[]){sheet->separator, '\0'});
        json_object_set_new(reading->read_as, "header_line", json_integer((json_int_t)sheet->header_line));
    }
    if (reading->request->charset)
        reading_report(reading, "charset", reading->request->charset);
    if (sheet->skipped_count)
        report_skipped(reading);
    json_object_set_new(reading->read_as, "rows", json_integer((json_int_t)sheet->rows));
}

static bool fill_sheet(Reading *reading)
{
    const TableRequest *request = reading->request;
    Sheet *sheet = reading->sheet;
    if (!check_parameters(reading) || !sheet_read_body(sheet, request->body, request->size, request->max_size,
                                                       request->charset, reading->error))
        return false;
    if (request->release_body)
        request->release_body(request->context);
    if ((double)sheet->rows * sheet->columns->len > MOST_CELLS)
        return FAIL(
            reading->error, ERROR_TOO_LARGE,
            "%zu rows by %u columns are too many cells, as the limit is %.0f; post the table in parts, or "
            "with one value in each row under field and value",
            sheet->rows, sheet->columns->len, MOST_CELLS);
    if (sheet->format == SHEET_CSV && sheet->rows == 0)
        return FAIL(reading->error, ERROR_INVALID, "the table has a header on line %zu but no rows under it",
                    sheet->header_line);
    if (sheet->format == SHEET_NDJSON && sheet->rows == 0)
        return FAIL(reading->error, ERROR_INVALID, "the object is empty; give it a key for each column");
    return true;
}

static bool read_sheet(Reading *reading)
{
    const Sheet *sheet = reading->sheet;
    report_layout(reading);
    size_t scratch = sheet->rows * BYTES_PER_ROW + (size_t)sheet->columns->len * BYTES_PER_COLUMN;
    if (!account_charge(scratch, reading->error) ||
        (sheet->rows && !kinds[reading->request->kind].read(reading)))
        return false;
    account_refund(scratch);
    reading_list(reading, "ignored", NULL);
    reading_list(reading, "warnings", NULL);
    return true;
}

/* Removes from `now` all that `before` has too. */
static void keep_changes(json_t *now, const json_t *before)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(now, next, key, value)
    {
        if (json_equal(value, json_object_get(before, key)))
            json_object_del(now, key);
    }
}

/* Only the roles and columns that this table changed, so that posts at the same time keep each other's. */
static char *memory_patch(json_t *memory, const json_t *before, const char *kind)
{
    keep_changes(memory, before);
    keep_changes(json_object_get(memory, "columns"), json_object_get(before, "columns"));
    if (json_object_size(memory) == 0)
        return NULL;
    json_auto_t *patch = json_pack("{sO}", kind, memory);
    return json_text(patch);
}

Table *table_read(const TableRequest *request, GError **error)
{
    g_autoptr(Sheet) sheet = sheet_new();
    sheet->is_timeless = request->kind == TABLE_ATTRIBUTES;
    g_autoptr(Table) table = g_new0(Table, 1);
    table->snapshot = snapshot_new(request->timeline);
    table->read_as = json_object();
    table->times = g_ptr_array_new_with_free_func(g_free);
    Reading reading = {.request = request,
                       .sheet = sheet,
                       .snapshot = table->snapshot,
                       .times = table->times,
                       .read_as = table->read_as,
                       .error = error,
                       .has_times = request->has_times};
    bool is_filled = fill_sheet(&reading);
    if (!account_check(error) || !is_filled)
        return NULL;
    const char *kind = kinds[request->kind].name;
    json_auto_t *recalled = recall_for_sheet(request->memory, kind, sheet, &reading.unrecalled);
    const json_t *before = json_object_get(recalled, kind);
    json_auto_t *memory = before ? json_deep_copy(before) : json_object();
    reading.memory = memory;
    reading.points_memory = json_object_get(recalled, kinds[TABLE_POINTS].name);
    bool is_read = read_sheet(&reading);
    if (!account_check(error) || !is_read)
        return NULL;
    table->memory = memory_patch(memory, before, kind);
    return g_steal_pointer(&table);
}

void table_free(Table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->snapshot->series_count; i++)
        table->snapshot->series[i].times = NULL;
    snapshot_free(table->snapshot);
    g_ptr_array_unref(table->times);
    json_decref(table->read_as);
    g_free(table->memory);
    g_free(table);
}
