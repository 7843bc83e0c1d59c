/* A forecast after each new point, which the event loop makes itself when it can. */
#include "tests/support/http.h"

#define POINTS "/v1/datasets/d/points"
#define STEPS 200

static void post_steps(const Daemon *daemon, int first, int count, double level)
{
    g_autoptr(GString) table = g_string_new("step,y\n");
    for (int step = first; step < first + count; step++)
        g_string_append_printf(table, "%d,%.3f\n", step, level + 10 * sin(step * 0.7) + step % 3);
    http_expect(daemon, 200, "POST", POINTS "?time=step&time_unit=step", table->str);
}

/* A URL that has not been asked for before is computed in the pool. */
static void assert_same_as_in_the_pool(const Daemon *daemon, int serial)
{
    g_autofree char *unseen = g_strdup_printf("/v1/models/m/forecast?limit=%d", serial);
    g_autofree char *repeated = http_text(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    g_autofree char *expected = http_text(daemon, 200, "GET", unseen, NULL);
    assert_string_equal(repeated, expected);
}

static void test_it_is_the_same_wherever_it_is_made(void **state)
{
    const Daemon *daemon = *state;
    post_steps(daemon, 0, STEPS, 50);
    json_decref(put_trained(
        daemon, "m", "{\"dataset\":\"d\",\"kind\":\"ets\",\"horizon\":3,\"lookback\":40,\"retrain\":false}"));
    for (int round = 1; round <= 30; round++) {
        /* Two of the rounds change the chunks, and a third has the series fitted again. */
        if (round == 10)
            post_steps(daemon, 0, STEPS, 52);
        if (round == 15)
            http_expect(daemon, 200, "DELETE", POINTS "?from=190&to=205", NULL);
        post_steps(daemon, STEPS + round - 1, 1, round == 20 ? 500 : 50);
        assert_same_as_in_the_pool(daemon, round);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {DAEMON_TEST(test_it_is_the_same_wherever_it_is_made)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
