#include <sys/resource.h>
#include <unistd.h>

#include "service/workers.h"
#include "tests/support/daemon.h"

#define MEMORY 100e6

/* Runs until it is told to finish or gets a signal. */
typedef struct {
    Task task;
    TaskCost cost;
    atomic_bool deferred, started, finish, released;
    int niceness;
    WorkSignal signal;
    GError *error;
} Probe;

static void probe_run(Task *task)
{
    Probe *probe = (Probe *)task;
    Claim claim = task_claim(task, probe->cost, &probe->error);
    if (claim == CLAIM_DEFERRED)
        probe->deferred = true;
    if (claim != CLAIM_GRANTED)
        return;
    probe->niceness = getpriority(PRIO_PROCESS, gettid());
    probe->started = true;
    Work work = task_work(task);
    while (!probe->finish && (probe->signal = work_signal(&work)) == WORK_GO_ON)
        g_usleep(500);
}

static void probe_release(Task *task)
{
    ((Probe *)task)->released = true;
}

static void submit(Workers *workers, Probe *probe, TaskCost cost)
{
    *probe = (Probe){.task = {.run = probe_run, .release = probe_release}, .cost = cost};
    workers_submit(workers, &probe->task);
}

/* Returns once the probe has started or been told to wait. True if it started. */
static bool starts(Workers *workers, Probe *probe, double seconds, double bytes)
{
    submit(workers, probe, (TaskCost){.seconds = seconds, .bytes = bytes});
    await_true(probe->started || probe->deferred);
    return probe->started;
}

static void finish(Probe *probe)
{
    probe->finish = true;
    await_true(probe->released);
}

static void a_long_task_holds_up_only_long_ones(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(1, MEMORY);
    Probe first, second, medium, quick;
    assert_true(starts(workers, &first, 300, 0));
    assert_false(starts(workers, &second, 100, 0));
    assert_true(starts(workers, &medium, 5, 0));
    assert_true(starts(workers, &quick, 0.1, 0));
    finish(&quick);
    finish(&medium);
    assert_false(second.started);
    finish(&first);
    await_true(second.started);
    workers_free(workers);
}

static void a_task_that_was_thought_quick_makes_way(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(1, MEMORY);
    Probe slow, quick;
    assert_true(starts(workers, &slow, 0.1, 0));
    assert_true(starts(workers, &quick, 0.1, 0));
    assert_false(slow.released);
    workers_free(workers);
}

static void a_task_waits_for_memory_and_keeps_its_turn(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(4, MEMORY);
    Probe holder, large, later, quick;
    assert_true(starts(workers, &holder, 300, 0.6 * MEMORY));
    assert_false(starts(workers, &large, 300, 0.9 * MEMORY));
    assert_true(starts(workers, &quick, 0.1, 0.2 * MEMORY));
    assert_int_equal(workers_memory(workers).reserved, 0.8 * MEMORY);
    finish(&quick);
    assert_false(starts(workers, &later, 5, 0.2 * MEMORY));
    finish(&holder);
    await_true(large.started);
    assert_false(later.started);
    finish(&large);
    finish(&later);
    assert_int_equal(workers_memory(workers).reserved, 0);
    workers_free(workers);
}

static void lends_only_memory_that_no_task_holds_or_waits_for(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(4, MEMORY);
    Probe holder, large;
    size_t tenth = MEMORY / 10;
    assert_true(starts(workers, &holder, 300, 0.3 * MEMORY));
    assert_false(workers_lend(workers, 8 * tenth));
    assert_true(workers_lend(workers, 4 * tenth));
    assert_false(starts(workers, &large, 300, 0.5 * MEMORY));
    assert_false(workers_lend(workers, tenth));
    workers_repay(workers, 4 * tenth);
    await_true(large.started);
    workers_free(workers);
}

static void a_task_beyond_the_budget_is_refused_with_the_figures(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(4, MEMORY);
    Probe huge, holder, waiting;
    submit(workers, &huge, (TaskCost){.bytes = 250e6});
    await_true(huge.released);
    assert_false(huge.started);
    assert_contains(huge.error->message, "about 250.0 MB of memory, and the budget for jobs is 100.0 MB");
    g_error_free(huge.error);

    assert_true(starts(workers, &holder, 300, 0.6 * MEMORY));
    assert_false(starts(workers, &waiting, 300, 0.9 * MEMORY));
    workers_set_memory(workers, 0.7 * MEMORY);
    await_true(waiting.released);
    assert_contains(waiting.error->message, "70.0 MB");
    g_error_free(waiting.error);
    workers_free(workers);
}

static void a_task_is_niced_and_told_when_its_time_is_up(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(2, MEMORY);
    Probe probe;
    int64_t start = g_get_monotonic_time();
    submit(workers, &probe, (TaskCost){.budget_seconds = 0.1});
    await_true(probe.released);
    assert_true(g_get_monotonic_time() - start >= 90 * G_TIME_SPAN_MILLISECOND);
    assert_int_equal(probe.signal, WORK_OUT_OF_TIME);
    assert_int_equal(probe.niceness, MIN(19, getpriority(PRIO_PROCESS, getpid()) + 10));
    workers_free(workers);
}

static void cancelling_and_stopping_release_every_task(G_GNUC_UNUSED void **state)
{
    Workers *workers = workers_new(1, MEMORY);
    Probe probes[4];
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
        assert_int_equal(starts(workers, &probes[i], 300, 0), i == 0);
    workers_cancel(workers, &probes[1].task);
    await_true(probes[1].released);
    workers_cancel(workers, &probes[0].task);
    await_true(probes[0].released && probes[2].started);
    workers_stop(workers);
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        assert_true(probes[i].released);
        assert_int_equal(probes[i].started, i % 2 == 0);
        assert_int_equal(probes[i].signal, i % 2 == 0 ? WORK_CANCELLED : WORK_GO_ON);
    }
    workers_free(workers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_task_holds_up_only_long_ones),
        cmocka_unit_test(a_task_that_was_thought_quick_makes_way),
        cmocka_unit_test(a_task_waits_for_memory_and_keeps_its_turn),
        cmocka_unit_test(lends_only_memory_that_no_task_holds_or_waits_for),
        cmocka_unit_test(a_task_beyond_the_budget_is_refused_with_the_figures),
        cmocka_unit_test(a_task_is_niced_and_told_when_its_time_is_up),
        cmocka_unit_test(cancelling_and_stopping_release_every_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
