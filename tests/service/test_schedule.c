#include "service/schedule.h"
#include "tests/support/check.h"

static int64_t moment(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    return g_date_time_to_unix(time) * SECOND;
}

#define NOON moment("2024-06-01T12:00:00Z")

/* Trained at noon on all of its data. */
static ScheduleFacts trained(Retrain retrain)
{
    return (ScheduleFacts){.retrain = retrain,
                           .last = {.trained = NOON, .points_written = 1000, .writes = 5},
                           .dataset = {.points_written = 1000, .writes = 5},
                           .ordered = NOON - DAY,
                           .ended = NOON + SECOND / 10,
                           .took = SECOND / 10};
}

static void write_points(ScheduleFacts *facts, size_t count)
{
    facts->dataset.points_written += count;
    facts->dataset.writes++;
}

#define assert_due(facts, now, expected_time, expected_trigger) \
    do { \
        Due due = schedule_next(facts, now); \
        assert_int_equal(due.time, expected_time); \
        assert_string_equal(due.trigger, expected_trigger); \
    } while (0)

#define assert_never_due(facts) assert_int_equal(schedule_next(facts, NOON + 400 * DAY).time, TIME_LATEST)

static void without_a_schedule_nothing_is_due(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.at_minute = -1});
    write_points(&facts, 1000000);
    assert_never_due(&facts);
    facts.last = (ScheduleState){.failed = NOON, .failures = 1};
    assert_never_due(&facts);
}

static void a_schedule_that_was_missed_many_times_runs_once(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = 6 * HOUR, .at_minute = -1});
    int64_t back = NOON + 10 * DAY;
    assert_due(&facts, back, NOON + 6 * HOUR, "every");
    facts.last.trained = back;
    assert_due(&facts, back, back + 6 * HOUR, "every");
}

static void the_default_waits_for_a_day_and_for_new_data(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = DAY, .at_minute = -1, .needs_new_data = true});
    assert_never_due(&facts);
    write_points(&facts, 1);
    assert_due(&facts, NOON + HOUR, NOON + DAY, "every");
}

static void at_follows_the_zone_through_summer_time(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.at_minute = 2 * 60 + 30});
    assert_due(&facts, NOON, moment("2024-06-02T02:30:00Z"), "at");
    assert_succeeds(timeline_set_zone(&facts.dataset.timeline, "Europe/Berlin", &error));
    assert_due(&facts, NOON, moment("2024-06-02T02:30:00+02:00"), "at");
    facts.last.trained = moment("2024-03-30T02:30:00+01:00");
    assert_due(&facts, facts.last.trained, moment("2024-03-31T03:00:00+02:00"), "at");
}

static void at_runs_exactly_once_on_each_local_day(G_GNUC_UNUSED void **state)
{
    const char *zones[] = {"Europe/Berlin",      "Europe/Dublin",     "America/New_York",
                           "Pacific/Kiritimati", "Pacific/Pago_Pago", "Australia/Lord_Howe"};
    for (size_t z = 0; z < G_N_ELEMENTS(zones); z++)
        for (int minute = 0; minute < 24 * 60; minute += minute < 180 ? 45 : 1259) {
            ScheduleFacts facts = trained((Retrain){.at_minute = minute});
            assert_succeeds(timeline_set_zone(&facts.dataset.timeline, zones[z], &error));
            int64_t previous_day = 0;
            for (int run = 0; run < 366; run++) {
                int64_t time = schedule_next(&facts, facts.last.trained).time;
                assert_between(time - facts.last.trained, run ? 22 * HOUR : 1, 26 * HOUR);
                g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / SECOND);
                g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, facts.dataset.timeline.zone);
                int64_t day = (time + g_date_time_get_utc_offset(local)) / DAY;
                assert_true(run == 0 || day == previous_day + 1);
                previous_day = day;
                facts.last.trained = time + SECOND;
            }
        }
}

static void points_trigger_after_a_rest_that_grows_with_the_job(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.at_minute = -1, .after_points = 48});
    write_points(&facts, 47);
    assert_never_due(&facts);
    write_points(&facts, 1);
    assert_due(&facts, NOON, facts.ended + SECOND, "after_points");
    facts.took = 100 * SECOND;
    assert_due(&facts, NOON, facts.ended + 400 * SECOND, "after_points");
}

static void the_earliest_trigger_wins(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = 6 * HOUR, .at_minute = 13 * 60, .after_points = 10});
    assert_due(&facts, NOON, NOON + HOUR, "at");
    facts.retrain.at_minute = 19 * 60;
    assert_due(&facts, NOON, NOON + 6 * HOUR, "every");
    write_points(&facts, 10);
    assert_due(&facts, NOON, facts.ended + SECOND, "after_points");
}

static void failures_double_the_wait_up_to_six_hours(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = SECOND, .at_minute = -1});
    facts.last.failed = NOON + HOUR;
    const int64_t seconds[][2] = {{1, 10}, {2, 20}, {5, 160}, {13, 6 * 3600}, {100000, 6 * 3600}};
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        facts.last.failures = seconds[i][0];
        assert_due(&facts, facts.last.failed, facts.last.failed + seconds[i][1] * SECOND, "every");
    }
}

static void a_failed_first_training_is_tried_again_on_new_data(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = DAY, .at_minute = -1, .needs_new_data = true});
    facts.ordered = facts.last.failed = NOON;
    facts.last.trained = 0;
    facts.last.failures = 1;
    assert_never_due(&facts);
    write_points(&facts, 1);
    assert_due(&facts, NOON, NOON + 10 * SECOND, "new_data");
}

static void a_clock_that_was_set_back_does_not_stall_the_model(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = HOUR, .at_minute = -1});
    facts.last.failed = NOON;
    facts.last.failures = 1;
    int64_t now = NOON - 365 * DAY;
    assert_true(schedule_next(&facts, now).time <= now);
    assert_due(&facts, NOON - SECOND, NOON + HOUR, "every");
}

static void a_period_beyond_the_end_of_time_is_never_due(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.every = INT64_MAX - 1, .at_minute = -1});
    assert_never_due(&facts);
}

static void drift_trains_once_after_a_rest_and_backs_off(G_GNUC_UNUSED void **state)
{
    ScheduleFacts facts = trained((Retrain){.at_minute = -1, .on_drift = true});
    assert_never_due(&facts);
    facts.drifted = NOON - SECOND;
    assert_never_due(&facts);
    facts.drifted = NOON + SECOND / 2;
    assert_due(&facts, facts.drifted, facts.ended + SECOND, "drift");
    facts.last.failures = 2;
    facts.last.failed = NOON + HOUR;
    assert_due(&facts, NOON + HOUR, NOON + HOUR + 20 * SECOND, "drift");
    facts.retrain.on_drift = false;
    assert_never_due(&facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_trains_once_after_a_rest_and_backs_off),
        cmocka_unit_test(without_a_schedule_nothing_is_due),
        cmocka_unit_test(a_schedule_that_was_missed_many_times_runs_once),
        cmocka_unit_test(the_default_waits_for_a_day_and_for_new_data),
        cmocka_unit_test(at_follows_the_zone_through_summer_time),
        cmocka_unit_test(at_runs_exactly_once_on_each_local_day),
        cmocka_unit_test(points_trigger_after_a_rest_that_grows_with_the_job),
        cmocka_unit_test(the_earliest_trigger_wins),
        cmocka_unit_test(failures_double_the_wait_up_to_six_hours),
        cmocka_unit_test(a_failed_first_training_is_tried_again_on_new_data),
        cmocka_unit_test(a_clock_that_was_set_back_does_not_stall_the_model),
        cmocka_unit_test(a_period_beyond_the_end_of_time_is_never_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
