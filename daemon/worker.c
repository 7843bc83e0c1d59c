#include "daemon/worker.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "core/tensor/blas.h"
#include "daemon/heap.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "service/worker/staff.h"

#define NOTIFY_MILLISECONDS 1000

typedef struct {
    Staff *staff;
    uv_loop_t loop;
    uv_signal_t terminate, interrupt;
    uv_timer_t tend, notify;
} Worker;

static void on_terminate(uv_signal_t *handle, int number G_GNUC_UNUSED)
{
    uv_stop(handle->loop);
}

static void on_tend(uv_timer_t *handle)
{
    staff_tend(((Worker *)handle->loop->data)->staff);
}

static void on_notify(uv_timer_t *handle)
{
    g_autofree char *status = staff_status(((Worker *)handle->loop->data)->staff);
    sd_notifyf(false, "WATCHDOG=1\nSTATUS=%s", g_strdelimit(status, "\n", ' '));
}

static void serve(Worker *worker)
{
    loop_repeat(&worker->loop, &worker->tend, STAFF_TICK_MILLISECONDS, on_tend);
    loop_repeat(&worker->loop, &worker->notify, NOTIFY_MILLISECONDS, on_notify);
    uv_ref((uv_handle_t *)&worker->tend);
    g_message(PACKAGE_STRING " with %s", blas_describe());
    sd_notify(false, "READY=1");
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    g_message("stopping");
    sd_notify(false, "STOPPING=1");
}

bool worker_run(const Settings *settings, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    /* It has nothing to reload, and must not die of a signal that was meant for every forecastd. */
    signal(SIGHUP, SIG_IGN);
    log_set_level(settings->log_level);
    heap_configure();
    Worker worker = {0};
    if (!blas_start(error) || !loop_start(&worker.loop, &worker, error))
        return false;
    loop_watch_signal(&worker.loop, &worker.terminate, SIGTERM, on_terminate);
    loop_watch_signal(&worker.loop, &worker.interrupt, SIGINT, on_terminate);
    worker.staff = staff_start(&(StaffSettings){settings->nats, settings->daemon_url, settings->worker_token,
                                                settings->daemon_ca, settings->threads, settings->job_memory},
                               error);
    bool started = worker.staff;
    if (started) {
        serve(&worker);
        staff_free(worker.staff);
    }
    loop_close(&worker.loop);
    return started;
}
