/* The stored categories of fields. */
#include "tests/storage/fixture.h"

/* Writes these categories to the field "y" of an item, at the steps from `first` on. */
static bool write_texts(Store *store, const char *item, int64_t first, const char *const *texts,
                        GError **error)
{
    g_autoptr(Snapshot) table = table_of_steps(item, first, g_strv_length((char **)texts));
    for (size_t k = 0; texts[k]; k++)
        table->series->values[k] = (double)dictionary_add(snapshot_add_dictionary(table, "y"), texts[k]);
    return store_write_points(store, "d", table, NULL, error);
}

static void assert_texts(Store *store, const char *expected)
{
    g_autoptr(Snapshot) all = all_points(store, "d");
    g_autoptr(GString) texts = g_string_new(NULL);
    for (const Series *series = all->series; series < all->series + all->series_count; series++)
        for (size_t k = 0; k < series->count; k++)
            g_string_append(texts, dictionary_text(snapshot_dictionary(all, "y"), series->values[k]));
    assert_string_equal(texts->str, expected);
}

static void test_codes_stay_across_posts_and_restarts(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_texts(fixture->store, "a", 0, LIST("x", "y", "x"), &error));
    fixture_reopen(fixture);
    assert_succeeds(write_texts(fixture->store, "b", 0, LIST("z", "y", "x"), &error));
    assert_texts(fixture->store, "xyxzyx");
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM categories"), 3);
    assert_succeeds(store_delete_dataset(fixture->store, "d", &error));
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM categories"), 0);
}

static void test_a_field_keeps_its_type_while_it_has_points(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    size_t deleted;
    Filter of_a = FILTER_ALL;
    of_a.items = LIST("a");
    assert_succeeds(write_steps(store, "a", 0, 2, &error));
    assert_fails(write_texts(store, "b", 0, LIST("x"), &error), ERROR_CONFLICT, "holds numbers");
    assert_int_equal(store_field_type(store, "d", "y"), FIELD_OF_NUMBERS);
    assert_succeeds(store_delete_points(store, "d", &of_a, &deleted, &error));
    assert_succeeds(write_texts(store, "a", 0, LIST("x"), &error));
    assert_succeeds(write_texts(store, "b", 0, LIST("y"), &error));
    assert_succeeds(store_delete_points(store, "d", &of_a, &deleted, &error));
    assert_fails(write_steps(store, "a", 0, 2, &error), ERROR_CONFLICT, "holds categories");
    assert_texts(store, "y");

    g_autoptr(Snapshot) later = snapshot_new(STEPS);
    Series *other = table_add(later, "a", "other", 1);
    other->times[0] = 100;
    other->values[0] = 1;
    DatasetSettings settings = {.sets_retention = true, .retention = {PERIOD_STEPS, 10}};
    assert_succeeds(store_write_points(store, "d", later, NULL, &error));
    assert_succeeds(store_configure_dataset(store, "d", &settings, &error));
    assert_int_equal(fixture_sql(*state, "SELECT count(*) FROM categories"), 0);
    assert_succeeds(write_steps(store, "a", 100, 2, &error));
}

static void test_a_post_past_the_cap_leaves_nothing(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    g_auto(GStrv) texts = g_new0(char *, FIELD_MOST_CATEGORIES + 1);
    for (int k = 0; k < FIELD_MOST_CATEGORIES; k++)
        texts[k] = g_strdup_printf("%d", k);
    assert_succeeds(write_texts(store, "a", 0, LIST("x"), &error));
    assert_fails(write_texts(store, "a", 0, (const char *const *)texts, &error), ERROR_INVALID,
                 "at most 10000");
    assert_succeeds(write_texts(store, "a", 1, LIST("5", "x"), &error));
    assert_texts(store, "x5x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_codes_stay_across_posts_and_restarts),
        STORE_TEST(test_a_field_keeps_its_type_while_it_has_points),
        STORE_TEST(test_a_post_past_the_cap_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
