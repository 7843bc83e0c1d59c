#include "service/runner.h"

#include <inttypes.h>
#include <math.h>

#include "core/compose/plan.h"
#include "core/compose/train.h"
#include "service/queue.h"
#include "service/stored.h"
#include "storage/select.h"

typedef struct {
    Job *job;
    Store *store;
    Spec *spec;
    Work work;
    int64_t active;     /* the number of the active version at the start */
    ScheduleState seen; /* what the snapshot is sure to hold */
} Run;

/* A version as it is stored, and as it loads from that. */
typedef struct {
    GBytes *bytes;
    Version *version;
    char *spec, *report;
} Packed;

static void packed_clear(Packed *packed)
{
    g_clear_pointer(&packed->bytes, g_bytes_unref);
    g_clear_pointer(&packed->version, version_unref);
    g_free(packed->spec);
    g_free(packed->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packed, packed_clear)

/* What serves is what was loaded from the bytes, so a restart cannot change a forecast, and a version that
 * would not load never replaces one that does. */
static bool pack(const Spec *spec, const Version *version, Packed *packed, GError **error)
{
    packed->bytes = version_save(version, error);
    packed->version = packed->bytes ? version_load(packed->bytes, error) : NULL;
    if (!packed->version)
        return false;
    packed->spec = stored_version_spec(spec, version);
    packed->report = stored_text(version_report(version));
    return true;
}

static void note_progress(void *context, double done, double loss)
{
    Job *job = context;
    double known = job->progress;
    while (done > known && !atomic_compare_exchange_weak(&job->progress, &known, done))
        ;
    if (isfinite(loss))
        job->loss = loss;
}

static bool estimate(const Run *run, TaskCost *cost, GError **error)
{
    g_autoptr(Catalog) catalog = store_catalog(run->store, run->spec->dataset, NULL, error);
    g_autoptr(Plan) plan = catalog ? plan_new(run->spec, catalog, error) : NULL;
    if (!plan)
        return false;
    double budget = run->spec->budget_seconds;
    *cost = (TaskCost){fmin(plan->seconds * MAX(1, run->job->folds), budget), plan->bytes, budget};
    return true;
}

/* False with no error if the job has to wait, or is no longer wanted. */
static bool begin(Run *run, GError **error)
{
    Job *job = run->job;
    TaskCost cost;
    if (!estimate(run, &cost, error) || task_claim(&job->task, cost, error) != CLAIM_GRANTED)
        return false;
    CHANGE(job->service);
    if (!queue_holds(job))
        return false;
    job->cost = cost;
    run->active = job->model->record->active;
    return queue_start(job, error);
}

/* Plans again: a request that joined this job while it was queued expects it to see every earlier write. The
 * counters are read first, so that a point which the snapshot misses counts towards the next training. */
static Snapshot *read_data(Run *run, GError **error)
{
    DatasetState state = {0};
    store_dataset_state(run->store, run->spec->dataset, &state);
    run->seen = (ScheduleState){
        .trained = g_get_real_time(), .points_written = state.points_written, .writes = state.writes};
    g_autoptr(Catalog) catalog = store_catalog(run->store, run->spec->dataset, NULL, error);
    g_autoptr(Plan) plan = catalog ? plan_new(run->spec, catalog, error) : NULL;
    return plan ? store_snapshot(run->store, run->spec->dataset, plan->selection, error) : NULL;
}

static char *result_text(const Run *run, const char *key, json_t *value)
{
    bool out_of_time = work_signal(&run->work) == WORK_OUT_OF_TIME;
    return stored_text(json_pack("{s:o?, s:b}", key, value, "out_of_time", out_of_time));
}

/* The version that a new one has to match. If there is none, *why_none says so, unless this is the first. */
static Loaded *find_rival(const Run *run, const char **why_none)
{
    if (!run->active)
        return NULL;
    g_autoptr(VersionRecord) record = store_version(run->store, run->job->name, run->active, NULL);
    if (record && !stored_version_follows(record, run->spec)) {
        *why_none = "the active version was trained on another spec";
        return NULL;
    }
    Loaded *rival = registry_get(run->job->service->registry, run->job->name, run->active, NULL, NULL);
    if (!rival)
        *why_none = "the active version does not load";
    return rival;
}

static bool succeed(Job *job, const JobEnd *end, Version *version, GError **error)
{
    if (queue_end(job, end, version, error))
        return true;
    g_prefix_error(error, "its result could not be stored: ");
    return false;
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
    NewVersion version = {.generation = job->generation,
                          .kind = version_kind(packed->version),
                          .spec = packed->spec,
                          .report = packed->report,
                          .bytes = packed->bytes,
                          .promote = promote,
                          .keep = job->service->settings.versions_kept};
    JobEnd end = {.state = JOB_SUCCEEDED, .result = result, .version = &version, .schedule = &run->seen};
    return succeed(job, &end, packed->version, error);
}

static bool fit(Run *run, const Loaded *rival, Trained *trained, GError **error)
{
    g_autoptr(Snapshot) snapshot = read_data(run, error);
    return snapshot && train(run->spec, snapshot, rival ? rival->version : NULL, &run->work, trained, error);
}

static bool run_training(Run *run, GError **error)
{
    const char *why_none = NULL;
    g_autoptr(Loaded) rival = find_rival(run, &why_none);
    g_auto(Trained) trained = {0};
    g_auto(Packed) packed = {0};
    return fit(run, rival, &trained, error) && pack(run->spec, trained.version, &packed, error) &&
           hand_in(run, &packed, trained.promote, why_none ? why_none : trained.reason, error);
}

static bool run_backtest(Run *run, GError **error)
{
    Job *job = run->job;
    g_autoptr(Snapshot) snapshot = read_data(run, error);
    json_t *report = snapshot ? train_trial(run->spec, snapshot, job->folds, &run->work, error) : NULL;
    if (!report)
        return false;
    g_autofree char *result = result_text(run, "report", report);
    CHANGE(job->service);
    return !queue_holds(job) ||
           succeed(job, &(JobEnd){.state = JOB_SUCCEEDED, .result = result}, NULL, error);
}

void runner_run(Task *task)
{
    Job *job = (Job *)task;
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = stored_spec_parse(job->spec, &error);
    Run run = {.job = job, .store = job->service->store, .spec = spec, .work = task_work(task)};
    run.work.on_progress = note_progress;
    run.work.context = job;

    bool begun = spec && begin(&run, &error);
    if (!begun && !error)
        return;
    if (begun && (job->type == JOB_TRAIN ? run_training : run_backtest)(&run, &error))
        return;
    CHANGE(job->service);
    if (queue_holds(job))
        queue_fail(job, error ? error->message : "the job failed without saying why");
}
