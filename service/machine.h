/* What this process may use of the machine. */
#pragma once

#include <stddef.h>

/* The cores that it may run on, or fewer if its cgroup has a quota. */
size_t machine_cores(void);
/* Bytes of RAM, or fewer if its cgroup has a limit. */
size_t machine_memory(void);
