#include "storage/wary_clock.h"

#include <sys/stat.h>

#define HARMLESS_JUMP G_TIME_SPAN_MINUTE

WaryClock wary_clock_since(const char *path)
{
    struct stat file;
    int64_t known = stat(path, &file) == 0 ? file.st_mtime * G_USEC_PER_SEC : g_get_real_time();
    return (WaryClock){.offset = known - g_get_monotonic_time()};
}

int64_t wary_clock_judge(WaryClock *clock, int64_t wall, int64_t monotonic)
{
    int64_t offset = wall - monotonic;
    if (offset <= clock->offset + HARMLESS_JUMP || (clock->doubt_end && monotonic >= clock->doubt_end))
        *clock = (WaryClock){.offset = offset};
    else if (!clock->doubt_end)
        clock->doubt_end = monotonic + WARY_CLOCK_DOUBT;
    return monotonic + clock->offset;
}
