#include "service/embedding_client.h"

#include <jansson.h>
#include <string.h>

#include "service/caller.h"
#include "service/embedding_reply.h"
#include "service/stored.h"

#define MOST_REPLY_BYTES (16 << 20) /* a batch of 16,384 numbers each, in full precision */

struct EmbeddingClient {
    const EmbeddingServer *server;
    int64_t deadline, retry_after;
    Caller *caller;
};

char *embedding_url_complete(const char *url, GError **error)
{
    g_autoptr(GUri) uri = caller_parse_url("embedder.url", url, error);
    if (!uri)
        return NULL;
    g_autofree char *path = g_strdup(g_uri_get_path(uri));
    if (g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    const char *rest = !*path ? "/v1/embeddings" : g_str_has_suffix(path, "/v1") ? "/embeddings" : "";
    g_autofree char *whole = g_strconcat(path, rest, NULL);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                      g_uri_get_port(uri), whole, g_uri_get_query(uri), NULL);
}

/* A model that has a name may move to another address and keep its vectors. A query may hold a secret. */
const char *embedding_server_name(const EmbeddingServer *server)
{
    if (!server->url)
        return NULL;
    g_autofree char *name = server->model
                                ? g_strconcat("server:", server->model, NULL)
                                : g_strdup_printf("server:%.*s", (int)strcspn(server->url, "?"), server->url);
    return g_intern_string(name);
}

EmbeddingClient *embedding_client_new(const EmbeddingServer *server, const atomic_bool *stopping,
                                      int64_t deadline)
{
    EmbeddingClient *client = g_new(EmbeddingClient, 1);
    CallerOptions options = {server->key, .most_reply_bytes = MOST_REPLY_BYTES, .stopping = stopping};
    *client = (EmbeddingClient){server, deadline, .caller = caller_new(options)};
    return client;
}

void embedding_client_free(EmbeddingClient *client)
{
    if (!client)
        return;
    caller_free(client->caller);
    g_free(client);
}

static char *request_body(const char *model, const char *const *texts, size_t count)
{
    json_t *input = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(input, json_string(texts[i]));
    return stored_text(json_pack("{ss* so ss}", "model", model, "input", input, "encoding_format", "float"));
}

static CURLcode transfer(EmbeddingClient *client, const char *body, Incoming *reply)
{
    int64_t left = (client->deadline - g_get_monotonic_time()) / 1000;
    if (left <= 0)
        return CURLE_OPERATION_TIMEDOUT;
    long milliseconds = (long)MIN(left, 1000 * (int64_t)client->server->timeout_seconds);
    Outgoing call = {"POST", client->server->url, "application/json", body, strlen(body), milliseconds};
    return caller_call(client->caller, &call, reply);
}

/* A text may be the cause of any but a stop. libcurl sends a call again if the server hangs up on it, so one
 * that crashes the server may end as a failure to connect. */
static bool fail_transfer(CURLcode code, GError **error)
{
    if (code == CURLE_OPERATION_TIMEDOUT)
        return FAIL(error, ERROR_UNPROCESSABLE, "the embedding server did not answer in time");
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping");
    if (code == CURLE_WRITE_ERROR)
        return FAIL(error, ERROR_UNPROCESSABLE, "the embedding server's reply is over %d MB",
                    MOST_REPLY_BYTES >> 20);
    return FAIL(error, ERROR_UNPROCESSABLE, "cannot reach the embedding server: %s",
                curl_easy_strerror(code));
}

bool embedding_client_call(EmbeddingClient *client, const char *const *texts, size_t count, float **vectors,
                           size_t *width, GError **error)
{
    g_autofree char *body = request_body(client->server->model, texts, count);
    Incoming reply = {0};
    CURLcode code = transfer(client, body, &reply);
    g_autoptr(GBytes) bytes = reply.body;
    client->retry_after = reply.retry_after;
    if (code != CURLE_OK)
        return fail_transfer(code, error);
    json_auto_t *json = caller_parse_json(bytes);
    return reply.status == 200 ? embedding_reply_read(json, count, vectors, width, error)
                               : embedding_reply_fail(reply.status, json, client->server->key, error);
}

int64_t embedding_client_retry_after(const EmbeddingClient *client)
{
    return client->retry_after;
}
