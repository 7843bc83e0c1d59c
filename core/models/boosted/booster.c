#include "core/models/boosted/booster.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/models/boosted/library.h"

#define BINS 64
#define ROUNDS_PER_CHECK 10
#define LEAST_PATIENCE 30
/* A smaller share of the held-out loss is not worth more trees. */
#define LEAST_GAIN 2e-4
/* Where the loss turns from squared to absolute, relative to the median size of the targets. */
#define BEND 0.5

typedef struct {
    const Boosting *boosting;
    const Examples *fitted, *held_out;
    DMatrixHandle matrices[2]; /* fitted, held out */
    BoosterHandle booster;
    float *gradients, *curvatures; /* [fitted->count] */
    float bend;
} Growth;

static void growth_clear(Growth *growth)
{
    if (growth->booster)
        XGBoosterFree(growth->booster);
    for (size_t k = 0; k < G_N_ELEMENTS(growth->matrices); k++)
        if (growth->matrices[k])
            XGDMatrixFree(growth->matrices[k]);
    g_free(growth->gradients);
    g_free(growth->curvatures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Growth, growth_clear)

void examples_clear(Examples *examples)
{
    g_free(examples->features);
    g_free(examples->targets);
    g_free(examples->weights);
    *examples = (Examples){0};
}

static float typical_target(const Examples *examples)
{
    double sizes[501];
    for (size_t k = 0; k < G_N_ELEMENTS(sizes); k++)
        sizes[k] = fabsf(examples->targets[k * examples->count / G_N_ELEMENTS(sizes)]);
    return (float)fmax(quantile_of(sizes, G_N_ELEMENTS(sizes), 0.5), 0.01);
}

static bool growth_start(Growth *growth, GError **error)
{
    const Examples *fitted = growth->fitted, *held_out = growth->held_out;
    growth->gradients = TRY_NEW(float, fitted->count, error);
    growth->curvatures = TRY_NEW(float, fitted->count, error);
    growth->bend = growth->boosting->squared ? INFINITY : (float)BEND * typical_target(fitted);
    const XgbSetting settings[] = {{"lambda", growth->boosting->least_leaf}, {"colsample_bynode", 0.4}, {0}};
    return growth->gradients && growth->curvatures && xgb_bin(fitted, BINS, &growth->matrices[0], error) &&
           (!held_out->count ||
            xgb_succeeds(XGDMatrixCreateFromMat_omp(held_out->features, held_out->count, held_out->width, NAN,
                                                    &growth->matrices[1], 1),
                         error)) &&
           xgb_succeeds(XGBoosterCreate(growth->matrices, held_out->count ? 2 : 1, &growth->booster),
                        error) &&
           xgb_configure(growth->booster, growth->boosting, BINS, settings, error);
}

/* The pseudo-Huber loss by reweighted least squares. Its true curvature vanishes for large errors, with which
 * XGBoost's own version diverges. */
static bool add_tree(Growth *growth, GError **error)
{
    const Examples *fitted = growth->fitted;
    const float *outputs = xgb_predict(growth->booster, growth->matrices[0], XGB_MARGINS, error);
    if (!outputs)
        return false;
    float inverse = 1 / growth->bend;
    for (size_t r = 0; r < fitted->count; r++) {
        float miss = outputs[r] - fitted->targets[r], bends = miss * inverse;
        float weight = fitted->weights[r] / sqrtf(1 + bends * bends);
        growth->curvatures[r] = weight;
        growth->gradients[r] = weight * miss;
    }
    return xgb_succeeds(XGBoosterBoostOneIter(growth->booster, growth->matrices[0], growth->gradients,
                                              growth->curvatures, fitted->count),
                        error);
}

static bool held_out_loss(const Growth *growth, double *loss, GError **error)
{
    const Examples *held_out = growth->held_out;
    const float *outputs = xgb_predict(growth->booster, growth->matrices[1], XGB_MARGINS, error);
    *loss = 0;
    for (size_t r = 0; outputs && r < held_out->count; r++) {
        double miss = fabsf(outputs[r] - held_out->targets[r]);
        *loss +=
            held_out->weights[r] * (growth->boosting->squared ? miss * miss : miss) / (double)held_out->count;
    }
    return outputs != NULL;
}

static bool run_rounds(Growth *growth, const Work *work, size_t *kept, GError **error)
{
    size_t rounds = growth->boosting->rounds;
    bool judged = growth->held_out->count > 0;
    double least = INFINITY, loss = NAN;
    for (size_t round = 0;; round++) {
        bool ends = round == rounds || work_signal(work) != WORK_GO_ON;
        if (ends || round % ROUNDS_PER_CHECK == 0) {
            if (judged && !held_out_loss(growth, &loss, error))
                return false;
            if (!judged || loss < least * (1 - LEAST_GAIN)) {
                least = loss;
                *kept = round;
            }
            work_progress(work, (double)round / (double)MAX(rounds, 1), loss);
        }
        if (ends || round >= *kept + MAX(LEAST_PATIENCE, *kept / 4))
            return true;
        if (!add_tree(growth, error))
            return false;
    }
}

static bool read_trees(const Growth *growth, size_t count, Forest *forest, GError **error)
{
    bst_ulong grown;
    const char **dumps;
    if (!forest_start(forest, growth->boosting->depth, count, error) ||
        (count && !xgb_succeeds(XGBoosterDumpModelEx(growth->booster, "", 0, "json", &grown, &dumps), error)))
        return false;
    for (size_t tree = 0; tree < count; tree++) {
        json_auto_t *json = json_loads(dumps[tree], 0, NULL);
        if (!forest_read_tree(forest, tree, json, error))
            return false;
    }
    return true;
}

bool booster_grow(const Boosting *boosting, const Examples *fitted, const Examples *held_out,
                  const Work *work, Forest *forest, float *outputs, GError **error)
{
    g_auto(Growth) growth = {.boosting = boosting, .fitted = fitted, .held_out = held_out};
    size_t kept = 0;
    if (!growth_start(&growth, error) || !run_rounds(&growth, work, &kept, error) ||
        !read_trees(&growth, work_signal(work) == WORK_CANCELLED ? 0 : kept, forest, error))
        return false;
    if (!outputs)
        return true;
    const float *own = xgb_predict(growth.booster, growth.matrices[0], XGB_MARGINS, error);
    return own && memcpy(outputs, own, fitted->count * sizeof *outputs);
}
