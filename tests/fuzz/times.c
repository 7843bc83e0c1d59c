/* Four lines: a zone (or "steps"), a time, a period, and a query string. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/formats/decimal.h"
#include "core/compose/retrain.h"
#include "core/series/grid.h"
#include "core/series/spelling.h"
#include "core/series/zone.h"
#include "service/schedule.h"
#include "tests/fuzz/fuzz.h"

#define NOW INT64_C(1800000000000000)

static void check_spellings(const char *text, size_t length)
{
    Stamp stamp;
    for (DateOrder order = ORDER_UNKNOWN; order <= ORDER_YEAR_FIRST; order++) {
        if (!spelling_parse(text, length, (DateStyle){.order = order}, &stamp, &(Spelling){0}))
            continue;
        g_assert(stamp.value >= CALENDAR_FIRST - DAY && stamp.value <= CALENDAR_LAST + DAY);
        /* The short cut agrees with the general reader. */
        Stamp quick;
        if ((order == ORDER_DAY_FIRST || order == ORDER_MONTH_FIRST) &&
            stamp_parse_year_last(text, length, order == ORDER_DAY_FIRST, &quick))
            g_assert(quick.value == stamp.value && quick.form == stamp.form);
    }
    spelling_is_time_of_day(text, length);
    Epoch epoch;
    int64_t time;
    for (EpochUnit unit = EPOCH_SECONDS; unit <= EPOCH_NANOSECONDS && epoch_parse(text, length, &epoch);
         unit++)
        g_assert(!epoch_to_time(epoch, unit, &time) || (time >= CALENDAR_FIRST && time <= CALENDAR_LAST));
}

/* Epochs and serial dates are numbers, so their reader is held to strtod here. */
static void check_decimal(const char *text, size_t length)
{
    double value;
    if (!decimal_parse(text, length, &value))
        return;
    g_autofree char *terminated = g_strndup(text, length);
    g_assert_cmpfloat(value, ==, g_ascii_strtod(terminated, NULL));
    char written[DECIMAL_TEXT_SIZE + 1];
    if (isfinite(value)) {
        written[decimal_write_exact(value, written)] = '\0';
        g_assert_cmpfloat(value, ==, g_ascii_strtod(written, NULL));
    }
}

static void check_time(const Timeline *timeline, int64_t time)
{
    char text[TIME_TEXT_SIZE];
    g_assert_cmpuint(timeline_format(timeline, time, text), ==, strlen(text));
    int64_t again = 0;
    if (!timeline_parse(timeline, text, &again, NULL) || again != time)
        g_error("%" PRId64 " is written as %s, which reads as %" PRId64, time, text, again);
}

static void check_period(const Timeline *timeline, int64_t time, Period period)
{
    char text[PERIOD_TEXT_SIZE];
    Period again;
    g_assert_true(period_parse(period_format(period, text), &again, NULL));
    g_assert(period.count >= 0 && period_length(again) == period_length(period));
    if (period.count == 0 || timeline->counts_steps != (period.unit == PERIOD_STEPS))
        return;
    g_assert_cmpint(period_add(timeline, time, period, 1), >=, time);
    g_assert_cmpint(period_add(timeline, time, period, -1000), <=, time);
}

/* The period as a stated frequency. */
static void check_grid(const Timeline *timeline, int64_t time, Period period)
{
    if (period.count == 0 || timeline->counts_steps != (period.unit == PERIOD_STEPS))
        return;
    const Series *series = &(Series){"", "value", 1, &time, &(double){1}};
    Grid grid;
    GError *error = NULL;
    if (!fuzz_outcome(grid_infer(timeline, &series, 1, &period, &grid, &error), &error))
        return;
    int64_t index = grid_index(&grid, time);
    g_assert_cmpint(grid_cell_start(&grid, index), <=, time);
    g_assert_cmpint(grid_cell_start(&grid, index + 1), >, time);
    g_assert_cmpint(grid_time(&grid, index), <=, grid_time(&grid, index + 1000));
}

static void check_schedule(const Timeline *timeline, const char *key, const char *text)
{
    json_auto_t *json = json_pack("{ss}", key, text);
    ScheduleFacts facts = {.last.trained = NOW, .dataset.timeline = *timeline, .ordered = NOW, .ended = NOW};
    GError *error = NULL;
    if (!fuzz_outcome(retrain_parse(json, &facts.retrain, &error), &error))
        return;
    g_assert_cmpint(schedule_next(&facts, NOW).time, >, NOW);
    json_auto_t *written = retrain_to_json(&facts.retrain);
    Retrain again;
    g_assert_true(retrain_parse(written, &again, NULL));
    g_assert(again.every == facts.retrain.every && again.at_minute == facts.retrain.at_minute);
}

static bool run(const char *data, size_t size)
{
    g_autofree char *zone = fuzz_take_text(&data, &size, '\n'), *moment = fuzz_take_text(&data, &size, '\n');
    g_autofree char *length = fuzz_take_text(&data, &size, '\n'), *query = fuzz_take_text(&data, &size, '\n');
    GError *error = NULL;
    Timeline timeline = {.counts_steps = strcmp(zone, "steps") == 0};
    if (*zone && !timeline.counts_steps)
        fuzz_outcome(timeline_set_zone(&timeline, zone, &error), &error);

    if (*moment) {
        g_autofree char *unterminated = g_memdup2(moment, strlen(moment));
        check_spellings(unterminated, strlen(moment));
        check_decimal(unterminated, strlen(moment));
    }
    int64_t time = 0;
    bool is_time = fuzz_outcome(timeline_parse(&timeline, moment, &time, &error), &error);
    if (is_time)
        check_time(&timeline, time);
    Period period;
    if (fuzz_outcome(period_parse(length, &period, &error), &error)) {
        check_period(&timeline, is_time ? time : 0, period);
        check_grid(&timeline, is_time ? time : 0, period);
    }
    if (*length)
        check_schedule(&timeline, strchr(length, ':') ? "at" : "every", length);
    if (*query)
        fuzz_query(&timeline, query);
    return is_time;
}

const FuzzTarget fuzz_times = {.name = "times", .run = run};
