#include "service/embedding_client.h"

#include <curl/curl.h>
#include <jansson.h>
#include <string.h>

#include "service/embedding_reply.h"
#include "service/stored.h"

#define MOST_REPLY_BYTES (16 << 20) /* a batch of 16,384 numbers each, in full precision */
#define POLL_MILLISECONDS 50        /* how soon a stop is noticed */

struct EmbeddingClient {
    const EmbeddingServer *server;
    const atomic_bool *stopping;
    int64_t deadline;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    GString *reply;
};

char *embedding_url_complete(const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;
    if (!(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) || !host || !*host)
        return FAIL_NULL(error, ERROR_INVALID,
                         "embedder.url must be an http or https URL, such as http://127.0.0.1:8080");
    if (g_uri_get_userinfo(uri))
        return FAIL_NULL(error, ERROR_INVALID,
                         "embedder.url must not hold a password; use embedder.key-file");
    g_autofree char *path = g_strdup(g_uri_get_path(uri));
    if (g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    const char *rest = !*path ? "/v1/embeddings" : g_str_has_suffix(path, "/v1") ? "/embeddings" : "";
    g_autofree char *whole = g_strconcat(path, rest, NULL);
    return g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, host, g_uri_get_port(uri), whole,
                      g_uri_get_query(uri), NULL);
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

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    GString *reply = context;
    if (reply->len + size * count > MOST_REPLY_BYTES)
        return 0;
    g_string_append_len(reply, bytes, (gssize)(size * count));
    return size * count;
}

static void set_options(EmbeddingClient *client)
{
    CURL *easy = client->easy;
    const EmbeddingServer *server = client->server;
    client->headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(easy, CURLOPT_URL, server->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "forecastd/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, client->reply);
    /* A proxy that the environment names could read the texts and the key, unless they are encrypted. */
    if (g_str_has_prefix(server->url, "http:"))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (server->key) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, server->key);
    }
}

EmbeddingClient *embedding_client_new(const EmbeddingServer *server, const atomic_bool *stopping,
                                      int64_t deadline)
{
    EmbeddingClient *client = g_new(EmbeddingClient, 1);
    *client = (EmbeddingClient){
        server, stopping, deadline, curl_multi_init(), curl_easy_init(), .reply = g_string_new(NULL)};
    set_options(client);
    return client;
}

void embedding_client_free(EmbeddingClient *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    curl_slist_free_all(client->headers);
    g_string_free(client->reply, true);
    g_free(client);
}

static char *request_body(const char *model, const char *const *texts, size_t count)
{
    json_t *input = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(input, json_string(texts[i]));
    return stored_text(json_pack("{ss* so ss}", "model", model, "input", input, "encoding_format", "float"));
}

static CURLcode transfer(EmbeddingClient *client, const char *body)
{
    int64_t left = (client->deadline - g_get_monotonic_time()) / 1000;
    if (left <= 0)
        return CURLE_OPERATION_TIMEDOUT;
    curl_easy_setopt(client->easy, CURLOPT_TIMEOUT_MS,
                     (long)MIN(left, 1000 * (int64_t)client->server->timeout_seconds));
    curl_easy_setopt(client->easy, CURLOPT_COPYPOSTFIELDS, body);
    g_string_truncate(client->reply, 0);
    curl_multi_add_handle(client->multi, client->easy);
    int running = 0, queued;
    while (!*client->stopping && curl_multi_perform(client->multi, &running) == CURLM_OK && running)
        curl_multi_poll(client->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    const CURLMsg *done = curl_multi_info_read(client->multi, &queued);
    CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(client->multi, client->easy);
    return code;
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
    CURLcode code = transfer(client, body);
    if (code != CURLE_OK)
        return fail_transfer(code, error);
    long status = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status);
    json_auto_t *reply = json_loadb(client->reply->str, client->reply->len, 0, NULL);
    return status == 200 ? embedding_reply_read(reply, count, vectors, width, error)
                         : embedding_reply_fail(status, reply, client->server->key, error);
}

int64_t embedding_client_retry_after(const EmbeddingClient *client)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RETRY_AFTER, &seconds);
    return seconds;
}
