/* A document's `digest` is the first 8 bytes, little-endian, of the SHA-256 of: `time` and `about` (int64),
 * then its id, item, text and embedding, each as a length in bytes (int64, -1 for none) and those bytes.
 * Documents with the same time and digest are the same document. */
#include "storage/documents.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "storage/internal.h"
#include "storage/select.h"

/* A page ends early once it holds this much text and embedding. */
#define PAGE_BYTES (32 << 20)
#define ROW_BYTES 128

static size_t text_size(const char *text)
{
    return text ? strlen(text) : 0;
}

static size_t embedding_size(const Document *document, size_t width)
{
    return document->embedding ? width * sizeof(float) : 0;
}

static size_t document_size(const Document *document, size_t width)
{
    return ROW_BYTES + text_size(document->text) + embedding_size(document, width);
}

/* GnuTLS uses the processor's SHA instructions, which GLib does not. Each call to it costs as much as hashing
 * many bytes, so short parts are gathered first. */
typedef struct {
    gnutls_hash_hd_t hash;
    size_t size;
    char gathered[1024];
} Digester;

static void digester_init(Digester *digester)
{
    digester->size = 0;
    if (gnutls_hash_init(&digester->hash, GNUTLS_DIG_SHA256) < 0)
        g_error("GnuTLS cannot start a SHA-256");
}

static void digester_clear(Digester *digester)
{
    gnutls_hash_deinit(digester->hash, NULL);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Digester, digester_clear)

static void digest_gathered(Digester *digester)
{
    gnutls_hash(digester->hash, digester->gathered, digester->size);
    digester->size = 0;
}

static void digest_bytes(Digester *digester, const void *data, size_t size)
{
    if (size <= sizeof digester->gathered - digester->size) {
        memcpy(digester->gathered + digester->size, data, size);
        digester->size += size;
        return;
    }
    digest_gathered(digester);
    gnutls_hash(digester->hash, data, size);
}

static void digest_part(Digester *digester, const void *data, size_t size)
{
    int64_t length = data ? (int64_t)size : -1;
    digest_bytes(digester, &length, sizeof length);
    if (data)
        digest_bytes(digester, data, size);
}

static int64_t digest_of(Digester *digester, const Document *document, size_t width)
{
    int64_t times[] = {document->time, document->about}, digest[4];
    digest_bytes(digester, times, sizeof times);
    digest_part(digester, document->id, text_size(document->id));
    digest_part(digester, document->item, text_size(document->item));
    digest_part(digester, document->text, text_size(document->text));
    digest_part(digester, document->embedding, embedding_size(document, width));
    digest_gathered(digester);
    gnutls_hash_output(digester->hash, digest);
    return digest[0];
}

/* Runs a DELETE that ends in COUNTED, and takes what it deleted off the dataset's counts. */
#define COUNTED " RETURNING length(embedding), made IS NOT NULL, length(made)"
static size_t run_deletion(Store *store, Dataset *dataset, const char *text, const SqlValue *values)
{
    DatasetFacts *facts = &dataset->next;
    size_t count = 0;
    g_auto(Query) query = query_start(store->sql, text, values);
    for (; query_next(&query); count++) {
        mirror_stage(&store->mirror, dataset);
        facts->documents--;
        if (query_int(&query, 0) && --facts->embedded == 0)
            facts->width = 0;
        if (query_int(&query, 1))
            --*(query_int(&query, 2) ? &facts->made.count : &facts->made.refused);
    }
    return count;
}

#define ROW_VALUES 9
#define INSERT \
    "INSERT OR IGNORE INTO documents (dataset, name, item, time, about, latest, digest, embedding, text) " \
    "VALUES "
#define ROW "(?,?,?,?,?,?,?,?,?)"

/* Documents that all have an embedding, or all have none. */
typedef struct {
    size_t count, width;
    const Document *documents[SQL_BATCH_ROWS];
    int64_t digests[SQL_BATCH_ROWS];
} Batch;

/* `count` is 1 or SQL_BATCH_ROWS. Passes over those whose id is taken, or that are there already. */
static size_t insert(Store *store, Dataset *dataset, const Batch *batch, size_t first, size_t count)
{
    SqlValue values[SQL_BATCH_ROWS][ROW_VALUES];
    for (size_t i = 0; i < count; i++) {
        const Document *document = batch->documents[first + i];
        const SqlValue row[ROW_VALUES] = {SQL_INT(dataset->id),
                                          SQL_TEXT(document->id),
                                          SQL_TEXT(document->item),
                                          SQL_INT(document->time),
                                          SQL_INT(document->about),
                                          SQL_INT(MAX(document->time, document->about)),
                                          SQL_INT(batch->digests[first + i]),
                                          SQL_BLOB(document->embedding, batch->width * sizeof(float)),
                                          SQL_TEXT(document->text)};
        memcpy(values[i], row, sizeof row);
    }
    size_t added = sql_run(store->sql, count == 1 ? INSERT ROW : INSERT SQL_BATCH(ROW), (SqlValue *)values);
    if (!added)
        return 0;
    mirror_stage(&store->mirror, dataset);
    dataset->next.documents += added;
    if (batch->width) {
        dataset->next.embedded += added;
        dataset->next.width = batch->width;
    }
    return added;
}

/* Whether another document had its id. */
static bool displace(Store *store, Dataset *dataset, const Document *document, int64_t digest)
{
    return document->id &&
           run_deletion(store, dataset,
                        "DELETE FROM documents WHERE dataset = ? AND name = ? AND digest != ?" COUNTED,
                        SQL_VALUES(SQL_INT(dataset->id), SQL_TEXT(document->id), SQL_INT(digest)));
}

/* Empties the batch. Returns how many were not there already. */
static size_t upsert(Store *store, Dataset *dataset, Batch *batch)
{
    size_t step = batch->count == SQL_BATCH_ROWS ? SQL_BATCH_ROWS : 1, changed = 0;
    for (size_t i = 0; i < batch->count; i += step)
        changed += insert(store, dataset, batch, i, step);
    for (size_t i = 0; i < batch->count && changed < batch->count; i++)
        if (displace(store, dataset, batch->documents[i], batch->digests[i]))
            changed += insert(store, dataset, batch, i, 1);
    batch->count = 0;
    return changed;
}

/* What can be worked out before the writer's turn. */
typedef struct {
    Post post;
    uint64_t bytes;
    int64_t *digests; /* [document_count] */
    bool *superseded; /* [document_count]: a later row of the table has the same id */
    Ranked *by_time;  /* [document_count]: rows that lie in this order are read back with few pages */
} DocumentPost;

bool documents_check_width(Store *store, const Dataset *dataset, size_t width)
{
    return !width || !dataset->next.width || width == dataset->next.width ||
           sql_fail(store->sql, ERROR_CONFLICT,
                    "the embeddings of dataset \"%s\" have %zu numbers, but these have %zu: use the same "
                    "embedding "
                    "model, or delete the stored documents first",
                    dataset->name, dataset->next.width, width);
}

static void write_documents(Store *store, void *argument)
{
    DocumentPost *prepared = argument;
    Post *post = &prepared->post;
    size_t width = post->table->embedding_width;
    Dataset *dataset = access_for_post(store, post, prepared->bytes);
    if (!dataset || !retention_check_table(store->sql, dataset, post->table) ||
        !documents_check_width(store, dataset, width))
        return;
    post->changed = 0;
    Batch batch = {0};
    for (size_t k = 0; k < post->table->document_count && sql_ok(store->sql); k++) {
        size_t i = prepared->by_time[k].position;
        const Document *document = &post->table->documents[i];
        size_t own_width = document->embedding ? width : 0;
        if (prepared->superseded[i])
            continue;
        if (batch.count == SQL_BATCH_ROWS || batch.width != own_width)
            post->changed += upsert(store, dataset, &batch);
        batch.width = own_width;
        batch.documents[batch.count] = document;
        batch.digests[batch.count++] = prepared->digests[i];
    }
    post->changed += upsert(store, dataset, &batch);
    if (post->changed)
        access_count_write(store, dataset);
}

static int64_t time_of(const void *documents, size_t position)
{
    return ((const Document *)documents)[position].time;
}

bool store_write_documents(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                           size_t *changed, GError **error)
{
    g_autofree int64_t *digests = TRY_NEW(int64_t, table->document_count, error);
    g_autofree bool *superseded = TRY_NEW(bool, table->document_count, error);
    g_autofree Ranked *by_time = order_by_key(table->document_count, time_of, table->documents, error);
    if (!digests || !superseded || !by_time)
        return false;
    DocumentPost prepared = {{dataset, table, reading, 0}, 0, digests, superseded, by_time};
    g_autoptr(GHashTable) ids = g_hash_table_new(string_hash, g_str_equal);
    g_auto(Digester) digester;
    digester_init(&digester);
    for (size_t i = table->document_count; i-- > 0;) {
        const Document *document = &table->documents[i];
        digests[i] = digest_of(&digester, document, table->embedding_width);
        superseded[i] = document->id && !g_hash_table_add(ids, document->id);
        prepared.bytes += document_size(document, table->embedding_width);
    }
    bool ok = store_write(store, write_documents, &prepared, error);
    *changed = ok ? prepared.post.changed : 0;
    return ok;
}

/* The condition on dataset ?1, times up to ?3, items ?4 and ids ?5. Left to itself, SQLite would read all
 * documents in order sooner than sort those of a few ids. The item is spelt as in the index of times, so that
 * no other item's row is read. */
static char *filtered(const char *before, const Filter *filter, const char *after)
{
    return g_strconcat(before, " FROM documents INDEXED BY ",
                       filter->names ? "documents_by_name WHERE name IN (SELECT value FROM json_each(?5)) AND"
                                     : "documents_by_time WHERE",
                       " dataset = ?1 AND time <= ?3",
                       filter->items ? " AND ifnull(item, 0) IN (SELECT value FROM json_each(?4))" : "",
                       after, NULL);
}

void documents_delete(Store *store, void *argument)
{
    Deletion *deletion = argument;
    const Filter *filter = deletion->filter;
    Dataset *dataset = access_existing(store, deletion->name);
    if (!dataset)
        return;
    g_autofree char *text =
        filtered("DELETE FROM documents WHERE id IN (SELECT id", filter, " AND time >= ?2 LIMIT ?6)" COUNTED);
    g_autofree char *items = sql_list(filter->items), *ids = sql_list(filter->names);
    deletion->deleted =
        run_deletion(store, dataset, text,
                     SQL_VALUES(SQL_INT(dataset->id), SQL_INT(filter->from), SQL_INT(filter->to),
                                SQL_TEXT(items), SQL_TEXT(ids), SQL_INT(deletion->most)));
    deletion->unfinished = deletion->deleted == deletion->most;
    if (deletion->deleted)
        access_count_write(store, dataset);
}

bool store_delete_documents(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                            GError **error)
{
    return deletion_run(store, DELETE_DOCUMENTS, dataset, filter, deleted, error);
}

size_t documents_expire(Store *store, Dataset *dataset, int64_t time, size_t most)
{
    return run_deletion(store, dataset,
                        "DELETE FROM documents WHERE id IN (SELECT id FROM documents"
                        " WHERE dataset = ?1 AND time < ?2 AND about < ?2 LIMIT ?3)" COUNTED,
                        SQL_VALUES(SQL_INT(dataset->id), SQL_INT(time), SQL_INT(most)));
}

Document documents_read(const Query *query, size_t width, Snapshot *snapshot)
{
    Document document = {query_copy(query, 0), query_copy(query, 1), query_int(query, 2), query_int(query, 3),
                         .text = NULL};
    size_t size;
    const void *embedding = query_blob(query, 4, &size);
    if (!embedding || !sql_check(query->sql, size == width * sizeof(float) ? SQLITE_OK : SQLITE_CORRUPT))
        return document;
    document.embedding = TRY_NEW(float, width, &query->sql->error);
    if (document.embedding)
        memcpy(document.embedding, embedding, size);
    snapshot->embedding_width = width;
    return document;
}

#define LISTED DOCUMENT_COLUMNS ", embedding, text, digest"
/* One lower bound, so that a page among many documents of one time begins without a scan. */
#define IN_ORDER " AND (time, digest) >= (?2, ?6) ORDER BY time, digest"

/* Documents that are found by id are sorted without their texts, which might not fit in memory. */
static char *listing_query(const Filter *filter)
{
    return filter->names ? filtered(LISTED " FROM (SELECT id AS found", filter,
                                    IN_ORDER " LIMIT -1) CROSS JOIN documents ON id = found")
                         : filtered(LISTED, filter, IN_ORDER);
}

static DocumentKey first_key(const Filter *filter, const DocumentKey *after)
{
    if (!after || after->time < filter->from)
        return (DocumentKey){filter->from, INT64_MIN};
    if (after->digest < INT64_MAX)
        return (DocumentKey){after->time, after->digest + 1};
    return (DocumentKey){after->time + (after->time < INT64_MAX), INT64_MIN};
}

Snapshot *store_list_documents(Store *store, const char *dataset, const Filter *filter,
                               const DocumentKey *after, size_t limit, DocumentPage *page, GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return NULL;
    view_unlock(&view);
    g_autofree char *text = listing_query(filter);
    g_autofree char *items = sql_list(filter->items), *ids = sql_list(filter->names);
    DocumentKey first = first_key(filter, after);
    *page = (DocumentPage){0};
    Query query = QUERY(view.sql, text, SQL_INT(view.id), SQL_INT(first.time), SQL_INT(filter->to),
                        SQL_TEXT(items), SQL_TEXT(ids), SQL_INT(first.digest));

    Snapshot *snapshot = snapshot_new(view.facts.state.timeline);
    GArray *documents = g_array_new(false, false, sizeof(Document));
    g_auto(Digester) digester;
    digester_init(&digester);
    for (size_t bytes = 0; query_next(&query);) {
        page->more = documents->len == limit || bytes >= PAGE_BYTES;
        if (page->more)
            break;
        Document document = documents_read(&query, view.facts.width, snapshot);
        document.text = query_copy(&query, 5);
        g_array_append_val(documents, document);
        page->last = (DocumentKey){document.time, query_int(&query, 6)};
        if (sql_ok(view.sql) && digest_of(&digester, &document, view.facts.width) != page->last.digest)
            sql_check(view.sql, SQLITE_CORRUPT);
        bytes += document_size(&document, view.facts.width);
    }
    query_end(&query);
    snapshot->document_count = documents->len;
    snapshot->documents = (Document *)g_array_free(documents, false);
    return view_finish(&view, snapshot, error);
}

bool store_next_document(Store *store, const char *dataset, int64_t after, int64_t *time, GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return false;
    view_unlock(&view);
    *time =
        SQL_NUMBER(view.sql, "SELECT coalesce(min(time), ?) FROM documents WHERE dataset = ? AND time > ?",
                   SQL_INT(TIME_LATEST), SQL_INT(view.id), SQL_INT(after));
    return view_close(&view, error);
}
