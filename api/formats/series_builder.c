#include "api/formats/series_builder.h"

#include <math.h>
#include <stdlib.h>

#include "api/formats/item_columns.h"
#include "core/base/account.h"
#include "core/base/memory.h"

void series_builder_clear(SeriesBuilder *builder)
{
    time_column_clear(&builder->times);
    groups_clear(&builder->groups);
    g_free(builder->shared);
    g_clear_pointer(&builder->open, g_array_unref);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const int64_t *times = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return times[a] != times[b] ? (times[a] > times[b]) - (times[a] < times[b]) : (a > b) - (a < b);
}

static void sort_rows(uint32_t *rows, size_t count, int64_t *times)
{
    size_t descents = 0;
    for (size_t i = 1; i < count; i++)
        descents += times[rows[i]] < times[rows[i - 1]];
    if (descents + 1 == count) {
        for (size_t i = 0; i < count / 2; i++) {
            uint32_t row = rows[i];
            rows[i] = rows[count - 1 - i];
            rows[count - 1 - i] = row;
        }
    } else if (descents) {
        qsort_r(rows, count, sizeof *rows, compare_rows, times);
    }
}

bool series_builder_begin(SeriesBuilder *builder, const Joined *time, const Joined *item, const Joined *field)
{
    Reading *reading = builder->reading;
    builder->open = g_array_new(false, false, sizeof(OpenSeries));
    if (!time_column_read(reading, time, &builder->times))
        return false;
    offsets_merge(&reading->snapshot->offsets, &builder->times.offsets);
    for (size_t i = 0; i < time->count; i++)
        output_clear(&time->columns[i]->cells);
    if (!groups_find(reading, item, field, &builder->groups))
        return false;
    for (size_t i = 0; i < builder->groups.count; i++) {
        const Group *group = &builder->groups.groups[i];
        uint32_t *rows = builder->groups.rows + group->start;
        if (!time_column_resolve(reading, &builder->times, rows, group->count))
            return false;
        if (item->count && !field->count && !*group->item && builder->groups.count > 1)
            reading_warn(reading, "%s %zu names no item, so its values apply to every item",
                         sheet_place_word(reading->sheet), sheet_place(reading->sheet, rows[0]));
        sort_rows(rows, group->count, builder->times.times);
    }
    builder->shared = TRY_NEW(int64_t *, builder->groups.count, reading->error);
    return builder->shared != NULL;
}

/* The values of one column, and how those of one time become one. */
typedef struct {
    const Column *column;
    const double *values;
    const char *duplicates; /* NULL where not stated */
} Source;

static bool refuse_same_date(const SeriesBuilder *builder, const Column *column, size_t first, size_t row)
{
    const Reading *reading = builder->reading;
    g_autofree char *item = item_columns_suggest(reading, &builder->groups, builder->times.times);
    return READING_FAIL(
        reading, column, row,
        "%s %zu has another value for the same series and date; state duplicates=sum, mean or "
        "last, or name the columns that tell them apart with item=%s",
        sheet_place_word(reading->sheet), sheet_place(reading->sheet, first), item ? item : "");
}

/* `rows` share a time, and the first has a value. */
static bool merge(SeriesBuilder *builder, const Source *source, const uint32_t *rows, size_t count,
                  double *merged)
{
    const Sheet *sheet = builder->reading->sheet;
    double first = source->values[rows[0]], last = first, sum = 0, mean = 0;
    size_t present = 0, differing = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(source->values[rows[i]]))
            continue;
        last = source->values[rows[i]];
        sum += last;
        present++;
        mean += last / (double)present - mean / (double)present;
        differing = !differing && last != first ? i : differing;
    }
    bool adds = g_strcmp0(source->duplicates, "sum") == 0 && !builder->adds_categories;
    if (differing && !source->duplicates && builder->adds_categories)
        return READING_FAIL(builder->reading, source->column, rows[differing],
                            "%s %zu has another category for the same series and time; state "
                            "duplicates=last, or name the column that tells them apart with item=",
                            sheet_place_word(sheet), sheet_place(sheet, rows[0]));
    if (differing && !source->duplicates && builder->times.are_dates)
        return refuse_same_date(builder, source->column, rows[0], rows[differing]);
    builder->merged += differing || adds ? present - 1 : 0;
    if (adds || !differing || builder->adds_categories || g_strcmp0(source->duplicates, "last") == 0)
        *merged = adds ? sum : last;
    else
        *merged = isfinite(sum) ? sum / (double)present : mean;
    return isfinite(*merged) ||
           READING_FAIL(builder->reading, source->column, rows[0],
                        "the values for this time add up to more than a 64-bit float holds");
}

static bool fill_merging(SeriesBuilder *builder, const Source *source, const Group *group, Series *series)
{
    const uint32_t *rows = builder->groups.rows + group->start;
    const int64_t *times = builder->times.times;
    for (size_t i = 0, next; i < group->count; i = next) {
        double value = source->values[rows[i]];
        int64_t time = times[rows[i]];
        next = i + 1;
        if (isnan(value))
            continue;
        if (time == NO_TIME)
            return READING_FAIL(builder->reading, builder->times.column, rows[i],
                                "the row has a value but no time; fill it in, or remove the row");
        while (next < group->count && times[rows[next]] == time)
            next++;
        if (next > i + 1 && !merge(builder, source, rows + i, next - i, &value))
            return false;
        series->times[series->count] = time;
        series->values[series->count++] = value;
    }
    return true;
}

/* The table owns them. */
static int64_t *new_times(const SeriesBuilder *builder, size_t count)
{
    GError **error = builder->reading->error;
    int64_t *times = account_charge(count * sizeof *times, error) ? TRY_NEW(int64_t, count, error) : NULL;
    g_ptr_array_add(builder->reading->times, times);
    return times;
}

/* Whether each row has a time of its own, and a settled one: time_column_place_open moves others in place. */
static bool has_plain_times(const SeriesBuilder *builder, const Group *group)
{
    const uint32_t *rows = builder->groups.rows + group->start;
    const int64_t *times = builder->times.times;
    bool is_plain = times[rows[0]] != NO_TIME && !(builder->times.repeats && builder->times.repeats[rows[0]]);
    for (size_t i = 1; i < group->count; i++)
        is_plain &= times[rows[i]] != times[rows[i - 1]];
    return is_plain;
}

/* The times of all of a group's rows. Those of the group before it often serve. */
static int64_t *share_times(SeriesBuilder *builder, size_t g)
{
    const Group *group = &builder->groups.groups[g];
    const uint32_t *rows = builder->groups.rows + group->start;
    const int64_t *times = builder->times.times;
    int64_t *shared = g > 0 && group[-1].count == group->count ? builder->shared[g - 1] : NULL;
    size_t same = 0;
    while (shared && same < group->count && shared[same] == times[rows[same]])
        same++;
    if (same < group->count && (shared = new_times(builder, group->count)))
        for (size_t i = 0; i < group->count; i++)
            shared[i] = times[rows[i]];
    return builder->shared[g] = shared;
}

/* `present` of the group's rows have a value. */
static bool fill_series(SeriesBuilder *builder, const Source *source, size_t g, size_t present,
                        Series *series)
{
    const Group *group = &builder->groups.groups[g];
    if (present < group->count || !(builder->shared[g] || has_plain_times(builder, group))) {
        series->times = new_times(builder, present);
        return series->times && fill_merging(builder, source, group, series);
    }
    series->times = builder->shared[g] ? builder->shared[g] : share_times(builder, g);
    series->count = present;
    const uint32_t *rows = builder->groups.rows + group->start;
    for (size_t i = 0; i < present; i++)
        series->values[i] = source->values[rows[i]];
    return series->times != NULL;
}

static Series *append_series(SeriesBuilder *builder, const char *item, const char *field, size_t points)
{
    Snapshot *snapshot = builder->reading->snapshot;
    GError **error = builder->reading->error;
    if (!reading_charge_names(builder->reading, item, field) ||
        !account_charge(points * sizeof(double), error))
        return NULL;
    if (snapshot->series_count == builder->capacity) {
        Series *grown = g_try_realloc_n(snapshot->series, 2 * builder->capacity + 8, sizeof *grown);
        if (!grown)
            return FAIL_NULL(error, ERROR_TOO_LARGE, "the table names too many series; post it in parts");
        snapshot->series = grown;
        builder->capacity = 2 * builder->capacity + 8;
    }
    Series *series = &snapshot->series[snapshot->series_count++];
    *series = (Series){g_strdup(item), g_strdup(field), 0, NULL, TRY_NEW(double, points, error)};
    return series->values ? series : NULL;
}

bool series_builder_add(SeriesBuilder *builder, const Column *column, const double *values, const char *item,
                        const char *field)
{
    Source source = {column, values, reading_setting(builder->reading, column, "duplicates")};
    for (size_t g = 0; g < builder->groups.count; g++) {
        const Group *group = &builder->groups.groups[g];
        const uint32_t *rows = builder->groups.rows + group->start;
        size_t present = 0;
        for (size_t i = 0; i < group->count; i++)
            present += !isnan(values[rows[i]]);
        if (present == 0)
            continue;
        if (!field && !*group->field)
            return READING_FAIL(builder->reading, column, rows[0], "the row names no field; fill it in");
        Series *series =
            append_series(builder, item ? item : group->item, field ? field : group->field, present);
        if (!series || !fill_series(builder, &source, g, present, series))
            return false;
        if (builder->times.repeats && builder->times.repeats[rows[0]]) {
            OpenSeries open = {.index = builder->reading->snapshot->series_count - 1, .row = rows[0]};
            g_array_append_val(builder->open, open);
        }
    }
    return true;
}

static uint32_t cell_digest(Cell cell)
{
    uint32_t digest = 1;
    for (size_t i = 0; i < cell.length; i++)
        digest = (digest ^ (unsigned char)cell.text[i]) * 16777619U;
    return digest;
}

static bool refuse_other_name(const SeriesBuilder *builder, const Column *column, size_t first, size_t row)
{
    const Reading *reading = builder->reading;
    g_autofree char *item = item_columns_suggest(reading, &builder->groups, builder->times.times);
    return READING_FAIL(reading, column, row,
                        "%s %zu has the same time and another name here; if the column names the item, add "
                        "it to item= (as in item=%s), or else state duplicates=sum, mean or last",
                        sheet_place_word(reading->sheet), sheet_place(reading->sheet, first),
                        item ? item : column->name);
}

bool series_builder_check_no_item(const SeriesBuilder *builder, const Column *column)
{
    const Reading *reading = builder->reading;
    const int64_t *times = builder->times.times;
    g_autofree uint32_t *digests = NULL;
    for (size_t g = 0; g < builder->groups.count; g++) {
        const Group *group = &builder->groups.groups[g];
        const uint32_t *rows = builder->groups.rows + group->start;
        for (size_t i = 1; i < group->count; i++) {
            if (times[rows[i]] != times[rows[i - 1]] || times[rows[i]] == NO_TIME)
                continue;
            Cell cell = digests ? (Cell){0} : column_first(column);
            if (!digests && !(digests = TRY_NEW(uint32_t, reading->sheet->rows, reading->error)))
                return false;
            for (; cell.text; cell_next(&cell))
                digests[cell.row] = cell_digest(cell);
            if (digests[rows[i]] != digests[rows[i - 1]])
                return refuse_other_name(builder, column, rows[i - 1], rows[i]);
        }
    }
    return true;
}

static int compare_series(const void *left, const void *right)
{
    const Series *a = left, *b = right;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

bool series_builder_finish(SeriesBuilder *builder)
{
    Snapshot *snapshot = builder->reading->snapshot;
    if (!time_column_place_open(builder->reading, &builder->times, (OpenSeries *)builder->open->data,
                                builder->open->len))
        return false;
    if (snapshot->series_count)
        qsort(snapshot->series, snapshot->series_count, sizeof *snapshot->series, compare_series);
    json_object_set_new(builder->reading->read_as, "duplicates", json_integer((json_int_t)builder->merged));
    return true;
}
