/* Reading documents for a model, each with the embedding that EmbeddingState describes. */
#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "core/features/hashed_text.h"
#include "storage/internal.h"

/* Its expressions are spelt as in the indexes, so that no row is read. */
#define IDS_FROM(index, condition) \
    "SELECT id, nullif(ifnull(item, 0), 0), time, digest FROM documents INDEXED BY " index \
    " WHERE dataset = ?1 AND time <= ?3 AND (time <= ?4 OR about <= ?4) AND (embedding IS NULL) = ?5" \
    " AND " condition
#define KNOWN_EARLIER IDS_FROM("documents_ahead", "latest > time AND latest >= ?2 AND time < ?2")
#define KNOWN_WITHIN IDS_FROM("documents_by_time", "time >= ?2")
#define BY_ID " FROM documents WHERE id = ?1"
#define TEXT_IF_WANTED ", iif(?2, text, NULL)"

enum { TEXT_COLUMN = 5, VECTOR_COLUMN = 4, IS_WAITING_COLUMN = 6 };

typedef struct {
    int64_t id, time, digest;
} SelectedRow;

static int compare_rows(const void *left, const void *right)
{
    const SelectedRow *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->digest > b->digest) - (a->digest < b->digest);
}

/* Of SelectedRow, by time, from the indexes alone. That is in order already unless the notice varies. */
static GArray *selected_rows(View *view, const Selection *selection)
{
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    for (size_t i = 0; i < selection->count; i++)
        g_hash_table_add(items, (char *)selection->ranges[i].item);
    GArray *rows = g_array_new(false, false, sizeof(SelectedRow));
    SelectedRow last = {0, INT64_MIN, INT64_MIN};
    bool is_sorted = true;
    g_auto(Query) query = QUERY(view->sql, KNOWN_EARLIER " UNION ALL " KNOWN_WITHIN, SQL_INT(view->id),
                                SQL_INT(selection->documents_from), SQL_INT(selection->documents_to),
                                SQL_INT(selection_documents_end(selection)), SQL_INT(!view->facts.embedded));
    while (query_next(&query)) {
        const char *item = query_text(&query, 1);
        if (item && !g_hash_table_contains(items, item))
            continue;
        SelectedRow row = {query_int(&query, 0), query_int(&query, 2), query_int(&query, 3)};
        is_sorted &= compare_rows(&last, &row) <= 0;
        g_array_append_val(rows, row);
        last = row;
    }
    if (!is_sorted)
        g_array_sort(rows, compare_rows);
    return rows;
}

static void add_stored(View *view, int64_t id, size_t width, bool with_text, Snapshot *snapshot)
{
    g_auto(Query) query =
        QUERY(view->sql,
              view->facts.embedded ? DOCUMENT_COLUMNS ", embedding" TEXT_IF_WANTED ", 0" BY_ID
                                   : DOCUMENT_COLUMNS ", made" TEXT_IF_WANTED ", made IS NULL" BY_ID,
              SQL_INT(id), SQL_INT(with_text));
    size_t size;
    if (!query_next(&query))
        return;
    snapshot->documents_waiting += query_int(&query, IS_WAITING_COLUMN);
    if (!query_blob(&query, VECTOR_COLUMN, &size) || size == 0)
        return;
    Document *document = &snapshot->documents[snapshot->document_count++];
    *document = documents_read(&query, width, snapshot);
    document->text = query_copy(&query, TEXT_COLUMN);
}

static void add_hashed(View *view, int64_t id, bool with_text, Snapshot *snapshot)
{
    g_auto(Query) query = QUERY(view->sql, DOCUMENT_COLUMNS ", NULL, coalesce(text, '')" BY_ID, SQL_INT(id));
    float *embedding = query_next(&query) ? TRY_NEW(float, HASHED_TEXT_WIDTH, &view->sql->error) : NULL;
    if (!embedding)
        return;
    hashed_text_embed(query_text(&query, TEXT_COLUMN), embedding);
    Document *document = &snapshot->documents[snapshot->document_count++];
    *document = documents_read(&query, 0, snapshot);
    document->text = with_text ? query_copy(&query, TEXT_COLUMN) : NULL;
    document->embedding = embedding;
}

static char *text_of(View *view, int64_t id)
{
    g_auto(Query) query = QUERY(view->sql, "SELECT text" BY_ID, SQL_INT(id));
    return query_next(&query) ? query_copy(&query, 0) : NULL;
}

void documents_select(View *view, const Selection *selection, Snapshot *snapshot)
{
    EmbeddingState state = vectors_state(view->store, &view->facts);
    g_autoptr(GArray) rows = selected_rows(view, selection);
    snapshot->embedder = state.embedder;
    if (state.waiting == view->facts.documents) { /* any stored vectors are another embedder's */
        snapshot->documents_waiting = rows->len;
        return;
    }
    bool hashes = state.embedder && !view->store->options.embedder;
    /* A training, whose selection has no end, would only push out what forecasts need. */
    bool keeps = selection->has_documents_end &&
                 kept_documents_can_hold(view->store->kept_documents, rows->len, state.width);
    if (!account_charge(rows->len * (sizeof(Document) + state.width * sizeof(float)), &view->sql->error))
        return;
    snapshot->documents = TRY_NEW(Document, rows->len, &view->sql->error);
    for (size_t i = 0; i < rows->len && sql_ok(view->sql); i++) {
        const SelectedRow *row = &g_array_index(rows, SelectedRow, i);
        KeptDocumentKey key = {row->id, row->digest, state.embedder, state.width};
        Document *next = &snapshot->documents[snapshot->document_count];
        bool is_kept = keeps && kept_documents_get(view->store->kept_documents, key, next);
        if (is_kept) {
            next->text = selection->document_texts ? text_of(view, row->id) : NULL;
            snapshot->document_count++;
        } else if (hashes) {
            add_hashed(view, row->id, selection->document_texts, snapshot);
        } else {
            add_stored(view, row->id, state.width, selection->document_texts, snapshot);
        }
        if (next->text)
            account_charge(strlen(next->text), &view->sql->error);
        if (keeps && !is_kept && next->embedding)
            kept_documents_put(view->store->kept_documents, key, next);
    }
    snapshot->embedding_width = snapshot->document_count ? state.width : 0;
}
