#include "api/server/downloads.h"

#include "api/server/exchange.h"

static size_t readers_of(const Downloads *downloads, const Request *request)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(downloads->readers, request->response));
}

static void set_readers(Downloads *downloads, const Request *request, size_t readers)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to keep a number in a table */
    g_hash_table_insert(downloads->readers, request->response, GSIZE_TO_POINTER(readers));
}

bool download_begin(Downloads *downloads, Request *request, GError **error)
{
    size_t size = request->content ? g_bytes_get_size(request->content) : request->borrowed_size;
    if (size <= DOWNLOAD_SMALL_BYTES || request->status == MHD_HTTP_NOT_MODIFIED)
        return true;
    size_t readers = readers_of(downloads, request);
    /* What a write has stored must be acknowledged. */
    bool may_refuse = readers == 0 && request->route->endpoint->lane != LANE_WRITE;
    if (may_refuse && downloads->held > 0 && downloads->held + size > downloads->most_together)
        return FAIL(error, ERROR_UNAVAILABLE,
                    "replies that others have yet to read use the room that max-replies allows; try again "
                    "shortly");
    set_readers(downloads, request, readers + 1);
    downloads->held += readers == 0 ? size : 0;
    request->bytes_offered = size;
    return true;
}

void download_end(Downloads *downloads, Request *request)
{
    if (!request->bytes_offered)
        return;
    size_t readers = readers_of(downloads, request);
    if (readers > 1) {
        set_readers(downloads, request, readers - 1);
        return;
    }
    g_hash_table_remove(downloads->readers, request->response);
    downloads->held -= request->bytes_offered;
}
