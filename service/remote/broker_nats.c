/* All daemons share one work-queue stream, in which each run of a daemon has a subject and a consumer of its
 * own. The stream lies in memory and a message is acknowledged on receipt, because the daemon offers again
 * whatever is not leased. What a crashed daemon leaves expires. */
#include <inttypes.h>
#include <nats/nats.h>
#include <string.h>

#include "service/remote/broker.h"

#define STREAM "forecastd"
#define SUBJECTS "forecastd.parts."
#define CALL_MILLISECONDS 2000
#define FETCH_MILLISECONDS 250
#define PING_MILLISECONDS 1000
#define LITTER_NANOSECONDS (INT64_C(600) * 1000000000)
#define MOST_WAITING_FETCHES 65536

struct Broker {
    char *queue, *subject;
    natsConnection *connection;
    jsCtx *stream;
    natsSubscription *subscription;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(natsOptions, natsOptions_Destroy)

static bool succeeds(natsStatus status, const char *aim, GError **error)
{
    return status == NATS_OK ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot %s: %s", aim, natsStatus_GetText(status));
}

static GStrv split_urls(const char *urls)
{
    GStrv list = g_strsplit(urls, ",", -1);
    for (char **url = list; *url; url++)
        g_strstrip(*url);
    return list;
}

/* NULL unless it names a NATS server. */
static GUri *parse_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    return host && *host && g_str_equal(g_uri_get_scheme(uri), "nats") ? g_steal_pointer(&uri) : NULL;
}

bool broker_check_urls(const char *urls, GError **error)
{
    g_auto(GStrv) list = split_urls(urls);
    for (char **url = list; *url; url++) {
        g_autoptr(GUri) uri = parse_url(*url);
        /* A slash or the like in a password would make a host of the user. */
        if (!uri || strlen(g_uri_get_path(uri)) > 1 || g_uri_get_query(uri) || g_uri_get_fragment(uri))
            return FAIL(error, ERROR_INVALID,
                        "nats must be a URL such as nats://127.0.0.1:4222, or several with commas; in a "
                        "password, write signs as a URL does, such as %%2F for /");
    }
    return true;
}

/* The library would send a URL's password with its percent signs, so it gets that apart, for all servers. */
static natsStatus set_servers(natsOptions *options, const char *urls)
{
    g_auto(GStrv) list = split_urls(urls);
    natsStatus status = NATS_OK;
    for (char **url = list; *url; url++) {
        g_autoptr(GUri) uri = parse_url(*url);
        if (!uri || !g_uri_get_password(uri))
            continue;
        status = status ?: natsOptions_SetUserInfo(options, g_uri_get_user(uri), g_uri_get_password(uri));
        g_free(*url);
        *url = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    }
    return status ?: natsOptions_SetServers(options, (const char **)list, (int)g_strv_length(list));
}

/* In place of the library's own handler, which prints. A call fails too if it matters. */
static void ignore_error(natsConnection *connection G_GNUC_UNUSED,
                         natsSubscription *subscription G_GNUC_UNUSED, natsStatus status G_GNUC_UNUSED,
                         void *context G_GNUC_UNUSED)
{
}

/* The library does not reconnect, since a server that comes back has lost the queue, and so the caller starts
 * afresh in any case. */
static natsStatus connect_to(const char *urls, natsConnection **connection)
{
    g_autoptr(natsOptions) options = NULL;
    natsStatus status = natsOptions_Create(&options);
    status = status ?: set_servers(options, urls);
    status = status ?: natsOptions_SetName(options, PACKAGE_NAME);
    status = status ?: natsOptions_SetAllowReconnect(options, false);
    status = status ?: natsOptions_SetTimeout(options, CALL_MILLISECONDS);
    status = status ?: natsOptions_SetWriteDeadline(options, CALL_MILLISECONDS);
    status = status ?: natsOptions_SetPingInterval(options, PING_MILLISECONDS);
    status = status ?: natsOptions_SetSendAsap(options, true);
    status = status ?: natsOptions_SetErrorHandler(options, ignore_error, NULL);
    return status ?: natsConnection_Connect(connection, options);
}

static Broker *broker_open(const char *urls, const char *queue, GError **error)
{
    g_autoptr(Broker) broker = g_new(Broker, 1);
    *broker = (Broker){g_strdup(queue), .subject = g_strconcat(SUBJECTS, queue, NULL)};
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = CALL_MILLISECONDS;
    natsStatus status = connect_to(urls, &broker->connection);
    status = status ?: natsConnection_JetStream(&broker->stream, broker->connection, &options);
    return succeeds(status, "connect to NATS", error) ? g_steal_pointer(&broker) : NULL;
}

/* One that an operator has made in another way is left as it is. */
static bool make_stream(Broker *broker, GError **error)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = STREAM;
    config.Subjects = (const char *[]){SUBJECTS "*"};
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Storage = js_MemoryStorage;
    config.MaxAge = LITTER_NANOSECONDS;
    jsErrCode code = 0;
    natsStatus status = js_AddStream(NULL, broker->stream, &config, NULL, &code);
    return code == JSStreamNameExistErr ||
           succeeds(status, "make a stream in NATS, whose server needs --jetstream", error);
}

static bool make_consumer(Broker *broker, GError **error)
{
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = broker->queue;
    config.FilterSubject = broker->subject;
    config.AckPolicy = js_AckExplicit;
    config.MaxWaiting = MOST_WAITING_FETCHES;
    config.InactiveThreshold = LITTER_NANOSECONDS;
    return succeeds(js_AddConsumer(NULL, broker->stream, STREAM, &config, NULL, NULL),
                    "make the queue in NATS", error);
}

Broker *broker_open_to_offer(const char *urls, const char *queue, GError **error)
{
    g_autoptr(Broker) broker = broker_open(urls, queue, error);
    bool is_ready = broker && make_stream(broker, error) && make_consumer(broker, error);
    return is_ready ? g_steal_pointer(&broker) : NULL;
}

bool broker_offer(Broker *broker, int64_t id, GError **error)
{
    char text[24];
    int length = g_snprintf(text, sizeof text, "%" PRId64, id);
    return succeeds(js_Publish(NULL, broker->stream, broker->subject, text, length, NULL, NULL),
                    "write to the queue in NATS", error);
}

/* Making it again also renews one that expired while there was no worker. */
bool broker_probe(Broker *broker, GError **error)
{
    return make_consumer(broker, error);
}

void broker_remove_queue(Broker *broker)
{
    js_DeleteConsumer(broker->stream, STREAM, broker->queue, NULL, NULL);
}

Broker *broker_open_to_fetch(const char *urls, const char *queue, GError **error)
{
    g_autoptr(Broker) broker = broker_open(urls, queue, error);
    if (!broker)
        return NULL;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = STREAM;
    options.Consumer = broker->queue;
    natsStatus status = js_PullSubscribe(&broker->subscription, broker->stream, broker->subject,
                                         broker->queue, NULL, &options, NULL);
    return succeeds(status, "find the daemon's queue in NATS", error) ? g_steal_pointer(&broker) : NULL;
}

bool broker_fetch(Broker *broker, int64_t *id, GError **error)
{
    natsMsgList messages = {0};
    natsStatus status = natsSubscription_Fetch(&messages, broker->subscription, 1, FETCH_MILLISECONDS, NULL);
    *id = 0;
    if (messages.Count > 0) {
        natsMsg *message = messages.Msgs[0];
        g_autofree char *text = g_strndup(natsMsg_GetData(message), natsMsg_GetDataLength(message));
        g_ascii_string_to_signed(text, 10, 1, INT64_MAX, id, NULL);
        natsMsg_Ack(message, NULL);
    }
    natsMsgList_Destroy(&messages);
    return status == NATS_TIMEOUT || succeeds(status, "read the queue in NATS", error);
}

void broker_close(Broker *broker)
{
    natsSubscription_Destroy(broker->subscription);
    jsCtx_Destroy(broker->stream);
    natsConnection_Destroy(broker->connection);
    g_free(broker->queue);
    g_free(broker->subject);
    g_free(broker);
}
