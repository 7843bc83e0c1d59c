/* What this process may use of the machine. */
#pragma once

#include <stddef.h>

/* The cores that it may run on, or fewer if its cgroup has a quota. */
size_t machine_cores(void);
/* Bytes of RAM, or fewer if its cgroup has a limit. */
size_t machine_memory(void);

/* The tightest limit that the file `name` sets, in a cgroup under `root` or in its ancestors; INFINITY if
 * there is none. `membership` is a file that names the cgroup, as /proc/self/cgroup does. */
double cgroup_limit(const char *root, const char *membership, const char *name);
