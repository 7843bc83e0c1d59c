/* What a thread sleeps on until a time or until there is news. A ring is never lost: one that comes while the
 * thread is awake ends its next sleep. Any thread may ring, under any lock. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool rung, closed;
} Alarm;

#define ALARM_INIT ((Alarm){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

void alarm_ring(Alarm *alarm);
/* Ends this sleep and every later one. */
void alarm_close(Alarm *alarm);
/* Sleeps at most `most` microseconds, and at least `least` even if it rings. False once it is closed. */
bool alarm_sleep(Alarm *alarm, int64_t least, int64_t most);
