/* Work on a thread that must not wait, such as the event loop. Between haste_begin and haste_end, a step that
 * would read a file, wait for a lock or take long is refused, and so is every later one. Whatever came of the
 * work is then to be thrown away, and made again without haste. All of this is for the calling thread. */
#pragma once

#include "core/base/error.h"

void haste_begin(void);
/* False if anything was refused. */
bool haste_end(void);

bool haste_is_on(void);
/* Asked before a step that may be slow. Always true without haste. `error` may be NULL. */
bool haste_allows(bool is_quick, GError **error);
