#include "storage/internal.h"
#include "storage/records.h"

/* The file holds these numbers. */
G_STATIC_ASSERT(JOB_TRAIN == 0 && JOB_BACKTEST == 1);
G_STATIC_ASSERT(JOB_QUEUED == 0 && JOB_RUNNING == 1 && JOB_SUCCEEDED == 2 && JOB_FAILED == 3 &&
                JOB_CANCELLED == 4);

#define JOBS \
    "SELECT j.id, name, type, cause, request, state, attempts, j.created, started, ended, error, result," \
    " version, promoted FROM jobs j JOIN models m ON m.id = model"

const char *job_type_name(JobType type)
{
    return type == JOB_TRAIN ? "train" : "backtest";
}

const char *job_state_name(JobState state)
{
    static const char *const names[JOB_STATES] = {"queued", "running", "succeeded", "failed", "cancelled"};
    return names[MIN(state, JOB_CANCELLED)];
}

void job_record_free(JobRecord *record)
{
    if (!record)
        return;
    g_free(record->model);
    g_free(record->trigger);
    g_free(record->request);
    g_free(record->error);
    g_free(record->result);
    g_free(record);
}

static JobRecord *job_of(const Query *query)
{
    JobRecord *record = g_new(JobRecord, 1);
    *record = (JobRecord){
        .id = query_int(query, 0),
        .model = g_strdup(query_name(query, 1)),
        .type = query_int(query, 2),
        .trigger = query_copy(query, 3),
        .request = query_copy(query, 4),
        .state = query_int(query, 5),
        .attempts = query_int(query, 6),
        .created = query_int(query, 7),
        .started = query_int(query, 8),
        .ended = query_int(query, 9),
        .error = query_copy(query, 10),
        .result = query_copy(query, 11),
        .version = query_int(query, 12),
        .promoted = query_int(query, 13),
    };
    return record;
}

static JobRecord *find_job(Sql *sql, int64_t id)
{
    g_auto(Query) query = QUERY(sql, JOBS " WHERE j.id = ?", SQL_INT(id));
    if (query_next(&query))
        return job_of(&query);
    sql_fail(sql, ERROR_NOT_FOUND, "there is no job %" G_GINT64_FORMAT, id);
    return NULL;
}

JobRecord *store_job(Store *store, int64_t id, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    g_autoptr(JobRecord) record = find_job(sql, id);
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&record) : NULL;
}

GPtrArray *store_jobs(Store *store, const JobFilter *filter, bool *more, GError **error)
{
#define MATCHING " WHERE j.id < ?1 AND (1 << state) & ?2 AND (1 << type) & ?3"
    const char *text = filter->model ? JOBS MATCHING " AND name = ?4 ORDER BY j.id DESC"
                                     : JOBS MATCHING " ORDER BY j.id DESC";
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)job_record_free);
    Sql *sql = readers_take(&store->readers);
    Query query = QUERY(sql, text, SQL_INT(filter->before ? filter->before : INT64_MAX),
                        SQL_INT(filter->states ? filter->states : UINT_MAX),
                        SQL_INT(filter->types ? filter->types : UINT_MAX), SQL_TEXT(filter->model));
    bool found;
    while ((found = query_next(&query)) && (!filter->limit || records->len < filter->limit))
        g_ptr_array_add(records, job_of(&query));
    query_end(&query);
    if (more)
        *more = found;
    return readers_return(&store->readers, sql, error) ? g_steal_pointer(&records) : NULL;
}

int64_t jobs_queue(Sql *sql, int64_t model, JobType type, const char *trigger, const char *request)
{
    int64_t waiting = SQL_NUMBER(sql, "SELECT id FROM jobs WHERE model = ? AND state = ? AND type = ?",
                                 SQL_INT(model), SQL_INT(JOB_QUEUED), SQL_INT(JOB_TRAIN));
    if (waiting && type == JOB_TRAIN)
        return waiting;
    SQL_RUN(sql, "INSERT INTO jobs (model, type, cause, request, created) VALUES (?, ?, ?, ?, ?)",
            SQL_INT(model), SQL_INT(type), SQL_TEXT(trigger), SQL_TEXT(request), SQL_INT(g_get_real_time()));
    return sqlite3_last_insert_rowid(sql->handle);
}

/* The arguments and the result of the operations on a job; each uses the members that it needs. */
typedef struct {
    int64_t id;
    const char *model, *trigger, *request;
    JobType type;
    const JobEnd *end;
    const NewVersion *version;
    JobRecord *record;
} Change;

static bool reload(Sql *sql, Change *change)
{
    job_record_free(change->record);
    change->record = find_job(sql, change->id);
    return change->record != NULL;
}

static bool load_unended(Sql *sql, Change *change)
{
    if (!reload(sql, change))
        return false;
    JobState state = change->record->state;
    if (state == JOB_QUEUED || state == JOB_RUNNING)
        return true;
    return sql_fail(sql, ERROR_CONFLICT, "job %" G_GINT64_FORMAT " has already ended (%s)", change->id,
                    job_state_name(state));
}

static JobRecord *apply(Store *store, Operation *operation, Change *change, GError **error)
{
    if (!store_write(store, operation, change, error))
        g_clear_pointer(&change->record, job_record_free);
    return change->record;
}

static void add_job(Store *store, void *argument)
{
    Change *change = argument;
    g_autoptr(ModelRecord) model = models_find(store->sql, change->model);
    if (!model)
        return;
    change->id = jobs_queue(store->sql, model->id, change->type, change->trigger, change->request);
    reload(store->sql, change);
}

JobRecord *store_add_job(Store *store, const char *model, JobType type, const char *trigger,
                         const char *request, GError **error)
{
    Change change = {.model = model, .type = type, .trigger = trigger, .request = request};
    return apply(store, add_job, &change, error);
}

static void start_job(Store *store, void *argument)
{
    Change *change = argument;
    load_unended(store->sql, change);
    SQL_RUN(store->sql, "UPDATE jobs SET state = ?, started = ?, attempts = attempts + 1 WHERE id = ?",
            SQL_INT(JOB_RUNNING), SQL_INT(g_get_real_time()), SQL_INT(change->id));
    reload(store->sql, change);
}

JobRecord *store_start_job(Store *store, int64_t id, GError **error)
{
    return apply(store, start_job, &(Change){.id = id}, error);
}

static void requeue_job(Store *store, void *argument)
{
    Change *change = argument;
    load_unended(store->sql, change);
    SQL_RUN(store->sql,
            "UPDATE jobs SET state = ?, started = 0, attempts = attempts - 1 WHERE id = ? AND state = ?",
            SQL_INT(JOB_QUEUED), SQL_INT(change->id), SQL_INT(JOB_RUNNING));
}

bool store_requeue_job(Store *store, int64_t id, GError **error)
{
    g_autoptr(JobRecord) record = apply(store, requeue_job, &(Change){.id = id}, error);
    return record != NULL;
}

static ModelRecord *model_of_unended(Sql *sql, Change *change)
{
    return load_unended(sql, change) ? models_find(sql, change->record->model) : NULL;
}

static void add_version(Store *store, void *argument)
{
    Change *change = argument;
    g_autoptr(ModelRecord) model = model_of_unended(store->sql, change);
    if (model && model->generation != change->version->generation)
        sql_fail(store->sql, ERROR_CONFLICT, "the model's spec changed while the job ran");
    else if (model)
        models_add_version(store, model, change->id, change->version);
}

bool store_add_version(Store *store, int64_t job, const NewVersion *version, GError **error)
{
    g_autoptr(JobRecord) record = apply(store, add_version, &(Change){.id = job, .version = version}, error);
    return record != NULL;
}

static void end_job(Store *store, void *argument)
{
    static const JobEnd outdated = {
        .state = JOB_CANCELLED,
        .error = "the model's spec changed while the job ran, so its result was dropped"};
    Sql *sql = store->sql;
    Change *change = argument;
    g_autoptr(ModelRecord) model = model_of_unended(sql, change);
    if (!model)
        return;
    const JobEnd *end = change->end;
    if (end->version && end->version->generation != model->generation)
        end = &outdated;
    bool promote = end->version && end->version->promote && !model->pinned;
    int64_t number = end->version ? models_add_version(store, model, change->id, end->version) : 0;
    if (end->schedule)
        models_set_schedule(sql, model->id, end->schedule);
    SQL_RUN(
        sql,
        "UPDATE jobs SET state = ?, ended = ?, error = ?, result = ?, version = ?, promoted = ? WHERE id = ?",
        SQL_INT(end->state), SQL_INT(g_get_real_time()), SQL_TEXT(end->error), SQL_TEXT(end->result),
        SQL_INT(number), SQL_INT(promote), SQL_INT(change->id));
    reload(sql, change);
}

JobRecord *store_end_job(Store *store, int64_t id, const JobEnd *end, GError **error)
{
    return apply(store, end_job, &(Change){.id = id, .end = end}, error);
}

static void prune_jobs(Store *store, void *keep)
{
    SQL_RUN(store->sql,
            "DELETE FROM jobs WHERE id IN (SELECT id FROM (SELECT id, row_number() OVER"
            " (PARTITION BY model ORDER BY id DESC) AS age FROM jobs WHERE state > ?) WHERE age > ?)",
            SQL_INT(JOB_RUNNING), SQL_INT(*(const size_t *)keep));
}

bool store_prune_jobs(Store *store, size_t keep, GError **error)
{
    return store_write(store, prune_jobs, &keep, error);
}
