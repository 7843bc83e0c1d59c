/* The daemon's side of remote workers, with timeouts far shorter and longer than the setting allows. */
#include "service/remote/board.h"
#include "tests/support/daemon.h"

#define MEMORY 100e6
#define TIMEOUT (200 * G_TIME_SPAN_MILLISECOND)
#define WORKER "worker"

typedef struct {
    Workers *workers;
    Board *board;
    LeaseReport lease; /* which the worker holds, unless its id is 0 */
} Scene;

/* Posts itself, wherever it was admitted. */
typedef struct {
    Task task;
    Board *board;
    TaskCost cost;
    Delivery delivery;
    atomic_bool started, released;
} Job;

static void beat(Scene *scene)
{
    Beat beat = {WORKER, 1, MEMORY, .leases = &scene->lease, .lease_count = scene->lease.id != 0};
    assert_succeeds(board_hear(scene->board, &beat, &error));
}

static void scene_start(Scene *scene, int64_t timeout)
{
    *scene = (Scene){.workers = workers_new(1, MEMORY)};
    scene->board = board_new(scene->workers, timeout);
    board_set_queue_is_up(scene->board, true);
    beat(scene);
}

static void scene_end(Scene *scene)
{
    workers_stop(scene->workers);
    board_free(scene->board);
    workers_free(scene->workers);
}

static void run_job(Task *task)
{
    Job *job = (Job *)task;
    if (task_claim(task, job->cost, NULL) != CLAIM_GRANTED)
        return;
    job->started = true;
    Work work = task_work(task);
    g_autoptr(GBytes) input = g_bytes_new_static("", 1);
    if (job->cost.may_leave)
        job->delivery = board_run(job->board, &(Posting){input, job->cost, &work});
    else
        await_true(work_signal(&work) == WORK_CANCELLED);
}

static void release_job(Task *task)
{
    ((Job *)task)->released = true;
}

static void submit(Scene *scene, Job *job, TaskCost cost, size_t deaths)
{
    *job = (Job){{run_job, release_job, .deaths = deaths}, scene->board, .cost = cost};
    workers_submit(scene->workers, &job->task);
}

static bool takes_lease(Scene *scene)
{
    beat(scene);
    g_autoptr(GArray) offers = board_await_offers(scene->board, 0);
    Grant grant = {0};
    if (offers->len > 0)
        board_lease(scene->board, g_array_index(offers, int64_t, 0), WORKER, MEMORY, &grant, NULL);
    scene->lease = (LeaseReport){.id = grant.lease};
    return grant.lease;
}

static void beat_for(Scene *scene, int64_t microseconds)
{
    for (int64_t end = g_get_monotonic_time() + microseconds; g_get_monotonic_time() < end; g_usleep(2000))
        beat(scene);
}

static void a_job_comes_back_from_a_worker_that_only_beats(G_GNUC_UNUSED void **state)
{
    Scene scene;
    scene_start(&scene, TIMEOUT);
    Job job;
    submit(&scene, &job, (TaskCost){100, .budget_seconds = 0.1, .may_leave = true}, 0);
    await_true(takes_lease(&scene) || job.released);
    await_true((beat(&scene), job.released));
    assert_null(job.delivery.result);
    beat(&scene);
    assert_true(scene.lease.is_lost);
    scene_end(&scene);
}

static void quick_jobs_do_not_each_wait_behind_the_same_long_one(G_GNUC_UNUSED void **state)
{
    Scene scene;
    scene_start(&scene, G_TIME_SPAN_HOUR);
    Job slow, quick[200]; /* await_true gives up long before each pair has waited its two seconds */
    submit(&scene, &slow, (TaskCost){100, .budget_seconds = 300, .may_leave = true}, 0);
    await_true(takes_lease(&scene));
    for (size_t k = 0; k < G_N_ELEMENTS(quick); k++)
        submit(&scene, &quick[k], (TaskCost){0.1, .may_leave = true}, 0);
    size_t ended = 0;
    await_true((ended += quick[ended].released) == G_N_ELEMENTS(quick));
    for (size_t k = 0; k < G_N_ELEMENTS(quick); k++)
        assert_true(quick[k].delivery.is_returned);
    assert_false(slow.released);
    scene_end(&scene);
}

static void a_job_that_no_worker_takes_stays_on_offer_until_the_daemon_has_room(G_GNUC_UNUSED void **state)
{
    Scene scene;
    scene_start(&scene, TIMEOUT);
    Job local, spurned;
    submit(&scene, &local, (TaskCost){.seconds = 100}, 0);
    await_true((beat(&scene), local.started));
    submit(&scene, &spurned, (TaskCost){100, .may_leave = true}, 0);
    beat_for(&scene, 3 * TIMEOUT);
    assert_false(spurned.released && spurned.delivery.is_returned);
    workers_cancel(scene.workers, &local.task);
    await_true((beat(&scene), spurned.released));
    scene_end(&scene);
}

static void remote_jobs_take_turns_only_after_a_second_death(G_GNUC_UNUSED void **state)
{
    Scene scene;
    scene_start(&scene, G_TIME_SPAN_HOUR);
    assert_succeeds(board_hear(scene.board, &(Beat){"large", 9, .memory_bytes = MEMORY}, &error));
    Job jobs[5];
    const size_t deaths[] = {1, 1, 2, 2, 0};
    for (size_t k = 0; k < G_N_ELEMENTS(jobs); k++) {
        submit(&scene, &jobs[k], (TaskCost){k == 3 ? 10 : 100, .may_leave = true}, deaths[k]);
        await_true(k == 3 || jobs[k].started);
    }
    assert_false(jobs[3].started);
    workers_cancel(scene.workers, &jobs[2].task);
    await_true(jobs[3].started);
    scene_end(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_comes_back_from_a_worker_that_only_beats),
        cmocka_unit_test(quick_jobs_do_not_each_wait_behind_the_same_long_one),
        cmocka_unit_test(a_job_that_no_worker_takes_stays_on_offer_until_the_daemon_has_room),
        cmocka_unit_test(remote_jobs_take_turns_only_after_a_second_death),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
