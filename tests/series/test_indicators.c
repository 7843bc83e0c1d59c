/* Covariates of categories, from a snapshot to a version. */
#include "core/compose/spec/resolve.h"
#include "core/series/cases.h"
#include "core/series/indicators.h"
#include "core/series/readings.h"
#include "tests/support/made_up.h"

/* Each letter is the category of one step, and a space is a step without a point. */
static void add_letters(Snapshot *snapshot, const char *item, const char *field, const char *letters)
{
    g_autofree double *codes = g_new(double, strlen(letters));
    Dictionary *dictionary = snapshot_add_dictionary(snapshot, field);
    for (size_t t = 0; letters[t]; t++)
        codes[t] = letters[t] == ' ' ? NAN : (double)dictionary_add(dictionary, (char[]){letters[t], '\0'});
    add_series(snapshot, item, field, 0, 1, codes, strlen(letters));
}

static Snapshot *with_target(size_t steps)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = make_wave(&(Random){1}, steps, 50, 4, 10, 1);
    add_series(snapshot, "a", "y", 0, 1, values, steps);
    return snapshot;
}

/* `expected` has a digit for each step from 0, or a dot for NaN. */
static void assert_channel(const Panel *panel, size_t channel, const char *category, const char *expected)
{
    double values[64];
    char digits[64] = "";
    track_copy(panel_track(panel, 0, channel), 0, strlen(expected), values);
    for (size_t t = 0; expected[t]; t++)
        digits[t] = ".01?"[isnan(values[t]) ? 0 : values[t] == 0 ? 1 : values[t] == 1 ? 2 : 3];
    assert_string_equal(layout_category(panel->layout, channel), category);
    assert_string_equal(digits, expected);
}

static void test_each_category_seen_with_the_targets_gets_a_channel(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(8);
    add_letters(snapshot, "a", "promo", "nnbn nbnbX");
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 2", &layout);
    assert_int_equal(layout.channel_count, 3);
    assert_int_equal(layout.known_count, 2);
    assert_channel(panel, 1, "b", "0010.01010.");
    assert_channel(panel, 2, "n", "1101.10100.");
}

static void test_rare_categories_share_a_channel(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(20);
    add_letters(snapshot, "", "c", "zzyxabcdefghijklmnoa");
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 2", &layout);
    assert_int_equal(layout.channel_count, 1 + INDICATORS_MOST + 1);
    assert_int_equal(layout.known_count, 0);
    assert_channel(panel, INDICATORS_MOST, "z", "11000000000000000000");
    assert_channel(panel, INDICATORS_MOST + 1, "", "00110000000000000000");
}

static void test_a_step_without_an_event_is_zero(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(12);
    add_letters(snapshot, "", "holiday", "  E   C      C");
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 4", &layout);
    assert_channel(panel, 1, "C", "0000001000000100.");
    assert_channel(panel, 2, "E", "0010000000000000.");
}

static void test_an_item_without_any_event_has_zeros(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(12);
    add_letters(snapshot, "b", "promotion", "  E   E      E");
    add_series(snapshot, "b", "y", 0, 1, snapshot->series[0].values, 12);
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 4", &layout);
    assert_channel(panel, 1, "E", "0000000000000000.");
}

static void test_numbers_with_regular_gaps_are_not_known_by_default(void **state)
{
    (void)state;
    double daily[70], weekdays[70];
    for (size_t t = 0; t < 70; t++) {
        daily[t] = (double)t;
        weekdays[t] = t % 7 < 5 ? daily[t] : NAN;
    }
    g_autoptr(Snapshot) snapshot = with_target(50);
    add_series(snapshot, "", "daily", 0, 1, daily, 70);
    add_series(snapshot, "", "weekdays", 0, 1, weekdays, 70);
    g_auto(Layout) layout = {0};
    G_GNUC_UNUSED g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 7", &layout);
    assert_int_equal(layout.known_count, 1);
    assert_string_equal(layout.channels[2], "daily");
}

static void test_folding_gives_shares_and_irregular_times_keep_their_points(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(12);
    add_letters(snapshot, "a", "promo", "nnnbbbnnnnnn");
    g_auto(Layout) folded = {0}, irregular = {0};
    g_autoptr(Panel) shares =
        lay_panel(snapshot, "'horizon': 1, 'frequency': 4, 'aggregate': 'sum'", &folded);
    assert_memory_equal(shares->tracks[1].values, ((double[]){0.25, 0.5, 0}), 3 * sizeof(double));
    g_autoptr(Panel) points = lay_panel(snapshot, "'horizon': 1, 'frequency': 'irregular'", &irregular);
    Readings readings = readings_of(points, &points->tracks[2], TIME_LATEST);
    assert_memory_equal(readings.values, ((double[]){1, 1, 1, 0, 0, 0, 1}), 7 * sizeof(double));
}

static void test_a_saved_version_knows_categories_by_their_text(void **state)
{
    (void)state;
    g_autoptr(Snapshot) before = with_target(8), recoded = with_target(8), numeric = with_target(8);
    add_letters(before, "a", "promo", "nbnnnbnn");
    add_letters(recoded, "a", "promo", "Xbbnnbnn");
    add_series(numeric, "a", "promo", 0, 1, (double[]){1, 2}, 2);
    g_auto(Layout) layout = {0}, loaded = {0};
    panel_free(lay_panel(before, "'horizon': 2", &layout));
    Archive archive = archive_for_saving();
    layout_transfer(&archive, &layout);
    g_autoptr(GBytes) bytes = archive_finish(&archive);
    archive = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    layout_transfer(&archive, &loaded);
    g_autoptr(Panel) panel = panel_new(recoded, &loaded, NULL);
    assert_channel(panel, 1, "b", "01100100");
    assert_channel(panel, 2, "n", "00011011");
    assert_fails(panel_new(numeric, &loaded, &error), ERROR_UNPROCESSABLE, "now holds numbers");
}

static void test_a_new_category_does_not_spare_a_version_the_comparison(void **state)
{
    (void)state;
    g_autoptr(Snapshot) old = with_target(100), fresh = with_target(140);
    g_autofree char *letters = g_strnfill(140, 'n');
    for (Snapshot **each = (Snapshot *[]){old, fresh, NULL}; *each; each++) {
        add_letters(*each, "", "promo", letters);
        add_series(*each, "b", "y", 0, 1, (*each)->series[1].values, (*each)->series[1].count);
        letters[110] = 'b';
    }
    g_autoptr(Version) active = train_on("'horizon': 4, 'kind': 'linear', 'past': 'promo'", old);
    g_auto(Trained) trained = {0};
    assert_succeeds(
        try_training("'horizon': 4, 'kind': 'linear', 'past': 'promo'", fresh, active, &trained, &error));
    assert_contains(trained.reason, "not clearly worse");
}

static void test_cases_have_a_chart_for_each_category(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = with_target(3);
    add_letters(snapshot, "a", "ward", "xyy");
    add_letters(snapshot, "", "shift", "dndL");
    const char *items[] = {"a", NULL};
    g_auto(GStrv) fields = cases_fields(snapshot, items, "outcome", NULL);
    g_autofree char *names = g_strjoinv(" ", fields);
    assert_string_equal(names, "shift=d shift=n ward=x ward=y y");
    g_autoptr(Cases) cases = cases_new(snapshot, items, (const char *const *)fields, "outcome", NULL);
    const Chart *charts = cases->cases[0].charts;
    assert_int_equal(charts[0].count, 3);
    assert_memory_equal(charts[0].values, ((double[]){1, 0, 1}), 3 * sizeof(double));
    assert_memory_equal(charts[3].values, ((double[]){0, 1, 1}), 3 * sizeof(double));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_category_seen_with_the_targets_gets_a_channel),
        cmocka_unit_test(test_rare_categories_share_a_channel),
        cmocka_unit_test(test_a_step_without_an_event_is_zero),
        cmocka_unit_test(test_an_item_without_any_event_has_zeros),
        cmocka_unit_test(test_numbers_with_regular_gaps_are_not_known_by_default),
        cmocka_unit_test(test_folding_gives_shares_and_irregular_times_keep_their_points),
        cmocka_unit_test(test_a_saved_version_knows_categories_by_their_text),
        cmocka_unit_test(test_a_new_category_does_not_spare_a_version_the_comparison),
        cmocka_unit_test(test_cases_have_a_chart_for_each_category),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
