#include "daemon/time_slice.h"

#include <linux/sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The least that the kernel grants. A thread that wakes may displace one with a longer slice, where otherwise
 * it waits for the timer's tick, often 4 ms away, however niced the other is. */
#define SLICE_NANOSECONDS 100000

/* The kernel's struct sched_attr, whose header clashes with the C library's. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
} SchedulingAttributes;

void time_slice_shorten(void)
{
    SchedulingAttributes attributes = {0};
    /* The flag would also cost new threads a raised priority that the operator has given. */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_NORMAL || attributes.nice < 0)
        return;
    attributes.runtime = SLICE_NANOSECONDS;
    attributes.flags |= SCHED_FLAG_RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
