#include "service/machine.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <uv.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define OWN_CGROUPS "/proc/self/cgroup"

/* A file holds "max", a limit, or a quota and the period that it is a share of. */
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

/* libuv 1.44 knows only the older hierarchy. */
double cgroup_limit(const char *root, const char *membership, const char *name)
{
    g_autofree char *groups = NULL;
    char *own = g_file_get_contents(membership, &groups, NULL, NULL) ? strstr(groups, "0::/") : NULL;
    if (!own)
        return INFINITY;
    own[strcspn(own, "\n")] = '\0';
    g_autofree char *directory = g_strconcat(root, own + strlen("0::"), NULL);
    double limit = INFINITY;
    for (; g_str_has_prefix(directory, root); *strrchr(directory, '/') = '\0')
        limit = fmin(limit, read_limit(directory, name));
    return limit;
}

size_t machine_cores(void)
{
    return fmin(uv_available_parallelism(), ceil(cgroup_limit(CGROUP_ROOT, OWN_CGROUPS, "cpu.max")));
}

size_t machine_memory(void)
{
    double limit = fmin(uv_get_total_memory(), cgroup_limit(CGROUP_ROOT, OWN_CGROUPS, "memory.max"));
    /* Past this one (systemd's MemoryHigh=) the kernel throttles the whole daemon, forecasts included. */
    limit = fmin(limit, cgroup_limit(CGROUP_ROOT, OWN_CGROUPS, "memory.high"));
    uint64_t older = uv_get_constrained_memory();
    return older ? fmin(limit, older) : limit;
}
