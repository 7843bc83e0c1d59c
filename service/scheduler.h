/* The thread that queues trainings when schedule.h says that they are due, and prunes finished jobs. */
#pragma once

#include "service/state.h"

bool scheduler_start(Service *service, GError **error);
/* Does nothing unless it is running. */
void scheduler_stop(Service *service);
