#include "service/alarm.h"

#include <glib.h>

#include "core/base/waiting.h"
#include "service/held.h"

void alarm_ring(Alarm *alarm)
{
    HOLD(&alarm->lock);
    if (!alarm->rung)
        pthread_cond_signal(&alarm->changed);
    alarm->rung = true;
}

void alarm_close(Alarm *alarm)
{
    HOLD(&alarm->lock);
    alarm->closed = true;
    pthread_cond_signal(&alarm->changed);
}

bool alarm_sleep(Alarm *alarm, int64_t least, int64_t most)
{
    HOLD(&alarm->lock);
    int64_t start = g_get_monotonic_time();
    while (!alarm->closed) {
        int64_t end = start + (alarm->rung ? least : MAX(least, most));
        if (g_get_monotonic_time() >= end)
            break;
        wait_until(&alarm->changed, &alarm->lock, end);
    }
    alarm->rung = false;
    return !alarm->closed;
}
