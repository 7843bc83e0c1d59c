#include "core/compose/explanation.h"

#include "core/base/memory.h"
#include "core/compose/explanation/documents.h"
#include "core/compose/explanation/graph.h"
#include "core/compose/explanation/peers.h"
#include "core/compose/forecast/checks.h"
#include "core/compose/json_values.h"

/* Each step of a series has a number for every part, and in a blend for every part of every member. */
#define PAGE_STEPS 20000
#define MOST_PAGE 1000

typedef struct {
    Scope scope;
    Outlook outlook;
    PeerForecasts peers;
    Account *accounts;   /* [scope.count] */
    int64_t *places;     /* [steps] of the series at hand, as are the next two */
    Marginal *marginals; /* [steps] */
    double *mean;        /* [steps] */
    json_t *whole, *entries;
    GArray *links, *attention;
} Telling;

static void telling_clear(Telling *telling)
{
    outlook_clear(&telling->outlook);
    peer_forecasts_clear(&telling->peers);
    scope_clear(&telling->scope);
    g_free(telling->accounts);
    g_free(telling->places);
    g_free(telling->marginals);
    g_free(telling->mean);
    json_decref(telling->whole);
    json_decref(telling->entries);
    g_array_unref(telling->links);
    g_array_unref(telling->attention);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Telling, telling_clear)

size_t explanation_page(const Version *version)
{
    return CLAMP(PAGE_STEPS / version->horizon, 1,
                 version->reads_documents ? EXPLAINED_WITH_DOCUMENTS : MOST_PAGE);
}

static bool telling_start(Telling *telling, const ForecastRequest *request, const Snapshot *snapshot,
                          GError **error)
{
    const Scope *scope = &telling->scope;
    if (!scope_start(&telling->scope, request, snapshot, error) || !forecast_check_scope(scope, error) ||
        !peer_forecasts_start(&telling->peers, request, snapshot, error))
        return false;
    telling->outlook = (Outlook){request->version, scope->panel, scope->origins, .count = scope->count};
    telling->accounts = TRY_NEW(Account, scope->count, error);
    telling->places = TRY_NEW(int64_t, request->steps, error);
    telling->marginals = TRY_NEW(Marginal, request->steps, error);
    telling->mean = TRY_NEW(double, request->steps, error);
    Asking asking = scope_asking(scope, 0);
    return telling->accounts && telling->places && telling->marginals && telling->mean &&
           outlook_ask(&telling->outlook, &asking, NULL, error);
}

/* `room` is scratch, [steps]. */
static json_t *times_to_json(const Scope *scope, size_t position, int64_t *room)
{
    size_t count = scope_times(scope, position, room);
    json_t *times = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(times, time_to_json(&scope->request->timeline, room[k]));
    return times;
}

/* The model is not asked about a series whose forecast is not its own. */
static void open_account(Telling *telling, size_t position)
{
    const Scope *scope = &telling->scope;
    const Outlook *outlook = &telling->outlook;
    const CatalogEntry *series = scope->wanted[position]->entry;
    json_t *entry = json_pack("{ss ss so sn}", "item", series->item, "field", series->field, "time",
                              times_to_json(scope, position, telling->places), "mean");
    json_array_append_new(telling->entries, entry);
    if (layout_is_rate(scope->panel->layout, scope->wanted[position]->channel))
        json_object_set_new(entry, "transform", json_string("rate"));
    if (scope_has_ended(scope, position))
        json_object_set_new(entry, "ended", json_true());
    bool is_own = !outlook->fell_back[position] && !outlook->constant[position];
    telling->accounts[position] = (Account){is_own ? outlook_points(outlook, position).mean : NULL, entry};
}

static void explain_stand_in(const Outlook *outlook, const Explanation *explanation, size_t position)
{
    json_t *entry = explanation->accounts[position].entry;
    const double *point = outlook_points(outlook, position).mean;
    if (outlook->fell_back[position])
        json_object_set_new(entry, "fallback", json_string(outlook->version->fallback.model.kind->name));
    if (outlook->constant[position])
        explain_level(explanation, position, point[0]);
    else
        explain_change(explanation, position, point);
    const char *note =
        outlook->fell_back[position]
            ? "This series is too short, too new or too unlike the others for the model, so a "
              "simpler kind repeats its last cycle."
            : "All the values that the model reads of this series are the same, so that one is held.";
    json_object_set_new(entry, "note", json_string(note));
}

/* Kinds explain the model's steps. Where the clocks change, the reply's times pass over some or repeat one.
 */
static void follow_places(const Telling *telling, size_t position, size_t count, json_t *json)
{
    static const char *const by_step[] = {"values", "effect", "mean_without", NULL};
    for (size_t k = 0; k < json_array_size(json); k++)
        follow_places(telling, position, count, json_array_get(json, k));
    const char *key;
    json_t *member;
    json_object_foreach (json, key, member) {
        if (!g_strv_contains(by_step, key) || !json_is_array(member)) {
            follow_places(telling, position, count, member);
            continue;
        }
        json_auto_t *steps = json_copy(member);
        json_array_clear(member);
        for (size_t k = 0; k < count; k++)
            json_array_append(
                member, json_array_get(steps, outlook_step(&telling->outlook, position, telling->places[k])));
    }
}

/* What is served is the mean of a calibrated and bounded distribution, so a last part leads to that. */
static void close_account(Telling *telling, const Explanation *explanation, size_t position)
{
    const Outlook *outlook = &telling->outlook;
    size_t steps = scope_places(&telling->scope, position, telling->places);
    json_t *entry = explanation->accounts[position].entry;
    bool on_clock = outlook->version->layout.grid.on_clock;
    if (on_clock)
        follow_places(telling, position, steps, entry);
    g_autofree double *point = g_new(double, steps);
    double *mean = telling->mean;
    Bounds bounds = outlook_at(outlook, position, telling->places, steps, telling->marginals);
    outlook_widen(outlook, telling->scope.request->query->widening, position, telling->places, steps, bounds,
                  telling->marginals);
    for (size_t k = 0; k < steps; k++) {
        size_t step = on_clock ? outlook_step(outlook, position, telling->places[k]) : k;
        point[k] = outlook_points(outlook, position).mean[step];
        mean[k] = marginal_mean(&telling->marginals[k]);
    }
    json_object_set_new(entry, "mean", numbers_to_json(mean, steps));
    explain_difference(explanation, position, "calibration", mean, point);
    explain_shares(entry);
}

/* Each series is a group of its own, so its group tells its place on the page. */
static bool add_newcomers(Telling *telling, GError **error)
{
    const ForecastRequest *request = telling->scope.request;
    for (size_t n = 0; n < request->newcomer_count; n++) {
        const Newcomer *newcomer = &request->newcomers[n];
        const CatalogEntry *series = newcomer->wanted.entry;
        json_t *entry = json_pack("{ss ss so}", "item", series->item, "field", series->field, "time",
                                  times_to_json(&telling->peers.scope, 0, telling->places));
        size_t count = scope_places(&telling->peers.scope, 0, telling->places);
        size_t place = newcomer->wanted.group - request->query->offset;
        json_array_insert_new(telling->entries, MIN(place, json_array_size(telling->entries)), entry);
        if (!explanation_add_peers(entry, &telling->peers, newcomer, telling->places, count, error))
            return false;
    }
    return true;
}

json_t *explanation_compute(const ForecastRequest *request, const Snapshot *snapshot, bool *more,
                            GError **error)
{
    g_auto(Telling) telling = {.whole = json_object(),
                               .entries = json_array(),
                               .links = g_array_new(false, false, sizeof(Link)),
                               .attention = g_array_new(false, false, sizeof(DocumentAttention))};
    if (!telling_start(&telling, request, snapshot, error))
        return NULL;
    const Version *version = request->version;
    const Scope *scope = &telling.scope;
    size_t steps = request->steps;
    for (size_t o = 0; o < scope->count; o++) {
        open_account(&telling, o);
        steps = MAX(steps, scope_model_steps(scope, o));
    }
    Explanation explanation = {scope->panel,  scope->origins,   telling.accounts,
                               scope->count,  version->horizon, steps,
                               telling.whole, telling.links,    telling.attention};
    if (!model_explain(&version->main.model, &explanation, error))
        return NULL;
    for (size_t o = 0; o < scope->count; o++)
        if (!telling.accounts[o].point)
            explain_stand_in(&telling.outlook, &explanation, o);
    if (!explanation_add_documents(&explanation, version, &request->timeline, error))
        return NULL;
    explanation.steps = request->steps;
    for (size_t o = 0; o < scope->count; o++)
        close_account(&telling, &explanation, o);
    if (!add_newcomers(&telling, error))
        return NULL;
    explanation_add_graph(&explanation, version);
    json_object_set(telling.whole, "explanations", telling.entries);
    *more = scope->more;
    return json_incref(telling.whole);
}
