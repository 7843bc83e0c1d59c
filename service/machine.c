#include "service/machine.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <uv.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define OWN_CGROUPS "/proc/self/cgroup"

/* The limit that one group sets; INFINITY for none. */
typedef double GroupLimit(const char *directory);

/* A file holds "max" or -1, a limit, or a quota and the period that it is a share of. */
static double read_limit(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    char *rest;
    double limit = g_ascii_strtod(text, &rest), period = g_ascii_strtod(rest, NULL);
    return limit > 0 ? limit / fmax(period, 1) : INFINITY;
}

/* Past memory.high (systemd's MemoryHigh=) the kernel throttles the whole daemon, forecasts included. */
static double group_memory(const char *directory)
{
    return fmin(fmin(read_limit(directory, "memory.max"), read_limit(directory, "memory.high")),
                read_limit(directory, "memory.limit_in_bytes"));
}

static double group_cores(const char *directory)
{
    double quota = read_limit(directory, "cpu.cfs_quota_us");
    return isfinite(quota) ? quota / read_limit(directory, "cpu.cfs_period_us")
                           : read_limit(directory, "cpu.max");
}

static double tightest_upwards(const char *top, const char *group, GroupLimit *limit_of)
{
    g_autofree char *directory = g_strconcat(top, group, NULL);
    double limit = INFINITY;
    for (; g_str_has_prefix(directory, top); *strrchr(directory, '/') = '\0')
        limit = fmin(limit, limit_of(directory));
    return limit;
}

/* A line is "0::GROUP" in version 2. In version 1 it is "N:CONTROLLERS:GROUP", and each controller has a
 * folder of its own. libuv 1.44 knows only version 1, and only its topmost group. */
static double cgroup_limit(const char *root, const char *membership, const char *controller,
                           GroupLimit *limit_of)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(membership, &text, NULL, NULL))
        return INFINITY;
    g_autofree char *older_root = g_build_filename(root, controller, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    double limit = INFINITY;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        if (g_strv_length(parts) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);
        if (!*controllers || g_strv_contains((const char *const *)controllers, controller))
            limit = fmin(limit, tightest_upwards(*controllers ? older_root : root, parts[2], limit_of));
    }
    return limit;
}

double cgroup_memory(const char *root, const char *membership)
{
    return cgroup_limit(root, membership, "memory", group_memory);
}

double cgroup_cores(const char *root, const char *membership)
{
    return cgroup_limit(root, membership, "cpu", group_cores);
}

size_t machine_cores(void)
{
    return CLAMP(ceil(cgroup_cores(CGROUP_ROOT, OWN_CGROUPS)), 1, uv_available_parallelism());
}

size_t machine_memory(void)
{
    return fmin(uv_get_total_memory(), cgroup_memory(CGROUP_ROOT, OWN_CGROUPS));
}
