/* Models, versions and jobs. */
#include "storage/jobs.h"
#include "storage/vigils.h"
#include "tests/storage/fixture.h"

/* Returns the id of the training that this queued, or 0. */
static int64_t put(Store *store, const char *name, const char *spec)
{
    bool changed;
    int64_t job;
    g_autoptr(ModelRecord) model = NULL;
    assert_succeeds(write_steps(store, "", 0, 1, &error));
    assert_succeeds(
        model = store_put_model(store, &(ModelOrder){name, "d", spec, "spec"}, &changed, &job, &error));
    assert_int_equal(changed, job != 0);
    return job;
}

static int64_t start(Store *store, const char *model, JobType type)
{
    g_autoptr(JobRecord) queued = store_add_job(store, model, type, "request", NULL, NULL);
    g_autoptr(JobRecord) started = store_start_job(store, queued->id, NULL);
    return started->id;
}

static JobRecord *succeed(Store *store, int64_t job, int64_t generation, bool promote, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(&job, sizeof job);
    NewVersion version = {generation, "linear", "{}", "{\"mase\":1}", bytes, promote, .keep = 2};
    JobEnd end = {JOB_SUCCEEDED, NULL, "{}", &version, &(ScheduleState){.trained = job}};
    return store_end_job(store, job, &end, error);
}

/* Returns whether the new version became active. */
static bool train(Store *store, bool promote)
{
    g_autoptr(JobRecord) job = NULL;
    assert_succeeds(job = succeed(store, start(store, "m", JOB_TRAIN), 1, promote, &error));
    return job->promoted;
}

static void assert_versions(Store *store, int64_t active, const char *numbers)
{
    g_autoptr(ModelRecord) model = store_model(store, "m", NULL);
    g_autoptr(GPtrArray) versions = store_versions(store, "m", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < versions->len; i++) {
        const VersionRecord *version = versions->pdata[i];
        g_autoptr(GBytes) bytes = store_version_bytes(store, version->id, NULL);
        assert_memory_equal(g_bytes_get_data(bytes, NULL), &version->job, sizeof version->job);
        assert_int_equal(version->id == model->active_id, version->number == active);
        g_string_append_printf(text, "%d", (int)version->number);
    }
    assert_int_equal(model->active, active);
    assert_string_equal(text->str, numbers);
}

static void test_pruning_spares_the_active_version_and_a_pin_holds(void **state)
{
    Fixture *fixture = *state;
    put(fixture->store, "m", "1");
    assert_true(train(fixture->store, true));
    for (int i = 0; i < 3; i++)
        assert_false(train(fixture->store, false));
    assert_versions(fixture->store, 1, "431");
    assert_fails(store_pin_version(fixture->store, "m", 2, &error), ERROR_NOT_FOUND, "pruned");

    model_record_free(store_pin_version(fixture->store, "m", 3, NULL));
    fixture_reopen(fixture);
    assert_false(train(fixture->store, true));
    assert_versions(fixture->store, 3, "543");
    model_record_free(store_pin_version(fixture->store, "m", 0, NULL));
    assert_versions(fixture->store, 3, "543");
    assert_true(train(fixture->store, true));
    assert_versions(fixture->store, 6, "65");
}

static void test_a_result_is_dropped_if_its_model_changed_or_went(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    int64_t first = put(store, "m", "1");
    assert_int_equal(put(store, "m", "1"), 0);
    assert_int_equal(start(store, "m", JOB_TRAIN), first);
    int64_t second = put(store, "m", "2");
    g_autoptr(JobRecord) outdated = succeed(store, first, 1, true, NULL);
    assert_true(outdated->state == JOB_CANCELLED && outdated->version == 0);
    assert_contains(outdated->error, "spec changed");
    assert_versions(store, 0, "");
    assert_fails(succeed(store, first, 2, true, &error), ERROR_CONFLICT, "already ended");

    job_record_free(succeed(store, second, 2, true, NULL));
    g_autoptr(ModelRecord) old = store_model(store, "m", NULL);
    g_autoptr(VersionRecord) active = store_version(store, "m", old->active, NULL);
    assert_true(active->generation == 2 && old->schedule.trained == second);
    int64_t third = start(store, "m", JOB_TRAIN);
    assert_succeeds(store_delete_model(store, "m", &error));
    assert_true(put(store, "m", "2") > third);
    assert_fails(succeed(store, third, 1, true, &error), ERROR_NOT_FOUND, "no job");
    assert_fails(store_version_bytes(store, old->active_id, &error), ERROR_NOT_FOUND, "deleted");
    train(store, true);
    g_autoptr(ModelRecord) new = store_model(store, "m", NULL);
    assert_true(new->id > old->id &&new->active == 1 && new->active_id > old->active_id);
}

/* Every odd round widens from the step after its point on, and the next one takes that back. */
static void assert_widened_by_round(Store *store, int64_t version, int time)
{
    Widening widening;
    assert_succeeds(store_widening(store, version, time, &widening, &error));
    assert_int_equal(memcmp(&widening, &(Widening){0}, sizeof widening) != 0, (time - 1) / 10 % 2);
}

static void test_widenings_go_with_the_points_that_they_served(void **state)
{
    Fixture *fixture = *state;
    Store *store = fixture->store;
    put(store, "m", "1");
    train(store, true);
    g_autoptr(ModelRecord) model = store_model(store, "m", NULL);
    DatasetSettings settings = {.sets_retention = true, .retention = {PERIOD_STEPS, 25}};
    assert_succeeds(store_configure_dataset(store, "d", &settings, &error));
    Grid steps = {.timeline = STEPS, .period = {PERIOD_STEPS, 1}};
    for (int round = 1; round <= 9; round++) {
        VigilRecord record = {0};
        bool widened;
        record.vigil.coverage.pooled.bins[COVERAGE_BINS - 1] = (float)(round % 2 * 100);
        assert_succeeds(write_steps(store, "", 10 * round, 1, &error));
        assert_succeeds(store_put_vigil(store, model->active_id, &record, &(VigilData){"d", NULL, &steps},
                                        &widened, &error));
        assert_true(widened);
        for (int back = 0; back < 20; back++)
            assert_widened_by_round(store, model->active_id, MAX(10 * round + 1 - back, 1));
    }
    /* The steps from 65 on are kept, and the widening of step 61 holds for the first of them. */
    assert_int_equal(fixture_sql(fixture, "SELECT min(since) FROM widenings"), 61);
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM widenings"), 4);
}

static void test_a_model_needs_its_dataset(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    bool changed;
    int64_t job;
    assert_fails(store_put_model(store, &(ModelOrder){"m", "d", "1", NULL}, &changed, &job, &error),
                 ERROR_NOT_FOUND, "no dataset");
    put(store, "n", "1");
    put(store, "m", "1");
    assert_fails(store_delete_dataset(store, "d", &error), ERROR_CONFLICT, "m, n");
    assert_int_equal(count_points(store, "d"), 1);
}

static void test_a_crash_counts_as_an_attempt_and_a_clean_stop_does_not(void **state)
{
    Fixture *fixture = *state;
    put(fixture->store, "m", "1");
    int64_t id = start(fixture->store, "m", JOB_TRAIN);
    fixture_reopen(fixture);
    g_autoptr(JobRecord) again = store_start_job(fixture->store, id, NULL);
    assert_int_equal(again->attempts, 2);
    assert_succeeds(store_requeue_job(fixture->store, id, &error));
    g_autoptr(JobRecord) waiting = store_job(fixture->store, id, NULL);
    assert_true(waiting->state == JOB_QUEUED && waiting->attempts == 1);
}

static void assert_jobs(Store *store, JobFilter filter, const char *expected)
{
    bool more;
    g_autoptr(GPtrArray) jobs = store_jobs(store, &filter, &more, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < jobs->len; i++)
        g_string_append_printf(text, "%d", (int)((JobRecord *)jobs->pdata[i])->id);
    assert_string_equal(g_string_append(text, more ? "+" : "")->str, expected);
}

static void test_jobs_are_listed_by_filter_and_only_ended_ones_are_pruned(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    put(store, "m", "1");
    put(store, "n", "1");
    for (int i = 0; i < 5; i++) {
        int64_t id = start(store, i ? "m" : "n", JOB_BACKTEST);
        job_record_free(
            store_end_job(store, id, &(JobEnd){.state = i % 2 ? JOB_FAILED : JOB_SUCCEEDED}, NULL));
    }
    assert_jobs(store, (JobFilter){.limit = 3}, "765+");
    assert_jobs(store, (JobFilter){.model = "m", .before = 5, .limit = 2}, "41");
    assert_jobs(store, (JobFilter){.states = 1 << JOB_FAILED}, "64");
    assert_jobs(store, (JobFilter){.types = 1 << JOB_TRAIN}, "21");
    assert_succeeds(store_prune_jobs(store, 2, &error));
    assert_jobs(store, (JobFilter){0}, "76321");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_pruning_spares_the_active_version_and_a_pin_holds),
        STORE_TEST(test_a_result_is_dropped_if_its_model_changed_or_went),
        STORE_TEST(test_widenings_go_with_the_points_that_they_served),
        STORE_TEST(test_a_model_needs_its_dataset),
        STORE_TEST(test_a_crash_counts_as_an_attempt_and_a_clean_stop_does_not),
        STORE_TEST(test_jobs_are_listed_by_filter_and_only_ended_ones_are_pruned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
