#include "service/accuracy.h"

#include "core/compose/actuals.h"
#include "core/compose/outcome/predictions.h"
#include "service/lookup.h"
#include "service/roster.h"

static bool identify(Service *service, const char *name, LedgerView *view, GError **error)
{
    HOLD(&service->lock);
    const Model *model = roster_find(service, name, error);
    if (!model)
        return false;
    view->model_id = model->record->id;
    view->version = model->record->active;
    return true;
}

bool service_view_ledger(Service *service, const char *model, LedgerView *view, GError **error)
{
    g_autoptr(Loaded) loaded = service_load_version(service, model, VERSION_ACTIVE, error);
    if (!loaded || !identify(service, model, view, error))
        return false;
    if (version_label(loaded->version))
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "model %s predicts an attribute, and only forecasts of series are scored as actuals arrive; "
            "its versions' reports have its scores",
            model);
    if (version_frame(loaded->version).irregular)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "model %s has no ledger: its points come at irregular times, so no forecast is made for them "
            "beforehand; state a frequency, or POST to its /backtest",
            model);
    DatasetState dataset = {0};
    store_dataset_state(service->store, loaded->dataset, &dataset);
    json_auto_t *report = version_report(loaded->version);
    view->timeline = dataset.timeline;
    view->promised = ledger_promised_scores(report);
    view->up_to_date = ledger_is_current(service->ledger, model, view->model_id, view->version);
    return store_ledger_state(service->store, view->model_id, &view->state, error);
}

static bool has_item(const GArray *series, const char *item)
{
    for (size_t s = 0; s < series->len; s++)
        if (strcmp(g_array_index(series, LedgerSeries, s).item, item) == 0)
            return true;
    return false;
}

bool service_note_sample(Service *service, LedgerView *view, const char *const *items, GError **error)
{
    const LedgerState *state = &view->state;
    if (state->watched >= state->series)
        return true;
    g_autoptr(GArray) series = store_ledger_series(service->store, view->model_id, error);
    if (!series)
        return false;
    const char *const *item = items;
    while (item && *item && has_item(series, *item))
        item++;
    if (item && !*item)
        return true;
    g_autofree char *quoted = item ? g_utf8_make_valid(*item, -1) : NULL;
    g_autofree char *lacking =
        item ? g_strdup_printf(", and item %s is not among them", quoted) : g_strdup("");
    view->sample_note = g_strdup_printf(
        "only %zu of the model's %zu series are watched%s; to watch more, split the model with where",
        state->watched, state->series, lacking);
    return true;
}

void ledger_view_clear(LedgerView *view)
{
    g_free(view->sample_note);
    ledger_state_clear(&view->state);
}

/* `parts` descend while they are gathered, as the scan's times do, so the search from the end is short. */
static void add_to_part(GArray *parts, int64_t key, const LedgerTally *tally)
{
    size_t place = parts->len;
    while (place > 0 && g_array_index(parts, AccuracyPart, place - 1).key <= key)
        place--;
    if (place == parts->len || g_array_index(parts, AccuracyPart, place).key != key)
        g_array_insert_vals(parts, place, &(AccuracyPart){.key = key}, 1);
    ledger_tally_merge(&g_array_index(parts, AccuracyPart, place).tally, tally);
}

typedef struct {
    const AccuracyQuery *query;
    Accuracy *accuracy;
} Gathering;

static bool gather(const LedgerEntry *entry, void *context)
{
    const Gathering *gathering = context;
    const AccuracyQuery *query = gathering->query;
    if ((query->version && entry->version != (int64_t)query->version) ||
        (query->lead && entry->lead != query->lead) || (entry->replayed && !query->takes_replayed))
        return true;
    LedgerTally tally = {0};
    ledger_tally_add(&tally, entry);
    add_to_part(gathering->accuracy->by_time, entry->time, &tally);
    add_to_part(gathering->accuracy->by_lead, (int64_t)entry->lead, &tally);
    add_to_part(gathering->accuracy->by_version, entry->version, &tally);
    return true;
}

static int compare_parts(const void *left, const void *right)
{
    const AccuracyPart *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

bool service_accuracy(Service *service, const LedgerView *view, const AccuracyQuery *query,
                      Accuracy *accuracy, GError **error)
{
    GArray **lists[] = {&accuracy->by_time, &accuracy->by_lead, &accuracy->by_version};
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        *lists[k] = g_array_new(false, false, sizeof(AccuracyPart));
    if (!store_ledger_scan(service->store, view->model_id, &query->filter, gather,
                           &(Gathering){query, accuracy}, error))
        return false;
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        g_array_sort(*lists[k], compare_parts);
    return true;
}

void accuracy_clear(Accuracy *accuracy)
{
    g_clear_pointer(&accuracy->by_time, g_array_unref);
    g_clear_pointer(&accuracy->by_lead, g_array_unref);
    g_clear_pointer(&accuracy->by_version, g_array_unref);
}
