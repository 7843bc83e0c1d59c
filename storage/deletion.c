/* A deletion is one transaction if it can be. But the WAL takes a copy of each page that it empties, so on a
 * full disk it goes in pieces. Until the last of these, the dataset's row holds the order in `deleting`, the
 * dataset is closed to reads and writes, and upkeep finishes whatever a crash or an error has left.
 *
 * `deleting` is a JSON array of the DeletionKind, and the filter's `from`, `to`, `items` and `names`. */
#include <jansson.h>

#include "storage/internal.h"

#define LARGEST_PIECE (1 << 22)

static const struct {
    Operation *operation;
    bool closes_dataset; /* between the pieces, so that upkeep finishes what is left */
} kinds[] = {
    [DELETE_POINTS] = {points_delete, true},
    [DELETE_DOCUMENTS] = {documents_delete, true},
    [DELETE_ATTRIBUTES] = {attributes_delete, true},
    [DELETE_DATASET] = {datasets_delete, true},
    /* A model loses only the oldest rows of its ledger before the last piece, and so stays whole. */
    [DELETE_MODEL] = {models_delete, false},
};

static void close_dataset(Store *store, Dataset *dataset, const Deletion *deletion)
{
    const Filter *filter = deletion->filter;
    g_autofree char *items = sql_list(filter->items), *names = sql_list(filter->names);
    SQL_RUN(store->sql, "UPDATE datasets SET deleting = json_array(?, ?, ?, json(?), json(?)) WHERE id = ?",
            SQL_INT(deletion->kind), SQL_INT(filter->from), SQL_INT(filter->to), SQL_TEXT(items),
            SQL_TEXT(names), SQL_INT(dataset->id));
    mirror_revise(&store->mirror, dataset);
    dataset->next.is_closed = store->upkeep.may_owe_deletion = true;
}

static void open_dataset(Store *store, Dataset *dataset)
{
    SQL_RUN(store->sql, "UPDATE datasets SET deleting = NULL WHERE id = ?", SQL_INT(dataset->id));
    mirror_revise(&store->mirror, dataset);
    dataset->next.is_closed = false;
}

static void delete_piece(Store *store, void *argument)
{
    Deletion *deletion = argument;
    Dataset *dataset =
        kinds[deletion->kind].closes_dataset ? mirror_find(&store->mirror, deletion->name, NULL) : NULL;
    if (dataset && dataset->next.is_closed && (deletion->is_begun || deletion->kind == DELETE_DATASET))
        open_dataset(store, dataset);
    deletion->deleted = 0;
    deletion->unfinished = false;
    kinds[deletion->kind].operation(store, deletion);
    if (dataset && deletion->unfinished)
        close_dataset(store, dataset, deletion);
}

/* No other write comes between the pieces. */
static void delete_all(Store *store, void *argument)
{
    Deletion *deletion = argument;
    for (deletion->most = WHOLE_DELETION;;) {
        g_autoptr(GError) failure = NULL;
        if (writer_transact(store, delete_piece, deletion, true, &failure)) {
            deletion->total += deletion->deleted;
            if (!deletion->unfinished)
                return;
            deletion->is_begun = true;
            upkeep_make_room(store);
        } else if (g_error_matches(failure, FORECASTD_ERROR, ERROR_NO_SPACE) && deletion->most > 1) {
            deletion->most = MIN(deletion->most / 4, LARGEST_PIECE);
        } else {
            if (deletion->is_begun && kinds[deletion->kind].closes_dataset)
                g_prefix_error(&failure, "a part is deleted, and the rest will be as soon as it can: ");
            g_propagate_error(&store->sql->error, g_steal_pointer(&failure));
            return;
        }
    }
}

bool deletion_run(Store *store, DeletionKind kind, const char *name, const Filter *filter, size_t *deleted,
                  GError **error)
{
    Deletion deletion = {.kind = kind, .name = name, .filter = filter};
    bool done = store_write_in_steps(store, delete_all, &deletion, error);
    *deleted = deletion.total;
    return done;
}

/* For g_free. It borrows the texts, and is NULL unless this is an array. */
static const char **list_of(const json_t *array)
{
    const char **list = json_is_array(array) ? g_new0(const char *, json_array_size(array) + 1) : NULL;
    for (size_t i = 0; i < json_array_size(array); i++)
        list[i] = json_string_value(json_array_get(array, i));
    return list;
}

static void resume(Store *store, const char *name, const char *text)
{
    json_auto_t *order = json_loads(text, 0, NULL);
    json_t *item_array, *name_array;
    json_int_t kind, from, to;
    if (json_unpack(order, "[IIIoo!]", &kind, &from, &to, &item_array, &name_array) != 0 || kind < 0 ||
        kind >= (json_int_t)G_N_ELEMENTS(kinds) || !kinds[kind].closes_dataset) {
        sql_check(store->sql, SQLITE_CORRUPT);
        return;
    }
    g_autofree const char **items = list_of(item_array), **names = list_of(name_array);
    Filter filter = {items, names, from, to};
    delete_all(store, &(Deletion){.kind = kind, .name = name, .filter = &filter, .is_begun = true});
}

void deletion_resume(Store *store)
{
    Query query = QUERY(store->sql, "SELECT name, deleting FROM datasets WHERE deleting IS NOT NULL");
    bool found = query_next(&query);
    g_autofree char *name = found ? g_strdup(query_name(&query, 0)) : NULL;
    g_autofree char *text = found ? query_copy(&query, 1) : NULL;
    query_end(&query);
    if (sql_ok(store->sql))
        store->upkeep.may_owe_deletion = found;
    if (sql_ok(store->sql) && found)
        resume(store, name, text);
}
