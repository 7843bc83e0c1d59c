/* Waits for what another thread or process will bring about, and fails the test if that takes a minute. */
#pragma once

#include "tests/support/check.h"

#define assert_eventually(condition) \
    do { \
        for (int64_t end_ = g_get_monotonic_time() + G_TIME_SPAN_MINUTE; !(condition); g_usleep(2000)) \
            if (g_get_monotonic_time() > end_) \
                fail_msg("%s never came true", #condition); \
    } while (0)
