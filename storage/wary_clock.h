/* The time by which data is deleted. It follows the wall clock back at once, but forwards no faster than time
 * passes until a jump has stood for a day, so that a clock that is wrong for a while costs no data. Times are
 * in microseconds. Not thread-safe. Private to storage/. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define WARY_CLOCK_DOUBT G_TIME_SPAN_DAY

typedef struct {
    int64_t offset;    /* of the believed time from the uptime, which includes sleep */
    int64_t doubted;   /* the least offset that the wall clock has shown since the doubt began */
    int64_t doubt_end; /* an uptime; 0 while the wall clock is believed */
} WaryClock;

/* Starts from when this file was last written, since the clock may have been set while the daemon was down.
 */
WaryClock wary_clock_since(const char *path);
/* The time to believe, given these readings of the two clocks. */
int64_t wary_clock_judge(WaryClock *clock, int64_t wall, int64_t uptime);
int64_t wary_clock_now(WaryClock *clock);
