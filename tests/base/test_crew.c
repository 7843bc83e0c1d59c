#include "core/base/crew.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "tests/support/check.h"

enum { TASKS = 37, ROUNDS = 200 };

/* The counts are plain, so that ThreadSanitizer checks that crew_run orders them. */
typedef struct {
    Crew *crew;
    size_t runs[TASKS];
} Tally;

static void count_run(void *context, size_t index)
{
    ((Tally *)context)->runs[index]++;
}

static void *run_rounds(void *context)
{
    Tally *tally = context;
    for (size_t round = 0; round < ROUNDS; round++)
        crew_run(tally->crew, TASKS, count_run, tally);
    return NULL;
}

static void run_nested_rounds(void *context, size_t index)
{
    run_rounds((Tally *)context + index);
}

static void assert_complete(const Tally *tally)
{
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(tally->runs[i], ROUNDS);
}

static void runs_each_task_once_with_any_crew(void **state G_GNUC_UNUSED)
{
    Crew *crews[] = {NULL, crew_new(0, NULL), crew_new(3, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(crews); i++) {
        Tally tally = {.crew = crews[i]};
        crew_run(crews[i], 0, count_run, &tally);
        run_rounds(&tally);
        assert_complete(&tally);
        crew_free(crews[i]);
    }
}

static void serves_nested_and_concurrent_callers(void **state G_GNUC_UNUSED)
{
    Crew *crew = crew_new(2, NULL);
    Tally outsider = {.crew = crew}, nested[3] = {{.crew = crew}, {.crew = crew}, {.crew = crew}};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_rounds, &outsider), 0);
    crew_run(crew, G_N_ELEMENTS(nested), run_nested_rounds, nested);
    pthread_join(thread, NULL);
    assert_complete(&outsider);
    for (size_t i = 0; i < G_N_ELEMENTS(nested); i++)
        assert_complete(&nested[i]);
    crew_free(crew);
}

static _Thread_local bool is_helper;

static void mark_helper(void)
{
    is_helper = true;
}

typedef struct {
    atomic_int arrived, helpers;
} Meeting;

/* Ends only if three threads are inside at once. */
static void meet(void *context, size_t index G_GNUC_UNUSED)
{
    Meeting *meeting = context;
    meeting->helpers += is_helper;
    meeting->arrived++;
    while (meeting->arrived < 3)
        sched_yield();
}

static void wakes_sleeping_helpers(void **state G_GNUC_UNUSED)
{
    Crew *crew = crew_new(2, mark_helper);
    g_usleep(50000);
    Meeting meeting = {0};
    crew_run(crew, 3, meet, &meeting);
    assert_int_equal(meeting.helpers, 2);
    crew_free(crew);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_each_task_once_with_any_crew),
        cmocka_unit_test(serves_nested_and_concurrent_callers),
        cmocka_unit_test(wakes_sleeping_helpers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
