#include "tests/support/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 120L

__attribute__((constructor)) static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void reply_free(Reply *reply)
{
    g_string_free(reply->headers, true);
    g_string_free(reply->body, true);
    g_free(reply);
}

char *reply_header_value(const Reply *reply, const char *name)
{
    g_autofree char *start = g_strdup_printf("\r\n%s: ", name);
    const char *found = strcasestr(reply->headers->str, start);
    if (!found)
        return NULL;
    found += strlen(start);
    return g_strndup(found, strcspn(found, "\r"));
}

static size_t append(const char *data, size_t size, size_t count, void *text)
{
    g_string_append_len(text, data, size * count);
    return size * count;
}

Reply *http_call(const Daemon *daemon, Call call)
{
    Reply *reply = g_new(Reply, 1);
    *reply = (Reply){.headers = g_string_new(NULL), .body = g_string_new(NULL)};
    g_autofree char *url =
        g_strdup_printf("%s://127.0.0.1:%d%s", daemon->authority ? "https" : "http", daemon->port, call.path);
    struct curl_slist *headers = NULL;
    for (const char *const *header = call.headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);

    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    if (daemon->authority)
        curl_easy_setopt(curl, CURLOPT_CAINFO, daemon->authority);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)g_str_equal(call.method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply->body);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply->headers);
    if (call.body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)(call.size ? call.size : strlen(call.body)));
    }
    if (curl_easy_perform(curl) == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return reply;
}

Reply *http_send(const Daemon *daemon, const char *method, const char *path, const char *body)
{
    return http_call(daemon, (Call){.method = method, .path = path, .body = body});
}

long http_get_status(const Daemon *daemon, const char *path)
{
    g_autoptr(Reply) reply = http_send(daemon, "GET", path, NULL);
    return reply->status;
}

char *http_text(const Daemon *daemon, long status, const char *method, const char *path, const char *body)
{
    g_autoptr(Reply) reply = http_send(daemon, method, path, body);
    if (reply->status != status)
        fail_msg("%s %s gave %ld, not %ld: %.500s", method, path, reply->status, status, reply->body->str);
    return g_strdup(reply->body->str);
}

void http_expect(const Daemon *daemon, long status, const char *method, const char *path, const char *body)
{
    g_free(http_text(daemon, status, method, path, body));
}

void http_contains(const Daemon *daemon, const char *method, const char *path, const char *body,
                   const char *words)
{
    g_autofree char *reply = http_text(daemon, 200, method, path, body);
    assert_contains(reply, words);
}

static json_t *parse(const char *text)
{
    json_error_t fault;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (!json)
        fail_msg("the reply is not JSON (%s): %.500s", fault.text, text);
    return json;
}

json_t *http_json(const Daemon *daemon, long status, const char *method, const char *path, const char *body)
{
    g_autofree char *text = http_text(daemon, status, method, path, body);
    return parse(text);
}

void assert_problem(const Reply *reply, long status, const char *words)
{
    if (reply->status != status)
        fail_msg("expected %ld with \"%s\", got %ld: %.500s", status, words, reply->status, reply->body->str);
    assert_contains(reply->headers->str, "Content-Type: application/problem+json");
    json_auto_t *problem = parse(reply->body->str);
    assert_int_equal(json_integer_value(json_object_get(problem, "status")), status);
    assert_true(json_is_string(json_object_get(problem, "title")));
    assert_contains(json_string_value(json_object_get(problem, "detail")), words);
}

void http_problem(const Daemon *daemon, long status, const char *method, const char *path, const char *body,
                  const char *words)
{
    g_autoptr(Reply) reply = http_send(daemon, method, path, body);
    assert_problem(reply, status, words);
}

static json_t *trained(const Daemon *daemon, const char *method, const char *url, const char *body)
{
    json_t *model = http_json(daemon, 200, method, url, body);
    if (!g_str_equal(text_at(model, "job.state"), "succeeded"))
        fail_msg("the training did not succeed: %s", json_dumps(model, 0));
    return model;
}

json_t *put_trained(const Daemon *daemon, const char *model, const char *spec)
{
    g_autofree char *url = g_strdup_printf("/v1/models/%s?wait=true", model);
    return trained(daemon, "PUT", url, spec);
}

json_t *retrain(const Daemon *daemon, const char *model)
{
    g_autofree char *url = g_strdup_printf("/v1/models/%s/train?wait=true", model);
    return trained(daemon, "POST", url, NULL);
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

double http_metric(const Daemon *daemon, const char *name)
{
    g_autofree char *text = http_text(daemon, 200, "GET", "/metrics", NULL);
    g_autofree char *start = g_strdup_printf("\n%s ", name);
    const char *found = strstr(text, start);
    return found ? g_ascii_strtod(found + strlen(start), NULL) : NAN;
}

struct Pending {
    pthread_t thread;
    Daemon daemon; /* a copy, since the test may stop or restart the real one meanwhile */
    Call call;
};

static void *call_in_thread(void *context)
{
    Pending *pending = context;
    return http_call(&pending->daemon, pending->call);
}

Pending *http_begin(const Daemon *daemon, Call call)
{
    Pending *pending = g_new(Pending, 1);
    *pending = (Pending){.daemon = *daemon, .call = call};
    assert_int_equal(pthread_create(&pending->thread, NULL, call_in_thread, pending), 0);
    return pending;
}

Reply *http_finish(Pending *pending)
{
    void *reply;
    pthread_join(pending->thread, &reply);
    g_free(pending);
    return reply;
}

int http_connect(const Daemon *daemon)
{
    struct sockaddr_in address = {AF_INET, htons(daemon->port), {htonl(INADDR_LOOPBACK)}, {0}};
    struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_return_code(setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout), 0);
    assert_return_code(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    return connection;
}

void http_write(int connection, const char *text)
{
    assert_int_equal(send(connection, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

char *http_read_to_end(int connection)
{
    GString *text = g_string_new(NULL);
    char buffer[4096];
    ssize_t size;
    while ((size = read(connection, buffer, sizeof buffer)) > 0)
        g_string_append_len(text, buffer, size);
    close(connection);
    assert_int_equal(size, 0);
    return g_string_free(text, false);
}
