/* For a build without libnats, which refuses the setting `nats`, and so never has a Broker. */
#include "service/remote/broker.h"

static bool refuse(GError **error)
{
    return FAIL(error, ERROR_INVALID,
                "this forecastd was built without NATS; install libnats and configure with --with-nats");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

bool broker_check_urls(const char *urls, GError **error)
{
    return refuse(error);
}

Broker *broker_open_to_offer(const char *urls, const char *queue, GError **error)
{
    refuse(error);
    return NULL;
}

Broker *broker_open_to_fetch(const char *urls, const char *queue, GError **error)
{
    return broker_open_to_offer(urls, queue, error);
}

bool broker_offer(Broker *broker, int64_t id, GError **error)
{
    return refuse(error);
}

bool broker_probe(Broker *broker, GError **error)
{
    return refuse(error);
}

bool broker_fetch(Broker *broker, int64_t *id, GError **error)
{
    return refuse(error);
}

void broker_remove_queue(Broker *broker)
{
}

void broker_close(Broker *broker)
{
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
