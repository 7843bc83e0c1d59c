#include "core/base/order.h"
#include "tests/support/check.h"

static int64_t key_at(const void *keys, size_t position)
{
    return ((const int64_t *)keys)[position];
}

static void test_positions_come_by_key_and_ties_by_position(void **state G_GNUC_UNUSED)
{
    enum { MOST = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int64_t keys[MOST];
    for (size_t count = 0; count < MOST; count++) {
        for (size_t i = 0; i < count; i++)
            keys[i] = (int64_t)((uint64_t)g_rand_int_range(random, -40, 40) << (count % 64));
        g_autofree Ranked *order = order_by_key(count, key_at, keys, NULL);
        for (size_t i = 0; i < count; i++) {
            size_t before = 0;
            for (size_t k = 0; k < count; k++)
                before += keys[k] < keys[i] || (keys[k] == keys[i] && k < i);
            assert_true(order[before].position == i && order[before].key == keys[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_positions_come_by_key_and_ties_by_position)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
