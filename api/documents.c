#include "storage/documents.h"

#include "api/data.h"
#include "api/dry_run.h"
#include "api/endpoints.h"
#include "api/formats/listing.h"
#include "api/server/reply.h"
#include "service/service.h"
#include "storage/datasets.h"

/* Gives the embedding server its time, and then warns of the texts that models do not read. */
static void review_embeddings(Request *request, size_t changed, json_t *warnings)
{
    service_await_embeddings(request_service(request), request_name(request), changed);
    EmbeddingState state = store_embedding_state(request_storage(request), request_name(request));
    g_autofree char *failure = service_embedder_failure(request_service(request));
    if (state.waiting)
        json_array_append_new(warnings,
                              json_sprintf("documents that are stored and wait for their embeddings: %zu%s%s",
                                           state.waiting, failure ? "; " : "", failure ? failure : ""));
    if (state.refused)
        json_array_append_new(
            warnings,
            json_sprintf("stored texts that the embedding server refused, and that no model reads: %zu",
                         state.refused));
    if (state.ignored)
        json_array_append_new(warnings,
                              json_sprintf("this dataset holds embeddings of your own, so models do not read "
                                           "its documents that have only text: %zu",
                                           state.ignored));
}

static bool write_documents(Request *request, GError **error)
{
    g_autoptr(Table) table = data_read_table(request, TABLE_DOCUMENTS, error);
    size_t changed;
    if (!table || !store_write_documents(request_storage(request), request_name(request), table->snapshot,
                                         table->memory, &changed, error))
        return false;
    review_embeddings(request, changed, json_object_get(table->read_as, "warnings"));
    return reply_json(request, 200,
                      json_pack("{sI sI sO}", "documents", (json_int_t)table->snapshot->document_count,
                                "changed", (json_int_t)changed, "read_as", table->read_as));
}

static bool post_documents(Request *request, GError **error)
{
    return dry_run_or_post(request, TABLE_DOCUMENTS, write_documents, error);
}

/* A cursor is TIME:DIGEST: */
static bool read_cursor(const char *cursor, DocumentKey *key)
{
    return data_cursor_number(&cursor, &key->time) && data_cursor_number(&cursor, &key->digest) && !*cursor;
}

static bool get_documents(Request *request, GError **error)
{
    Listing listing;
    if (!data_read_listing(request, "id", &listing, error))
        return false;
    DocumentKey after;
    if (listing.after && !read_cursor(listing.after, &after))
        return data_refuse_cursor(error);
    DocumentPage page;
    g_autoptr(Snapshot) documents =
        store_list_documents(request_storage(request), request_name(request), &listing.filter,
                             listing.after ? &after : NULL, listing.limit, &page, error);
    if (!documents)
        return false;
    if (page.more)
        reply_next_page(request, "after", "%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT ":", page.last.time,
                        page.last.digest);
    return data_reply_listing(request, &listing, listing_documents(documents, listing.format, error));
}

static bool delete_documents(Request *request, GError **error)
{
    return data_delete(request, "id", store_delete_documents, error);
}

const Endpoint documents_post_endpoint = {
    .handle = post_documents,
    .lane = LANE_WRITE,
    .params = NAMES("dry_run", "timezone", "time_unit", "date_order", "first_year", "delay"),
    .repeatable = NAMES("time", "item", "text", "columns")};
const Endpoint documents_get_endpoint = {.handle = get_documents,
                                         .lane = LANE_READ,
                                         .params = NAMES("from", "to", "limit", "after", "format"),
                                         .repeatable = NAMES("item", "id")};
const Endpoint documents_delete_endpoint = {.handle = delete_documents,
                                            .lane = LANE_WRITE,
                                            .params = NAMES("from", "to", "all"),
                                            .repeatable = NAMES("item", "id")};
