/* Which series a pass watches, and what came true of them. */
#include <stdlib.h>

#include "core/base/text_hash.h"
#include "service/catalogs.h"
#include "service/ledger_pass.h"
#include "storage/select.h"

/* The sample's size: so many series at most, and so many steps forecast between them. */
#define MOST_SERIES 1000
#define MOST_STEPS 100000
/* A correction this many steps back is seen at once; an older one at the next audit. */
#define RECHECKED_STEPS 64
#define MOST_ACTUALS 4000000

static void name_sample(LedgerPass *pass)
{
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    g_autoptr(GHashTable) fields = g_hash_table_new(string_hash, g_str_equal);
    for (size_t s = 0; s < pass->sample->len; s++) {
        const CatalogEntry *entry = pass->sample->pdata[s];
        g_hash_table_add(items, entry->item);
        g_hash_table_add(fields, entry->field);
    }
    pass->items = string_keys_in_order(items);
    pass->fields = string_keys_in_order(fields);
}

bool ledger_survey(LedgerPass *pass, GError **error)
{
    Store *store = pass->service->store;
    const Version *version = pass->loaded->version;
    const Where *where = version_where(version);
    const char *dataset = pass->record->dataset;
    if (where->count && !(pass->attributes = service_read_attributes(store, dataset, NULL, error)))
        return false;
    if (!(pass->catalog = service_admitted_catalog(store, dataset, where, pass->attributes, error)))
        return false;
    pass->state.newest = catalog_newest(pass->catalog, forecast_targets(version));
    size_t most = CLAMP(MOST_STEPS / pass->frame.horizon, 1, MOST_SERIES);
    pass->sample = actuals_sample(version, pass->catalog, most, &pass->state.series);
    if (pass->sample->len < pass->state.series)
        name_sample(pass);
    return true;
}

ForecastQuery ledger_query(const LedgerPass *pass)
{
    return (ForecastQuery){.items = pass->items,
                           .fields = pass->fields,
                           .attributes = pass->attributes,
                           .now = g_get_real_time(),
                           .above = NAN,
                           .below = NAN,
                           .limit = FORECAST_PAGE};
}

/* Watched begins with a LedgerSeries, so this orders both. */
static int compare_series(const void *left, const void *right)
{
    const LedgerSeries *a = left, *b = right;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

static void *find(const void *list, size_t count, size_t size, const char *item, const char *field)
{
    LedgerSeries key = {.item = (char *)item, .field = (char *)field};
    return count ? bsearch(&key, list, count, size, compare_series) : NULL;
}

Watched *ledger_find_watched(const LedgerPass *pass, const char *item, const char *field)
{
    return find(pass->watched, pass->watched_count, sizeof(Watched), item, field);
}

static const LedgerSeries *find_stored(const LedgerPass *pass, const char *item, const char *field)
{
    return find(pass->stored->data, pass->stored->len, sizeof(LedgerSeries), item, field);
}

double watched_actual(const Watched *watched, int64_t time)
{
    const ForecastEntry *actuals = watched->actuals;
    size_t count = times_count_until(actuals->history_times, actuals->history_count, time);
    return count && actuals->history_times[count - 1] == time ? actuals->history_values[count - 1] : NAN;
}

/* Sets `from`, and returns how many steps of history reach back to it. */
static size_t plan_history(LedgerPass *pass)
{
    const Grid *steps = &pass->frame.steps;
    int64_t newest = grid_index(steps, pass->state.newest), first = newest - RECHECKED_STEPS;
    int64_t trained = MAX(grid_index(steps, version_frame(pass->replayer->version).trained) - 1,
                          newest - LEDGER_REPLAYED_ORIGINS - 1);
    for (size_t s = 0; s < pass->sample->len; s++) {
        const CatalogEntry *entry = pass->sample->pdata[s];
        const LedgerSeries *stored = find_stored(pass, entry->item, entry->field);
        int64_t seen = stored && stored->seen != TIME_EARLIEST ? grid_index(steps, stored->seen) : trained;
        if (grid_index(steps, entry->last) != seen)
            first = MIN(first, seen);
    }
    if (pass->audits && pass->state.oldest != TIME_LATEST)
        first = MIN(first, grid_index(steps, pass->state.oldest));
    /* Two more, since a series' own labels may lie to either side of the shared ones. */
    int64_t most = MIN(MOST_ACTUALS / pass->sample->len, FORECAST_MAX_HISTORY) - 2;
    first = MAX(first, newest - most);
    pass->from = grid_cell_start(steps, first);
    return (size_t)(newest - first + 2);
}

static void watch(LedgerPass *pass)
{
    g_autoptr(GHashTable) sample = g_hash_table_new(NULL, NULL);
    for (size_t s = 0; s < pass->sample->len; s++)
        g_hash_table_add(sample, pass->sample->pdata[s]);
    pass->watched = g_new0(Watched, pass->actuals->count);
    for (size_t e = 0; e < pass->actuals->count; e++) {
        const ForecastEntry *entry = &pass->actuals->entries[e];
        if (!entry->history_count ||
            !g_hash_table_contains(sample, catalog_find(pass->catalog, entry->item, entry->field)))
            continue;
        const LedgerSeries *stored = find_stored(pass, entry->item, entry->field);
        LedgerSeries fresh = {
            .item = entry->item, .field = entry->field, .seen = TIME_EARLIEST, .is_rate = entry->is_rate};
        if (stored && stored->is_rate != entry->is_rate) {
            pass->redefined = true;
            stored = NULL;
        }
        pass->watched[pass->watched_count++] = (Watched){stored ? *stored : fresh, .actuals = entry};
    }
    qsort(pass->watched, pass->watched_count, sizeof(Watched), compare_series);
}

bool ledger_read_actuals(LedgerPass *pass, GError **error)
{
    ForecastQuery query = ledger_query(pass);
    query.history = pass->sample->len ? plan_history(pass) : 1;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(ForecastRequest) request =
        forecast_select(pass->loaded->version, pass->catalog, pass->state.newest, &query, &refusal);
    g_autoptr(Snapshot) snapshot = request ? store_snapshot(pass->service->store, pass->record->dataset,
                                                            forecast_selection(request), error)
                                           : NULL;
    if (request && !snapshot)
        return false;
    pass->actuals = snapshot ? actuals_compute(request, snapshot, &refusal) : NULL;
    if (pass->actuals && pass->actuals->count)
        watch(pass);
    pass->state.note = refusal ? g_strdup(refusal->message) : NULL;
    pass->state.watched = pass->watched_count;
    return true;
}

static bool has_outlived_entries(const LedgerPass *pass, const LedgerSeries *series)
{
    if (series->seen == TIME_EARLIEST || pass->state.oldest == TIME_LATEST)
        return true;
    const Grid *steps = &pass->frame.steps;
    return grid_index(steps, series->seen) + (int64_t)pass->frame.horizon <
           grid_index(steps, pass->state.oldest);
}

bool ledger_forget_series(LedgerPass *pass, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (size_t s = 0; s < pass->stored->len; s++) {
        const LedgerSeries *series = &g_array_index(pass->stored, LedgerSeries, s);
        const Watched *watched = ledger_find_watched(pass, series->item, series->field);
        if (watched ? watched->stored.id != series->id
                    : !catalog_find(pass->catalog, series->item, series->field) ||
                          has_outlived_entries(pass, series))
            g_array_append_val(ids, series->id);
    }
    pass->rows += ids->len ? pass->state.entries / 8 : 0; /* each is looked at, and few are written */
    return store_ledger_forget(pass->service->store, pass->model_id, (int64_t *)ids->data, ids->len, error);
}
