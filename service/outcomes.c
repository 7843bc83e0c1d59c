#include "service/outcomes.h"

#include "service/lookup.h"

bool service_has_label(Service *service, const char *model, int64_t version, bool *has_label, GError **error)
{
    g_autoptr(Loaded) loaded = service_load_version(service, model, version, error);
    *has_label = loaded && version_label(loaded->version);
    return loaded != NULL;
}

static Loaded *find_labelled(Service *service, const char *model, int64_t version, GError **error)
{
    g_autoptr(Loaded) loaded = service_load_version(service, model, version, error);
    if (loaded && !version_label(loaded->version))
        return FAIL_NULL(
            error, ERROR_UNPROCESSABLE,
            "model %s forecasts series, and has no label to predict; use GET /v1/models/%s/forecast", model,
            model);
    return g_steal_pointer(&loaded);
}

bool service_predict(Service *service, const char *model, int64_t version, const OutcomeQuery *query,
                     ServedPredictions *served, GError **error)
{
    g_autoptr(Loaded) loaded = find_labelled(service, model, version, error);
    if (!loaded)
        return false;
    served->version = version_ref(loaded->version);
    served->number = loaded->number;
    ItemQuery items = query->items;
    items.scope = version_where(loaded->version);
    items.lacking = query->labelled_too ? NULL : version_label(loaded->version);
    if (!item_page_read(&served->page, service->store, loaded->dataset, &items, error))
        return false;
    PredictionQuery asked = {(const char *const *)served->page.items, query->levels, query->level_count};
    served->predictions = predictions_compute(loaded->version, served->page.snapshot, &asked, error);
    return served->predictions != NULL;
}

void served_predictions_clear(ServedPredictions *served)
{
    predictions_free(served->predictions);
    item_page_clear(&served->page);
    version_unref(served->version);
}

json_t *service_explain_outcomes(Service *service, const char *model, int64_t version,
                                 const char *const *items, size_t top, GError **error)
{
    static const char *const none[] = {NULL};
    g_autoptr(Loaded) loaded = find_labelled(service, model, version, error);
    if (!loaded)
        return NULL;
    ItemQuery query = {items ? items : none, .limit = MOST_EXPLAINED_ITEMS,
                       .scope = version_where(loaded->version)};
    g_auto(ItemPage) page = {0};
    if (!item_page_read(&page, service->store, loaded->dataset, &query, error))
        return NULL;
    if (page.more)
        return FAIL_NULL(error, ERROR_INVALID, "at most %d items can be explained at once",
                         MOST_EXPLAINED_ITEMS);
    json_t *explanation =
        predictions_explain(loaded->version, page.snapshot, (const char *const *)page.items, top, error);
    if (!explanation)
        return NULL;
    json_t *reply = json_pack("{ss sI}", "model", model, "version", (json_int_t)loaded->number);
    json_object_update_new(reply, explanation);
    return reply;
}
