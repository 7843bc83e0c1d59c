/* What the handlers of models, versions and jobs share. */
#pragma once

#include "api/server/request.h"
#include "service/jobs.h"

#define LIST_PAGE 10000

/* New references. JSON's null stands for a NULL view, and for a time or serial number of 0. */
json_t *job_to_json(const JobView *view);
json_t *moment_to_json(int64_t time);
json_t *serial_to_json(int64_t number);

/* Parks the request until the job has ended, and then runs `next`, which awaited_job tells the job's id. */
bool await_job(Request *request, int64_t id, Handler next);
int64_t awaited_job(const Request *request);

/* Answers with the request's model, showing that job or, for 0, its newest training. */
bool reply_model(Request *request, unsigned status, int64_t job, GError **error);
/* Fails if the body holds a key, which would otherwise be silently ignored. */
bool refuse_body(Request *request, const char *remedy, GError **error);
