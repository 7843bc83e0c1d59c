/* The remote workers that the daemon has lately heard from. Private to board.c, which calls it under its
 * lock. Times are on the monotonic clock. */
#pragma once

#include "service/remote/board.h"

/* Names to RemoteWorker. */
typedef GHashTable Roll;

Roll *roll_new(void);
/* False if too many are listed already. */
bool roll_hear(Roll *roll, const Beat *beat, int64_t now);
/* NULL if there is none. */
RemoteWorker *roll_find(Roll *roll, const char *name);
void roll_forget_silent(Roll *roll, int64_t since);
RemoteRoom roll_room(Roll *roll);
/* A new array of RemoteWorker, by name. */
GArray *roll_list(Roll *roll);
