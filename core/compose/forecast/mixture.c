#include "core/compose/forecast/mixture.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/compose/forecast/checks.h"
#include "core/compose/forecast/plans.h"

/* A peer's distribution is taken at this many normal scores, this far apart. */
#define SCORES 41
#define SCORE_STEP 0.2

bool peer_forecasts_start(PeerForecasts *peers, const ForecastRequest *request, const Snapshot *snapshot,
                          GError **error)
{
    if (request->newcomer_count == 0)
        return true;
    peers->request = *request;
    peers->snapshot = snapshot;
    peers->request.wanted = request->peers;
    peers->request.wanted_count = request->peer_count;
    peers->request.aligned = peers->request.shares_index = true;
    const Scope *scope = &peers->scope;
    if (!scope_start(&peers->scope, &peers->request, snapshot, error) ||
        !forecast_check_scope(scope, error)) {
        g_prefix_error(error, "the item \"%s\" has no points, so it is forecast from the items like it, but ",
                       request->newcomers->wanted.entry->item);
        return false;
    }
    peers->positions = g_hash_table_new(NULL, NULL);
    for (size_t o = 0; o < scope->count; o++)
        if (!scope_has_ended(scope, o))
            g_hash_table_insert(peers->positions, (void *)scope->wanted[o]->entry, GSIZE_TO_POINTER(o));
    peers->outlook = (Outlook){request->version, scope->panel, scope->origins, .count = scope->count};
    Asking asking = scope_asking(scope, 0);
    return outlook_ask(&peers->outlook, &asking, NULL, error);
}

void peer_forecasts_clear(PeerForecasts *peers)
{
    outlook_clear(&peers->outlook);
    scope_clear(&peers->scope);
    g_clear_pointer(&peers->positions, g_hash_table_unref);
}

static void take_peer(Mixture *mixture, size_t peer, const Outlook *outlook, size_t position,
                      const int64_t *places, Widening widening)
{
    Marginal *marginals = mixture->marginals + peer * mixture->steps;
    mixture->bounds[peer] = outlook_at(outlook, position, places, mixture->steps, marginals);
    outlook_widen(outlook, widening, position, places, mixture->steps, mixture->bounds[peer], marginals);
}

/* Forecasts the mixture's peers again, as they would do under the newcomer's known covariates. */
static bool follow_plans(Mixture *mixture, const PeerForecasts *peers, const Newcomer *newcomer,
                         const int64_t *places, GError **error)
{
    Origin origins[MOST_PEERS];
    const Wanted *wanted[MOST_PEERS];
    Scope scope = peers->scope;
    for (size_t p = 0; p < mixture->count; p++) {
        origins[p] = scope.origins[mixture->positions[p]];
        wanted[p] = scope.wanted[mixture->positions[p]];
    }
    scope.origins = origins;
    scope.wanted = wanted;
    scope.count = mixture->count;
    g_auto(LentPlans) lent = {0};
    if (!plans_lend(&lent, &scope, peers->snapshot, newcomer->wanted.entry->item, error))
        return false;
    if (lent.loans->len == 0)
        return true;
    g_auto(Outlook) outlook = {peers->request.version, scope.panel, origins, .count = scope.count};
    Asking asking = scope_asking(&scope, 0);
    if (!outlook_ask(&outlook, &asking, NULL, error))
        return false;
    for (size_t p = 0; p < mixture->count; p++)
        take_peer(mixture, p, &outlook, p, places, peers->request.query->widening);
    return true;
}

bool mixture_start(Mixture *mixture, const PeerForecasts *peers, const Newcomer *newcomer,
                   const int64_t *places, size_t steps, GError **error)
{
    mixture->steps = steps;
    mixture->marginals = TRY_NEW(Marginal, (newcomer->count * steps), error);
    if (!mixture->marginals)
        return false;
    double total = 0;
    for (size_t p = 0; p < newcomer->count; p++) {
        void *position;
        if (!g_hash_table_lookup_extended(peers->positions, newcomer->peers[p], NULL, &position))
            continue;
        size_t next = mixture->count++;
        mixture->positions[next] = GPOINTER_TO_SIZE(position);
        total += mixture->weights[next] = newcomer->weights[p];
        take_peer(mixture, next, &peers->outlook, mixture->positions[next], places,
                  peers->request.query->widening);
    }
    for (size_t p = 0; p < mixture->count; p++)
        mixture->weights[p] /= total;
    if (mixture->count > 0)
        return follow_plans(mixture, peers, newcomer, places, error);
    return FAIL(error, ERROR_UNPROCESSABLE,
                "the item \"%s\" has no points, and the items like it have no recent ones",
                newcomer->wanted.entry->item);
}

void mixture_clear(Mixture *mixture)
{
    g_free(mixture->marginals);
}

static const Marginal *marginal_of(const Mixture *mixture, size_t peer, size_t step)
{
    return &mixture->marginals[peer * mixture->steps + step];
}

double mixture_mean(const Mixture *mixture, size_t step)
{
    double mean = 0;
    for (size_t p = 0; p < mixture->count; p++)
        mean += mixture->weights[p] * marginal_mean(marginal_of(mixture, p, step));
    return mean;
}

typedef struct {
    double value, mass;
} Atom;

static int compare_atoms(const void *left, const void *right)
{
    const Atom *a = left, *b = right;
    return COMPARE(a->value, b->value);
}

/* Fills atoms[count][SCORES], ascending. Returns whether they are all counts. */
static bool lay_atoms(const Mixture *mixture, size_t step, Atom *atoms)
{
    float scores[SCORES];
    double masses[SCORES], values[SCORES];
    for (size_t s = 0; s < SCORES; s++) {
        double score = SCORE_STEP * ((double)s - (SCORES - 1) / 2.0);
        scores[s] = (float)score;
        masses[s] = normal_cdf(score + SCORE_STEP / 2) - normal_cdf(score - SCORE_STEP / 2);
    }
    bool whole = true;
    for (size_t p = 0; p < mixture->count; p++) {
        whole &= marginal_of(mixture, p, step)->whole;
        marginal_quantiles(marginal_of(mixture, p, step), mixture->bounds[p], scores, SCORES, values);
        for (size_t s = 0; s < SCORES; s++)
            atoms[p * SCORES + s] = (Atom){values[s], mixture->weights[p] * masses[s]};
    }
    qsort(atoms, mixture->count * SCORES, sizeof *atoms, compare_atoms);
    return whole;
}

bool mixture_quantiles(const Mixture *mixture, const double *levels, size_t count, double *out,
                       GError **error)
{
    size_t atom_count = mixture->count * SCORES;
    g_autofree Atom *atoms = TRY_NEW(Atom, atom_count, error);
    for (size_t step = 0; atoms && count && step < mixture->steps; step++) {
        bool whole = lay_atoms(mixture, step, atoms);
        const Atom *atom = atoms;
        double reached = atom->mass / 2; /* each stands at the middle of its mass */
        for (size_t level = 0; level < count; level++) {
            double stride = (atom[0].mass + atom[1].mass) / 2;
            for (; atom + 2 < atoms + atom_count && reached + stride < levels[level];
                 stride = (atom[0].mass + atom[1].mass) / 2) {
                reached += stride;
                atom++;
            }
            double share = fmax(levels[level] - reached, 0) / stride;
            double value = fmin(atom[0].value + share * (atom[1].value - atom[0].value), atom[1].value);
            out[level * mixture->steps + step] = whole ? round(value) : value;
        }
    }
    return atoms != NULL;
}

void mixture_add_paths(const Mixture *mixture, size_t step, uint64_t seed, const float *draws, size_t count,
                       double *totals)
{
    Random random = {seed};
    for (size_t k = 0; k < count; k++) {
        double lot = random_uniform(&random);
        size_t p = 0;
        for (; p + 1 < mixture->count && lot > mixture->weights[p]; p++)
            lot -= mixture->weights[p];
        totals[k] += marginal_quantile(marginal_of(mixture, p, step), mixture->bounds[p], draws[k]);
    }
}
