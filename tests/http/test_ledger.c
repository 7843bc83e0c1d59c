#include <math.h>

#include "tests/support/orders.h"

#define MODEL "/v1/models/m"
#define POINTS "/v1/datasets/d/points"
#define SPEC(more) \
    "{\"dataset\": \"d\", \"kind\": \"seasonal_naive\", \"horizon\": 3, \"retrain\": false" more "}"
#define DECILES "quantiles=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9"
#define TRAINED 240

static int hour_time(int hour)
{
    return FIRST_HOUR + 3600 * hour;
}

static double load_at(int hour)
{
    return round(1000 * (50 + 10 * sin(hour * G_PI / 12) + sin(hour * hour * 1.7))) / 1000;
}

static void post_loads(const Daemon *daemon, int first, int end)
{
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = first; hour < end; hour++)
        g_string_append_printf(table, "%d,%.3f\n", hour_time(hour), load_at(hour));
    http_expect(daemon, 200, "POST", POINTS, table->str);
}

static void post_load(const Daemon *daemon, int hour, double value)
{
    g_autofree char *table = g_strdup_printf("timestamp,load\n%d,%.3f\n", hour_time(hour), value);
    http_expect(daemon, 200, "POST", POINTS, table);
}

static bool is_up_to_date(const Daemon *daemon)
{
    json_auto_t *accuracy = http_json(daemon, 200, "GET", MODEL "/accuracy?from=2100-01-01", NULL);
    return json_is_true(json_at(accuracy, "up_to_date"));
}

static json_t *get_settled(const Daemon *daemon, const char *url)
{
    await_true(is_up_to_date(daemon));
    return http_json(daemon, 200, "GET", url, NULL);
}

static int64_t count_scored(const Daemon *daemon, const char *url)
{
    json_auto_t *accuracy = get_settled(daemon, url);
    return integer_at(accuracy, "overall.points");
}

static void start_model(const Daemon *daemon, const char *spec)
{
    post_loads(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", spec));
    await_true(is_up_to_date(daemon));
}

static void assert_score(const json_t *json, const char *path, double expected)
{
    assert_float_equal(json_number_value(json_at(json, path)), expected, 1e-4 * fabs(expected) + 1e-6);
}

typedef struct {
    double count, absolute, excess, pinball, size, covered;
} Sums;

/* Scores the first `steps` of the forecast that a client gets now, which starts at `hour`. */
static void add_served(Sums *sums, const Daemon *daemon, int hour, int steps)
{
    json_auto_t *rows = http_json(daemon, 200, "GET", MODEL "/forecast?format=rows&" DECILES, NULL);
    for (int step = 0; step < steps; step++) {
        double actual = load_at(hour + step), deciles[10];
        for (int k = 1; k <= 9; k++) {
            g_autofree char *path = g_strdup_printf("%d.p%d0", step, k);
            deciles[k] = json_number_value(json_at(rows, path));
            sums->pinball += 2 * (actual - deciles[k]) * (k / 10.0 - (actual < deciles[k])) / 9;
        }
        sums->count++;
        sums->absolute += fabs(deciles[5] - actual);
        sums->excess += deciles[5] - actual;
        sums->size += actual;
        sums->covered += deciles[1] <= actual && actual <= deciles[9];
    }
}

static void what_was_served_is_scored_and_survives_a_crash(void **state)
{
    Daemon *daemon = *state;
    start_model(daemon, SPEC(""));
    Sums sums = {0};
    for (int hour = TRAINED; hour < TRAINED + 4; hour++) {
        add_served(&sums, daemon, hour, MIN(3, TRAINED + 4 - hour));
        http_expect(daemon, 200, "GET", MODEL "/forecast?as_of=2024-01-10", NULL);
        http_expect(daemon, 200, "POST", MODEL "/forecast",
                    "{\"points\": [{\"timestamp\": \"2024-01-11T00:00:00Z\", \"load\": 900}]}");
        if (hour == TRAINED + 2) {
            daemon_kill(daemon);
            daemon_start(daemon);
        }
        post_loads(daemon, hour, hour + 1);
        await_true(is_up_to_date(daemon));
    }
    json_auto_t *accuracy = get_settled(daemon, MODEL "/accuracy?buckets=2");
    assert_int_equal(integer_at(accuracy, "overall.points"), 9);
    assert_int_equal(integer_at(accuracy, "overall.replayed"), 0);
    assert_score(accuracy, "overall.mae", sums.absolute / sums.count);
    assert_score(accuracy, "overall.bias", sums.excess / sums.count);
    assert_score(accuracy, "overall.wql", sums.pinball / sums.size);
    assert_score(accuracy, "overall.coverage", sums.covered / sums.count);
    double backtest_scale = json_number_value(json_at(accuracy, "backtest.mae")) /
                            json_number_value(json_at(accuracy, "backtest.mase"));
    assert_score(accuracy, "overall.mase", sums.absolute / sums.count / backtest_scale);
    assert_int_equal(integer_at(accuracy, "by_lead.0.points"), 4);
    assert_int_equal(integer_at(accuracy, "by_lead.2.points"), 2);
    assert_int_equal(integer_at(accuracy, "over_time.0.points"), 3);
    assert_string_equal(text_at(accuracy, "over_time.1.from"), "2024-01-11T02:00:00Z");

    assert_score(accuracy, "overall.wql", http_metric(daemon, "forecastd_model_wql{model=\"m\"}"));
    assert_true(http_metric(daemon, "forecastd_model_actuals_total{model=\"m\"}") == 2);
    assert_near(http_metric(daemon, "forecastd_model_data_age_seconds{model=\"m\"}"),
                (double)g_get_real_time() / 1e6 - hour_time(TRAINED + 3), 60);
    assert_true(http_metric(daemon, "forecastd_model_version_age_seconds{model=\"m\"}") < 600);
}

static void a_bulk_post_is_replayed_by_the_version_that_had_not_seen_it(void **state)
{
    Daemon *daemon = *state;
    start_model(daemon, SPEC(""));
    post_loads(daemon, TRAINED, TRAINED + 50);
    json_decref(retrain(daemon, "m"));
    json_auto_t *accuracy = get_settled(daemon, MODEL "/accuracy?lead=1&version=1");
    double absolute = 0;
    for (int hour = TRAINED; hour < TRAINED + 50; hour++) {
        g_autofree char *url =
            g_strdup_printf(MODEL "/forecast?format=rows&version=1&as_of=%d", hour_time(hour - 1));
        json_auto_t *rows = http_json(daemon, 200, "GET", url, NULL);
        absolute += fabs(json_number_value(json_at(rows, "0.p50")) - load_at(hour));
    }
    assert_int_equal(integer_at(accuracy, "overall.points"), 50);
    assert_int_equal(integer_at(accuracy, "overall.replayed"), 49);
    assert_score(accuracy, "overall.mae", absolute / 50);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?version=2"), 0);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?replayed=false"), 3);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?field=other"), 0);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?field=load&from=2024-01-12&to=2024-01-12T01:00Z"),
                     6);
}

static void anomalies_follow_corrections_and_deletions(void **state)
{
    Daemon *daemon = *state;
    start_model(daemon, SPEC(""));
    json_auto_t *band =
        http_json(daemon, 200, "GET", MODEL "/forecast?format=rows&quantiles=0.5,0.995", NULL);
    double median = json_number_value(json_at(band, "0.p50")),
           high = json_number_value(json_object_get(json_at(band, "0"), "p99.5"));
    post_loads(daemon, TRAINED, TRAINED + 12);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?lead=1"), 12);
    post_load(daemon, TRAINED, 90);
    post_load(daemon, TRAINED + 7, 5);
    json_auto_t *both = get_settled(daemon, MODEL "/anomalies");
    assert_int_equal(json_array_size(json_at(both, "anomalies")), 2);
    assert_string_equal(text_at(both, "anomalies.0.direction"), "below");
    assert_int_equal(integer_at(both, "anomalies.0.lead"), 1);
    assert_score(both, "anomalies.1.high", high);
    assert_score(both, "anomalies.1.severity", (90 - median) / (high - median));

    g_autoptr(Reply) first = http_send(daemon, "GET", MODEL "/anomalies?limit=1&format=csv", NULL);
    assert_non_null(strstr(first->body->str, "replayed\n,load,2024-01-11T07:00:00Z,5,"));
    g_autofree char *link = reply_header_value(first, "Link");
    *strchr(link, '>') = '\0';
    g_autoptr(Reply) second = http_send(daemon, "GET", link + 1, NULL);
    assert_non_null(strstr(second->body->str, "replayed\n,load,2024-01-11T00:00:00Z,90,"));
    assert_null(reply_header_value(second, "Link"));

    post_load(daemon, TRAINED, load_at(TRAINED));
    http_expect(daemon, 200, "DELETE", POINTS "?from=2024-01-11T07:00Z", NULL);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?lead=1"), 7);
    assert_int_equal(get_count(daemon, MODEL "/anomalies?format=rows"), 0);
    http_problem(daemon, 400, "GET", MODEL "/anomalies?level=99", NULL, "from 0.5 to 0.998");
    http_problem(daemon, 400, "GET", MODEL "/anomalies?after=x", NULL, "after");
}

static void a_folded_step_waits_until_it_is_full_and_a_new_frequency_starts_afresh(void **state)
{
    Daemon *daemon = *state;
    start_model(daemon, SPEC(""));
    post_loads(daemon, TRAINED, TRAINED + 24);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?lead=1"), 24);
    json_decref(put_trained(daemon, "m", SPEC(", \"frequency\": \"6h\", \"aggregate\": \"sum\"")));
    await_true(is_up_to_date(daemon));
    json_auto_t *rows = http_json(daemon, 200, "GET", MODEL "/forecast?format=rows", NULL);
    post_loads(daemon, TRAINED + 24, TRAINED + 29);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy"), 0);
    post_loads(daemon, TRAINED + 29, TRAINED + 44);
    double total = 0;
    for (int hour = TRAINED + 24; hour < TRAINED + 30; hour++)
        total += load_at(hour);
    json_auto_t *accuracy = get_settled(daemon, MODEL "/accuracy?lead=1");
    assert_int_equal(integer_at(accuracy, "overall.points"), 3);
    assert_score(accuracy, "over_time.0.bias", json_number_value(json_at(rows, "0.p50")) - total);
}

static void post_open_hours(const Daemon *daemon, int first_day, int end_day)
{
    for (int day = first_day; day < end_day; day++)
        post_loads(daemon, 24 * day + 9, 24 * day + 17);
}

static void the_first_hour_of_a_day_is_one_step_after_closing_time(void **state)
{
    Daemon *daemon = *state;
    post_open_hours(daemon, 0, 28);
    json_decref(put_trained(daemon, "m", SPEC("")));
    post_open_hours(daemon, 28, 30);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?lead=1"), 16);
    assert_int_equal(count_scored(daemon, MODEL "/accuracy?from=2024-01-29T17:00Z&to=2024-01-30T09:00Z"), 3);
}

static void the_oldest_go_at_the_cap_and_all_with_the_model(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--ledger-size", "32K"));
    daemon_start(daemon);
    start_model(daemon, SPEC(""));
    post_loads(daemon, TRAINED, TRAINED + 96);
    json_auto_t *accuracy = get_settled(daemon, MODEL "/accuracy?buckets=1");
    assert_in_range(integer_at(accuracy, "overall.points"), 80, 32768 / 320);
    assert_string_equal(text_at(accuracy, "over_time.0.to"), "2024-01-14T23:00:00Z");
    await_true(http_metric(daemon, "forecastd_model_ledger_bytes{model=\"m\"}") <= 32768);

    http_expect(daemon, 204, "DELETE", MODEL, NULL);
    http_problem(daemon, 404, "GET", MODEL "/accuracy", NULL, "no model m");
    await_true(isnan(http_metric(daemon, "forecastd_model_version{model=\"m\"}")));
    json_decref(put_trained(daemon, "m", SPEC("")));
    assert_int_equal(count_scored(daemon, MODEL "/accuracy"), 0);
}

static void post_items(const Daemon *daemon, int first, int end)
{
    g_autoptr(GString) table = g_string_new("step,item,load\n");
    for (int step = first; step < end; step++)
        for (int item = 0; item < 1100; item++)
            g_string_append_printf(table, "%d,i%d,%.3f\n", step, item, load_at(step + item));
    http_expect(daemon, 200, "POST", POINTS "?time=step&item=item", table->str);
}

static bool has_scored_items(const Daemon *daemon, int64_t points)
{
    json_auto_t *accuracy = http_json(daemon, 200, "GET", MODEL "/accuracy?lead=1", NULL);
    return json_is_true(json_at(accuracy, "up_to_date")) && integer_at(accuracy, "overall.points") == points;
}

static void assert_notes_tell_the_unwatched(const Daemon *daemon)
{
    json_auto_t *all = http_json(daemon, 200, "GET", MODEL "/anomalies?limit=1", NULL);
    assert_non_null(strstr(text_at(all, "note"), "only 1000 of the model's 1100 series"));
    size_t unwatched = 0;
    for (int item = 0; item < 40; item++) {
        g_autofree char *url = g_strdup_printf(MODEL "/accuracy?item=i%d", item);
        json_auto_t *accuracy = http_json(daemon, 200, "GET", url, NULL);
        g_autofree char *list = g_strdup_printf(MODEL "/anomalies?format=csv&item=i%d", item);
        g_autoptr(Reply) anomalies = http_send(daemon, "GET", list, NULL);
        g_autofree char *warning = reply_header_value(anomalies, "Forecastd-Warning");
        if (integer_at(accuracy, "overall.points")) {
            assert_true(json_is_null(json_at(accuracy, "note")) && !warning);
            continue;
        }
        unwatched++;
        assert_non_null(strstr(text_at(accuracy, "note"), "is not among them"));
        assert_non_null(strstr(warning, text_at(accuracy, "note")));
    }
    assert_true(unwatched > 0);
}

static void a_large_model_is_watched_through_one_sample(void **state)
{
    Daemon *daemon = *state;
    post_items(daemon, 1, 21);
    json_decref(put_trained(daemon, "m", SPEC("")));
    await_true(has_scored_items(daemon, 0));
    post_items(daemon, 21, 23);
    await_true(has_scored_items(daemon, 2000));
    assert_int_equal(get_integer(daemon, MODEL "/accuracy", "series"), 1100);
    assert_int_equal(get_integer(daemon, MODEL "/accuracy", "over_time.0.from"), 21);
    assert_notes_tell_the_unwatched(daemon);
    assert_true(isnan(http_metric(daemon, "forecastd_model_data_age_seconds{model=\"m\"}")));
}

static void post_counter(const Daemon *daemon, int first, int end)
{
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    double total = 0;
    for (int hour = 0; hour < end; hour++) {
        total = (hour == TRAINED + 5 ? 0 : total) + 3600 * load_at(hour); /* with one restart */
        if (hour >= first)
            g_string_append_printf(table, "%d,%.3f\n", hour_time(hour), total);
    }
    http_expect(daemon, 200, "POST", POINTS, table->str);
}

static void a_counter_is_scored_as_its_rate(void **state)
{
    Daemon *daemon = *state;
    post_counter(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC(", \"transform\": \"rate\"")));
    post_counter(daemon, TRAINED, TRAINED + 12);
    json_auto_t *accuracy = get_settled(daemon, MODEL "/accuracy?lead=1");
    assert_int_equal(integer_at(accuracy, "overall.points"), 12);
    assert_true(json_number_value(json_at(accuracy, "overall.mae")) < 2); /* of rates near 50 */
}

static void an_irregular_model_says_that_it_has_no_ledger(void **state)
{
    Daemon *daemon = *state;
    post_loads(daemon, 0, 40);
    json_decref(
        put_trained(daemon, "m",
                    "{\"dataset\": \"d\", \"kind\": \"tactis\", \"horizon\": 2, \"frequency\": \"irregular\","
                    " \"budget_seconds\": 0.1}"));
    http_problem(daemon, 422, "GET", MODEL "/accuracy", NULL, "irregular times");
    http_problem(daemon, 422, "GET", MODEL "/anomalies", NULL, "irregular times");
    await_true(http_metric(daemon, "forecastd_model_data_age_seconds{model=\"m\"}") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(what_was_served_is_scored_and_survives_a_crash),
        DAEMON_TEST(a_bulk_post_is_replayed_by_the_version_that_had_not_seen_it),
        DAEMON_TEST(anomalies_follow_corrections_and_deletions),
        DAEMON_TEST(a_folded_step_waits_until_it_is_full_and_a_new_frequency_starts_afresh),
        DAEMON_TEST(the_first_hour_of_a_day_is_one_step_after_closing_time),
        UNSTARTED_DAEMON_TEST(the_oldest_go_at_the_cap_and_all_with_the_model),
        DAEMON_TEST(a_large_model_is_watched_through_one_sample),
        DAEMON_TEST(a_counter_is_scored_as_its_rate),
        DAEMON_TEST(an_irregular_model_says_that_it_has_no_ledger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
