/* A remote worker: threads that take parts of jobs from one daemon's queue, and the heartbeat that keeps
 * their leases. It stores nothing. It waits for a daemon or a queue that is away, or that refuses it. These
 * calls are for one thread. */
#pragma once

#include "core/base/error.h"

typedef struct Staff Staff;

/* Borrowed for the staff's life. 0 and NULL stand for the defaults. */
typedef struct {
    const char *nats, *daemon_url;
    const char *token, *authority;
    size_t threads, memory_bytes;
} StaffSettings;

/* How often staff_tend should be called. */
#define STAFF_TICK_MILLISECONDS 50

Staff *staff_start(const StaffSettings *settings, GError **error);
/* Tells parts that their time is up, and calls the daemon when that is due, which may take two seconds. */
void staff_tend(Staff *staff);
/* In words, for the service manager. For g_free. */
char *staff_status(Staff *staff);
/* Gives up the parts under way, tells the daemon so, and joins the threads. */
void staff_free(Staff *staff);
