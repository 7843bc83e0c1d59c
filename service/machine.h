/* What this process may use of the machine. Each call reads files, and is safe on any thread. */
#pragma once

#include <stddef.h>

/* The cores that it may run on, or fewer if its cgroup has a quota. */
size_t machine_cores(void);
/* Bytes of RAM, or fewer if its cgroup has a limit. */
size_t machine_memory(void);

/* The tightest limit of a cgroup under `root` and of its ancestors, in either version of the hierarchy;
 * INFINITY if there is none. `membership` is a file that names the cgroup, as /proc/self/cgroup does. */
double cgroup_memory(const char *root, const char *membership);
double cgroup_cores(const char *root, const char *membership);
