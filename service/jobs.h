/* Queueing, watching and cancelling jobs. These calls block. */
#pragma once

#include <jansson.h>

#include "service/service.h"
#include "storage/jobs.h"

/* Why a training was queued, besides the triggers in schedule.h. */
#define TRIGGER_SPEC "spec"
#define TRIGGER_REQUEST "request"
#define TRIGGER_EMBEDDINGS "embeddings"

typedef struct {
    JobRecord *record;
    json_t *result;                      /* "reason" or "report", "out_of_time", "lightened"; or null */
    size_t folds;                        /* of a backtest */
    double progress, loss, seconds_left; /* NaN unless it is running, and where it is not known */
} JobView;

void job_view_free(JobView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobView, job_view_free)

/* These give the job's id once it is durable, or 0. A request joins a waiting job that does the same. */
int64_t service_train(Service *service, const char *model, const char *trigger, GError **error);
int64_t service_backtest(Service *service, const char *model, size_t folds, GError **error);

JobView *service_job(Service *service, int64_t id, GError **error);
/* Of JobView, newest first. The filter must have a limit. */
GPtrArray *service_jobs(Service *service, const JobFilter *filter, bool *more, GError **error);
/* The job has ended when this returns, and leaves at most a provisional version. ERROR_CONFLICT if it had
 * succeeded or failed. */
bool service_cancel_job(Service *service, int64_t id, GError **error);

/* Calls `ended` once, when the job has ended or its model is deleted: at once if that is so already, and
 * never if the service stops first. It may run on any thread, and must not call the service. */
typedef void JobEnded(void *context);
void service_await_job(Service *service, int64_t id, JobEnded *ended, void *context);
