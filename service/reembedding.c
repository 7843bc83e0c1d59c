#include "service/reembedding.h"

#include "core/compose/version_embedder.h"
#include "service/roster.h"
#include "service/stored.h"

#define LONGEST_HOLD (10 * G_TIME_SPAN_MINUTE)

bool reembedding_holds(const Job *job)
{
    Service *service = job->service;
    if (!store_embedding_state(service->store, job->model->record->dataset).waiting ||
        embedder_is_down(service->embedder) || g_get_monotonic_time() - job->queued > LONGEST_HOLD)
        return false;
    g_autoptr(Spec) spec = stored_spec_parse(job->spec, NULL);
    return spec && spec->task == SPEC_FORECAST && spec->documents && (spec->kind->uses & USES_DOCUMENTS);
}

static bool is_outdated(Store *store, const Loaded *loaded)
{
    EmbeddingState state = store_embedding_state(store, loaded->dataset);
    return !version_takes_embeddings(loaded->version, state.embedder, state.width) ||
           version_missed_documents(loaded->version);
}

/* Whether there is something to look at that has not been looked at. Needs the service's lock. */
static bool take_turn(Store *store, Model *model)
{
    const ModelRecord *record = model->record;
    EmbeddingState state = store_embedding_state(store, record->dataset);
    if (!record->active || record->pinned || model->given_up || !state.embedded || state.waiting ||
        model_training(model))
        return false;
    bool is_news = model->vetted.active != record->active || model->vetted.width != state.width ||
                   g_strcmp0(model->vetted.embedder, state.embedder) != 0;
    model->vetted = (Vetted){record->active, state.embedder, state.width};
    return is_news;
}

static GPtrArray *models_to_vet(Service *service)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    HOLD(&service->lock);
    GHashTableIter models;
    g_hash_table_iter_init(&models, service->models);
    for (void *name, *model; g_hash_table_iter_next(&models, &name, &model);)
        if (take_turn(service->store, model))
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

/* Leaves a damaged version for a forecast to find, by loading the active one by its number. */
static Loaded *load_without_stand_in(Service *service, const char *name)
{
    g_autoptr(ModelRecord) record = store_model(service->store, name, NULL);
    return record && record->active ? registry_get(service->registry, name, record->active, NULL, NULL)
                                    : NULL;
}

void reembedding_retrain(Service *service)
{
    g_autoptr(GPtrArray) names = models_to_vet(service);
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autoptr(Loaded) loaded = load_without_stand_in(service, name);
        g_autoptr(GError) error = NULL;
        if (loaded && is_outdated(service->store, loaded) &&
            !service_train(service, name, TRIGGER_EMBEDDINGS, &error))
            g_warning("cannot queue the training of model %s: %s", name, error->message);
    }
}
