#include "service/machine.h"
#include "service/memory_shares.h"
#include "tests/support/daemon.h"

#define UNIT "system.slice/forecastd.service"

static void put(const Daemon *scratch, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scratch->directory, name, NULL);
    g_autofree char *group = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(group, 0700), 0);
    g_free(daemon_write_file(scratch, name, text));
}

static double limit_of(const Daemon *scratch, const char *membership,
                       double (*limit)(const char *, const char *))
{
    g_autofree char *path = daemon_write_file(scratch, "membership", membership);
    return limit(scratch->directory, path);
}

static void the_tightest_limit_of_the_ancestors_counts(void **state)
{
    put(*state, UNIT "/memory.max", "max\n");
    assert_true(isinf(limit_of(*state, "0::/" UNIT "\n", cgroup_memory)));
    put(*state, "system.slice/memory.max", "8589934592\n");
    assert_near(limit_of(*state, "0::/" UNIT "\n", cgroup_memory), 8589934592, 0);
    put(*state, UNIT "/memory.max", "536870912\n");
    assert_near(limit_of(*state, "1:cpu:/\n0::/" UNIT "\n2:pids:/\n", cgroup_memory), 536870912, 0);
    assert_near(limit_of(*state, "0::/system.slice/other.service\n", cgroup_memory), 8589934592, 0);
}

static void a_quota_is_a_share_of_its_period(void **state)
{
    put(*state, UNIT "/cpu.max", "max 100000\n");
    assert_true(isinf(limit_of(*state, "0::/" UNIT "\n", cgroup_cores)));
    put(*state, UNIT "/cpu.max", "150000 100000\n");
    assert_near(limit_of(*state, "0::/" UNIT "\n", cgroup_cores), 1.5, 0);
}

static void a_container_has_its_limit_at_the_root(void **state)
{
    put(*state, "memory.max", "1000000\n");
    assert_near(limit_of(*state, "0::/\n", cgroup_memory), 1e6, 0);
    assert_near(limit_of(*state, "0::/docker/as-the-host-names-it\n", cgroup_memory), 1e6, 0);
    assert_true(isinf(limit_of(*state, "4:memory:/only/the/older/hierarchy\n", cgroup_memory)));
}

static void the_older_hierarchy_counts_with_its_nested_groups(void **state)
{
    const char *membership = "4:memory:/" UNIT "\n3:cpuset:/other\n2:cpu,cpuacct:/" UNIT "\n0::/\n";
    put(*state, "memory/" UNIT "/memory.limit_in_bytes", "9223372036854771712\n");
    put(*state, "memory/system.slice/memory.limit_in_bytes", "268435456\n");
    assert_near(limit_of(*state, membership, cgroup_memory), 268435456, 0);
    put(*state, "cpu/" UNIT "/cpu.cfs_quota_us", "-1\n");
    put(*state, "cpu/" UNIT "/cpu.cfs_period_us", "100000\n");
    put(*state, "cpu/other/cpu.cfs_quota_us", "1000\n");
    assert_true(isinf(limit_of(*state, membership, cgroup_cores)));
    put(*state, "cpu/system.slice/cpu.cfs_quota_us", "125000\n");
    put(*state, "cpu/system.slice/cpu.cfs_period_us", "50000\n");
    assert_near(limit_of(*state, membership, cgroup_cores), 2.5, 0);
}

static void the_shares_fit_together_under_any_limit(G_GNUC_UNUSED void **state)
{
    for (size_t memory = 64 << 20; memory < (size_t)1 << 40; memory *= 2) {
        size_t held = 32 << 20; /* the program itself */
        for (MemoryShare share = SHARE_JOBS; share < SHARE_BODY; share++)
            held += memory_share_of(share, memory);
        assert_true(held <= memory);
        assert_true(memory_share_of(SHARE_BODY, memory) <= memory_share_of(SHARE_UPLOADS, memory));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(the_tightest_limit_of_the_ancestors_counts),
        UNSTARTED_DAEMON_TEST(a_quota_is_a_share_of_its_period),
        UNSTARTED_DAEMON_TEST(a_container_has_its_limit_at_the_root),
        UNSTARTED_DAEMON_TEST(the_older_hierarchy_counts_with_its_nested_groups),
        cmocka_unit_test(the_shares_fit_together_under_any_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
