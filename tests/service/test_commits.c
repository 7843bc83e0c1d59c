/* The service while storage's writer is busy, as it is during a bulk write. */
#include <semaphore.h>
#include <unistd.h>

#include "service/models.h"
#include "service/roster.h"
#include "tests/support/orders.h"

#define PATIENCE_SECONDS 60

typedef struct {
    sem_t stalled, released;
} Stall;

static void stall_writer(G_GNUC_UNUSED const char *dataset, void *context)
{
    Stall *stall = context;
    sem_post(&stall->stalled);
    sem_wait(&stall->released);
}

static void *make_dataset(void *store)
{
    return store_configure_dataset(store, "other", &(DatasetSettings){0}, NULL) ? store : NULL;
}

static void *delete_model(void *service)
{
    return service_delete_model(service, "doomed", NULL) ? service : NULL;
}

static bool is_committing(Service *service)
{
    HOLD(&service->lock);
    return service->committing;
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void assert_answers(Service *service)
{
    g_autoptr(ModelView) model = service_model(service, "m", 0, NULL);
    assert_int_equal(model->active, 1);
    g_autoptr(GPtrArray) versions = service_versions(service, "m", NULL);
    assert_int_equal(versions->len, 1);
    bool more;
    JobFilter succeeded = {.states = 1 << JOB_SUCCEEDED, .limit = 5},
              failed = {.states = 1 << JOB_FAILED, .limit = 1};
    g_autoptr(GPtrArray) both = service_jobs(service, &succeeded, &more, NULL);
    assert_int_equal(both->len, 2);
    g_autoptr(GPtrArray) none = service_jobs(service, &failed, &more, NULL);
    assert_int_equal(none->len, 0);
    assert_false(more);
    int calls = 0;
    service_await_job(service, 1, count_call, &calls);
    assert_int_equal(calls, 1);
    ServedForecast served;
    assert_fails(service_forecast(service, "x", VERSION_ACTIVE, &(ForecastQuery){0}, &served, &error),
                 ERROR_NOT_FOUND, "no model x");
    service_configure(service, &(ServiceSettings){0});
}

static void assert_ends_well(pthread_t thread)
{
    void *result;
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
}

static void questions_are_answered_while_a_change_waits_for_its_commit(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    json_decref(put_trained(daemon, "doomed", MANUAL_SPEC));
    daemon_stop(daemon);
    g_autofree char *directory = daemon_data_path(daemon, NULL);
    g_autoptr(Store) store = store_open(directory, NULL, NULL);
    g_autoptr(Service) service = service_start(store, &(ServiceSettings){.threads = 1}, NULL);

    Stall stall;
    sem_init(&stall.stalled, false, 0);
    sem_init(&stall.released, false, 0);
    store_on_change(store, stall_writer, &stall);
    alarm(PATIENCE_SECONDS); /* a question that waits for the writer would never return */
    pthread_t writing, changing;
    assert_int_equal(pthread_create(&writing, NULL, make_dataset, store), 0);
    sem_wait(&stall.stalled);
    assert_int_equal(pthread_create(&changing, NULL, delete_model, service), 0);
    await_true(is_committing(service));
    assert_answers(service);
    sem_post(&stall.released);
    assert_ends_well(writing);
    assert_ends_well(changing);
    alarm(0);
    store_on_change(store, NULL, NULL);
    assert_fails(service_model(service, "doomed", 0, &error), ERROR_NOT_FOUND, "no model doomed");
}

static void *show_model(void *service)
{
    GError *error = NULL;
    model_view_free(service_model(service, "m", 0, &error));
    return error;
}

/* Storage is then ahead of memory, and no longer has the model's jobs. */
static bool delete_and_ask(Service *service, pthread_t *asking)
{
    bool deleted = store_delete_model(service->store, "m", NULL);
    assert_int_equal(pthread_create(asking, NULL, show_model, service), 0);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    return deleted;
}

static void a_model_that_is_being_deleted_is_not_shown_without_its_job(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    daemon_stop(daemon);
    g_autofree char *directory = daemon_data_path(daemon, NULL);
    g_autoptr(Store) store = store_open(directory, NULL, NULL);
    g_autoptr(Service) service = service_start(store, &(ServiceSettings){.threads = 1}, NULL);
    pthread_t asking;
    {
        CHANGE(service);
        assert_true(COMMIT(service, delete_and_ask(service, &asking)));
        roster_remove(service, roster_find(service, "m", NULL));
    }
    g_autoptr(GError) error = NULL;
    assert_int_equal(pthread_join(asking, (void **)&error), 0);
    assert_contains(error ? error->message : NULL, "no model m");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(questions_are_answered_while_a_change_waits_for_its_commit),
        DAEMON_TEST(a_model_that_is_being_deleted_is_not_shown_without_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
