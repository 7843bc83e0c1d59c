/* The event loop of the daemon or of a worker. Neither kind of handle keeps it running. */
#pragma once

#include <uv.h>

#include "core/base/error.h"

/* Callbacks find `owner` in the loop's `data`. */
bool loop_start(uv_loop_t *loop, void *owner, GError **error);
void loop_watch_signal(uv_loop_t *loop, uv_signal_t *handle, int number, uv_signal_cb callback);
void loop_repeat(uv_loop_t *loop, uv_timer_t *handle, uint64_t milliseconds, uv_timer_cb callback);
/* With all its handles. */
void loop_close(uv_loop_t *loop);
