#include "service/ledger_pass.h"

#include <time.h>

#include "core/compose/outcome/predictions.h"
#include "service/lookup.h"
#include "service/stored.h"
#include "storage/select.h"

/* What the writer is reckoned to spend, in microseconds. */
#define COMMITS_COST 2000
#define ROW_COST 4
/* A ledger of no more entries than this is audited in every pass. */
#define FEW_ENTRIES 20000
#define MOST_RECENT_ENTRIES 20000

static int64_t thread_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

int64_t ledger_pass_cost(const LedgerPass *pass)
{
    return thread_time() - pass->started + COMMITS_COST + ROW_COST * (int64_t)pass->rows;
}

void ledger_pass_clear(LedgerPass *pass)
{
    g_clear_pointer(&pass->record, version_record_free);
    ledger_state_clear(&pass->state);
    g_clear_pointer(&pass->loaded, loaded_unref);
    g_clear_pointer(&pass->replayer, loaded_unref);
    g_clear_pointer(&pass->catalog, catalog_free);
    g_clear_pointer(&pass->attributes, snapshot_free);
    g_clear_pointer(&pass->sample, g_ptr_array_unref);
    g_clear_pointer(&pass->stored, g_array_unref);
    g_clear_pointer(&pass->actuals, forecast_free);
    g_clear_pointer(&pass->by_id, g_hash_table_unref);
    g_free(pass->items);
    g_free(pass->fields);
    g_free(pass->watched);
}

/* The part of a spec that decides what a step's actual is. */
static char *describe_basis(const VersionRecord *record)
{
    static const char *const keys[] = {"frequency", "aggregate", "label"};
    json_auto_t *spec = stored_resolved_spec(record);
    json_t *basis = json_pack("{ss}", "dataset", record->dataset);
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        if (json_object_get(spec, keys[k]))
            json_object_set(basis, keys[k], json_object_get(spec, keys[k]));
    return stored_text(basis);
}

static bool mark(LedgerPass *pass, GError **error)
{
    g_autofree LedgerSeries *series = g_new(LedgerSeries, pass->watched_count);
    for (size_t w = 0; w < pass->watched_count; w++)
        series[w] = pass->watched[w].stored;
    if (!store_ledger_mark(pass->service->store, pass->model_id, &pass->state, series, pass->watched_count,
                           error))
        return false;
    for (size_t w = 0; w < pass->watched_count; w++)
        pass->watched[w].stored = series[w];
    return true;
}

static bool adopt_basis(LedgerPass *pass, GError **error)
{
    g_autofree char *basis = describe_basis(pass->record);
    if (g_strcmp0(basis, pass->state.basis) == 0)
        return true;
    ledger_state_clear(&pass->state);
    pass->state =
        (LedgerState){.basis = g_steal_pointer(&basis), .newest = TIME_EARLIEST, .oldest = TIME_LATEST};
    return mark(pass, error);
}

static bool index_watched(LedgerPass *pass, GError **error)
{
    bool any_new = false;
    for (size_t w = 0; w < pass->watched_count; w++)
        any_new |= !pass->watched[w].stored.id;
    if (any_new && !mark(pass, error))
        return false;
    pass->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t w = 0; w < pass->watched_count; w++)
        g_hash_table_insert(pass->by_id, &pass->watched[w].stored.id, &pass->watched[w]);
    return true;
}

/* Gives the entries the actuals that have come, changed or gone. */
static bool settle(LedgerPass *pass, GError **error)
{
    g_autoptr(GArray) steps = store_ledger_actuals(pass->service->store, pass->model_id, pass->from, error);
    if (!steps)
        return false;
    LedgerActual *changes = (LedgerActual *)steps->data;
    size_t count = 0;
    for (size_t s = 0; s < steps->len; s++) {
        LedgerActual step = changes[s];
        const Watched *watched = g_hash_table_lookup(pass->by_id, &step.series);
        double actual = watched ? watched_actual(watched, step.time) : step.actual;
        if (actual != step.actual && !(isnan(actual) && isnan(step.actual)))
            changes[count++] = (LedgerActual){step.series, step.time, actual};
    }
    pass->rows += count;
    return store_ledger_settle(pass->service->store, pass->model_id, changes, count, error);
}

typedef struct {
    const LedgerPass *pass;
    GArray *entries; /* of LedgerEntry, without their names */
} News;

static bool collect_news(const LedgerEntry *entry, void *context)
{
    News *news = context;
    const Watched *watched = g_hash_table_lookup(news->pass->by_id, &entry->series);
    if (watched && entry->time > watched->stored.seen) {
        LedgerEntry copy = *entry;
        copy.item = copy.field = NULL;
        g_array_append_val(news->entries, copy);
    }
    return true;
}

/* Acts on the entries of the steps that have come since the last pass. */
static bool take_news(LedgerPass *pass, GError **error)
{
    Filter filter = {.from = TIME_LATEST, .to = TIME_LATEST};
    for (const Watched *watched = pass->watched; watched < pass->watched + pass->watched_count; watched++)
        if (watched_origin(watched) > watched->stored.seen)
            filter.from = MIN(filter.from, MAX(watched->stored.seen + 1, pass->from));
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(LedgerEntry));
    if (!store_ledger_scan(pass->service->store, pass->model_id, &filter, collect_news,
                           &(News){pass, entries}, error))
        return false;
    const LedgerEntry *news = (const LedgerEntry *)entries->data;
    double band = ledger_band_score(ANOMALY_LEVEL);
    for (size_t e = 0; e < entries->len; e++) {
        if (e > 0 && news[e].time == news[e - 1].time && news[e].series == news[e - 1].series)
            continue;
        pass->figures.actuals++;
        pass->figures.anomalies += ledger_judge(&news[e], band).severity > 1;
    }
    return adaptation_review(pass->service, pass->figures.model, pass->loaded, news, entries->len, error);
}

/* A retraining may have seen the new points already, and could not honestly forecast them. */
static Loaded *load_replayer(const LedgerPass *pass, int64_t revision)
{
    Loaded *loaded =
        pass->state.version && pass->state.revision != revision
            ? registry_get(pass->service->registry, pass->figures.model, pass->state.version, NULL, NULL)
            : NULL;
    return loaded ? loaded : loaded_ref(pass->loaded);
}

static bool score_and_record(LedgerPass *pass, GError **error)
{
    pass->stored = store_ledger_series(pass->service->store, pass->model_id, error);
    if (!pass->stored || !ledger_read_actuals(pass, error) ||
        ((pass->audits || pass->redefined) && !ledger_forget_series(pass, error)))
        return false;
    if (!pass->watched_count)
        return true;
    if (!index_watched(pass, error) || !ledger_replay(pass, error) || !settle(pass, error) ||
        !take_news(pass, error) || !ledger_record(pass, error))
        return false;
    for (Watched *watched = pass->watched; watched < pass->watched + pass->watched_count; watched++) {
        watched->stored.seen = watched_origin(watched);
        watched->stored.recorded = watched->recorded;
    }
    return true;
}

/* Of an outcome or an irregular model, only the age of the data is followed. */
static bool follow_data(LedgerPass *pass, GError **error)
{
    if (version_label(pass->loaded->version)) {
        pass->state.newest = store_newest(pass->service->store, pass->record->dataset, NULL);
        return true;
    }
    pass->frame = version_frame(pass->loaded->version);
    pass->state.step_seconds = grid_step_length(&pass->frame.steps) / G_USEC_PER_SEC;
    return ledger_survey(pass, error) && (pass->frame.irregular || score_and_record(pass, error));
}

/* The version that answers requests, which is not the active one if that is damaged. */
static bool load_serving(LedgerPass *pass, GError **error)
{
    const char *model = pass->figures.model;
    pass->loaded = registry_peek(pass->service->registry, model, VERSION_ACTIVE);
    if (!pass->loaded)
        pass->loaded = service_load_version(pass->service, model, VERSION_ACTIVE, error);
    if (!pass->loaded || pass->loaded->number == pass->record->number)
        return pass->loaded;
    version_record_free(pass->record);
    pass->record = store_version(pass->service->store, model, pass->loaded->number, error);
    return pass->record;
}

static bool catch_up(LedgerPass *pass, int64_t revision, GError **error)
{
    if (!load_serving(pass, error) || !adopt_basis(pass, error))
        return false;
    pass->replayer = load_replayer(pass, revision);
    g_clear_pointer(&pass->state.note, g_free);
    if (!follow_data(pass, error))
        return false;
    pass->state.version = pass->active;
    pass->state.revision = revision;
    return mark(pass, error) && store_ledger_state(pass->service->store, pass->model_id, &pass->state, error);
}

typedef struct {
    LedgerTally tally;
    size_t steps;
    int64_t time;
} Recent;

static bool add_recent(const LedgerEntry *entry, void *context)
{
    Recent *recent = context;
    if (!recent->steps || entry->time != recent->time) {
        if (recent->steps++ == LEDGER_RECENT_STEPS || recent->tally.scores.count >= MOST_RECENT_ENTRIES)
            return false;
        recent->time = entry->time;
    }
    ledger_tally_add(&recent->tally, entry);
    return true;
}

static bool sum_up(LedgerPass *pass, bool has_clock, GError **error)
{
    Recent recent = {0};
    if (!store_ledger_scan(pass->service->store, pass->model_id, &FILTER_ALL, add_recent, &recent, error))
        return false;
    json_auto_t *report = stored_json(pass->record->report);
    const LedgerState *state = &pass->state;
    LedgerFigures *figures = &pass->figures;
    figures->version = (double)pass->active;
    figures->version_created = (double)pass->record->created;
    figures->newest = has_clock && state->newest != TIME_EARLIEST ? (double)state->newest : NAN;
    figures->step_seconds = has_clock && state->step_seconds > 0 ? state->step_seconds : NAN;
    figures->bytes = (double)state->bytes;
    figures->recent = ledger_tally_scores(&recent.tally);
    figures->recent_points = recent.tally.scores.count;
    figures->promised = ledger_promised_scores(report);
    Adaptation adaptation = service_adaptation(pass->service, figures->model);
    figures->drifting = adaptation.drifting;
    figures->error_ratio = adaptation.error_ratio;
    figures->widening = widening_factor(adaptation.widening, 1);
    return true;
}

bool ledger_pass_run(LedgerPass *pass, GError **error)
{
    Store *store = pass->service->store;
    pass->started = thread_time();
    pass->record = store_version(store, pass->figures.model, pass->active, error);
    if (!pass->record || !store_ledger_state(store, pass->model_id, &pass->state, error))
        return false;
    /* Taken before any data is read, so that a post during the pass calls for another. */
    DatasetState dataset = {0};
    store_dataset_state(store, pass->record->dataset, &dataset);
    bool is_small = pass->state.entries <= FEW_ENTRIES;
    bool is_due = pass->state.version != pass->active || pass->state.revision != (int64_t)dataset.revision ||
                  (pass->audits && !is_small);
    pass->audits |= is_small;
    return (!is_due || catch_up(pass, (int64_t)dataset.revision, error)) &&
           sum_up(pass, !dataset.timeline.counts_steps, error);
}
