/* /v1/jobs, and backtests, which are answered as jobs. */
#include "api/jobs.h"

#include <inttypes.h>
#include <math.h>

#include "api/endpoints.h"
#include "api/server/reply.h"
#include "core/compose/train.h"

json_t *moment_to_json(int64_t time)
{
    if (!time)
        return json_null();
    char text[TIME_TEXT_SIZE];
    timeline_format(&(Timeline){0}, time - time % G_TIME_SPAN_MILLISECOND, text);
    return json_string(text);
}

json_t *serial_to_json(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

/* NULL for NaN. */
static json_t *rounded(double value, double parts)
{
    return json_real(round(value * parts) / parts);
}

static json_t *outcome_to_json(const JobView *view)
{
    const JobRecord *job = view->record;
    if (job->type == JOB_BACKTEST)
        return json_pack("{s:I, s:O?}", "folds", (json_int_t)view->folds, "report",
                         json_object_get(view->result, "report"));
    return json_pack("{s:o, s:o, s:O?}", "version", serial_to_json(job->version), "promoted",
                     job->version ? json_boolean(job->promoted) : json_null(), "reason",
                     json_object_get(view->result, "reason"));
}

json_t *job_to_json(const JobView *view)
{
    if (!view)
        return json_null();
    const JobRecord *job = view->record;
    g_autofree char *error = job->error ? g_utf8_make_valid(job->error, -1) : NULL;
    json_t *json =
        json_pack("{s:I, s:s, s:s, s:s, s:s, s:s?, s:o, s:o, s:o, s:I, s:o?, s:o?, s:o?, s:b, s:b}", "id",
                  (json_int_t)job->id, "model", job->model, "type", job_type_name(job->type), "trigger",
                  job->trigger, "state", job_state_name(job->state), "error", error, "created",
                  moment_to_json(job->created), "started", moment_to_json(job->started), "ended",
                  moment_to_json(job->ended), "attempts", (json_int_t)job->attempts, "progress",
                  rounded(job->state == JOB_SUCCEEDED ? 1 : view->progress, 1000), "loss",
                  json_real(view->loss), "seconds_left", rounded(view->seconds_left, 10), "out_of_time",
                  json_is_true(json_object_get(view->result, "out_of_time")), "lightened",
                  json_is_true(json_object_get(view->result, "lightened")));
    const char *worker = json_string_value(json_object_get(view->result, "worker"));
    json_object_set_new(json, "worker", worker ? json_string(worker) : json_null());
    json_object_update_new(json, outcome_to_json(view));
    return json;
}

typedef struct {
    int64_t job;
    Handler next;
} Wait;

static void end_wait(void *context)
{
    const Wait *wait = request_data(context);
    request_resume(context, LANE_READ, wait->next);
}

bool await_job(Request *request, int64_t id, Handler next)
{
    g_free(request_data(request)); /* an earlier wait */
    request_set_data(request, g_memdup2(&(Wait){id, next}, sizeof(Wait)), g_free);
    request_park(request);
    service_await_job(request_service(request), id, end_wait, request);
    return true;
}

int64_t awaited_job(const Request *request)
{
    return ((const Wait *)request_data(request))->job;
}

static bool reply_job(Request *request, unsigned status, int64_t id, GError **error)
{
    g_autoptr(JobView) view = service_job(request_service(request), id, error);
    return view && reply_json(request, status, job_to_json(view));
}

static bool reply_awaited_job(Request *request, GError **error)
{
    return reply_job(request, 200, awaited_job(request), error);
}

static bool read_filter(Request *request, JobFilter *filter, GError **error)
{
    const char *states[JOB_STATES + 1] = {0};
    for (JobState state = 0; state < JOB_STATES; state++)
        states[state] = job_state_name(state);
    const char *types[] = {job_type_name(JOB_TRAIN), job_type_name(JOB_BACKTEST), NULL};
    int state = -1, type = -1;
    size_t before = 0, limit = LIST_PAGE;
    if (!request_choice(request, "state", states, &state, error) ||
        !request_choice(request, "type", types, &type, error) ||
        !request_size(request, "before", 1, INT64_MAX, &before, error) ||
        !request_size(request, "limit", 1, LIST_PAGE, &limit, error))
        return false;
    *filter = (JobFilter){.model = request_param(request, "model"),
                          .states = state < 0 ? 0 : 1U << state,
                          .types = type < 0 ? 0 : 1U << type,
                          .before = before,
                          .limit = limit};
    return true;
}

static bool list_jobs(Request *request, GError **error)
{
    JobFilter filter;
    if (!read_filter(request, &filter, error))
        return false;
    bool more = false;
    g_autoptr(GPtrArray) views = service_jobs(request_service(request), &filter, &more, error);
    if (!views)
        return false;
    json_t *list = json_array();
    for (size_t i = 0; i < views->len; i++)
        json_array_append_new(list, job_to_json(views->pdata[i]));
    if (more)
        reply_next_page(request, "before", "%" PRId64, ((JobView *)views->pdata[views->len - 1])->record->id);
    return reply_json(request, 200, list);
}

static bool get_job(Request *request, GError **error)
{
    bool wait = false;
    if (!request_flag(request, "wait", &wait, error))
        return false;
    return wait ? await_job(request, request_id(request), reply_awaited_job)
                : reply_job(request, 200, request_id(request), error);
}

static bool cancel_job(Request *request, GError **error)
{
    return service_cancel_job(request_service(request), request_id(request), error) &&
           reply_job(request, 200, request_id(request), error);
}

static bool post_backtest(Request *request, GError **error)
{
    bool wait = false;
    size_t folds = TRIAL_DEFAULT_FOLDS;
    if (!request_flag(request, "wait", &wait, error) ||
        !request_size(request, "folds", 1, TRIAL_MAX_FOLDS, &folds, error) ||
        !refuse_body(request, "state `folds` in the query", error))
        return false;
    int64_t job = service_backtest(request_service(request), request_name(request), folds, error);
    if (!job)
        return false;
    if (wait)
        return await_job(request, job, reply_awaited_job);
    reply_header(request, "Location", "/v1/jobs/%" PRId64, job);
    return reply_job(request, 202, job, error);
}

bool refuse_body(Request *request, const char *remedy, GError **error)
{
    json_auto_t *body = request_json(request, error);
    if (json_object_size(body) > 0)
        return FAIL(error, ERROR_INVALID, "unknown key `%s`: this call takes no body; %s",
                    json_object_iter_key(json_object_iter(body)), remedy);
    return body;
}

const Endpoint jobs_list_endpoint = {
    .handle = list_jobs, .lane = LANE_READ, .params = NAMES("model", "state", "type", "before", "limit")};
const Endpoint job_get_endpoint = {.handle = get_job, .lane = LANE_READ, .params = NAMES("wait")};
const Endpoint job_delete_endpoint = {.handle = cancel_job, .lane = LANE_WRITE};
const Endpoint backtest_post_endpoint = {
    .handle = post_backtest, .lane = LANE_WRITE, .params = NAMES("wait", "folds")};
