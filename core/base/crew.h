/* Helper threads that lend idle cores to whichever job asks. Safe to call from several threads at once, and
 * from inside a task. Work is cut into tasks by its size, never by the number of threads, so that results do
 * not depend on the machine. */
#pragma once

#include <stddef.h>

typedef struct Crew Crew;

/* Each helper calls `on_start` (which may be NULL) first, to lower its priority for instance. */
Crew *crew_new(size_t helpers, void (*on_start)(void));
void crew_free(Crew *crew);

/* Runs task(context, 0) to task(context, count - 1) on the caller and any idle helpers, and returns when all
 * have ended. With a NULL crew the caller runs them all. */
void crew_run(Crew *crew, size_t count, void (*task)(void *context, size_t index), void *context);
