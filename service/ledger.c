#include "service/ledger.h"

#include "core/base/text_hash.h"
#include "service/ledger_pass.h"

#define DEBOUNCE (100 * G_TIME_SPAN_MILLISECOND)
#define RETRY (10 * G_TIME_SPAN_SECOND)
/* Rests, as multiples of what a pass cost: one model gets a tenth of a core at most, and all a quarter. */
#define MODEL_REST 9
#define THREAD_REST 3
/* The same for a look at all of a large ledger's actuals. */
#define AUDIT_REST 100
#define LEAST_AUDIT_REST G_TIME_SPAN_MINUTE
#define LONGEST_SLEEP G_TIME_SPAN_HOUR

/* One model. Only the thread changes it, under the lock. Times are monotonic. */
typedef struct {
    int64_t id, active, active_id;
    uint64_t round; /* the last in which the model existed */
    char *dataset;
    int64_t kept_version, kept_revision;
    int64_t rested, audit_at;
    bool owes_audit, failing;
    bool survived; /* a pass, since the start */
    LedgerFigures figures;
} Kept;

struct Ledger {
    Service *service;
    Alarm alarm;
    pthread_t thread;
    bool running;
    atomic_bool stopping;
    uint64_t round;
    pthread_mutex_t lock; /* taken after the service's; never held during I/O */
    GHashTable *models;   /* name to Kept */
};

static void kept_free(void *data)
{
    Kept *kept = data;
    g_free(kept->dataset);
    g_free(kept->figures.model);
    g_free(kept);
}

static Kept *kept_new(const ModelRecord *record)
{
    Kept *kept = g_new0(Kept, 1);
    LedgerScores none = {NAN, NAN, NAN, NAN, NAN};
    kept->id = record->id;
    kept->audit_at = g_get_monotonic_time() + LEAST_AUDIT_REST;
    kept->figures = (LedgerFigures){
        g_strdup(record->name), NAN, NAN, NAN, NAN, NAN, NAN, none, none, NAN, 0, 0, NAN, NAN, NAN};
    return kept;
}

static gboolean is_gone(G_GNUC_UNUSED void *name, void *kept, void *ledger)
{
    return ((Kept *)kept)->round != ((Ledger *)ledger)->round;
}

/* Returns the cap on bytes. */
static size_t follow_roster(Ledger *ledger)
{
    HOLD(&ledger->service->lock);
    pthread_mutex_lock(&ledger->lock);
    ledger->round++;
    GHashTableIter models;
    g_hash_table_iter_init(&models, ledger->service->models);
    for (void *model; g_hash_table_iter_next(&models, NULL, &model);) {
        const ModelRecord *record = ((Model *)model)->record;
        Kept *kept = g_hash_table_lookup(ledger->models, record->name);
        if (!kept || kept->id != record->id) {
            kept = kept_new(record);
            g_hash_table_replace(ledger->models, kept->figures.model, kept);
        }
        kept->round = ledger->round;
        kept->active = record->active;
        kept->active_id = record->active_id;
        kept->figures.training_failures = (double)record->schedule.failures;
    }
    g_hash_table_foreach_remove(ledger->models, is_gone, ledger);
    pthread_mutex_unlock(&ledger->lock);
    return ledger->service->settings.ledger_bytes;
}

static bool is_current(const Ledger *ledger, const Kept *kept, int64_t version)
{
    DatasetState state = {0};
    if (kept->dataset)
        store_dataset_state(ledger->service->store, kept->dataset, &state);
    return kept->kept_version == version && kept->kept_revision == (int64_t)state.revision;
}

static int64_t due_time(const Ledger *ledger, const Kept *kept)
{
    if (kept->active && !is_current(ledger, kept, kept->active))
        return kept->rested;
    return kept->owes_audit ? MAX(kept->audit_at, kept->rested) : TIME_LATEST;
}

static void take_result(Ledger *ledger, Kept *kept, LedgerPass *pass)
{
    HOLD(&ledger->lock);
    g_free(kept->dataset);
    kept->dataset = g_strdup(pass->record->dataset);
    kept->kept_version = pass->state.version;
    kept->kept_revision = pass->state.revision;
    kept->owes_audit = !pass->audits;
    kept->figures = pass->figures;
}

/* A pass that kills the daemon is still due at the next start, so only the first ones need be counted. */
static bool run_pass(Kept *kept, LedgerPass *pass, GError **error)
{
    g_auto(Attempt) attempt = {0};
    if (!kept->survived &&
        !attempt_begin(&attempt, pass->service->attempts, "ledger", kept->active_id, error))
        return false;
    kept->survived = true;
    return ledger_pass_run(pass, error);
}

/* Returns what it cost. */
static int64_t keep(Ledger *ledger, Kept *kept, size_t most_bytes, bool *trimmed)
{
    bool audits = g_get_monotonic_time() >= kept->audit_at;
    g_auto(LedgerPass) pass = {ledger->service,   kept->id,         kept->active,
                               &ledger->stopping, .audits = audits, .figures = kept->figures};
    g_autoptr(GError) error = NULL;
    bool ok = run_pass(kept, &pass, &error) &&
              store_ledger_trim(ledger->service->store, most_bytes, trimmed, &error);
    int64_t cost = kept->survived ? ledger_pass_cost(&pass) : 0, now = g_get_monotonic_time();
    bool overtaken = g_error_matches(error, FORECASTD_ERROR, ERROR_NOT_FOUND) ||
                     g_error_matches(error, FORECASTD_ERROR, ERROR_CANCELLED);
    if (ok)
        take_result(ledger, kept, &pass);
    else if (!overtaken && !kept->failing)
        g_warning("cannot keep the ledger of model %s: %s", kept->figures.model, error->message);
    kept->rested = now + MAX(MODEL_REST * cost, ok || (overtaken && !kept->failing) ? 0 : RETRY);
    kept->failing = !ok;
    if (audits)
        kept->audit_at = now + MAX(AUDIT_REST * cost, LEAST_AUDIT_REST);
    return cost;
}

static void weigh_again(Ledger *ledger, Kept *kept)
{
    g_auto(LedgerState) state = {0};
    if (!store_ledger_state(ledger->service->store, kept->id, &state, NULL))
        return;
    HOLD(&ledger->lock);
    kept->figures.bytes = (double)state.bytes;
}

/* Returns how long to sleep at most. */
static int64_t keep_all(Ledger *ledger)
{
    size_t most_bytes = follow_roster(ledger);
    g_autoptr(GList) all = g_hash_table_get_values(ledger->models);
    int64_t next = TIME_LATEST;
    bool trimmed = false;
    for (const GList *link = all; link && !ledger->stopping; link = link->next) {
        Kept *kept = link->data;
        if (due_time(ledger, kept) <= g_get_monotonic_time()) {
            alarm_sleep(&ledger->alarm, THREAD_REST * keep(ledger, kept, most_bytes, &trimmed), 0);
            next = 0; /* that sleep may have used up a ring */
        }
        next = MIN(next, due_time(ledger, kept));
    }
    for (const GList *link = all; link && trimmed; link = link->next)
        weigh_again(ledger, link->data);
    return MIN(next - g_get_monotonic_time(), LONGEST_SLEEP);
}

static void *keep_ledgers(void *data)
{
    Ledger *ledger = data;
    workers_lower_priority();
    /* The second sleep lets the rest of a burst of posts arrive. */
    for (int64_t most = 0; alarm_sleep(&ledger->alarm, 0, most) && alarm_sleep(&ledger->alarm, DEBOUNCE, 0);)
        most = keep_all(ledger);
    return NULL;
}

Ledger *ledger_new(Service *service)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){.service = service,
                       .alarm = ALARM_INIT,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .models = g_hash_table_new_full(string_hash, g_str_equal, NULL, kept_free)};
    return ledger;
}

bool ledger_start(Ledger *ledger, GError **error)
{
    int code = pthread_create(&ledger->thread, NULL, keep_ledgers, ledger);
    if (code != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start the ledger's thread: %s", g_strerror(code));
    pthread_setname_np(ledger->thread, "ledger");
    ledger->running = true;
    return true;
}

void ledger_stop(Ledger *ledger)
{
    if (!ledger->running)
        return;
    ledger->running = false;
    ledger->stopping = true;
    alarm_close(&ledger->alarm);
    pthread_join(ledger->thread, NULL);
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->models);
    g_free(ledger);
}

void ledger_ring(Ledger *ledger)
{
    alarm_ring(&ledger->alarm);
}

bool ledger_is_current(Ledger *ledger, const char *model, int64_t model_id, int64_t version)
{
    HOLD(&ledger->lock);
    const Kept *kept = g_hash_table_lookup(ledger->models, model);
    return kept && kept->id == model_id && is_current(ledger, kept, version);
}

static void clear_figures(void *figures)
{
    g_free(((LedgerFigures *)figures)->model);
}

static int compare_figures(const void *a, const void *b)
{
    return strcmp(((const LedgerFigures *)a)->model, ((const LedgerFigures *)b)->model);
}

GArray *service_ledger_figures(Service *service)
{
    GArray *all = g_array_new(false, false, sizeof(LedgerFigures));
    g_array_set_clear_func(all, clear_figures);
    HOLD(&service->ledger->lock);
    GHashTableIter models;
    g_hash_table_iter_init(&models, service->ledger->models);
    for (void *kept; g_hash_table_iter_next(&models, NULL, &kept);) {
        LedgerFigures figures = ((Kept *)kept)->figures;
        figures.model = g_strdup(figures.model);
        g_array_append_val(all, figures);
    }
    g_array_sort(all, compare_figures);
    return all;
}
