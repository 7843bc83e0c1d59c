#include "service/models.h"

#include "core/compose/plan.h"
#include "service/catalogs.h"
#include "service/queue.h"
#include "service/roster.h"
#include "service/stored.h"

static bool suits_its_dataset(Store *store, const Spec *spec, GError **error)
{
    g_autoptr(Catalog) catalog = service_spec_catalog(store, spec, true, error);
    g_autoptr(Plan) plan = catalog ? plan_new(spec, catalog, error) : NULL;
    return plan;
}

bool service_put_model(Service *service, const char *name, const json_t *json, int64_t *training,
                       GError **error)
{
    g_autoptr(Spec) spec = spec_parse(json, error);
    if (!spec || !suits_its_dataset(service->store, spec, error))
        return false;

    CHANGE(service);
    const Model *model = roster_find(service, name, NULL);
    if (model && stored_spec_equals(model->record->spec, spec)) {
        const Job *job = model_training(model);
        *training = job ? job->id : 0;
        return true;
    }
    /* A new spec's training takes the place of the model's jobs. */
    if ((!model || !model->jobs.length) && !queue_has_room(service, error))
        return false;
    g_autofree char *text = stored_text(spec_to_json(spec));
    ModelOrder order = {.name = name, .dataset = spec->dataset, .spec = text, .trigger = TRIGGER_SPEC};
    bool changed;
    ModelRecord *record = COMMIT(service, store_put_model(service->store, &order, &changed, training, error));
    if (record && changed)
        queue_respecify(service, roster_update(service, record, NULL), *training);
    else if (record)
        roster_update(service, record, NULL);
    return record;
}

bool service_delete_model(Service *service, const char *name, GError **error)
{
    CHANGE(service);
    Model *model = roster_find(service, name, error);
    if (!model || !COMMIT(service, store_delete_model(service->store, name, error)))
        return false;
    line_drop_all(model);
    roster_remove(service, model);
    return true;
}

static bool was_trained_on(const VersionRecord *version, const ModelRecord *model)
{
    if (version->generation == model->generation && !version->provisional)
        return true;
    g_autoptr(Spec) spec = stored_spec_parse(model->spec, NULL);
    return spec && stored_version_follows(version, spec);
}

/* As the active version resolved it, or else the newest, if either was trained on it. */
static json_t *shown_spec(Store *store, const ModelRecord *model)
{
    json_auto_t *stated = stored_json(model->spec);
    const int64_t numbers[] = {model->active, model->last_number};
    for (size_t i = 0; model->active && i < G_N_ELEMENTS(numbers); i++) {
        g_autoptr(VersionRecord) version = store_version(store, model->name, numbers[i], NULL);
        json_t *resolved = version && was_trained_on(version, model) ? stored_resolved_spec(version) : NULL;
        if (resolved) {
            json_object_set(resolved, "retrain", json_object_get(stated, "retrain"));
            return resolved;
        }
    }
    return json_incref(stated);
}

static bool find_job(Service *service, const char *name, int64_t id, JobView **view, GError **error)
{
    if (id) {
        JobRecord *record = store_job(service->store, id, error);
        *view = record ? job_view_new(service, record) : NULL;
        return record;
    }
    JobFilter filter = {.model = name, .types = 1 << JOB_TRAIN, .limit = 1};
    g_autoptr(GPtrArray) newest = store_jobs(service->store, &filter, NULL, error);
    *view = newest && newest->len ? job_view_new(service, g_ptr_array_steal_index(newest, 0)) : NULL;
    return newest;
}

/* Needs the service's lock. */
static ModelView *view_model(Service *service, const char *name, int64_t job, GError **error)
{
    const Model *model = roster_find(service, name, error);
    JobView *job_view;
    if (!model || !find_job(service, name, job, &job_view, error))
        return NULL;
    const ModelRecord *record = model->record;
    int64_t now = g_get_real_time(), due = roster_due(service, model, now).time;
    ModelView *view = g_new(ModelView, 1);
    *view = (ModelView){.name = g_strdup(name),
                        .spec = shown_spec(service->store, record),
                        .active = record->active,
                        .provisional = record->active_provisional,
                        .pinned = record->pinned,
                        .created = record->created,
                        .updated = record->updated,
                        .next_training = due == TIME_LATEST ? 0 : MAX(due, now),
                        .job = job_view};
    return view;
}

/* NULL with no error if the job is missing while a change commits, which may be the model's deletion. */
static ModelView *view_model_at_once(Service *service, const char *name, int64_t job, GError **error)
{
    HOLD(&service->lock);
    if (!roster_find(service, name, error))
        return NULL;
    g_autoptr(ModelView) view = view_model(service, name, job, service->committing ? NULL : error);
    return view && (view->job || !service->committing) ? g_steal_pointer(&view) : NULL;
}

ModelView *service_model(Service *service, const char *name, int64_t job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    ModelView *view = view_model_at_once(service, name, job, &failure);
    if (!view && !failure) {
        CHANGE(service);
        return view_model(service, name, job, error);
    }
    if (!view)
        g_propagate_error(error, g_steal_pointer(&failure));
    return view;
}

void model_view_free(ModelView *view)
{
    if (!view)
        return;
    g_free(view->name);
    json_decref(view->spec);
    job_view_free(view->job);
    g_free(view);
}

GPtrArray *service_models(Service *service, const char *after, size_t limit, bool *more, GError **error)
{
    g_autoptr(GPtrArray) records = store_models(service->store, error);
    if (!records)
        return NULL;
    g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func((GDestroyNotify)model_view_free);
    size_t i = 0;
    for (; i < records->len && views->len < limit; i++) {
        const char *name = ((const ModelRecord *)records->pdata[i])->name;
        if (g_strcmp0(name, after) <= 0)
            continue;
        g_autoptr(GError) failure = NULL;
        ModelView *view = service_model(service, name, 0, &failure);
        if (view) {
            g_ptr_array_add(views, view);
        } else if (!g_error_matches(failure, FORECASTD_ERROR, ERROR_NOT_FOUND)) { /* deleted meanwhile */
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
    *more = i < records->len;
    return g_steal_pointer(&views);
}

static void version_view_free(void *data)
{
    VersionView *view = data;
    version_record_free(view->record);
    json_decref(view->spec);
    json_decref(view->report);
    g_free(view);
}

/* NULL with no error if storage has a version that is about to be swapped in. */
static GPtrArray *list_versions(Service *service, const char *name, GError **error)
{
    HOLD(&service->lock);
    const Model *model = roster_find(service, name, error);
    g_autoptr(GPtrArray) records = model ? store_versions(service->store, name, error) : NULL;
    if (!records)
        return NULL;
    if (service->committing && records->len &&
        ((VersionRecord *)records->pdata[0])->number > model->record->last_number)
        return NULL;
    g_ptr_array_set_free_func(records, NULL);
    GPtrArray *views = g_ptr_array_new_full(records->len, version_view_free);
    for (size_t i = 0; i < records->len; i++) {
        VersionRecord *record = records->pdata[i];
        VersionView view = {record, stored_resolved_spec(record), stored_json(record->report),
                            record->number == model->record->active};
        g_ptr_array_add(views, g_memdup2(&view, sizeof view));
    }
    return views;
}

GPtrArray *service_versions(Service *service, const char *name, GError **error)
{
    g_autoptr(GError) failure = NULL;
    GPtrArray *views;
    while (!(views = list_versions(service, name, &failure)) && !failure)
        change_await(service);
    if (!views)
        g_propagate_error(error, g_steal_pointer(&failure));
    return views;
}

bool service_pin_version(Service *service, const char *name, int64_t number, GError **error)
{
    CHANGE(service);
    if (!roster_find(service, name, error))
        return false;
    /* A version that does not load must not replace one that serves. */
    g_autoptr(Loaded) loaded = number ? registry_get(service->registry, name, number, NULL, error) : NULL;
    if (number && !loaded)
        return false;
    ModelRecord *record = COMMIT(service, store_pin_version(service->store, name, number, error));
    if (record)
        roster_update(service, record, loaded);
    return record;
}
