/* Remote workers, NATS and the daemon, as they die, freeze and come back. */
#include <inttypes.h>
#include <signal.h>

#include "core/compose/commission.h"
#include "service/remote/broker.h"
#include "tests/support/cluster.h"

#define JOBS 200

/* The test as a worker, which does each step only when it is told to. */
typedef struct {
    const Cluster *cluster;
    const char *name;
    Broker *broker;
} Puppet;

static json_t *beat(const Puppet *puppet, int64_t lease)
{
    g_autofree char *leases =
        lease ? g_strdup_printf("{\"id\": %" PRId64 ", \"progress\": 0.5}", lease) : g_strdup("");
    g_autofree char *body = g_strdup_printf("{\"name\": \"%s\", \"release\": \"" PACKAGE_VERSION
                                            "\", \"format\": %d, \"places\": 1, "
                                            "\"memory\": 1e9, \"leaving\": false, \"leases\": [%s]}",
                                            puppet->name, ARCHIVE_FORMAT, leases);
    return http_json(puppet->cluster->daemon, 200, "POST", "/v1/workers", body);
}

static Puppet puppet_join(const Cluster *cluster, const char *name)
{
    Puppet puppet = {cluster, .name = name};
    json_auto_t *reply = beat(&puppet, 0);
    assert_succeeds(puppet.broker = broker_open_to_fetch(cluster->nats_url, text_at(reply, "queue"), &error));
    return puppet;
}

static void puppet_clear(Puppet *puppet)
{
    broker_close(puppet->broker);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Puppet, puppet_clear)

/* 0 if none came. */
static int64_t fetch(const Puppet *puppet)
{
    int64_t part;
    json_decref(beat(puppet, 0));
    assert_succeeds(broker_fetch(puppet->broker, &part, &error));
    return part;
}

static int64_t try_lease(const Puppet *puppet)
{
    int64_t part = fetch(puppet);
    if (!part)
        return 0;
    g_autofree char *path = g_strdup_printf("/v1/parts/%" PRId64 "/lease", part);
    g_autofree char *body = g_strdup_printf("{\"worker\": \"%s\", \"memory\": 1e9}", puppet->name);
    g_autoptr(Reply) reply = http_send(puppet->cluster->daemon, "POST", path, body);
    json_auto_t *grant = json_loads(reply->body->str, 0, NULL);
    return json_integer_value(json_object_get(grant, "lease"));
}

static int64_t take_lease(const Puppet *puppet)
{
    int64_t lease;
    await_true((lease = try_lease(puppet)));
    return lease;
}

static GBytes *compute(const Puppet *puppet, int64_t lease)
{
    g_autofree char *path = g_strdup_printf("/v1/leases/%" PRId64 "/input", lease);
    g_autoptr(Reply) reply = http_send(puppet->cluster->daemon, "GET", path, NULL);
    assert_int_equal(reply->status, 200);
    g_autoptr(GBytes) input = g_bytes_new(reply->body->str, reply->body->len);
    return commission_perform(input, 0, &(Work){0});
}

static long deliver(const Puppet *puppet, int64_t lease, GBytes *result)
{
    g_autofree char *path = g_strdup_printf("/v1/leases/%" PRId64 "/result", lease);
    Call call = {"PUT", path, g_bytes_get_data(result, NULL), .size = g_bytes_get_size(result)};
    g_autoptr(Reply) reply = http_call(puppet->cluster->daemon, call);
    return reply->status;
}

/* NULL for the daemon. */
static void assert_done_once_by(const Daemon *daemon, int64_t id, const char *worker)
{
    await_true(job_is(daemon, id, "succeeded"));
    json_auto_t *job = get_job(daemon, id);
    assert_int_equal(g_strcmp0(json_string_value(json_at(job, "worker")), worker), 0);
    assert_int_equal(get_count(daemon, "/v1/models/m/versions"), 1);
}

static void test_late_and_repeated_results_change_nothing(void **state)
{
    const Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 100);
    g_auto(Puppet) slow = puppet_join(cluster, "slow"), other = puppet_join(cluster, "other");
    int64_t job = put_queued(daemon, "m", MANUAL_SPEC), lost = take_lease(&slow);
    g_autoptr(GBytes) result = compute(&slow, lost);

    int64_t current = take_lease(&other);
    assert_int_equal(deliver(&slow, lost, result), 409);
    json_auto_t *verdict = beat(&slow, lost);
    assert_int_equal(json_integer_value(json_at(verdict, "lost.0")), lost);
    assert_true(job_is(daemon, job, "running"));

    assert_int_equal(deliver(&other, current, result), 204);
    assert_int_equal(deliver(&other, current, result), 409);
    assert_done_once_by(daemon, job, "other");
    assert_near(http_metric(daemon, "forecastd_results_fenced_total"), 2, 0);
    assert_near(http_metric(daemon, "forecastd_parts_lost_total"), 1, 0);
}

static void test_an_id_that_the_queue_loses_is_offered_again(void **state)
{
    const Cluster *cluster = *state;
    post_hours(cluster->daemon, 0, 100);
    g_auto(Puppet) puppet = puppet_join(cluster, "puppet");
    int64_t job = put_queued(cluster->daemon, "m", MANUAL_SPEC);
    await_true(fetch(&puppet));
    int64_t lease = take_lease(&puppet);
    g_autofree char *path = g_strdup_printf("/v1/leases/%" PRId64, lease);
    http_expect(cluster->daemon, 204, "DELETE", path, NULL);
    assert_done_once_by(cluster->daemon, job, NULL);
}

static void test_the_daemon_makes_up_for_a_garbled_result_and_for_a_lack_of_memory(void **state)
{
    const Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 100);
    g_auto(Puppet) puppet = puppet_join(cluster, "puppet");
    int64_t job = put_queued(daemon, "m", MANUAL_SPEC), lease = take_lease(&puppet);
    g_autoptr(GBytes) whole = compute(&puppet, lease);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) - 1);
    assert_int_equal(deliver(&puppet, lease, cut), 204);
    assert_done_once_by(daemon, job, NULL);

    json_decref(beat(&puppet, 0));
    job = put_queued(daemon, "other", MANUAL_SPEC);
    Archive archive = archive_for_saving();
    archive_size(&archive, &(size_t){ERROR_TOO_LARGE}, ERROR_NO_SPACE);
    archive_string(&archive, &(char *){"there is not enough memory"});
    g_autoptr(GBytes) failure = archive_finish(&archive);
    assert_int_equal(deliver(&puppet, take_lease(&puppet), failure), 204);
    assert_done_once_by(daemon, job, NULL);
    daemon_await_log(daemon, "worker puppet has failed job 2: there is not enough memory");
}

static void test_a_part_that_loses_three_workers_is_done_by_the_daemon(void **state)
{
    const Cluster *cluster = *state;
    post_hours(cluster->daemon, 0, 100);
    g_auto(Puppet) puppet = puppet_join(cluster, "puppet");
    int64_t job = put_queued(cluster->daemon, "m", MANUAL_SPEC);
    size_t leases = 0;
    await_true((leases += try_lease(&puppet) != 0, job_is(cluster->daemon, job, "succeeded")));
    assert_int_equal(leases, 3);
    assert_done_once_by(cluster->daemon, job, NULL);
}

static void test_a_lease_does_not_outlive_the_daemon(void **state)
{
    Cluster *cluster = *state;
    Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 100);
    g_auto(Puppet) puppet = puppet_join(cluster, "puppet");
    int64_t job = put_queued(daemon, "m", MANUAL_SPEC), lease = take_lease(&puppet);
    g_autoptr(GBytes) result = compute(&puppet, lease);
    daemon_kill(daemon);
    daemon_start(daemon);
    assert_int_equal(deliver(&puppet, lease, result), 409);
    assert_done_once_by(daemon, job, NULL);
}

static bool trains_remotely(const Daemon *daemon)
{
    json_auto_t *model = retrain(daemon, "m");
    return json_is_string(json_at(model, "job.worker"));
}

static void test_the_daemon_trains_while_the_others_are_away(void **state)
{
    Cluster *cluster = *state;
    Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 100);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    cluster_hire(cluster, 1);
    await_true(trains_remotely(daemon));

    daemon_kill(cluster->nats);
    assert_false(trains_remotely(daemon));
    daemon_restart(daemon);
    assert_false(trains_remotely(daemon));
    assert_near(http_metric(daemon, "forecastd_nats_connected"), 0, 0);
    cluster_start_nats(cluster);
    await_true(trains_remotely(daemon));

    daemon_kill(cluster->workers[0]);
    assert_false(trains_remotely(daemon));
}

static Daemon *await_holder(const Cluster *cluster, size_t count)
{
    json_auto_t *workers = NULL;
    for (size_t w = 0;; w = (w + 1) % count) {
        json_decref(workers);
        workers = http_json(cluster->daemon, 200, "GET", "/v1/workers", NULL);
        g_autofree char *log = daemon_log(cluster->workers[w]);
        for (size_t k = 0; k < json_array_size(workers); k++) {
            const json_t *worker = json_array_get(workers, k);
            if (integer_at(worker, "parts_running") > 0 && strstr(log, text_at(worker, "name")))
                return cluster->workers[w];
        }
        assert_true(job_is(cluster->daemon, 1, "running"));
        g_usleep(10000);
    }
}

static void test_a_frozen_worker_loses_its_part_and_one_that_stops_passes_it_on(void **state)
{
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_large_dataset(daemon);
    cluster_hire(cluster, 2);
    int64_t job = put_running(daemon, "m", SLOW_SPEC(""));
    Daemon *frozen = await_holder(cluster, 2);
    kill(frozen->pid, SIGSTOP);
    cluster_await_places(cluster, 1);
    Daemon *second = await_holder(cluster, 2);
    kill(frozen->pid, SIGCONT);
    assert_ptr_not_equal(frozen, second);
    daemon_await_log(frozen, "dropped a part");
    cluster_await_places(cluster, 2);

    daemon_stop(second);
    await_true(get_count(daemon, "/v1/workers") == 1 &&
               get_integer(daemon, "/v1/workers", "0.parts_running") == 1);
    assert_near(http_metric(daemon, "forecastd_parts_lost_total"), 1, 0);
    assert_true(job_is(daemon, job, "running"));
}

static void queue_jobs(const Daemon *daemon, size_t first, size_t end)
{
    for (size_t m = first; m < end; m++) {
        g_autofree char *name = g_strdup_printf("m%zu", m);
        put_queued(daemon, name, MANUAL_SPEC);
    }
}

static size_t count_succeeded(const Daemon *daemon)
{
    return (size_t)http_metric(daemon, "forecastd_jobs_total{state=\"succeeded\"}");
}

static void replace_workers_but(Cluster *cluster, size_t spared)
{
    for (size_t w = 0; w < CLUSTER_WORKERS; w++)
        if (w != spared)
            daemon_kill(cluster->workers[w]);
    for (size_t w = 0; w < CLUSTER_WORKERS; w++)
        if (w != spared)
            daemon_await_log(cluster_start_worker(cluster, w, NULL), "working for the daemon");
    await_true(http_metric(cluster->daemon, "forecastd_nats_connected") == 1);
}

/* Returns how many were done by workers. */
static size_t assert_each_ended_once(const Daemon *daemon)
{
    g_autofree char *log = daemon_log(daemon);
    json_auto_t *jobs = http_json(daemon, 200, "GET", "/v1/jobs", NULL), *first = NULL;
    assert_int_equal(json_array_size(jobs), JOBS);
    size_t remote = 0;
    for (size_t k = 0; k < JOBS; k++) {
        const json_t *job = json_array_get(jobs, k);
        const char *model = text_at(job, "model");
        assert_string_equal(text_at(job, "state"), "succeeded");
        remote += json_is_string(json_at(job, "worker"));
        g_autofree char *end = g_strdup_printf("(train %s) ", model);
        assert_int_equal(occurrences(log, end), 1);
        g_autofree char *versions = g_strdup_printf("/v1/models/%s/versions", model);
        assert_int_equal(get_count(daemon, versions), 1);
        g_autofree char *path = g_strdup_printf("/v1/models/%s/forecast", model);
        json_auto_t *forecast = http_json(daemon, 200, "GET", path, NULL);
        first = first ? first : json_incref(json_at(forecast, "forecasts"));
        assert_true(json_equal(first, json_at(forecast, "forecasts")));
    }
    return remote;
}

static void test_200_jobs_each_end_once_while_workers_and_nats_are_killed(void **state)
{
    enum { ROUNDS = 8, EACH = JOBS / ROUNDS };
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 300);
    cluster_hire(cluster, CLUSTER_WORKERS);
    for (size_t round = 0; round < ROUNDS; round++) {
        double done = http_metric(daemon, "forecastd_parts_done_total");
        queue_jobs(daemon, round * EACH, (round + 1) * EACH);
        await_true(http_metric(daemon, "forecastd_parts_done_total") > done + round ||
                   count_succeeded(daemon) == (round + 1) * EACH);
        if (round % 3 == 1) {
            daemon_kill(cluster->nats);
            cluster_start_nats(cluster);
        }
        replace_workers_but(cluster, round % CLUSTER_WORKERS);
    }
    await_true(count_succeeded(daemon) == JOBS);
    size_t remote = assert_each_ended_once(daemon);
    double lost = http_metric(daemon, "forecastd_parts_lost_total");
    print_message("workers did %zu of the jobs, and lost %.0f\n", remote, lost);
    assert_true(remote >= JOBS / 10);
    assert_true(lost > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(test_late_and_repeated_results_change_nothing),
        CLUSTER_TEST(test_an_id_that_the_queue_loses_is_offered_again),
        CLUSTER_TEST(test_the_daemon_makes_up_for_a_garbled_result_and_for_a_lack_of_memory),
        CLUSTER_TEST(test_a_part_that_loses_three_workers_is_done_by_the_daemon),
        CLUSTER_TEST(test_a_lease_does_not_outlive_the_daemon),
        CLUSTER_TEST(test_the_daemon_trains_while_the_others_are_away),
        CLUSTER_TEST(test_a_frozen_worker_loses_its_part_and_one_that_stops_passes_it_on),
        CLUSTER_TEST(test_200_jobs_each_end_once_while_workers_and_nats_are_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
