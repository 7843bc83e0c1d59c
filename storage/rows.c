#include "storage/rows.h"

#include <string.h>

static void load_facts(const Query *query, DatasetFacts *facts)
{
    Sql *sql = query->sql;
    const char *zone = query_text(query, 5), *retention = query_text(query, 6);
    *facts = (DatasetFacts){
        .has_times = query_int(query, 3),
        .state.timeline.counts_steps = query_int(query, 4),
        .stamp = query_int(query, 7),
        .state.revision = query_int(query, 8),
        .state.points_written = query_int(query, 9),
        .state.writes = query_int(query, 10),
        .documents = query_int(query, 11),
        .embedded = query_int(query, 12),
        .width = query_int(query, 13),
        .attributes = query_int(query, 14),
        .made = {g_intern_string(query_text(query, 15)), query_int(query, 16), query_int(query, 17),
                 query_int(query, 18)},
        .offsets = offsets_parse(query_text(query, 19)),
        .points_over_cap = query_int(query, 20),
        .retention_is_default = query_int(query, 21),
        .is_closed = query_int(query, 22),
    };
    if ((zone && !timeline_set_zone(&facts->state.timeline, zone, &sql->error)) ||
        (retention && !period_parse(retention, &facts->retention, &sql->error)))
        g_prefix_error(&sql->error, "dataset \"%s\": ", query_text(query, 1));
}

static void load_datasets(Sql *sql, Mirror *mirror, GHashTable *by_id)
{
    g_auto(Query) query =
        QUERY(sql, "SELECT id, name, created, steps IS NOT NULL, steps, zone, retention, stamp, revision,"
                   " points_written, writes, documents, embedded, width, attributes,"
                   " embedder, made_width, made, refused, offsets, over_cap, retention_is_default,"
                   " deleting IS NOT NULL FROM datasets");
    while (query_next(&query)) {
        const char *name = query_name(&query, 1);
        if (!sql_check(sql, g_hash_table_contains(mirror->datasets, name) ? SQLITE_CORRUPT : SQLITE_OK))
            break;
        Dataset *dataset = mirror_add_dataset(mirror, query_int(&query, 0), name, query_int(&query, 2));
        load_facts(&query, &dataset->next);
        mirror->last_revision = MAX(mirror->last_revision, dataset->next.state.revision);
        g_hash_table_insert(by_id, &dataset->id, dataset);
    }
}

int64_t rows_load(Sql *sql, Mirror *mirror)
{
    g_autoptr(GHashTable) datasets = g_hash_table_new(g_int64_hash, g_int64_equal);
    /* Starting from the clock also passes the revisions of deleted datasets, and those after a backup. */
    mirror->last_revision = g_get_real_time();
    load_datasets(sql, mirror, datasets);

    int64_t folded = 0;
    g_auto(Query) query =
        QUERY(sql, "SELECT id, dataset, item, field, first, last, count, folded, ended FROM series");
    while (query_next(&query)) {
        Dataset *dataset = g_hash_table_lookup(datasets, &(int64_t){query_int(&query, 1)});
        const char *item = query_name(&query, 2), *field = query_name(&query, 3);
        if (!sql_check(sql,
                       dataset && !dataset_find_series(dataset, item, field) ? SQLITE_OK : SQLITE_CORRUPT))
            break;
        StoredSeries *series = mirror_add_series(mirror, dataset, query_int(&query, 0), item, field);
        series->next.chunks = (Extent){query_int(&query, 4), query_int(&query, 5), query_int(&query, 6)};
        series->next.folded = query_int(&query, 7);
        series->next.ended = query_int(&query, 8);
        folded = MAX(folded, series->next.folded);
    }
    return folded;
}

Dataset *rows_dataset(const Query *query, const Mirror *mirror)
{
    Dataset *dataset = g_hash_table_lookup(mirror->datasets, query_name(query, 0));
    return sql_check(query->sql, dataset ? SQLITE_OK : SQLITE_CORRUPT) ? dataset : NULL;
}

static void save_dataset(Sql *sql, int64_t id, const DatasetFacts *facts)
{
    const Timeline *timeline = &facts->state.timeline;
    char retention[PERIOD_TEXT_SIZE];
    g_autofree char *offsets = offsets_format(&facts->offsets);
    SQL_RUN(sql,
            "UPDATE datasets SET steps = ?, zone = ?, retention = ?, stamp = ?, revision = ?,"
            " points_written = ?, writes = ?, documents = ?, embedded = ?, width = ?, attributes = ?,"
            " embedder = ?, made_width = ?, made = ?, refused = ?, offsets = ?, over_cap = ?,"
            " retention_is_default = ? WHERE id = ?",
            facts->has_times ? SQL_INT(timeline->counts_steps) : SQL_TEXT(NULL),
            SQL_TEXT(timeline->zone ? timeline_zone_name(timeline) : NULL),
            SQL_TEXT(facts->retention.count ? period_format(facts->retention, retention) : NULL),
            SQL_INT(facts->stamp), SQL_INT(facts->state.revision), SQL_INT(facts->state.points_written),
            SQL_INT(facts->state.writes), SQL_INT(facts->documents), SQL_INT(facts->embedded),
            SQL_INT(facts->width), SQL_INT(facts->attributes), SQL_TEXT(facts->made.embedder),
            SQL_INT(facts->made.width), SQL_INT(facts->made.count), SQL_INT(facts->made.refused),
            SQL_TEXT(offsets), SQL_INT(facts->points_over_cap), SQL_INT(facts->retention_is_default),
            SQL_INT(id));
}

void rows_save_datasets(Sql *sql, Mirror *mirror)
{
    for (size_t i = 0; i < mirror->staged->len; i++) {
        Dataset *dataset = mirror->staged->pdata[i];
        dataset->next.stamp++;
        save_dataset(sql, dataset->id, &dataset->next);
    }
}

#define SERIES_VALUES 9
#define SERIES_ROW "(?,?,?,?,?,?,?,?,?)"
#define SAVE_SERIES(rows) \
    "INSERT INTO series (id, dataset, item, field, first, last, count, folded, ended) VALUES " rows \
    " ON CONFLICT DO UPDATE SET first = excluded.first, last = excluded.last, count = excluded.count," \
    " folded = excluded.folded, ended = excluded.ended"

static void list_values(const StoredSeries *series, SqlValue *values)
{
    const SeriesState *state = &series->next;
    const SqlValue row[SERIES_VALUES] = {
        SQL_INT(series->id),          SQL_INT(series->dataset->id), SQL_TEXT(series->item),
        SQL_TEXT(series->field),      SQL_INT(state->chunks.first), SQL_INT(state->chunks.last),
        SQL_INT(state->chunks.count), SQL_INT(state->folded),       SQL_INT(state->ended)};
    memcpy(values, row, sizeof row);
}

void rows_save_series(Sql *sql, const StoredSeries *series)
{
    SqlValue values[SERIES_VALUES];
    list_values(series, values);
    sql_run(sql, SAVE_SERIES(SERIES_ROW), values);
}

void rows_save_many_series(Sql *sql, const GPtrArray *series)
{
    SqlValue values[SQL_BATCH_ROWS * SERIES_VALUES];
    size_t done = 0;
    for (; series->len - done >= SQL_BATCH_ROWS; done += SQL_BATCH_ROWS) {
        for (size_t i = 0; i < SQL_BATCH_ROWS; i++)
            list_values(series->pdata[done + i], values + i * SERIES_VALUES);
        sql_run(sql, SAVE_SERIES(SQL_BATCH(SERIES_ROW)), values);
    }
    for (; done < series->len; done++)
        rows_save_series(sql, series->pdata[done]);
}
