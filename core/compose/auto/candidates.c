#include "core/compose/auto/candidates.h"

#include "core/compose/kinds.h"
#include "core/models/effects/documents/document_effects.h"

/* Each of these gives the reason why a kind does not suit the data, or NULL. */

static const char *always(const FitShape *shape)
{
    (void)shape;
    return NULL;
}

static const char *if_zeros(const FitShape *shape)
{
    return shape->zeros >= 0.05 ? NULL : "few values are zero";
}

static const char *if_dense(const FitShape *shape)
{
    return shape->zeros <= 0.5 ? NULL : "most values are zero";
}

static const char *if_seasonal(const FitShape *shape)
{
    return shape->season_count > 0 ? if_dense(shape) : "the data shows no season";
}

static const char *if_gaps(const FitShape *shape)
{
    return shape->gaps >= 0.05 ? if_seasonal(shape) : "few steps are missing";
}

static const char *if_long(const FitShape *shape)
{
    return shape_steps_per_series(shape) >= 200 ? if_dense(shape) : "the series are short";
}

static const char *if_plentiful(const FitShape *shape)
{
    return shape->steps >= 1500 ? NULL : "there is too little data";
}

/* A network takes most of a training's time. Without covariates it has only whole windows to learn from: a
 * third of a series is its lookback and up to a third is held out, and windows within a horizon are alike. */
static const char *if_network_pays(const FitShape *shape)
{
    if (shape->channels > shape->targets)
        return if_plentiful(shape);
    if (shape->steps < MAX(5000, 100 * shape->horizon))
        return "there is too little data";
    return shape_steps_per_series(shape) >= 3 * shape->horizon ? NULL : "the series are short";
}

static const char *if_known_covariates(const FitShape *shape)
{
    if (shape->known == 0)
        return "there are no known covariates";
    return shape->steps >= 5000 ? NULL : "there is too little data";
}

static const char *if_documents(const FitShape *shape)
{
    return shape->documents >= 30 && shape->steps >= 300 ? NULL
                                                         : "there are too few documents with embeddings";
}

/* A blend that holds such a kind reads every series for each forecast, so it must be likely to pay. */
static const char *if_graph_pays(const FitShape *shape)
{
    if (shape->series < 3 || shape->series + shape->items * (shape->channels - shape->targets) > 400)
        return "there are too few series, or too many";
    if (shape->horizon < 24)
        return "the horizon is short";
    /* Those would not be forecast by the graph, and each of their origins would cost a pass over all. */
    if (shape->ended > 0.1)
        return "the series do not end together";
    if (shape_steps_per_series(shape) < fmax(2000, 10 * (double)shape->horizon))
        return "the series are short";
    return shape->seconds >= 40 ? if_dense(shape) : "it does not fit in the budget";
}

/* By what each adds to a blend for its cost. No kind takes more than its share of the time. */
static const struct {
    const char *kind;
    const char *(*unsuited)(const FitShape *shape);
    double share;
} table[] = {
    {"seasonal_naive", always, 1},      {"theta", always, 0.3},
    {"intermittent", if_zeros, 0.4},    {"linear", always, 0.5},
    {"air", if_documents, 0.4},         {"ets", always, 0.35},
    {"profile", if_gaps, 0.2},          {"boosted", if_plentiful, 0.55},
    {"mstl", if_seasonal, 0.3},         {"arima", if_dense, 0.35},
    {"additive", if_long, 0.2},         {"waveform", if_graph_pays, 0.3},
    {"tsmixer", if_network_pays, 0.25}, {"seq2seq", if_known_covariates, 0.2},
};
G_STATIC_ASSERT(G_N_ELEMENTS(table) <= MOST_CANDIDATES);

FitShape candidate_shape(const FitShape *shape, double seconds, double params[MODEL_MAX_PARAMS])
{
    FitShape own = *shape;
    own.params = params_unset(params);
    own.seconds = seconds;
    return own;
}

size_t candidates_list(const FitShape *shape, Candidate candidates[MOST_CANDIDATES])
{
    double left = shape->seconds, params[MODEL_MAX_PARAMS];
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
        Candidate *candidate = &candidates[row];
        *candidate = (Candidate){kind_find(table[row].kind), table[row].unsuited(shape),
                                 .seconds = fmin(table[row].share * shape->seconds, left)};
        if (candidate->skipped)
            continue;
        FitShape own = candidate_shape(shape, candidate->seconds, params);
        FitCost cost = candidate->kind->cost(&own);
        /* The effects of documents are fitted once for all. */
        if (candidate->kind->uses & USES_DOCUMENTS)
            cost.seconds = fmax(cost.seconds - document_effects_cost(shape).seconds, 0);
        if (row > 0 && cost.seconds > 1.05 * candidate->seconds) {
            candidate->skipped = "it does not fit in the budget";
            continue;
        }
        candidate->cost = cost;
        left -= cost.seconds;
    }
    return G_N_ELEMENTS(table);
}
