#include "core/compose/auto.h"
#include "core/compose/auto/contest.h"
#include "core/compose/explanation/graph.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

#define SERIES 80

static void test_a_large_graph_keeps_its_strongest_links_and_a_series_all_of_its_own(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (int s = 0; s < SERIES; s++) {
        g_autofree char *item = g_strdup_printf("%02d", s);
        add_series(snapshot, item, "y", 0, 1, (double[]){1, 3, 2, 4, 1, 5, 2, 3}, 8);
    }
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 1", snapshot);
    json_auto_t *whole = json_object(), *entry = json_object();
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Link));
    Explanation explanation = {.origins = &(Origin){.track = &(Track){.id = 1}},
                               .accounts = &(Account){(double[]){0}, entry},
                               .count = 1,
                               .whole = whole,
                               .links = links};
    for (size_t to = 0; to < SERIES; to++)
        for (size_t from = 0; from < SERIES; from++)
            if (from != to)
                explain_link(&explanation, (Link){from, to, .weight = (double)(to * SERIES + from)});
    explanation_add_graph(&explanation, version);

    assert_int_equal(json_array_size(json_object_get(whole, "graph")), 5000);
    assert_near(number_of(whole, "links_left_out"), SERIES * (SERIES - 1) - 5000, 0);
    assert_string_equal(text_of(json_object_get(nth(whole, "graph", 0), "from"), "item"), "78");
    assert_string_equal(text_of(json_object_get(nth(whole, "graph", 0), "to"), "item"), "79");
    assert_int_equal(json_array_size(json_object_get(entry, "informed_by")), SERIES - 1);
    assert_string_equal(text_of(nth(entry, "informed_by", 0), "item"), "79");
    assert_near(number_of(nth(entry, "informed_by", 0), "weight"), SERIES + 79, 0);
}

static void test_a_blend_shows_the_graph_of_its_member(void **state)
{
    (void)state;
    Random random = {1};
    g_autofree double *walk = make_walk(&random, 604);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "echo", "y", 0, 1, walk, 600);
    add_series(snapshot, "source", "y", 0, 1, walk + 4, 600);
    g_autoptr(Version) version =
        train_on("'kind': 'waveform', 'horizon': 4, 'params': {'steps': 10}", snapshot);
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, 599, NULL);
    Auto blend = {4,
                  {.members = 2, .weights = (float[]){0.5F, 0.5F}},
                  .members = {version->fallback.model, version->main.model}};
    json_auto_t *whole = json_object();
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Link));
    Explanation explanation = {panel, .horizon = 4, .steps = 4, .whole = whole, .links = links};
    assert_succeeds(model_explain(&(Fitted){&auto_kind, &blend}, &explanation, &error));
    explanation_add_graph(&explanation, version);
    assert_string_equal(text_of(json_object_get(nth(whole, "graph", 0), "from"), "item"), "source");
    assert_contains(text_of(whole, "summary"), "its member waveform");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_large_graph_keeps_its_strongest_links_and_a_series_all_of_its_own),
        cmocka_unit_test(test_a_blend_shows_the_graph_of_its_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
