#include "service/caller.h"

#include "core/base/archive.h"

#define POLL_MILLISECONDS 50 /* how soon a stop is noticed */
#define READ_BYTES (256L << 10)

struct Caller {
    CallerOptions options;
    CURLM *multi;
    CURL *easy;
    Archive reply;
};

GUri *caller_parse_url(const char *setting, const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;
    if (!(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) || !host || !*host)
        return FAIL_NULL(error, ERROR_INVALID,
                         "%s must be an http or https URL, such as http://127.0.0.1:8080", setting);
    if (g_uri_get_userinfo(uri))
        return FAIL_NULL(error, ERROR_INVALID,
                         "%s must not hold a password; secrets have settings of their own", setting);
    return g_steal_pointer(&uri);
}

Caller *caller_new(CallerOptions options)
{
    Caller *caller = g_new(Caller, 1);
    *caller = (Caller){options, curl_multi_init(), .easy = curl_easy_init()};
    return caller;
}

void caller_free(Caller *caller)
{
    curl_easy_cleanup(caller->easy);
    curl_multi_cleanup(caller->multi);
    g_free(caller);
}

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    Caller *caller = context;
    if (caller->reply.position + size * count > caller->options.most_reply_bytes)
        return 0;
    archive_raw(&caller->reply, bytes, size * count);
    return archive_ok(&caller->reply) ? size * count : 0;
}

static void set_standing_options(Caller *caller)
{
    CURL *easy = caller->easy;
    const CallerOptions *options = &caller->options;
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "forecastd/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, caller);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, READ_BYTES);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, options->stall_seconds);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, options->stall_seconds);
    if (options->authority)
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->authority);
    if (options->token) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, options->token);
    }
}

/* Returns the headers, which must outlive the call. */
static struct curl_slist *set_call(CURL *easy, const Outgoing *call)
{
    curl_easy_setopt(easy, CURLOPT_URL, call->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, call->milliseconds);
    /* A proxy that the environment names could read the data and the token, unless they are encrypted. */
    if (g_str_has_prefix(call->url, "http:"))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (!call->media_type)
        return NULL;
    g_autofree char *type = g_strconcat("Content-Type: ", call->media_type, NULL);
    struct curl_slist *headers = curl_slist_append(curl_slist_append(NULL, type), "Expect:");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->size);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body);
    return headers;
}

static CURLcode perform(Caller *caller)
{
    const atomic_bool *stopping = caller->options.stopping;
    curl_multi_add_handle(caller->multi, caller->easy);
    int running = 0, queued;
    while (!(stopping && *stopping) && curl_multi_perform(caller->multi, &running) == CURLM_OK && running)
        curl_multi_poll(caller->multi, NULL, 0, POLL_MILLISECONDS, NULL);
    const CURLMsg *done = curl_multi_info_read(caller->multi, &queued);
    CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(caller->multi, caller->easy);
    return code;
}

CURLcode caller_call(Caller *caller, const Outgoing *call, Incoming *reply)
{
    curl_easy_reset(caller->easy);
    set_standing_options(caller);
    struct curl_slist *headers = set_call(caller->easy, call);
    caller->reply = archive_for_saving();
    CURLcode code = perform(caller);
    curl_slist_free_all(headers);
    archive_require(&caller->reply, code == CURLE_OK);
    curl_off_t seconds = 0;
    curl_easy_getinfo(caller->easy, CURLINFO_RETRY_AFTER, &seconds);
    *reply = (Incoming){.retry_after = seconds, .body = archive_finish(&caller->reply)};
    curl_easy_getinfo(caller->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    return code;
}

json_t *caller_parse_json(GBytes *body)
{
    return json_loadb(g_bytes_get_data(body, NULL), g_bytes_get_size(body), 0, NULL);
}
