/* Work on a thread that must not wait, such as the event loop. Between haste_begin and haste_end, a step that
 * would read a file, wait for a lock or take long is refused, and so is every later one. Whatever came of the
 * work is then to be thrown away, and made again without haste. All of this is for the calling thread. */
#pragma once

#include <pthread.h>

#include "core/base/error.h"

/* The work is also refused once its load would pass `most_load`. */
void haste_begin(size_t most_load);
/* False if anything was refused. */
bool haste_end(void);

bool haste_is_on(void);
/* Asked before a step that may be slow. Always true without haste. `error` may be NULL. */
bool haste_allows(bool is_quick, GError **error);
/* Takes the lock, unless in haste another thread has it: a niced one may not run again for long. */
bool haste_lock(pthread_mutex_t *lock);

/* The load is the sum of the memory that work has charged, which grows with its series, points and steps. It
 * is counted without haste too, so that work can be held to about the size that it had when it was quick. */
bool haste_add_load(size_t bytes, GError **error);
/* Of the thread, ever. Only differences mean anything. */
size_t haste_load(void);
