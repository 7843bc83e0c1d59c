#include "service/roster.h"

#include "core/base/text_hash.h"
#include "service/stored.h"

static void model_free(void *data)
{
    Model *model = data;
    model_record_free(model->record);
    g_free(model);
}

GHashTable *roster_new(void)
{
    return g_hash_table_new_full(string_hash, g_str_equal, g_free, model_free);
}

/* No training takes longer, whatever a clock that was set meanwhile says. */
static int64_t budget_of(const Model *model)
{
    g_autoptr(Spec) spec = stored_spec_parse(model->record->spec, NULL);
    return spec ? (int64_t)(spec->budget_seconds * G_USEC_PER_SEC) : 0;
}

/* So that a restart does not cut short the rest between trainings. */
static bool recall_last_training(Service *service, Model *model, GError **error)
{
    JobFilter filter = {.model = model->record->name,
                        .states = 1 << JOB_SUCCEEDED | 1 << JOB_FAILED,
                        .types = 1 << JOB_TRAIN,
                        .limit = MOST_GIVEN_UP};
    g_autoptr(GPtrArray) jobs = store_jobs(service->store, &filter, NULL, error);
    if (jobs && jobs->len) {
        const JobRecord *job = jobs->pdata[0];
        model->ended = job->ended;
        /* A failed job's span may hold the time that the daemon was down. */
        model->took = job->state == JOB_SUCCEEDED ? MIN(job->ended - job->started, budget_of(model)) : 0;
    }
    while (jobs && model->given_up < jobs->len &&
           says_given_up(((const JobRecord *)jobs->pdata[model->given_up])->error))
        model->given_up++;
    return jobs;
}

bool roster_load(Service *service, GError **error)
{
    g_autoptr(GPtrArray) records = store_models(service->store, error);
    while (records && records->len) {
        Model *model = roster_update(service, g_ptr_array_steal_index_fast(records, 0), NULL);
        if (!recall_last_training(service, model, error))
            return false;
    }
    return records;
}

Model *roster_find(Service *service, const char *name, GError **error)
{
    Model *model = g_hash_table_lookup(service->models, name);
    if (!model)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no model %s; GET /v1/models lists them", name);
    return model;
}

Model *roster_update(Service *service, ModelRecord *record, Loaded *active)
{
    Model *model = g_hash_table_lookup(service->models, record->name);
    if (model) {
        model->damaged &= model->record->active == record->active;
        model_record_free(model->record);
    } else {
        model = g_new0(Model, 1);
        g_hash_table_insert(service->models, g_strdup(record->name), model);
    }
    model->record = record;

    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = stored_spec_parse(record->spec, &error);
    if (!spec)
        g_warning("model %s will not be retrained: %s", record->name, error->message);
    model->retrain = spec ? spec->retrain : (Retrain){.at_minute = -1};
    /* Another training would be shown the same data. */
    model->retrain.on_drift &= spec && !spec->train_until;
    if (model->adaptation.version_id != record->active_id)
        model->adaptation = adaptation_recall(service->store, record->active_id);

    registry_activate(service->registry, record->name, record->active, active);
    alarm_ring(&service->alarm);
    ledger_ring(service->ledger);
    return model;
}

void roster_remove(Service *service, Model *model)
{
    ledger_ring(service->ledger);
    registry_forget(service->registry, model->record->name);
    g_hash_table_remove(service->models, model->record->name);
}

void roster_note_damage(Service *service, const char *name)
{
    HOLD(&service->lock);
    Model *model = roster_find(service, name, NULL);
    if (model)
        model->damaged = true;
    alarm_ring(&service->alarm);
}

bool roster_is_mending(Service *service, const char *name)
{
    HOLD(&service->lock);
    const Model *model = roster_find(service, name, NULL);
    return model && (model_training(model) || (model->damaged && !model->record->schedule.failures));
}

Job *model_training(const Model *model)
{
    for (const GList *link = model->jobs.tail; link; link = link->prev)
        if (((Job *)link->data)->type == JOB_TRAIN)
            return link->data;
    return NULL;
}

Due roster_due(Service *service, const Model *model, int64_t now)
{
    ScheduleFacts facts = {.retrain = model->retrain,
                           .last = model->record->schedule,
                           .ordered = model->record->updated,
                           .ended = model->ended,
                           .took = model->took,
                           .damaged = model->damaged,
                           .given_up = model->given_up};
    if (!model->record->pinned)
        facts.drifted = model->adaptation.called;
    if (model_training(model) || !store_dataset_state(service->store, model->record->dataset, &facts.dataset))
        return (Due){TIME_LATEST, NULL};
    return schedule_next(&facts, now);
}
