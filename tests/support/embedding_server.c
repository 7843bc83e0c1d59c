#include "tests/support/embedding_server.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <microhttpd.h>

#include "service/embedding_batch.h"
#include "tests/support/check.h"

static json_t *vector_of(const char *text, size_t width, int sign)
{
    json_t *vector = json_pack("[i]", sign * (strstr(text, "surge") ? 7 : -7));
    while (json_array_size(vector) < width)
        json_array_append_new(vector, json_real(sign * 3.5));
    return vector;
}

/* NULL if it refuses one of the texts. */
static json_t *embed(MockEmbedder *mock, const json_t *input)
{
    json_auto_t *data = json_array();
    size_t count = json_array_size(input);
    for (size_t i = count; i-- > 0;) {
        const char *text = json_string_value(json_array_get(input, i));
        if (!text || strlen(text) > MOCK_LONGEST_TEXT || strstr(text, "poison"))
            return NULL;
        json_t *vector =
            vector_of(text, mock->width + (mock->ragged && count > 1 && i == 0), mock->swapped ? -1 : 1);
        json_array_append_new(data, json_pack("{si so}", "index", (int)i, "embedding", vector));
    }
    if (g_strcmp0(json_string_value(json_array_get(input, 0)), EMBEDDING_PROBE) != 0)
        mock->texts += count;
    mock->largest_batch = MAX(mock->largest_batch, count);
    return json_pack("{sO}", "data", data);
}

static enum MHD_Result answer(MockEmbedder *mock, struct MHD_Connection *connection, const char *path,
                              const GString *body)
{
    const char *key = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    mock->calls_with_key += g_strcmp0(key, "Bearer " MOCK_KEY) == 0;
    mock->calls++;
    while (mock->hangs)
        g_usleep(1000);
    if (!mock->dead_for && strstr(body->str, "crash"))
        mock->dead_for = 3;
    if (mock->dead_for) {
        mock->dead_for--;
        return MHD_NO;
    }
    unsigned status = g_str_equal(path, "/v1/embeddings") ? mock->status : 404;
    json_auto_t *request = json_loadb(body->str, body->len, 0, NULL);
    json_auto_t *reply = status ? NULL : embed(mock, json_object_get(request, "input"));
    if (!status)
        status = reply ? 200 : 500;
    if (!reply)
        reply = json_pack("{s{ss}}", "error", "message", "no luck for " MOCK_KEY);
    char *text = json_dumps(reply, 0);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
    if (mock->asks_to_wait)
        MHD_add_response_header(response, "Retry-After", "3600");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result receive(void *mock, struct MHD_Connection *connection, const char *path,
                               const char *method G_GNUC_UNUSED, const char *version G_GNUC_UNUSED,
                               const char *bytes, size_t *size, void **body)
{
    if (*body && *size == 0)
        return answer(mock, connection, path, *body);
    *body = g_string_append_len(*body ? *body : g_string_new(NULL), bytes, (gssize)*size);
    *size = 0;
    return MHD_YES;
}

static void forget(void *context G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED, void **body,
                   enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    if (*body)
        g_string_free(g_steal_pointer(body), true);
}

MockEmbedder *mock_embedder_start(void)
{
    MockEmbedder *mock = g_new0(MockEmbedder, 1);
    mock->width = 4;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    mock->daemon =
        MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD, 0, NULL, NULL, receive, mock, MHD_OPTION_SOCK_ADDR,
                         &address, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL, MHD_OPTION_END);
    assert_non_null(mock->daemon);
    mock->url = g_strdup_printf("http://127.0.0.1:%d",
                                MHD_get_daemon_info(mock->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return mock;
}

void mock_embedder_stop(MockEmbedder *mock)
{
    mock->hangs = false;
    MHD_stop_daemon(mock->daemon);
    g_free(mock->url);
    g_free(mock);
}
