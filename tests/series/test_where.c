#include "core/series/where.h"
#include "tests/support/check.h"

enum { ITEMS = 6, NAMES = 3, VALUES = 6, CATEGORIES = 4 };

static char *const items[ITEMS] = {"a", "b", "c", "d", "e", "f"}, *const names[NAMES] = {"x", "y", "z"};
/* An attribute is one of the first four as a category, or the number of one. */
static char *const texts[VALUES] = {"1", "10", "2", "north", "1.0", "true"};
static const double numbers[VALUES] = {1, 10, 2, NAN, 1, 1};

static bool matches(const Attribute *attribute, int value)
{
    return attribute->category ? attribute->category == texts[value] : attribute->number == numbers[value];
}

static void draw_attributes(GRand *random, Attribute all[ITEMS][NAMES])
{
    for (int i = 0; i < ITEMS; i++)
        for (int n = 0; n < NAMES; n++) {
            int value = g_rand_int_range(random, 0, CATEGORIES);
            bool is_number = !isnan(numbers[value]) && g_rand_boolean(random);
            all[i][n] = (Attribute){items[i], names[n], is_number ? NULL : texts[value], numbers[value]};
        }
}

static void check_one_choice(GRand *random)
{
    Attribute all[ITEMS][NAMES];
    draw_attributes(random, all);
    json_auto_t *json = json_object();
    bool holds[ITEMS][NAMES] = {0}, all_found = true;
    for (int terms = g_rand_int_range(random, 1, 6); terms > 0; terms--) {
        int n = g_rand_int_range(random, 0, NAMES), value = g_rand_int_range(random, 0, VALUES);
        if (!json_object_get(json, names[n]))
            json_object_set_new(json, names[n], json_array());
        json_array_append_new(json_object_get(json, names[n]), json_string(texts[value]));
        bool found = false;
        for (int i = 0; i < ITEMS; i++) {
            found |= matches(&all[i][n], value);
            holds[i][n] |= matches(&all[i][n], value);
        }
        all_found &= found;
    }
    g_auto(Where) where = {0};
    assert_succeeds(where_parse(&where, json, &error));
    Snapshot snapshot = {.attributes = (Attribute *)all, .attribute_count = (size_t)ITEMS * NAMES};
    assert_int_equal(where_check(&where, &snapshot, NULL), all_found);
    for (int i = 0; i < ITEMS; i++) {
        bool admitted = true;
        for (int n = 0; n < NAMES; n++)
            admitted &= holds[i][n] || !json_object_get(json, names[n]);
        assert_int_equal(where_admits(&where, (AttributeRow){all[i], NAMES}), admitted);
    }
}

static void test_a_choice_agrees_with_trying_each_value_on_each_item(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 1000; round++)
        check_one_choice(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_choice_agrees_with_trying_each_value_on_each_item)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
