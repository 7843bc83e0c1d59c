#include "service/schedule.h"

#include "core/compose/retrain.h"

#define REST_FACTOR 4 /* so that a stream of points keeps a model training a fifth of the time at most */
#define LEAST_REST G_TIME_SPAN_SECOND
#define FIRST_BACKOFF (10 * G_TIME_SPAN_SECOND)
#define MOST_BACKOFF (6 * G_TIME_SPAN_HOUR)

/* A time ahead of now was read from a clock that has since been set back, and would stall the model. */
static int64_t believable(int64_t time, int64_t now)
{
    return time > now + G_TIME_SPAN_MINUTE ? 0 : time;
}

/* GLib gives each date one instant for this minute: the end of the gap if summer time skips it, and one of
 * the two if it repeats. So no day has two runs, or none. */
static int64_t next_minute_of_day(const Timeline *timeline, int minute, int64_t after)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    for (int64_t day = after / G_TIME_SPAN_DAY - 1;; day++) {
        g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(day * (G_TIME_SPAN_DAY / G_USEC_PER_SEC));
        g_autoptr(GDateTime) local = g_date_time_new(
            timeline->zone ? timeline->zone : utc, g_date_time_get_year(date), g_date_time_get_month(date),
            g_date_time_get_day_of_month(date), minute / 60, minute % 60, 0);
        int64_t time = g_date_time_to_unix(local) * G_USEC_PER_SEC;
        if (time > after)
            return time;
    }
}

static void consider(Due *due, int64_t time, const char *trigger)
{
    if (time < due->time)
        *due = (Due){time, trigger};
}

static void consider_clock(Due *due, const ScheduleFacts *facts, int64_t now)
{
    const Retrain *retrain = &facts->retrain;
    int64_t since = believable(facts->last.trained ? facts->last.trained : facts->ordered, now);
    if (retrain->needs_new_data && facts->dataset.writes == facts->last.writes)
        return;
    if (retrain->every)
        consider(due, since + MIN(retrain->every, TIME_LATEST - since), "every");
    if (retrain->at_minute >= 0)
        consider(due, next_minute_of_day(&facts->dataset.timeline, retrain->at_minute, since), "at");
}

static void consider_data(Due *due, const ScheduleFacts *facts, int64_t now)
{
    const Retrain *retrain = &facts->retrain;
    int64_t rested = believable(facts->ended, now) + MAX(LEAST_REST, REST_FACTOR * facts->took);
    if (retrain->after_points && facts->dataset.points_written > facts->last.points_written &&
        facts->dataset.points_written - facts->last.points_written >= retrain->after_points)
        consider(due, rested, "after_points");
    if (retrain->on_drift && believable(facts->drifted, now) > believable(facts->last.trained, now))
        consider(due, rested, "drift");
    /* A first training mostly fails for want of data, and should not have to wait a day once that comes. */
    if (retrain_is_automatic(retrain) && !facts->last.trained && facts->dataset.writes != facts->last.writes)
        consider(due, rested, "new_data");
}

Due schedule_next(const ScheduleFacts *facts, int64_t now)
{
    Due due = {TIME_LATEST, NULL};
    if (facts->given_up >= MOST_GIVEN_UP)
        return due;
    consider_clock(&due, facts, now);
    consider_data(&due, facts, now);
    if (facts->damaged)
        consider(&due, 0, "damaged");
    if (facts->last.failures > 0) {
        int64_t backoff = facts->given_up
                              ? MOST_BACKOFF
                              : MIN(FIRST_BACKOFF << MIN(facts->last.failures - 1, 20), MOST_BACKOFF);
        due.time = MAX(due.time, believable(facts->last.failed, now) + backoff);
    }
    return due;
}
