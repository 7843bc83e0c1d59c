/* Attributes in their blocks, beside a plain table of what should be there. */
#include "storage/attributes.h"
#include "tests/storage/fixture.h"

/* More names than a block numbers, and items that take several blocks. */
enum { ITEMS = 120, NAMES = 80, ROUNDS = 60, TEXTS = 8 };

typedef struct {
    char items[ITEMS][8], names[NAMES][8];
    char *texts[TEXTS];
    int values[ITEMS][NAMES]; /* 0 for none; up to TEXTS a category, and from there on a number */
    GRand *random;
} World;

static int draw(World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static Attribute attribute_at(World *world, int i, int n)
{
    int value = world->values[i][n];
    return (Attribute){world->items[i], world->names[n], value <= TEXTS ? world->texts[value - 1] : NULL,
                       value <= TEXTS ? 0 : value / 3.0};
}

static void post_some(World *world, Store *store)
{
    g_autoptr(GArray) posted = g_array_new(false, false, sizeof(Attribute));
    int item_odds = 1 + draw(world, 30), name_odds = 1 << draw(world, 6);
    for (int i = 0; i < ITEMS; i++)
        for (int n = draw(world, item_odds) ? NAMES : 0; n < NAMES; n++) {
            if (draw(world, name_odds))
                continue;
            world->values[i][n] = 1 + draw(world, 2 * TEXTS);
            Attribute attribute = attribute_at(world, i, n);
            g_array_append_val(posted, attribute);
        }
    Snapshot table = {.attributes = (Attribute *)posted->data, .attribute_count = posted->len};
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));
}

/* Out of order and with repeats, or NULL. */
static const char **choose(World *world, char (*texts)[8], int count)
{
    int chosen = draw(world, 3) ? 1 + draw(world, count / 4) : 0;
    const char **list = chosen ? g_new0(const char *, chosen + 1) : NULL;
    for (int k = 0; k < chosen; k++)
        list[k] = draw(world, 9) ? texts[draw(world, count)] : "050 absent";
    return list;
}

static bool holds(const World *world, const Filter *filter, int i, int n)
{
    return world->values[i][n] && (!filter->items || g_strv_contains(filter->items, world->items[i])) &&
           (!filter->names || g_strv_contains(filter->names, world->names[n]));
}

static void assert_pages(World *world, Store *store, const Filter *filter, size_t limit)
{
    g_autoptr(Snapshot) page = NULL;
    const char *after = NULL;
    size_t next = 0, items = 0;
    bool more = true;
    for (int i = 0; i < ITEMS; i++)
        for (int n = 0; n < NAMES; n++) {
            if (!holds(world, filter, i, n))
                continue;
            if (after != world->items[i] && items++ % limit == 0) {
                assert_true(more && (!page || next == page->attribute_count));
                snapshot_free(page);
                page = store_list_attributes(store, "d", filter, after, limit, &more, NULL);
                next = 0;
            }
            after = world->items[i];
            assert_true(page && next < page->attribute_count);
            Attribute expected = attribute_at(world, i, n), *listed = &page->attributes[next++];
            assert_int_equal(series_name_compare(listed->item, listed->name, expected.item, expected.name),
                             0);
            assert_int_equal(attribute_compare(listed, &expected), 0);
        }
    page = page ?: store_list_attributes(store, "d", filter, NULL, limit, &more, NULL);
    assert_true(!more && next == page->attribute_count);
}

static void delete_some(World *world, Store *store, const Filter *filter)
{
    size_t expected = 0, left = 0, deleted;
    for (int i = 0; i < ITEMS; i++)
        for (int n = 0; n < NAMES; n++) {
            expected += holds(world, filter, i, n);
            world->values[i][n] *= !holds(world, filter, i, n);
            left += world->values[i][n] != 0;
        }
    assert_succeeds(store_delete_attributes(store, "d", filter, &deleted, &error));
    assert_int_equal(deleted, expected);
    g_autoptr(DatasetRecord) record = store_dataset(store, "d", NULL);
    assert_int_equal(record->attributes, left);
}

static void test_posts_deletes_and_pages_agree_with_a_plain_table(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree World *world = g_new0(World, 1);
    world->random = random;
    for (int i = 1; i < ITEMS; i++)
        g_snprintf(world->items[i], sizeof *world->items, "%03d", i);
    for (int n = 0; n < NAMES; n++)
        g_snprintf(world->names[n], sizeof *world->names, "n%02d", n);
    for (int t = 0; t < TEXTS; t++)
        world->texts[t] = g_strnfill((size_t)t * t * t, 'c');
    for (int round = 0; round < ROUNDS; round++) {
        post_some(world, store);
        g_autofree const char **items = choose(world, world->items, ITEMS);
        g_autofree const char **names = choose(world, world->names, NAMES);
        Filter filter = {.items = items, .names = names};
        assert_pages(world, store, &filter, 1 + (size_t)draw(world, 20));
        if (round % 2)
            delete_some(world, store, &filter);
        assert_pages(world, store, &FILTER_ALL, ITEMS);
    }
    for (int t = 0; t < TEXTS; t++)
        g_free(world->texts[t]);
}

static void test_a_damaged_block_is_noticed_and_can_be_replaced(void **state)
{
    Fixture *fixture = *state;
    Snapshot table = {.attributes = &(Attribute){"a", "region", "north", 0}, .attribute_count = 1};
    assert_succeeds(store_write_attributes(fixture->store, "d", &table, NULL, &error));
    fixture_close(fixture);
    fixture_sql(fixture, "UPDATE attribute_blocks SET data = CAST(x'03' || 'a' || x'00' || 'region' || x'00'"
                         " || 'south' || x'00' AS BLOB)");
    fixture_reopen(fixture);
    g_autoptr(GError) error = NULL;
    assert_null(store_list_attributes(fixture->store, "d", &FILTER_ALL, NULL, 1, &(bool){0}, &error));
    assert_true(g_error_matches(error, FORECASTD_ERROR, ERROR_DAMAGED));
    assert_false(store_write_attributes(fixture->store, "d", &table, NULL, NULL));

    size_t deleted;
    assert_true(store_delete_attributes(fixture->store, "d", &FILTER_ALL, &deleted, NULL));
    assert_int_equal(deleted, 1);
    assert_true(store_write_attributes(fixture->store, "d", &table, NULL, NULL));
    g_autoptr(Snapshot) mended =
        store_list_attributes(fixture->store, "d", &FILTER_ALL, NULL, 1, &(bool){0}, NULL);
    assert_string_equal(mended->attributes->category, "north");
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(test_posts_deletes_and_pages_agree_with_a_plain_table),
                                       STORE_TEST(test_a_damaged_block_is_noticed_and_can_be_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
