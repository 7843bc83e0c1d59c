#include "core/compose/auto.h"

#include "core/base/memory.h"
#include "core/compose/kinds.h"
#include "core/evaluate/backtest.h"
#include "core/evaluate/scores.h"

/* A later, more elaborate candidate must win by this much, since held-out losses are noisy. */
#define MARGIN 0.99
/* The share of the time that one candidate plans for. */
#define TIME_SHARE 0.3

/* From simple to elaborate, with the least data on which each is worth trying. */
static const struct {
    const char *kind;
    size_t steps, documents;
} candidates[] = {{"seasonal_naive", 0, 0}, {"linear", 0, 0}, {"tsmixer", 3000, 0}, {"air", 300, 30}};
#define CANDIDATES G_N_ELEMENTS(candidates)

typedef struct {
    Fitted chosen;
    char *tried; /* JSON text: each candidate's score, or why it has none */
} Auto;

static bool suits(size_t candidate, const FitShape *shape)
{
    return shape->steps >= candidates[candidate].steps && shape->documents >= candidates[candidate].documents;
}

static FitShape candidate_shape(const FitShape *shape, double params[MODEL_MAX_PARAMS])
{
    FitShape own = *shape;
    own.params = params_unset(params);
    own.seconds *= TIME_SHARE;
    return own;
}

static FitCost cost(const FitShape *shape)
{
    double params[MODEL_MAX_PARAMS];
    FitShape own = candidate_shape(shape, params);
    FitCost total = {0};
    for (size_t c = 0; c < CANDIDATES; c++) {
        FitCost part = suits(c, shape) ? kind_find(candidates[c].kind)->cost(&own) : (FitCost){0};
        total = (FitCost){fmax(total.bytes, part.bytes), total.seconds + part.seconds};
    }
    return total;
}

typedef struct {
    Backtest backtest;
    double *mean, *baseline; /* [origins][horizon]; the baseline is the first candidate's */
    double best_loss;
    json_t *tried;
} Contest;

static void contest_clear(Contest *contest)
{
    backtest_clear(&contest->backtest);
    g_free(contest->mean);
    g_free(contest->baseline);
    json_decref(contest->tried);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contest, contest_clear)

static bool try_kind(Contest *contest, const ModelKind *kind, const FitTask *task, Fitted *best,
                     GError **error)
{
    const Backtest *backtest = &contest->backtest;
    double *mean = best->kind ? contest->mean : contest->baseline;
    g_auto(Fitted) model = {0};
    if (!model_fit(&model, kind, task, error) ||
        !model_predict(&model, task->panel, backtest->origins, backtest->count, backtest->horizon,
                       task->work.crew, mean, error))
        return false;
    if (best->kind)
        backtest_fall_back(backtest, mean, contest->baseline);
    double loss = backtest_loss(backtest, mean, shape_is_sparse(&task->shape));
    json_array_append_new(contest->tried, json_pack("{ss so}", "kind", kind->name, "mase",
                                                    score_to_json(backtest_loss(backtest, mean, false))));
    if (!best->kind || loss < MARGIN * contest->best_loss) {
        model_clear(best);
        *best = model;
        model = (Fitted){0};
        contest->best_loss = loss;
    }
    return true;
}

static bool choose(Auto *model, const FitTask *task, FitTask *own, GError **error)
{
    g_auto(Contest) contest = {.tried = json_array()};
    if (!backtest_start(&contest.backtest, task->panel, task->splits, task->shape.horizon, task_season(task),
                        error))
        return false;
    contest.mean = TRY_NEW(double, contest.backtest.count * task->shape.horizon, error);
    contest.baseline = TRY_NEW(double, contest.backtest.count * task->shape.horizon, error);
    if (!contest.mean || !contest.baseline)
        return false;

    double done = 0, total = cost(&task->shape).seconds + 1e-9;
    for (size_t c = 0; c < CANDIDATES && (c == 0 || work_signal(&task->work) == WORK_GO_ON); c++) {
        if (!suits(c, &task->shape))
            continue;
        const ModelKind *kind = kind_find(candidates[c].kind);
        double from = done;
        done += kind->cost(&own->shape).seconds / total;
        own->work = work_part(&task->work, from, done);
        g_autoptr(GError) failure = NULL;
        if (try_kind(&contest, kind, own, &model->chosen, &failure))
            continue;
        if (c == 0) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        json_array_append_new(contest.tried,
                              json_pack("{ss ss}", "kind", kind->name, "error", failure->message));
    }
    model->tried = json_dumps(contest.tried, JSON_COMPACT);
    return true;
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    Auto *model = state;
    const Auto *previous = task->previous;
    double params[MODEL_MAX_PARAMS];
    FitTask own = *task;
    own.shape = candidate_shape(&task->shape, params);
    if (!previous)
        return choose(model, task, &own, error);
    own.previous = previous->chosen.state;
    model->tried = g_strdup(previous->tried);
    return model_fit(&model->chosen, previous->chosen.kind, &own, error);
}

static size_t lookback(const void *state)
{
    return model_lookback(&((const Auto *)state)->chosen);
}

static unsigned reads(const void *state)
{
    return model_reads(&((const Auto *)state)->chosen);
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const Fitted *chosen = &((const Auto *)state)->chosen;
    return chosen->kind->predict(chosen->state, panel, origins, count, mean, error);
}

static json_t *describe(const void *state)
{
    (void)state;
    return json_object();
}

static json_t *report(const void *state)
{
    const Auto *model = state;
    const Fitted *chosen = &model->chosen;
    return json_pack("{s{ss so} so}", "chosen", "kind", chosen->kind->name, "params",
                     chosen->kind->describe(chosen->state), "candidates", json_loads(model->tried, 0, NULL));
}

static void transfer(Archive *archive, void *state)
{
    Auto *model = state;
    kind_transfer_model(archive, &model->chosen);
    archive_string(archive, &model->tried);
}

static void clear(void *state)
{
    Auto *model = state;
    model_clear(&model->chosen);
    g_free(model->tried);
}

const ModelKind auto_kind = {
    .name = "auto",
    .summary = "Fits the kinds that suit the data, and keeps the one that backtests best.",
    .uses = USES_PAST_COVARIATES | USES_DOCUMENTS,
    .model_size = sizeof(Auto),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .reads = reads,
    .predict = predict,
    .describe = describe,
    .report = report,
    .transfer = transfer,
    .clear = clear,
};
