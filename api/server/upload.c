#include "api/server/upload.h"

#include "api/server/exchange.h"

/* Once this much of a body has come, its declared length is believed. */
#define EARNEST_BYTES (2 << 20)

uint64_t upload_declared_size(const Request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

/* Only bytes that have arrived count as held, so a client cannot take the room by declaring a length. */
static bool has_room(const Uploads *uploads, const Request *request, uint64_t size, GError **error)
{
    if (size > uploads->most_each)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the body is larger than %zu bytes; send it in parts, or raise max-body",
                    uploads->most_each);
    size_t others = uploads->held - request->bytes_held;
    if (size > UPLOAD_SMALL_BYTES && others > 0 && others + size > uploads->most_together)
        return FAIL(error, ERROR_UNAVAILABLE,
                    "other uploads are using the room that max-uploads allows; try again shortly");
    return true;
}

bool upload_begin(const Uploads *uploads, const Request *request, GError **error)
{
    return has_room(uploads, request, upload_declared_size(request), error);
}

/* Growing may copy all that has come, which would hold up the loop. Room takes no memory until it is filled.
 */
static void reserve_the_rest(Request *request)
{
    uint64_t declared = upload_declared_size(request);
    if (declared > request->bytes_held)
        output_reserve(&request->upload, declared - request->bytes_held);
}

bool upload_append(Uploads *uploads, Request *request, const char *data, size_t size, GError **error)
{
    if (!has_room(uploads, request, request->bytes_held + size, error)) {
        upload_release(uploads, request);
        return false;
    }
    if (request->bytes_held < EARNEST_BYTES && request->bytes_held + size >= EARNEST_BYTES)
        reserve_the_rest(request);
    output_bytes(&request->upload, data, size);
    request->bytes_held += size;
    uploads->held += size;
    return true;
}

bool upload_finish(Request *request, GError **error)
{
    if (request->bytes_held == 0)
        return true;
    request->body = output_finish(&request->upload, NULL);
    return request->body || FAIL(error, ERROR_TOO_LARGE, "there is no memory for the body; send it in parts");
}

void upload_release(Uploads *uploads, Request *request)
{
    uploads->held -= request->bytes_held;
    request->bytes_held = 0;
    output_clear(&request->upload);
}
