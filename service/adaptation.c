#include "service/adaptation.h"

#include "core/compose/actuals.h"
#include "service/roster.h"
#include "storage/select.h"
#include "storage/vigils.h"

static Adaptation gist_of(int64_t version_id, const VigilRecord *record)
{
    const Vigil *vigil = &record->vigil;
    return (Adaptation){version_id, vigil_is_drifting(vigil), vigil_error_ratio(vigil), record->called,
                        live_coverage_widening(&vigil->coverage)};
}

Adaptation adaptation_recall(Store *store, int64_t version_id)
{
    VigilRecord record = {0};
    g_autoptr(GError) error = NULL;
    if (version_id && !store_vigil(store, version_id, &record, &error))
        g_warning("cannot read a version's live errors: %s", error->message);
    return gist_of(version_id, &record);
}

Adaptation service_adaptation(Service *service, const char *model)
{
    HOLD(&service->lock);
    const Model *found = roster_find(service, model, NULL);
    return found ? found->adaptation : (Adaptation){0};
}

static void publish(Service *service, const char *name, Adaptation adaptation)
{
    HOLD(&service->lock);
    Model *model = roster_find(service, name, NULL);
    if (!model || model->adaptation.version_id != adaptation.version_id)
        return;
    if (adaptation.drifting && !model->adaptation.drifting)
        g_message("model %s has drifted: its error is %.1f times the expected one", name,
                  adaptation.error_ratio);
    model->adaptation = adaptation;
    if (adaptation.called)
        alarm_ring(&service->alarm);
}

/* Returns whether any entry was of its versions. */
static bool learn(VigilRecord *record, const Loaded *active, const LedgerEntry *entries, size_t count)
{
    g_autofree BandOutcome *outcomes = g_new(BandOutcome, count);
    json_auto_t *report = version_report(active->version);
    double promised = ledger_promised_scores(report).mase;
    size_t own = 0;
    for (size_t e = 0; e < count; e++) {
        const LedgerEntry *entry = &entries[e];
        if (record->first <= entry->version && entry->version <= active->number)
            outcomes[own++] = (BandOutcome){entry->time,
                                            entry->lead,
                                            entry->actual,
                                            entry->forecast.knots[MARGINAL_MEDIAN],
                                            entry->own_low,
                                            entry->own_high,
                                            promised * entry->scale};
    }
    if (vigil_observe(&record->vigil, outcomes, own))
        record->called = g_get_real_time();
    else if (!vigil_is_unsettled(&record->vigil))
        record->called = 0;
    return own > 0;
}

/* The errors of the versions that it undoes are most likely the reason for a rollback. Those of points that
 * have been deleted would tell the origins before them of their future. Returns whether it forgot. */
static bool forget_the_undone(VigilRecord *record, int64_t active, int64_t newest)
{
    bool rolled_back = active < record->last;
    bool deleted = record->vigil.longest_lead && newest < MIN(record->seen, record->vigil.newest);
    if (rolled_back || deleted)
        *record = (VigilRecord){.first = rolled_back ? active : record->first};
    record->last = active;
    record->seen = newest;
    return rolled_back || deleted;
}

bool adaptation_review(Service *service, const char *model, const Loaded *active, const LedgerEntry *entries,
                       size_t count, GError **error)
{
    VigilRecord record;
    if (!store_vigil(service->store, active->id, &record, error))
        return false;
    ForecastFrame frame = version_frame(active->version);
    VigilData data = {active->dataset, forecast_targets(active->version), &frame.steps};
    bool forgot =
        forget_the_undone(&record, active->number, store_newest(service->store, data.dataset, data.fields));
    bool widened = false;
    if ((learn(&record, active, entries, count) || forgot) &&
        !store_put_vigil(service->store, active->id, &record, &data, &widened, error))
        return false;
    *service_widenings(service, active) += widened;
    publish(service, model, gist_of(active->id, &record));
    return true;
}

_Atomic int64_t *service_widenings(Service *service, const Loaded *loaded)
{
    return &service->widenings[g_str_hash(loaded->dataset) % WIDENING_SERIALS];
}
