#include "service/machine.h"
#include "tests/support/daemon.h"

#define UNIT "system.slice/forecastd.service"

static void put(const Daemon *scratch, const char *name, const char *text)
{
    g_autofree char *unit = g_build_filename(scratch->directory, UNIT, NULL);
    assert_int_equal(g_mkdir_with_parents(unit, 0700), 0);
    g_free(daemon_write_file(scratch, name, text));
}

static double limit_of(const Daemon *scratch, const char *membership, const char *name)
{
    g_autofree char *path = daemon_write_file(scratch, "membership", membership);
    return cgroup_limit(scratch->directory, path, name);
}

static void the_tightest_limit_of_the_ancestors_counts(void **state)
{
    put(*state, UNIT "/memory.max", "max\n");
    assert_true(isinf(limit_of(*state, "0::/" UNIT "\n", "memory.max")));
    put(*state, "system.slice/memory.max", "8589934592\n");
    assert_near(limit_of(*state, "0::/" UNIT "\n", "memory.max"), 8589934592, 0);
    put(*state, UNIT "/memory.max", "536870912\n");
    assert_near(limit_of(*state, "1:cpu:/\n0::/" UNIT "\n2:pids:/\n", "memory.max"), 536870912, 0);
    assert_near(limit_of(*state, "0::/system.slice/other.service\n", "memory.max"), 8589934592, 0);
}

static void a_quota_is_a_share_of_its_period(void **state)
{
    put(*state, UNIT "/cpu.max", "max 100000\n");
    assert_true(isinf(limit_of(*state, "0::/" UNIT "\n", "cpu.max")));
    put(*state, UNIT "/cpu.max", "150000 100000\n");
    assert_near(limit_of(*state, "0::/" UNIT "\n", "cpu.max"), 1.5, 0);
}

static void a_container_has_its_limit_at_the_root(void **state)
{
    put(*state, "memory.max", "1000000\n");
    assert_near(limit_of(*state, "0::/\n", "memory.max"), 1e6, 0);
    assert_near(limit_of(*state, "0::/docker/as-the-host-names-it\n", "memory.max"), 1e6, 0);
    assert_true(isinf(limit_of(*state, "4:memory:/only/the/older/hierarchy\n", "memory.max")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(the_tightest_limit_of_the_ancestors_counts),
        UNSTARTED_DAEMON_TEST(a_quota_is_a_share_of_its_period),
        UNSTARTED_DAEMON_TEST(a_container_has_its_limit_at_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
