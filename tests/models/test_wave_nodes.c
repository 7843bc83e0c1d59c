/* Which series a waveform's graph holds, and over which steps it compares them. */
#include "core/compose/explanation/graph.h"
#include "core/compose/version/parts.h"
#include "core/models/waveform/parts.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

#define BRIEF \
    "'kind': 'waveform', 'horizon': 4, 'lookback': 16, 'budget_seconds': 2, 'params': {'steps': 20, " \
    "'batch': 8, 'layers': 1, 'channels': 4, 'skip_channels': 8, 'head_channels': 8, 'context': 8}"

enum { LENGTH = 600, DELAY = 5 };

/* The one informant of the item's first series. A new object. */
static json_t *informant_of(const Version *version, const Snapshot *snapshot, const char *item)
{
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, version->newest, NULL);
    json_auto_t *whole = json_object(), *entry = json_object();
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Link));
    Explanation explanation = {panel, .horizon = 4, .steps = 4, .whole = whole, .links = links};
    assert_succeeds(model_explain(&version->main.model, &explanation, &error));
    explanation.origins = &(Origin){.track = panel_item(panel, item)->tracks};
    explanation.accounts = &(Account){(double[]){0}, entry};
    explanation.count = 1;
    explanation_add_graph(&explanation, version);
    assert_int_equal(json_array_size(json_object_get(entry, "informed_by")), 1);
    return json_incref(nth(entry, "informed_by", 0));
}

/* The item z follows the shared `heat`. The item a has this many steps, and nothing to do with either. */
static Snapshot *make_heated(size_t steps_of_a)
{
    Random random = {1};
    g_autofree double *heat = make_walk(&random, LENGTH + DELAY), *other = make_walk(&random, LENGTH);
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "heat", 0, 1, heat + DELAY, LENGTH);
    if (steps_of_a)
        add_series(snapshot, "a", "y", 0, 1, other, steps_of_a);
    add_series(snapshot, "z", "y", 0, 1, heat, LENGTH);
    return snapshot;
}

static void test_a_shared_covariate_leads_under_its_own_name_though_the_first_item_ended(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_heated(12);
    g_autoptr(Version) version = train_on(BRIEF, snapshot);
    json_auto_t *informant = informant_of(version, snapshot, "z");
    assert_string_equal(text_of(informant, "item"), "");
    assert_string_equal(text_of(informant, "field"), "heat");
}

static void test_a_shared_covariate_outlives_the_first_item(void **state)
{
    (void)state;
    g_autoptr(Snapshot) whole = make_heated(LENGTH), rest = make_heated(0);
    g_autoptr(Version) trained = train_on(BRIEF, whole);
    g_autoptr(GBytes) bytes = version_save(trained, NULL);
    g_autoptr(Version) version = version_load(bytes, NULL);
    ForecastQuery query = usual_query();
    query.items = (const char *[]){"z", NULL};
    g_autoptr(Forecast) before = forecast_from(trained, whole, &query);
    g_autoptr(Forecast) after = forecast_from(version, rest, &query);
    assert_memory_equal(before->entries[0].mean, after->entries[0].mean, 4 * sizeof(double));
}

static void test_every_category_is_a_node(void **state)
{
    (void)state;
    Random random = {2};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    Dictionary *dictionary = snapshot_add_dictionary(snapshot, "sky");
    const char *skies[] = {"clear", "fog", "rain"};
    double codes[LENGTH], y[LENGTH];
    for (size_t t = 0; t < LENGTH; t++) {
        codes[t] = (double)dictionary_add(dictionary, skies[random_below(&random, 3)]);
        y[t] = random_normal(&random);
    }
    add_series(snapshot, "", "sky", 0, 1, codes, LENGTH);
    add_series(snapshot, "a", "y", 0, 1, y, LENGTH);
    add_series(snapshot, "b", "y", 0, 1, y, LENGTH);
    g_autoptr(Version) version = train_on(BRIEF, snapshot);
    assert_int_equal(((const Waveform *)version->main.model.state)->cohorts[0].count, 2 + 3);
}

static void test_a_short_new_series_does_not_hide_the_links_of_the_rest(void **state)
{
    (void)state;
    enum { LONG = 12000 };
    Random random = {3};
    g_autofree double *walk = make_walk(&random, LONG + DELAY), *other = make_walk(&random, 60);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "echo", "y", 0, 1, walk, LONG);
    add_series(snapshot, "new", "y", LONG - 60, 1, other, 60);
    add_series(snapshot, "source", "y", 0, 1, walk + DELAY, LONG);
    g_autoptr(Version) version = train_on(BRIEF ", 'validation': 9000", snapshot);
    json_auto_t *informant = informant_of(version, snapshot, "echo");
    assert_string_equal(text_of(informant, "item"), "source");
}

static void test_auto_passes_it_over_for_series_that_lie_apart(void **state)
{
    (void)state;
    g_autofree double *walk = make_walk(&(Random){4}, 100);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, walk, 100);
    add_series(snapshot, "b", "y", 0, 1, walk, 100);
    add_series(snapshot, "c", "y", 24, 1, walk, 100);
    g_autoptr(Version) near = train_on("'horizon': 24, 'budget_seconds': 1", snapshot);
    assert_null(strstr(near->report, "do not end together"));
    add_series(snapshot, "d", "y", 25, 1, walk, 100);
    g_autoptr(Version) apart = train_on("'horizon': 24, 'budget_seconds': 1", snapshot);
    assert_contains(apart->report, "do not end together");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_shared_covariate_leads_under_its_own_name_though_the_first_item_ended),
        cmocka_unit_test(test_a_shared_covariate_outlives_the_first_item),
        cmocka_unit_test(test_every_category_is_a_node),
        cmocka_unit_test(test_a_short_new_series_does_not_hide_the_links_of_the_rest),
        cmocka_unit_test(test_auto_passes_it_over_for_series_that_lie_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
