#include "tests/support/cluster.h"

#include <unistd.h>

#define NATS_PROGRAM "/usr/sbin/nats-server"

static Daemon *prepare(const char *ready)
{
    void *state;
    daemon_prepare(&state);
    Daemon *process = state;
    process->ready = ready ? ready : process->ready;
    return process;
}

static void set_command(Daemon *process, const char *const *words, const char *const *more)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    if (more)
        g_strv_builder_addv(builder, (const char **)more);
    g_strfreev(process->command);
    process->command = g_strv_builder_end(builder);
}

/* A loopback address of this process's own, so that no other test takes the port while the server is down. */
static char *own_address(void)
{
    unsigned id = getpid();
    return g_strdup_printf("127.%u.%u.%u", 1 + (id >> 16), (id >> 8) & 255, id & 255);
}

void cluster_start_nats(Cluster *cluster)
{
    Daemon *nats = cluster->nats;
    g_autofree char *address = own_address(), *port = g_strdup_printf("%d", nats->port ? nats->port : -1);
    g_autofree char *found = g_find_program_in_path("nats-server");
    set_command(nats,
                WORDS(found ? found : NATS_PROGRAM, "--jetstream", "--store_dir", nats->directory, "--addr",
                      address, "--port", port),
                (const char *const *)nats->flags);
    daemon_start(nats);
    g_free(cluster->nats_url);
    cluster->nats_url = g_strdup_printf("nats://%s:%d", address, nats->port);
}

int cluster_setup(void **state)
{
    Cluster *cluster = *state = g_new0(Cluster, 1);
    cluster->nats = prepare("Listening for client connections on ");
    cluster->daemon = prepare(NULL);
    for (size_t w = 0; w < CLUSTER_WORKERS; w++)
        cluster->workers[w] = prepare("forecastd " PACKAGE_VERSION " with ");
    cluster_start_nats(cluster);
    /* The socket outlives a restart of the daemon, as under systemd. */
    daemon_pass_socket(cluster->daemon);
    daemon_set_flags(cluster->daemon, WORDS("--nats", cluster->nats_url, "--worker-timeout", "1"));
    daemon_start(cluster->daemon);
    daemon_await_log(cluster->daemon, "connected to NATS");
    return 0;
}

Daemon *cluster_start_worker(Cluster *cluster, size_t number, const char *const *flags)
{
    Daemon *worker = cluster->workers[number];
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/", cluster->daemon->port);
    const char *program = DAEMON_PROGRAM;
    set_command(
        worker,
        WORDS(program, "--worker", "--nats", cluster->nats_url, "--daemon-url", url, "--threads", "1"),
        flags);
    daemon_start(worker);
    return worker;
}

void cluster_await_places(const Cluster *cluster, size_t places)
{
    await_true(http_metric(cluster->daemon, "forecastd_worker_places") == places);
}

void cluster_hire(Cluster *cluster, size_t count)
{
    for (size_t w = 0; w < count; w++)
        cluster_start_worker(cluster, w, NULL);
    cluster_await_places(cluster, count);
}

int cluster_teardown(void **state)
{
    Cluster *cluster = *state;
    int status = 0;
    for (size_t w = 0; w < CLUSTER_WORKERS; w++)
        status |= daemon_teardown((void **)&cluster->workers[w]);
    status |= daemon_teardown((void **)&cluster->daemon);
    if (cluster->nats->pid)
        daemon_kill(cluster->nats);
    status |= daemon_teardown((void **)&cluster->nats);
    g_free(cluster->nats_url);
    g_free(cluster);
    return status;
}
