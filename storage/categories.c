/* The dictionaries of fields that hold categories. A field has one for just as long as it has points, and its
 * codes never change meanwhile. */
#include <string.h>

#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "storage/internal.h"
#include "storage/rows.h"

void categories_load(Sql *sql, Mirror *mirror)
{
    g_auto(Query) query = QUERY(sql, "SELECT name, field, count(*) FROM categories"
                                     " JOIN datasets ON id = dataset GROUP BY dataset, field");
    for (Dataset *dataset; query_next(&query) && (dataset = rows_dataset(&query, mirror));)
        mirror_count_categories(mirror, dataset, query_name(&query, 1), query_int(&query, 2));
}

/* In the open transaction. */
static bool has_points(const Dataset *dataset, const char *field)
{
    GHashTableIter each;
    const StoredSeries *series;
    g_hash_table_iter_init(&each, dataset->by_name);
    while (g_hash_table_iter_next(&each, (void **)&series, NULL))
        if (strcmp(series->field, field) == 0 && series_extent(&series->next).count)
            return true;
    return false;
}

static bool refuse_type(Sql *sql, const char *field, const char *stored, const char *posted)
{
    return sql_fail(
        sql, ERROR_CONFLICT,
        "the field \"%s\" holds %s, so it cannot take %s: use another name, or delete its points first",
        field, stored, posted);
}

/* The stored code of each of the posted ones, for g_free. */
static double *store_dictionary(Store *store, Dataset *dataset, const char *field, const Dictionary *posted)
{
    Sql *sql = store->sql;
    size_t before = category_counts_get(dataset_next_categories(dataset), field), count = before;
    if (before == 0 && has_points(dataset, field))
        refuse_type(sql, field, "numbers", "categories");
    double *codes = g_new0(double, posted->texts->len);
    for (size_t k = 0; k < posted->texts->len && sql_ok(sql); k++) {
        const SqlValue *values = SQL_VALUES(SQL_INT(dataset->id), SQL_TEXT(field),
                                            SQL_TEXT(posted->texts->pdata[k]), SQL_INT(count));
        size_t found = sql_number(
            sql, "SELECT code + 1 FROM categories WHERE dataset = ? AND field = ? AND text = ?", values);
        if (!found)
            sql_run(sql, "INSERT INTO categories (dataset, field, text, code) VALUES (?, ?, ?, ?)", values);
        codes[k] = (double)(found ? found - 1 : count++);
    }
    if (count > FIELD_MOST_CATEGORIES)
        sql_fail(sql, ERROR_INVALID,
                 "the field \"%s\" would have %zu categories, and can have at most %d: group them, or post "
                 "texts as documents",
                 field, count, FIELD_MOST_CATEGORIES);
    if (count > before)
        mirror_count_categories(&store->mirror, dataset, field, count);
    return codes;
}

/* Gives the series values of its own, which `owned` takes. */
static void recode(Sql *sql, Series *series, const double *codes, GPtrArray *owned)
{
    double *values = TRY_NEW(double, series->count, &sql->error);
    g_ptr_array_add(owned, values);
    for (size_t k = 0; values && k < series->count; k++)
        values[k] = codes[(size_t)series->values[k]];
    series->values = values;
}

const Snapshot *categories_encode(Store *store, Dataset *dataset, const Snapshot *table, GPtrArray *owned)
{
    Sql *sql = store->sql;
    GHashTable *stored = dataset_next_categories(dataset);
    for (size_t s = 0; stored && s < table->series_count; s++) {
        const char *field = table->series[s].field;
        if (category_counts_get(stored, field) && !snapshot_dictionary(table, field))
            refuse_type(sql, field, "categories", "numbers");
    }
    if (!table->dictionaries)
        return table;
    Snapshot *coded = g_memdup2(table, sizeof *table);
    coded->series = TRY_NEW(Series, table->series_count, &sql->error);
    g_ptr_array_add(owned, coded);
    g_ptr_array_add(owned, coded->series);
    g_autoptr(GHashTable) codes = g_hash_table_new_full(string_hash, g_str_equal, NULL, g_free);
    for (size_t s = 0; s < table->series_count && sql_ok(sql); s++) {
        Series *series = &coded->series[s];
        *series = table->series[s];
        const Dictionary *posted = snapshot_dictionary(table, series->field);
        if (posted && !g_hash_table_contains(codes, series->field))
            g_hash_table_insert(codes, series->field,
                                store_dictionary(store, dataset, series->field, posted));
        if (posted)
            recode(sql, series, g_hash_table_lookup(codes, series->field), owned);
    }
    return coded;
}

void categories_drop_unused(Store *store, Dataset *dataset)
{
    GHashTableIter each;
    const char *field;
    if (!dataset->categories)
        return;
    g_hash_table_iter_init(&each, dataset->categories);
    while (g_hash_table_iter_next(&each, (void **)&field, NULL)) {
        if (has_points(dataset, field))
            continue;
        SQL_RUN(store->sql, "DELETE FROM categories WHERE dataset = ? AND field = ?", SQL_INT(dataset->id),
                SQL_TEXT(field));
        mirror_count_categories(&store->mirror, dataset, field, 0);
    }
}

static const Dictionary *read_dictionary(View *view, const char *field, Snapshot *snapshot)
{
    Dictionary *dictionary = snapshot_add_dictionary(snapshot, field);
    if (dictionary->texts->len)
        return dictionary;
    g_auto(Query) query =
        QUERY(view->sql, "SELECT text FROM categories WHERE dataset = ? AND field = ? ORDER BY code",
              SQL_INT(view->id), SQL_TEXT(field));
    while (query_next(&query))
        dictionary_add(dictionary, query_name(&query, 0));
    return dictionary;
}

void categories_select(View *view, const Series *series, Snapshot *snapshot)
{
    double count = read_dictionary(view, series->field, snapshot)->texts->len;
    bool is_sound = true;
    for (size_t k = 0; k < series->count; k++)
        is_sound &= series->values[k] >= 0 && series->values[k] < count;
    sql_check(view->sql, is_sound ? SQLITE_OK : SQLITE_CORRUPT);
}
