#include "api/formats/json_size.h"
#include "api/server/exchange.h"

#define JSON_MAX_BYTES (1 << 20)

Request *request_new(const Api *api, struct MHD_Connection *connection, const char *target)
{
    size_t size = strlen(target) + 1;
    Request *request = g_malloc(sizeof *request + size);
    *request = (Request){.api = api, .connection = connection, .started = uv_hrtime()};
    request->account.budget = api->memory;
    request->link.data = request->next.link.data = request;
    memcpy(request->target, target, size);
    return request;
}

void request_free(Request *request)
{
    if (request->destroy_data)
        request->destroy_data(request->data);
    if (request->response && !request->borrows_response)
        MHD_destroy_response(request->response);
    g_clear_pointer(&request->headers, g_ptr_array_unref);
    g_clear_pointer(&request->lent, g_ptr_array_unref);
    g_clear_pointer(&request->body, g_bytes_unref);
    g_clear_error(&request->error);
    output_clear(&request->upload);
    account_settle(&request->account, 0);
    g_strfreev(request->pairs);
    g_free(request->params);
    g_free(request);
}

Store *request_storage(const Request *request)
{
    return request->api->store;
}

Service *request_service(const Request *request)
{
    return request->api->service;
}

const char *request_name(const Request *request)
{
    return request->name;
}

int64_t request_id(const Request *request)
{
    return request->id;
}

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

GBytes *request_body(Request *request)
{
    if (!request->body)
        request->body = g_bytes_new_static("", 0);
    return request->body;
}

size_t request_body_limit(const Request *request)
{
    return request->body_limit;
}

json_t *request_json(Request *request, GError **error)
{
    size_t size;
    const char *text = g_bytes_get_data(request_body(request), &size);
    if (size == 0)
        return json_object();
    if (size > JSON_MAX_BYTES)
        return FAIL_NULL(error, ERROR_TOO_LARGE, "this call takes at most %d bytes of JSON", JSON_MAX_BYTES);

    if (!account_charge(size * JSON_SWELLING, error))
        return NULL;

    /* Windows editors save JSON with a byte order mark. */
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t fault;
    json_t *json = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (!json)
        return FAIL_NULL(error, ERROR_INVALID, "the body is not valid JSON: line %d, column %d: %s",
                         fault.line, fault.column, fault.text);
    if (!json_is_object(json)) {
        json_decref(json);
        return FAIL_NULL(error, ERROR_INVALID, "the body must be a JSON object");
    }
    return json;
}

void request_set_data(Request *request, void *data, GDestroyNotify destroy)
{
    request->data = data;
    request->destroy_data = destroy;
}

void *request_data(const Request *request)
{
    return request->data;
}
