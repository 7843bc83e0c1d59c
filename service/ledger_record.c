/* Putting forecasts into the ledger. They come from service_forecast, so what is scored is what is served. */
#include "service/ledger_pass.h"

/* Of one origin: so many leads of each series at most, and fewer where the series are many. */
#define MOST_LEADS 24
#define LEAST_LEADS 2
#define ORIGIN_ENTRIES 2000
/* Of one replay. */
#define REPLAYED_ENTRIES 50000
#define REPLAY_COST (2 * G_TIME_SPAN_SECOND)

static size_t count_leads(const LedgerPass *pass)
{
    return CLAMP(ORIGIN_ENTRIES / pass->watched_count, LEAST_LEADS, MOST_LEADS);
}

static ForecastQuery query_knots(const LedgerPass *pass)
{
    ForecastQuery query = ledger_query(pass);
    query.wants_own_band = true;
    query.levels = marginal_levels;
    query.level_count = MARGINAL_KNOTS;
    return query;
}

/* The leads are spread evenly from the first to the last. Steps that the version was trained on are left out:
 * it would be forecasting what it has been told. */
static void add_entries(GArray *entries, const Loaded *loaded, const Watched *watched,
                        const ForecastEntry *forecast, size_t leads, bool replayed)
{
    SeriesPast past = version_series_past(loaded->version, forecast->item, forecast->field);
    leads = MIN(leads, forecast->steps);
    for (size_t k = 0; k < leads; k++) {
        size_t step = k ? k * (forecast->steps - 1) / (leads - 1) : 0;
        LedgerEntry entry = {.series = watched->stored.id,
                             .time = forecast->times[step],
                             .lead = step + 1,
                             .version = loaded->number,
                             .replayed = replayed,
                             .scale = past.scale,
                             .actual = replayed ? watched_actual(watched, forecast->times[step]) : NAN};
        for (size_t knot = 0; knot < MARGINAL_KNOTS; knot++)
            entry.forecast.knots[knot] = forecast->quantiles[knot * forecast->steps + step];
        const double *own = forecast->own_band;
        entry.own_low = own ? own[step] : entry.forecast.knots[MARGINAL_LOW];
        entry.own_high = own ? own[forecast->steps + step] : entry.forecast.knots[MARGINAL_HIGH];
        if (entry.time > past.trained)
            g_array_append_val(entries, entry);
    }
}

/* The order of storage, whose pages then fill well. */
static int compare_entries(const void *left, const void *right)
{
    const LedgerEntry *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->series != b->series)
        return a->series > b->series ? -1 : 1;
    return (a->lead < b->lead) - (a->lead > b->lead);
}

static bool store_entries(LedgerPass *pass, GArray *entries, GError **error)
{
    g_array_sort(entries, compare_entries);
    pass->rows += entries->len;
    return store_ledger_record(pass->service->store, pass->model_id, (const LedgerEntry *)entries->data,
                               entries->len, error);
}

/* Indices of origins, from `first` up to `end`. */
typedef struct {
    int64_t first, end;
} Skipped;

/* None comes before the end of the replayer's training data, of which the other series' is part. */
static Skipped find_skipped(const LedgerPass *pass, const Watched *watched, int64_t trained)
{
    const Grid *steps = &pass->frame.steps;
    Skipped skipped = {MAX(trained, grid_index(steps, watched->actuals->history_times[0])),
                       grid_index(steps, watched_origin(watched))};
    if (watched->stored.seen != TIME_EARLIEST)
        skipped.first =
            MAX(skipped.first, grid_index(steps, watched->stored.seen) + watched->stored.recorded);
    return skipped;
}

static bool is_skipped(Skipped skipped, int64_t origin)
{
    return skipped.first <= origin && origin < skipped.end;
}

/* For g_free: the items that skipped the origin, so that one busy series does not have all forecast again. */
static const char **items_that_skipped(const LedgerPass *pass, const Skipped *skipped, int64_t origin)
{
    const char **items = g_new0(const char *, pass->watched_count + 1);
    for (size_t w = 0, count = 0; w < pass->watched_count; w++) {
        const char *item = pass->watched[w].stored.item;
        if (is_skipped(skipped[w], origin) && !(count && g_str_equal(items[count - 1], item)))
            items[count++] = item;
    }
    return items;
}

/* An origin from which no forecast can be made, as for want of a covariate, is passed over. */
static void replay_origin(LedgerPass *pass, const Skipped *skipped, int64_t origin, size_t leads,
                          GArray *entries)
{
    const Grid *steps = &pass->frame.steps;
    ForecastQuery query = query_knots(pass);
    query.horizon =
        (Period){PERIOD_STEPS, leads == 1 ? 1 : (int64_t)version_frame(pass->replayer->version).horizon};
    /* A sample also names its fields, which fewer items may lack. */
    g_autofree const char **items = query.items ? NULL : items_that_skipped(pass, skipped, origin);
    query.items = items ? items : query.items;
    query.has_as_of = true;
    query.as_of = grid_cell_end(steps, origin) - 1;
    g_auto(ServedForecast) served = {0};
    if (!service_forecast(pass->service, pass->figures.model, pass->replayer->number, &query, &served, NULL))
        return;
    for (size_t e = 0; e < served.forecast->count; e++) {
        const ForecastEntry *forecast = &served.forecast->entries[e];
        const Watched *watched = ledger_find_watched(pass, forecast->item, forecast->field);
        if (watched && !forecast->ended && forecast->is_rate == watched->stored.is_rate &&
            is_skipped(skipped[watched - pass->watched], origin) &&
            grid_index(steps, forecast->times[0]) == origin + 1)
            add_entries(entries, pass->replayer, watched, forecast, leads, true);
    }
}

/* The newest origin before `end` that any series skipped; INT64_MIN if there is none. */
static int64_t previous_origin(const Skipped *skipped, size_t count, int64_t end)
{
    int64_t origin = INT64_MIN;
    for (const Skipped *span = skipped; span < skipped + count; span++)
        if (span->first < MIN(span->end, end))
            origin = MAX(origin, MIN(span->end, end) - 1);
    return origin;
}

/* The newest origins come first, and where there are too many for all leads, the first lead alone. */
bool ledger_replay(LedgerPass *pass, GError **error)
{
    size_t count = pass->watched_count, wanted = 0;
    int64_t trained = grid_index(&pass->frame.steps, version_frame(pass->replayer->version).trained);
    g_autofree Skipped *skipped = g_new0(Skipped, count);
    for (size_t w = 0; w < count; w++) {
        skipped[w] = find_skipped(pass, &pass->watched[w], trained);
        wanted += (size_t)CLAMP(skipped[w].end - skipped[w].first, 0, LEDGER_REPLAYED_ORIGINS);
    }
    size_t leads = MIN(count_leads(pass), pass->frame.horizon);
    leads = wanted * leads > REPLAYED_ENTRIES ? 1 : leads;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(LedgerEntry));
    int64_t origin = INT64_MAX;
    for (size_t done = 0; done < LEDGER_REPLAYED_ORIGINS && entries->len < REPLAYED_ENTRIES; done++) {
        if (*pass->stopping)
            return FAIL(error, ERROR_CANCELLED, "the daemon is stopping");
        origin = previous_origin(skipped, count, origin);
        if (origin == INT64_MIN || (done && ledger_pass_cost(pass) > REPLAY_COST))
            break;
        replay_origin(pass, skipped, origin, leads, entries);
    }
    return store_entries(pass, entries, error);
}

bool ledger_record(LedgerPass *pass, GError **error)
{
    ForecastQuery query = query_knots(pass);
    g_auto(ServedForecast) served = {0};
    g_autoptr(GError) refusal = NULL;
    if (!service_forecast(pass->service, pass->figures.model, VERSION_ACTIVE, &query, &served, &refusal)) {
        pass->state.note = g_strdup(refusal->message);
        return true;
    }
    if (served.stamp.version_id != pass->loaded->id)
        return true; /* a swap, which calls for another pass */
    const Grid *steps = &pass->frame.steps;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(LedgerEntry));
    for (size_t e = 0; e < served.forecast->count; e++) {
        const ForecastEntry *forecast = &served.forecast->entries[e];
        Watched *watched = ledger_find_watched(pass, forecast->item, forecast->field);
        if (!watched || forecast->ended)
            continue;
        add_entries(entries, pass->loaded, watched, forecast, count_leads(pass), false);
        /* More points may have come since the actuals were read. */
        watched->recorded =
            grid_index(steps, forecast->times[0]) == grid_index(steps, watched_origin(watched)) + 1;
    }
    return store_entries(pass, entries, error);
}
