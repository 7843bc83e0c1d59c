/* The one timed wait. It follows the monotonic clock, so setting the time neither stretches nor cuts it. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* pthread_cond_wait, until g_get_monotonic_time() reaches `deadline`. False if it came to that. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    struct timespec end = {deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &end) == 0;
}
