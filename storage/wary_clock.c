#include "storage/wary_clock.h"

#include <sys/stat.h>
#include <time.h>

#define HARMLESS_JUMP G_TIME_SPAN_MINUTE

/* The monotonic clock stops while the machine sleeps, so that waking would look like a jump. */
static int64_t read_uptime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

WaryClock wary_clock_since(const char *path)
{
    struct stat file;
    int64_t known = stat(path, &file) == 0 ? file.st_mtime * G_USEC_PER_SEC : g_get_real_time();
    return (WaryClock){.offset = known - read_uptime()};
}

int64_t wary_clock_judge(WaryClock *clock, int64_t wall, int64_t uptime)
{
    int64_t offset = wall - uptime;
    clock->doubted = MIN(clock->doubted, offset);
    /* A further jump during the doubt has to stand for a day of its own. */
    if (clock->doubt_end && uptime >= clock->doubt_end)
        *clock = (WaryClock){.offset = clock->doubted};
    if (offset <= clock->offset + HARMLESS_JUMP)
        *clock = (WaryClock){.offset = offset};
    else if (!clock->doubt_end)
        *clock = (WaryClock){clock->offset, offset, uptime + WARY_CLOCK_DOUBT};
    return uptime + clock->offset;
}

int64_t wary_clock_now(WaryClock *clock)
{
    return wary_clock_judge(clock, g_get_real_time(), read_uptime());
}
