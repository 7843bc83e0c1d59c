#include "service/runner.h"

#include <inttypes.h>
#include <math.h>

#include "core/compose/auto.h"
#include "core/compose/commission.h"
#include "core/compose/plan.h"
#include "core/compose/version_embedder.h"
#include "service/catalogs.h"
#include "service/packed.h"
#include "service/placement.h"
#include "service/queue.h"
#include "service/rival.h"
#include "service/stored.h"
#include "storage/select.h"

/* A provisional version comes first if the final one takes longer than this, and at least twice as long. */
#define PATIENCE_SECONDS 2
#define PROVISIONAL_SHARE 0.5 /* the most of the budget that it may take */
#define RESULT_BYTES 4e6      /* a version, as it usually comes from a remote worker */

typedef struct {
    Job *job;
    Store *store;
    Spec *spec;
    Work work;
    Placement placement;
    TaskCost cost;      /* of the final version, or of the backtest */
    int64_t active;     /* the number of the active version at the start */
    ScheduleState seen; /* what the snapshot is sure to hold */
} Run;

static void note_progress(void *context, double done, double loss)
{
    Job *job = context;
    work_note_progress(&job->progress, &job->loss, done, loss);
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
    *cost = (TaskCost){fmin(plan->seconds * MAX(1, run->job->folds), budget), plan->bytes, budget,
                       .bytes_if_remote = fmin(plan->data_bytes + RESULT_BYTES, plan->bytes)};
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
static bool claim_the_rest(Run *run, GError **error)
{
    TaskCost cost = run->cost;
    cost.budget_seconds -= fmin(run->job->seconds_hurried, PROVISIONAL_SHARE * cost.budget_seconds);
    return placement_claim(&run->placement, cost, error);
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

static char *result_text(const Run *run, const Commission *done, const char *key, json_t *value)
{
    const char *worker = run->placement.worker;
    return stored_text(json_pack("{s:o?, s:b, s:b, s:s*}", key, value, "out_of_time", done->out_of_time,
                                 "lightened", run->spec->halvings > 0, "worker", *worker ? worker : NULL));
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

static bool hand_in(const Run *run, const Commission *done, const Packed *packed, const char *reason,
                    GError **error)
{
    Job *job = run->job;
    bool promote = done->trained.promote;
    CHANGE(job->service);
    if (!queue_holds(job))
        return true;
    const ModelRecord *model = job->model->record;
    g_autofree char *pinned = g_strdup_printf(
        "version %" PRId64 " is pinned and stays active; without the pin this one would %s: %s",
        model->active, promote ? "have replaced it" : "not have replaced it either", reason);
    g_autofree char *result = result_text(run, done, "reason", json_string(model->pinned ? pinned : reason));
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
    g_auto(Commission)
        commission = {{run->spec, .snapshot = snapshot}, .active = rival ? rival->version : NULL};
    g_auto(Packed) packed = {0};
    bool fitted = placement_run(&run->placement, &commission, &run->work, error);
    snapshot_free(snapshot);
    const Trained *trained = &commission.trained;
    return fitted && pack_version(run->spec, trained->version, seen, &packed, error) &&
           hand_in(run, &commission, &packed, why_none ? why_none : trained->reason, error);
}

static bool run_backtest(Run *run, const Snapshot *snapshot, GError **error)
{
    Job *job = run->job;
    g_auto(Commission) commission = {{run->spec, .snapshot = snapshot}, .folds = job->folds};
    if (!placement_run(&run->placement, &commission, &run->work, error))
        return false;
    embeddings_seen_report(embeddings_seen_in(snapshot), commission.report);
    g_autofree char *result = result_text(run, &commission, "report", json_incref(commission.report));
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

static bool publish_provisional(Run *run, const Spec *hurried, const Snapshot *snapshot, const Work *work,
                                GError **error)
{
    Job *job = run->job;
    g_auto(Commission) commission = {.materials = {hurried, .snapshot = snapshot}};
    g_auto(Packed) packed = {0};
    if (!placement_run(&run->placement, &commission, work, error) ||
        !pack_version(hurried, commission.trained.version, embeddings_seen_in(snapshot), &packed, error))
        return false;
    CHANGE(job->service);
    NewVersion version = to_store(job, &packed, true);
    version.provisional = true;
    return !queue_holds(job) || queue_publish(job, &version, packed.version, error);
}

/* A failure is only logged: the final training may do better, and otherwise says why not. False if the job
 * has to wait, or is no longer wanted. */
static bool hurry(Run *run, const Spec *hurried, const Snapshot *snapshot, double share)
{
    Job *job = run->job;
    Work work = work_part(&run->work, 0, share);
    double began = work.clock();
    g_autoptr(GError) error = NULL;
    publish_provisional(run, hurried, snapshot, &work, &error);
    if (run->placement.must_wait || work_signal(&work) == WORK_CANCELLED)
        return false;
    if (error)
        g_warning("job %" PRId64 " has no provisional version: %s", job->id, error->message);
    job->hurried = true;
    job->seconds_hurried = work.clock() - began;
    run->work = work_part(&run->work, share, 1);
    return true;
}

/* The first stage claims no seconds, so it starts in the quickest lane whatever the others hold. If the
 * second has to wait, the job is queued again and holds no memory; it then runs in one stage, on newer data.
 */
static bool run_in_two_stages(Run *run, const Spec *hurried, TaskCost first, GError **error)
{
    TaskCost whole = run->cost, claim = first;
    whole.seconds += first.seconds;
    claim.seconds = 0;
    claim.budget_seconds = PROVISIONAL_SHARE * whole.budget_seconds;
    if (!placement_claim(&run->placement, claim, error) || !start(run, whole, error))
        return false;
    g_autoptr(Snapshot) snapshot = read_data(run, error);
    return snapshot && hurry(run, hurried, snapshot, first.seconds / whole.seconds) &&
           claim_the_rest(run, error) && run_training(run, g_steal_pointer(&snapshot), error);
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
    Run run = {.job = job,
               .store = job->service->store,
               .spec = spec,
               .work = task_work(task),
               .placement = {.job = job}};
    run.work.on_progress = note_progress;
    run.work.context = job;
    if (spec && run_job(&run, &error))
        return;
    CHANGE(job->service);
    if (!queue_holds(job))
        return;
    if (run.placement.must_wait)
        queue_put_back(job);
    else if (error || job->started)
        queue_fail(job, error ? error->message : "the job failed without saying why");
}
