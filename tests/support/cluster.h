/* A real nats-server, a daemon that uses it, and workers for that daemon. Anything unexpected fails the test.
 */
#pragma once

#include "tests/support/orders.h"

#define CLUSTER_WORKERS 3
#define WORKER_TOKEN "a-token-for-the-workers"

typedef struct {
    Daemon *nats, *daemon, *workers[CLUSTER_WORKERS];
    char *nats_url;
} Cluster;

/* The server and the daemon run, which gives a worker up after a second. The teardown stops all that run. */
int cluster_setup(void **state);
int cluster_teardown(void **state);
#define CLUSTER_TEST(test) cmocka_unit_test_setup_teardown(test, cluster_setup, cluster_teardown)

/* Each of these starts one that is not running, at the address that it had before. */
void cluster_start_nats(Cluster *cluster);
/* `flags` may be NULL. It has one core, and has not yet reached the daemon. */
Daemon *cluster_start_worker(Cluster *cluster, size_t number, const char *const *flags);
/* Starts workers 0 to `count` - 1, and waits until they all read the queue. */
void cluster_hire(Cluster *cluster, size_t count);
void cluster_await_places(const Cluster *cluster, size_t places);
