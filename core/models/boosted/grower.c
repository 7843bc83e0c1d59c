#include "core/models/boosted/grower.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/models/boosted/library.h"

#define BINS 32

struct Grower {
    GrowerPlan plan;
    const Examples *fitted;
    size_t outputs;
    DMatrixHandle matrix;
    Random random;
    float *settled;                          /* [count][outputs] the margins when the stage began */
    float *margins, *gradients, *curvatures; /* [count][outputs] */
};

void grower_free(Grower *grower)
{
    if (!grower)
        return;
    if (grower->matrix)
        XGDMatrixFree(grower->matrix);
    g_free(grower->settled);
    g_free(grower);
}

Grower *grower_new(const GrowerPlan *plan, const Examples *fitted, const float *start, size_t outputs,
                   GError **error)
{
    size_t size = fitted->count * outputs;
    g_autoptr(Grower) grower = g_new(Grower, 1);
    *grower = (Grower){*plan, fitted, outputs, .random = {plan->boosting.seed},
                       .settled = TRY_NEW(float, 4 * size, error)};
    if (!grower->settled || !xgb_bin(fitted, BINS, &grower->matrix, error))
        return NULL;
    grower->margins = grower->settled + size;
    grower->gradients = grower->margins + size;
    grower->curvatures = grower->gradients + size;
    for (size_t k = 0; k < size; k++)
        grower->margins[k] = start[k % outputs];
    return g_steal_pointer(&grower);
}

static bool update_margins(Grower *grower, BoosterHandle booster, GError **error)
{
    const float *added = xgb_predict(booster, grower->matrix, XGB_MARGINS, error);
    for (size_t k = 0; added && k < grower->fitted->count * grower->outputs; k++)
        grower->margins[k] = grower->settled[k] + added[k];
    return added != NULL;
}

static bool add_round(Grower *grower, BoosterHandle booster, GError **error)
{
    size_t outputs = grower->outputs, size = grower->fitted->count * outputs;
    for (size_t r = 0, at = 0; at < size; r++, at += outputs)
        grower->plan.slopes(grower->margins + at, outputs, grower->fitted->targets[r], grower->gradients + at,
                            grower->curvatures + at);
    return xgb_succeeds(
               XGBoosterBoostOneIter(booster, grower->matrix, grower->gradients, grower->curvatures, size),
               error) &&
           update_margins(grower, booster, error);
}

static bool run_stage(Grower *grower, BoosterHandle booster, size_t rounds, const Work *work, GError **error)
{
    const GrowerPlan *plan = &grower->plan;
    Boosting boosting = plan->boosting;
    boosting.seed = (uint32_t)(random_next(&grower->random) >> 33);
    const XgbSetting settings[] = {{"lambda", plan->penalty},
                                   {"subsample", plan->row_share},
                                   {"colsample_bynode", plan->column_share},
                                   {"num_class", grower->outputs > 1 ? (double)grower->outputs : 0},
                                   {0}};
    memcpy(grower->settled, grower->margins, grower->fitted->count * grower->outputs * sizeof(float));
    /* Without an objective XGBoost takes `num_class` for a wish for its own softmax, which is never called.
     */
    bool going =
        xgb_configure(booster, &boosting, BINS, settings, error) && update_margins(grower, booster, error);
    for (size_t round = 0; going && round < rounds && work_signal(work) == WORK_GO_ON; round++)
        going = add_round(grower, booster, error);
    return going;
}

static bool copy_contributions(const Grower *grower, BoosterHandle booster, float *out, GError **error)
{
    const Examples *fitted = grower->fitted;
    DMatrixHandle plain;
    if (!xgb_succeeds(
            XGDMatrixCreateFromMat_omp(fitted->features, fitted->count, fitted->width, NAN, &plain, 1),
            error))
        return false;
    const float *own = xgb_predict(booster, plain, XGB_CONTRIBUTIONS, error);
    if (own)
        memcpy(out, own, fitted->count * grower->outputs * (fitted->width + 1) * sizeof *out);
    XGDMatrixFree(plain);
    return own != NULL;
}

/* Each stage has a booster of its own, since one that is freed on another thread leaves its buffers behind.
 */
bool grower_extend(Grower *grower, size_t rounds, const Work *work, Grove *grove, float *contributions,
                   GError **error)
{
    BoosterHandle booster;
    if (!xgb_succeeds(XGBoosterCreate(&grower->matrix, 1, &booster), error))
        return false;
    bst_ulong count;
    const char **dumps;
    bool grown = run_stage(grower, booster, rounds, work, error) &&
                 xgb_succeeds(XGBoosterDumpModelEx(booster, "", 1, "json", &count, &dumps), error) &&
                 grove_append(grove, dumps, count, error) &&
                 (!contributions || copy_contributions(grower, booster, contributions, error));
    XGBoosterFree(booster);
    return grown;
}
