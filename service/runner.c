#include "service/runner.h"

#include <inttypes.h>
#include <math.h>

#include "core/compose/auto.h"
#include "core/compose/plan.h"
#include "core/compose/train.h"
#include "core/compose/version_embedder.h"
#include "service/catalogs.h"
#include "service/packed.h"
#include "service/queue.h"
#include "service/rival.h"
#include "service/stored.h"
#include "storage/select.h"

/* A provisional version comes first if the final one takes longer than this, and at least twice as long. */
#define PATIENCE_SECONDS 2
#define PROVISIONAL_SHARE 0.5 /* the most of the budget that it may take */

typedef struct {
    Job *job;
    Store *store;
    Spec *spec;
    Work work;
    TaskCost cost;      /* of the final version, or of the backtest */
    int64_t active;     /* the number of the active version at the start */
    ScheduleState seen; /* what the snapshot is sure to hold */
} Run;

static void note_progress(void *context, double done, double loss)
{
    Job *job = context;
    double known = job->progress;
    while (done > known && !atomic_compare_exchange_weak(&job->progress, &known, done))
        ;
    if (isfinite(loss))
        job->loss = loss;
}

static bool estimate(const Run *run, Spec *spec, TaskCost *cost, GError **error)
{
    /* Storage counts a job's attempts only from its start, which comes after this. */
    g_auto(Attempt) attempt = {0};
    if (!attempt_begin(&attempt, run->job->service->attempts, "plan", run->job->id, error)) {
        g_prefix_error(error, GIVEN_UP);
        return false;
    }
    g_autoptr(Catalog) catalog = service_spec_catalog(run->store, spec, false, error);
    double bytes = workers_memory(run->job->service->workers).budget;
    g_autoptr(Plan) plan = catalog ? plan_within(spec, catalog, bytes, error) : NULL;
    if (!plan)
        return false;
    double budget = spec->budget_seconds;
    *cost = (TaskCost){fmin(plan->seconds * MAX(1, run->job->folds), budget), plan->bytes, budget};
    return true;
}

/* Shows the job as running, with `shown` as the cost of all of it. False with no error if it is not wanted.
 */
static bool start(Run *run, TaskCost shown, GError **error)
{
    Job *job = run->job;
    CHANGE(job->service);
    if (!queue_holds(job))
        return false;
    if (run->spec->halvings)
        g_message("job %" PRId64 " plans a lighter model to fit in job-memory", job->id);
    job->cost = shown;
    run->active = job->model->record->active;
    return queue_start(job, error);
}

/* False with no error if the job has to wait. */
static bool claim_the_rest(const Run *run, GError **error)
{
    TaskCost cost = run->cost;
    cost.budget_seconds -= fmin(run->job->seconds_hurried, PROVISIONAL_SHARE * cost.budget_seconds);
    return task_claim(&run->job->task, cost, error) == CLAIM_GRANTED;
}

/* Plans again: a request that joined this job while it was queued expects it to see every earlier write. The
 * counters are read first, so that a point which the snapshot misses counts towards the next training. */
static Snapshot *read_data(Run *run, GError **error)
{
    DatasetState state = {0};
    store_dataset_state(run->store, run->spec->dataset, &state);
    run->seen = (ScheduleState){
        .trained = g_get_real_time(), .points_written = state.points_written, .writes = state.writes};
    g_autoptr(Catalog) catalog = service_spec_catalog(run->store, run->spec, false, error);
    g_autoptr(Plan) plan = catalog ? plan_new(run->spec, catalog, error) : NULL;
    Snapshot *snapshot = plan ? store_snapshot(run->store, run->spec->dataset, plan->selection, error) : NULL;
    if (snapshot && snapshot->documents_waiting)
        g_warning("job %" PRId64 " goes without %zu documents that wait for their embeddings", run->job->id,
                  snapshot->documents_waiting);
    return snapshot;
}

static char *result_text(const Run *run, const char *key, json_t *value)
{
    bool out_of_time = work_signal(&run->work) == WORK_OUT_OF_TIME;
    return stored_text(json_pack("{s:o?, s:b, s:b}", key, value, "out_of_time", out_of_time, "lightened",
                                 run->spec->halvings > 0));
}

static bool succeed(Job *job, const JobEnd *end, Version *version, GError **error)
{
    if (queue_end(job, end, version, error))
        return true;
    g_prefix_error(error, "its result could not be stored: ");
    return false;
}

/* Needs the service's lock. */
static NewVersion to_store(const Job *job, const Packed *packed, bool promote)
{
    return (NewVersion){.generation = job->generation,
                        .kind = version_kind(packed->version),
                        .spec = packed->spec,
                        .report = packed->report,
                        .bytes = packed->bytes,
                        .promote = promote,
                        .keep = job->service->settings.versions_kept};
}

static bool hand_in(const Run *run, const Packed *packed, bool promote, const char *reason, GError **error)
{
    Job *job = run->job;
    CHANGE(job->service);
    if (!queue_holds(job))
        return true;
    const ModelRecord *model = job->model->record;
    g_autofree char *pinned = g_strdup_printf(
        "version %" PRId64 " is pinned and stays active; without the pin this one would %s: %s",
        model->active, promote ? "have replaced it" : "not have replaced it either", reason);
    g_autofree char *result = result_text(run, "reason", json_string(model->pinned ? pinned : reason));
    NewVersion version = to_store(job, packed, promote);
    JobEnd end = {.state = JOB_SUCCEEDED, .result = result, .version = &version, .schedule = &run->seen};
    return succeed(job, &end, packed->version, error);
}

/* Takes the snapshot, to free it before the version is packed. */
static bool run_training(Run *run, Snapshot *snapshot, GError **error)
{
    const char *why_none = NULL;
    EmbeddingsSeen seen = embeddings_seen_in(snapshot);
    g_autoptr(Loaded) rival =
        rival_find(run->job->service, run->job->name, run->active, run->spec, seen, &why_none);
    g_auto(Trained) trained = {0};
    g_auto(Packed) packed = {0};
    bool fitted = train(run->spec, snapshot, rival ? rival->version : NULL, &run->work, &trained, error);
    snapshot_free(snapshot);
    return fitted && pack_version(run->spec, trained.version, seen, &packed, error) &&
           hand_in(run, &packed, trained.promote, why_none ? why_none : trained.reason, error);
}

static bool run_backtest(Run *run, const Snapshot *snapshot, GError **error)
{
    Job *job = run->job;
    json_t *report = train_trial(run->spec, snapshot, job->folds, &run->work, error);
    if (!report)
        return false;
    embeddings_seen_report(embeddings_seen_in(snapshot), report);
    g_autofree char *result = result_text(run, "report", report);
    CHANGE(job->service);
    return !queue_holds(job) ||
           succeed(job, &(JobEnd){.state = JOB_SUCCEEDED, .result = result}, NULL, error);
}

/* This and run_in_two_stages give false with no error if the job has to wait, or is no longer wanted. */
static bool run_in_one_stage(Run *run, GError **error)
{
    if (!claim_the_rest(run, error) || !start(run, run->cost, error))
        return false;
    g_autoptr(Snapshot) snapshot = read_data(run, error);
    return snapshot && (run->job->type == JOB_TRAIN ? run_training(run, g_steal_pointer(&snapshot), error)
                                                    : run_backtest(run, snapshot, error));
}

/* Whether the model lacks an active version of this spec, and would take one. */
static bool awaits_first_version(const Run *run)
{
    g_autoptr(ModelRecord) model = store_model(run->store, run->job->name, NULL);
    if (!model || model->pinned)
        return false;
    g_autoptr(VersionRecord) active =
        model->active ? store_version(run->store, model->name, model->active, NULL) : NULL;
    return !active || !stored_version_follows(active, run->spec);
}

static bool wants_provisional(const Run *run, Spec *hurried, TaskCost *cost)
{
    bool blends = run->spec->kind == &auto_kind || run->spec->task != SPEC_FORECAST;
    return run->job->type == JOB_TRAIN && !run->job->hurried && blends &&
           run->cost.seconds > PATIENCE_SECONDS && awaits_first_version(run) &&
           estimate(run, hurried, cost, NULL) && cost->seconds <= PROVISIONAL_SHARE * run->cost.seconds;
}

static bool publish_provisional(Job *job, const Spec *hurried, const Snapshot *snapshot, const Work *work,
                                GError **error)
{
    g_auto(Trained) trained = {0};
    g_auto(Packed) packed = {0};
    if (!train(hurried, snapshot, NULL, work, &trained, error) ||
        !pack_version(hurried, trained.version, embeddings_seen_in(snapshot), &packed, error))
        return false;
    CHANGE(job->service);
    NewVersion version = to_store(job, &packed, true);
    version.provisional = true;
    return !queue_holds(job) || queue_publish(job, &version, packed.version, error);
}

/* A failure is only logged: the final training may do better, and otherwise says why not. */
static void hurry(Run *run, const Spec *hurried, const Snapshot *snapshot, double share)
{
    Job *job = run->job;
    Work work = work_part(&run->work, 0, share);
    double began = work.clock();
    g_autoptr(GError) error = NULL;
    if (!publish_provisional(job, hurried, snapshot, &work, &error) && work_signal(&work) != WORK_CANCELLED)
        g_warning("job %" PRId64 " has no provisional version: %s", job->id, error->message);
    job->hurried = true;
    job->seconds_hurried = work.clock() - began;
    run->work = work_part(&run->work, share, 1);
}

/* The first stage claims no seconds, so it starts in the quickest lane whatever the others hold. If the
 * second has to wait, the job is queued again and holds no memory; it then runs in one stage, on newer data.
 */
static bool run_in_two_stages(Run *run, const Spec *hurried, TaskCost first, GError **error)
{
    Job *job = run->job;
    TaskCost whole = run->cost;
    whole.seconds += first.seconds;
    TaskCost claim = {.bytes = first.bytes, .budget_seconds = PROVISIONAL_SHARE * whole.budget_seconds};
    if (task_claim(&job->task, claim, error) != CLAIM_GRANTED || !start(run, whole, error))
        return false;
    g_autoptr(Snapshot) snapshot = read_data(run, error);
    if (!snapshot)
        return false;
    hurry(run, hurried, snapshot, first.seconds / whole.seconds);
    if (work_signal(&run->work) == WORK_CANCELLED)
        return false;
    if (claim_the_rest(run, error))
        return run_training(run, g_steal_pointer(&snapshot), error);
    CHANGE(job->service);
    if (!*error && queue_holds(job))
        queue_put_back(job);
    return false;
}

static bool run_job(Run *run, GError **error)
{
    if (!estimate(run, run->spec, &run->cost, error))
        return false;
    Spec hurried = *run->spec;
    spec_hurry(&hurried);
    TaskCost first;
    return wants_provisional(run, &hurried, &first) ? run_in_two_stages(run, &hurried, first, error)
                                                    : run_in_one_stage(run, error);
}

void runner_run(Task *task)
{
    Job *job = (Job *)task;
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = stored_spec_parse(job->spec, &error);
    Run run = {.job = job, .store = job->service->store, .spec = spec, .work = task_work(task)};
    run.work.on_progress = note_progress;
    run.work.context = job;
    if (spec && run_job(&run, &error))
        return;
    CHANGE(job->service);
    if (queue_holds(job) && (error || job->started))
        queue_fail(job, error ? error->message : "the job failed without saying why");
}
