#include "daemon/loop.h"

bool loop_start(uv_loop_t *loop, void *owner, GError **error)
{
    int fault = uv_loop_init(loop);
    loop->data = owner;
    return !fault || FAIL(error, ERROR_INTERNAL, "cannot start the event loop: %s", uv_strerror(fault));
}

void loop_watch_signal(uv_loop_t *loop, uv_signal_t *handle, int number, uv_signal_cb callback)
{
    uv_signal_init(loop, handle);
    uv_signal_start(handle, callback, number);
    uv_unref((uv_handle_t *)handle);
}

void loop_repeat(uv_loop_t *loop, uv_timer_t *handle, uint64_t milliseconds, uv_timer_cb callback)
{
    uv_timer_init(loop, handle);
    uv_timer_start(handle, callback, milliseconds, milliseconds);
    uv_unref((uv_handle_t *)handle);
}

static void close_handle(uv_handle_t *handle, void *context G_GNUC_UNUSED)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void loop_close(uv_loop_t *loop)
{
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
