/* One connection to a daemon's queue of ids in NATS JetStream. It is for one thread, every call may block for
 * a second or two, and after a failure it is fit only to be closed. No message quotes a URL, which may hold a
 * password. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

typedef struct Broker Broker;

/* Fails with ERROR_INVALID if the setting `nats` could never work, as in a build without libnats. */
bool broker_check_urls(const char *urls, GError **error);

/* For the daemon: makes the queue, if it is not there. */
Broker *broker_open_to_offer(const char *urls, const char *queue, GError **error);
bool broker_offer(Broker *broker, int64_t id, GError **error);
/* Whether the server answers, and still has the queue. */
bool broker_probe(Broker *broker, GError **error);
void broker_remove_queue(Broker *broker);

/* For a worker. */
Broker *broker_open_to_fetch(const char *urls, const char *queue, GError **error);
/* Takes one id off the queue. It is 0 if none came within a quarter of a second. */
bool broker_fetch(Broker *broker, int64_t *id, GError **error);

void broker_close(Broker *broker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Broker, broker_close)
