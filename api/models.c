/* /v1/models and /v1/kinds. */
#include <inttypes.h>

#include "api/endpoints.h"
#include "api/jobs.h"
#include "api/server/reply.h"
#include "core/compose/kinds.h"
#include "core/compose/outcome/tasks.h"
#include "service/models.h"

static json_t *model_to_json(const ModelView *view)
{
    return json_pack("{s:s, s:O, s:o, s:b, s:b, s:o, s:o, s:o, s:o}", "name", view->name, "spec", view->spec,
                     "active_version", serial_to_json(view->active), "provisional", view->provisional,
                     "pinned", view->pinned, "created", moment_to_json(view->created), "updated",
                     moment_to_json(view->updated), "next_training", moment_to_json(view->next_training),
                     "job", job_to_json(view->job));
}

bool reply_model(Request *request, unsigned status, int64_t job, GError **error)
{
    g_autoptr(ModelView) view = service_model(request_service(request), request_name(request), job, error);
    return view && reply_json(request, status, model_to_json(view));
}

/* A request that had no job of its own shows the newest training, which another may have queued meanwhile. */
static bool reply_trained(Request *request, GError **error)
{
    g_autoptr(ModelView) view =
        service_model(request_service(request), request_name(request), awaited_job(request), error);
    const JobRecord *job = view && view->job ? view->job->record : NULL;
    if (job && (job->state == JOB_QUEUED || job->state == JOB_RUNNING))
        return await_job(request, job->id, reply_trained);
    return view && reply_json(request, 200, model_to_json(view));
}

/* `job` is 0 if no training is under way. */
static bool reply_training(Request *request, int64_t job, bool wait, GError **error)
{
    if (wait)
        return await_job(request, job, reply_trained);
    if (job)
        reply_header(request, "Location", "/v1/jobs/%" PRId64, job);
    return reply_model(request, 202, job, error);
}

static bool list_models(Request *request, GError **error)
{
    size_t limit = LIST_PAGE;
    if (!request_size(request, "limit", 1, LIST_PAGE, &limit, error))
        return false;
    bool more = false;
    g_autoptr(GPtrArray) views =
        service_models(request_service(request), request_param(request, "after"), limit, &more, error);
    if (!views)
        return false;
    json_t *list = json_array();
    for (size_t i = 0; i < views->len; i++)
        json_array_append_new(list, model_to_json(views->pdata[i]));
    if (more)
        reply_next_page(request, "after", "%s", ((ModelView *)views->pdata[views->len - 1])->name);
    return reply_json(request, 200, list);
}

static bool get_model(Request *request, GError **error)
{
    return reply_model(request, 200, 0, error);
}

static bool put_model(Request *request, GError **error)
{
    bool wait = false;
    if (!request_flag(request, "wait", &wait, error))
        return false;
    json_auto_t *spec = request_json(request, error);
    int64_t job = 0;
    return spec && service_put_model(request_service(request), request_name(request), spec, &job, error) &&
           reply_training(request, job, wait, error);
}

static bool delete_model(Request *request, GError **error)
{
    return service_delete_model(request_service(request), request_name(request), error) &&
           reply_nothing(request);
}

static bool post_train(Request *request, GError **error)
{
    bool wait = false;
    if (!request_flag(request, "wait", &wait, error) ||
        !refuse_body(request, "PUT the model to change its spec", error))
        return false;
    int64_t job = service_train(request_service(request), request_name(request), TRIGGER_REQUEST, error);
    return job && reply_training(request, job, wait, error);
}

static bool list_kinds(Request *request, GError **error)
{
    int task = SPEC_FORECAST;
    return request_choice(request, "task", task_names, &task, error) &&
           reply_json(request, 200, task == SPEC_FORECAST ? kinds_describe() : task_describe(task));
}

const Endpoint models_list_endpoint = {
    .handle = list_models, .lane = LANE_READ, .params = NAMES("after", "limit")};
const Endpoint model_get_endpoint = {.handle = get_model, .lane = LANE_READ};
const Endpoint model_put_endpoint = {.handle = put_model, .lane = LANE_WRITE, .params = NAMES("wait")};
const Endpoint model_delete_endpoint = {.handle = delete_model, .lane = LANE_WRITE};
const Endpoint train_post_endpoint = {.handle = post_train, .lane = LANE_WRITE, .params = NAMES("wait")};
const Endpoint kinds_list_endpoint = {.handle = list_kinds, .params = NAMES("task"), .lane = LANE_LOOP};
