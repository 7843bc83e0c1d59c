#include "tests/support/made_up.h"

enum { SHOPS = 20, WEEKDAYS = 7, LENGTH = 30 * WEEKDAYS, CLOSED = 2 };

static const double week[WEEKDAYS] = {-10, -5, 20, 0, 5, -15, 5};

/* The first shop is closed on the others' busiest day, and all miss a fifth of their days. */
static Snapshot *make_shops(void)
{
    Random random = {31};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < SHOPS; i++) {
        g_autofree char *item = g_strdup_printf("%02zu", i);
        double y[LENGTH];
        for (size_t t = 0; t < LENGTH; t++) {
            bool is_closed =
                (i == 0 && t % WEEKDAYS == CLOSED) || (t + 1 < LENGTH && random_uniform(&random) < 0.2);
            y[t] = is_closed ? NAN : 100 + 10 * (double)i + week[t % WEEKDAYS] + random_normal(&random);
        }
        add_series(snapshot, item, "y", 0, 1, y, LENGTH);
    }
    return snapshot;
}

static void test_gaps_are_skipped_and_an_unseen_day_is_like_the_others(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops();
    g_autoptr(Version) version = train_on("'kind': 'profile', 'horizon': 7", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t i = 1; i < SHOPS; i++)
        for (size_t day = 0; day < WEEKDAYS; day++)
            assert_near(forecast->entries[i].mean[day], 100 + 10 * (double)i + week[day], 1.5);
    assert_between(forecast->entries[0].mean[CLOSED], 107, 123);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gaps_are_skipped_and_an_unseen_day_is_like_the_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
