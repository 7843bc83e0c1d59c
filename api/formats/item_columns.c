#include "api/formats/item_columns.h"

#include "api/formats/roles.h"
#include "core/base/memory.h"
#include "core/series/spacing.h"

#define MOST_COLUMNS_TRIED 64

static void find_sdmx_key(const Reading *reading, const Column *time, Joined *key)
{
    static const char *const of_the_file[] = {
        "STRUCTURE", "STRUCTURE_ID", "STRUCTURE_NAME", "ACTION", "DATAFLOW", "LAST UPDATE", "", NULL};
    /* In that form, a column of labels follows each one of codes. */
    bool has_labels = g_hash_table_contains(reading->sheet->by_name, "STRUCTURE_NAME");
    for (size_t i = 0; i < time->position && key->count < READING_MAX_JOINED; i++) {
        Column *column = sheet_column(reading->sheet, i);
        if (g_strv_contains(of_the_file, column->name))
            continue;
        if (!column->is_taken)
            key->columns[key->count++] = column;
        i += has_labels;
    }
}

void item_columns_of_sdmx(Reading *reading, Joined *item)
{
    const Column *time = g_hash_table_lookup(reading->sheet->by_name, "TIME_PERIOD");
    const Column *observed = g_hash_table_lookup(reading->sheet->by_name, "OBS_VALUE");
    if (!time || !observed || reading_parameter(reading, "item") || reading_parameter(reading, "columns"))
        return;
    *item = reading_recall_role(reading, "item");
    /* A dataset that has taken such tables without an item keeps its series. */
    if (!item->count && reading_recall(reading, observed, "as"))
        return;
    if (!item->count)
        find_sdmx_key(reading, time, item);
    reading_assign_role(reading, "item", item);
    for (size_t i = 0; i < time->position; i++) {
        Column *column = sheet_column(reading->sheet, i);
        if (column == observed || (!column->is_taken && reading_recalls(reading, column, "as", "number")))
            continue;
        if (!column->is_taken)
            reading_list(reading, "ignored", column->name);
        column->is_taken = true;
    }
}

static uint64_t mix(uint64_t digest, uint64_t more)
{
    digest = (digest ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

static void mix_column(uint64_t *digests, const Column *column)
{
    for (Cell cell = column_first(column); cell.text; cell_next(&cell))
        for (size_t i = 0; i < cell.length; i++)
            digests[cell.row] = mix(digests[cell.row], (unsigned char)cell.text[i]);
}

/* How many different digests there are once the column, which may be NULL, is mixed in. */
static size_t count_distinct(const uint64_t *digests, size_t rows, const Column *column, int64_t *scratch)
{
    memcpy(scratch, digests, rows * sizeof *scratch);
    mix_column((uint64_t *)scratch, column);
    integers_sort(scratch, rows);
    size_t distinct = 1;
    for (size_t row = 1; row < rows; row++)
        distinct += scratch[row] != scratch[row - 1];
    return distinct;
}

char *item_columns_suggest(const Reading *reading, const Groups *groups, const int64_t *times)
{
    const Sheet *sheet = reading->sheet;
    g_autofree uint64_t *digests = TRY_NEW(uint64_t, sheet->rows, NULL);
    g_autofree int64_t *scratch = TRY_NEW(int64_t, sheet->rows, NULL);
    if (!digests || !scratch)
        return NULL;
    for (size_t g = 0; g < groups->count; g++)
        for (size_t i = 0; i < groups->groups[g].count; i++) {
            uint32_t row = groups->rows[groups->groups[g].start + i];
            digests[row] = mix(mix(1, g), (uint64_t)times[row]);
        }
    g_autoptr(GString) names = g_string_new("");
    const json_t *present = json_object_get(reading->read_as, "item");
    for (size_t i = 0; i < json_array_size(present); i++)
        g_string_append_printf(names, ",%s", json_string_value(json_array_get(present, i)));
    size_t distinct = count_distinct(digests, sheet->rows, NULL, scratch);
    for (size_t i = 0; i < MIN(sheet->columns->len, MOST_COLUMNS_TRIED) && distinct < sheet->rows; i++) {
        const Column *column = sheet_column(sheet, i);
        if (column->is_taken || !(roles_holds_names(column) || roles_is_named_for_subject(column)))
            continue;
        size_t with = count_distinct(digests, sheet->rows, column, scratch);
        if (with > distinct) {
            mix_column(digests, column);
            g_string_append_printf(names, ",%s", column->name);
            distinct = with;
        }
    }
    return distinct == sheet->rows && names->len ? g_strdup(names->str + 1) : NULL;
}
