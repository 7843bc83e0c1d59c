#include "api/server/reply.h"

#include <unistd.h>

#include "api/server/cors.h"
#include "api/server/exchange.h"
#include "api/server/gzip.h"

/* A smaller body fits into one packet anyway. */
#define LEAST_PACKED_BYTES 1024
/* Packing this much takes a fraction of a millisecond. */
#define MOST_PACKED_ON_LOOP (16 << 10)
#define WARNING_HEADER "Forecastd-Warning"
/* Proxies allow a reply's headers about 4 KB. */
#define WARNING_BYTES 3000

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

static void drop_response(Request *request)
{
    if (request->response && !request->borrows_response)
        MHD_destroy_response(request->response);
    request->response = NULL;
    request->content = NULL;
    request->borrowed_size = 0;
    request->borrows_response = request->is_packed = false;
}

static bool set_response(Request *request, unsigned status, const char *media_type,
                         struct MHD_Response *response)
{
    drop_response(request);
    request->status = status;
    request->response = response;
    if (response && media_type) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    return true;
}

bool reply_bytes(Request *request, unsigned status, const char *media_type, GBytes *body)
{
    size_t size;
    void *data = (void *)g_bytes_get_data(body, &size);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback_cls(size, data, release_bytes, body);
    if (!response)
        g_bytes_unref(body);
    set_response(request, status, media_type, response);
    request->content = response ? body : NULL;
    request->media_type = media_type;
    return true;
}

/* Being run in the pool is all that it is for: the dispatcher packs the reply of every handler. */
static bool keep_reply(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

/* Metrics are wanted most when the lanes are full. */
static bool send_unpacked(Request *request, GError **error)
{
    g_clear_error(error);
    request->takes_gzip = false;
    return true;
}

void reply_pack(Request *request)
{
    size_t size = request->content ? g_bytes_get_size(request->content) : 0;
    if (!request->takes_gzip || request->is_packed || size < LEAST_PACKED_BYTES ||
        request->status == MHD_HTTP_NOT_MODIFIED)
        return;
    if (request->lane == LANE_LOOP && size > MOST_PACKED_ON_LOOP) {
        request->if_refused = send_unpacked;
        request_move(request, LANE_READ, keep_reply);
        return;
    }
    GBytes *packed = gzip_pack(request->content);
    if (!packed)
        return;
    reply_bytes(request, request->status, request->media_type, packed);
    request->is_packed = true;
}

static int append_json(const char *text, size_t size, void *output)
{
    output_bytes(output, text, size);
    return 0;
}

static bool reply_json_as(Request *request, unsigned status, const char *media_type, json_t *json)
{
    json_auto_t *owned = json;
    g_auto(Output) text = {0};
    /* With 15 digits, a decimal that a user wrote comes back as it was written. */
    if (json_dump_callback(owned, append_json, &text,
                           JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) != 0)
        return true;
    output_char(&text, '\n');
    GBytes *body = output_finish(&text, NULL);
    return !body || reply_bytes(request, status, media_type, body);
}

bool reply_json(Request *request, unsigned status, json_t *json)
{
    /* It may acknowledge a write, which a lack of room must not turn into a failure. */
    MemoryAccount *account = account_leave();
    reply_json_as(request, status, MEDIA_JSON, json);
    account_enter(account);
    return true;
}

bool reply_file(Request *request, const char *media_type, int descriptor, uint64_t size)
{
    struct MHD_Response *response = MHD_create_response_from_fd64(size, descriptor);
    if (!response)
        close(descriptor);
    return set_response(request, MHD_HTTP_OK, media_type, response);
}

bool reply_nothing(Request *request)
{
    return set_response(request, MHD_HTTP_NO_CONTENT, NULL,
                        MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

bool reply_borrow(Request *request, unsigned status, struct MHD_Response *response, size_t size)
{
    set_response(request, status, NULL, response);
    request->borrowed_size = size;
    request->borrows_response = true;
    return true;
}

void reply_header(Request *request, const char *name, const char *format, ...)
{
    if (!request->headers)
        request->headers = g_ptr_array_new_with_free_func(g_free);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(request->headers, g_strdup(name));
    g_ptr_array_add(request->headers, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* The flat formats have no place for them in the body. Each is a JSON string in ASCII, as it quotes the
 * request. */
void reply_warnings(Request *request, const json_t *warnings)
{
    size_t count = json_array_size(warnings), bytes = 0;
    for (size_t i = 0; i < count; i++) {
        char text[WARNING_BYTES];
        size_t length =
            json_dumpb(json_array_get(warnings, i), text, sizeof text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        bytes += length + sizeof WARNING_HEADER;
        if (bytes > WARNING_BYTES) {
            reply_header(request, WARNING_HEADER, "\"%zu more; format=json has them all\"", count - i);
            return;
        }
        reply_header(request, WARNING_HEADER, "%.*s", (int)length, text);
    }
}

static void append_param(GString *url, const char *name, const char *value)
{
    g_string_append_printf(url, "%s=", name);
    g_string_append_uri_escaped(url, value, ",:", false);
}

void reply_next_page(Request *request, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* The path has matched a route, so it needs no escaping. */
    g_autoptr(GString) url = g_string_new_len(request->target, strcspn(request->target, "?"));
    g_string_append_c(url, '?');
    for (size_t i = 0; i < request->param_count; i++) {
        if (g_str_equal(request->params[i].name, name))
            continue;
        append_param(url, request->params[i].name, request->params[i].value);
        g_string_append_c(url, '&');
    }
    append_param(url, name, value);
    reply_header(request, MHD_HTTP_HEADER_LINK, "<%s>; rel=\"next\"", url->str);
}

/* libmicrohttpd refuses a value with a line break in it. */
static void apply_headers(Request *request)
{
    g_autoptr(GPtrArray) headers = g_steal_pointer(&request->headers);
    struct MHD_Response *response = request->response;
    if (!response || request->borrows_response)
        return;
    for (size_t i = 0; headers && i < headers->len; i += 2) {
        const char *name = headers->pdata[i], *value = headers->pdata[i + 1];
        /* A strong tag promises the same bytes. */
        bool weakens = request->is_packed && g_str_equal(name, MHD_HTTP_HEADER_ETAG) && *value == '"';
        g_autofree char *weak = weakens ? g_strconcat("W/", value, NULL) : NULL;
        MHD_add_response_header(response, name, weak ? weak : value);
    }
    if (request->is_packed)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Accept-Encoding, Origin");
    if (request->named_origin)
        cors_share(response, request->named_origin);
}

struct MHD_Response *reply_detach(Request *request, size_t *size)
{
    reply_pack(request);
    apply_headers(request);
    *size = request->content ? g_bytes_get_size(request->content) : 0;
    request->content = NULL;
    return g_steal_pointer(&request->response);
}

void reply_discard(Request *request)
{
    drop_response(request);
    g_clear_pointer(&request->headers, g_ptr_array_unref);
}

static void reply_problem(Request *request)
{
    const GError *error = request->error;
    unsigned status = error_status(error);
    reply_discard(request);

    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"forecastd\"");
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS)
        reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        g_autofree char *methods = routes_allowed(request->target);
        reply_header(request, MHD_HTTP_HEADER_ALLOW, "%s", methods);
    }
    /* The message may quote bytes of the user's that are not text. */
    g_autofree char *detail = g_utf8_make_valid(error->message, -1);
    reply_json_as(request, status, "application/problem+json",
                  json_pack("{s:s, s:s, s:i, s:s}", "type", "about:blank", "title", error_title(error),
                            "status", (int)status, "detail", detail));
}

enum MHD_Result reply_send(Request *request)
{
    if (!request->error && !request->response)
        g_set_error(&request->error, FORECASTD_ERROR, ERROR_INTERNAL, "the reply could not be built");
    if (request->error)
        reply_problem(request);
    if (request->closes)
        reply_header(request, MHD_HTTP_HEADER_CONNECTION, "close");
    if (!request->borrows_response)
        account_settle(&request->account, request->content ? g_bytes_get_size(request->content) : 0);
    apply_headers(request);
    return request->response ? MHD_queue_response(request->connection, request->status, request->response)
                             : MHD_NO;
}
