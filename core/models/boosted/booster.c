#include "core/models/boosted/booster.h"

#include <math.h>
#include <string.h>
#include <xgboost/c_api.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

#define BINS "64"
#define MATRIX_CONFIG "{\"missing\": NaN, \"nthread\": 1, \"max_bin\": " BINS "}"
/* Finding the bins' edges costs as much as many rounds, so it is done on about this many rows. */
#define SKETCHED_ROWS 8000
#define ROUNDS_PER_CHECK 10
#define LEAST_PATIENCE 30
/* A smaller share of the held-out loss is not worth more trees. */
#define LEAST_GAIN 2e-4
/* Where the loss turns from squared to absolute, relative to the median size of the targets. */
#define BEND 0.5

/* From libgomp, whose header only GCC has. */
void omp_set_num_threads(int count);

typedef struct {
    const Boosting *boosting;
    const Examples *fitted, *held_out;
    DMatrixHandle sketch, matrices[2]; /* fitted, held out */
    BoosterHandle booster;
    float *gradients, *curvatures; /* [fitted->count] */
    float bend;
} Growth;

static void growth_clear(Growth *growth)
{
    if (growth->booster)
        XGBoosterFree(growth->booster);
    DMatrixHandle matrices[] = {growth->sketch, growth->matrices[0], growth->matrices[1]};
    for (size_t k = 0; k < G_N_ELEMENTS(matrices); k++)
        if (matrices[k])
            XGDMatrixFree(matrices[k]);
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

/* A stack trace follows the first line of XGBoost's messages. */
static bool succeeds(int status, GError **error)
{
    const char *message = status ? XGBGetLastError() : NULL;
    return !message ||
           FAIL(error, ERROR_INTERNAL, "XGBoost failed: %.*s", (int)strcspn(message, "\n"), message);
}

/* Hands XGBoost a table as one batch, which it bins without copying. */
typedef struct {
    DMatrixHandle proxy;
    char *array;
    bool given;
} Feed;

static void feed_rewind(DataIterHandle handle)
{
    ((Feed *)handle)->given = false;
}

static int feed_next(DataIterHandle handle)
{
    Feed *feed = handle;
    bool gives = !feed->given && XGProxyDMatrixSetDataDense(feed->proxy, feed->array) == 0;
    feed->given = true;
    return gives;
}

/* Of every `stride`th row, in the bins of `like` unless that is NULL. */
static bool bin_rows(const Examples *examples, size_t stride, DMatrixHandle like, DMatrixHandle *matrix,
                     GError **error)
{
    g_autofree char *array = g_strdup_printf("{\"data\": [%zu, true], \"shape\": [%zu, %zu], \"strides\": "
                                             "[%zu, 4], \"typestr\": \"<f4\", \"version\": 3}",
                                             (size_t)examples->features, examples->count / stride,
                                             examples->width, 4 * stride * examples->width);
    Feed feed = {.array = array};
    if (!succeeds(XGProxyDMatrixCreate(&feed.proxy), error))
        return false;
    bool binned = succeeds(XGQuantileDMatrixCreateFromCallback(&feed, feed.proxy, like, feed_rewind,
                                                               feed_next, MATRIX_CONFIG, matrix),
                           error);
    XGDMatrixFree(feed.proxy);
    return binned;
}

static bool configure(const Growth *growth, GError **error)
{
    const Boosting *boosting = growth->boosting;
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"nthread", 1},
                   {"verbosity", 0},
                   {"base_score", 0},
                   {"seed", boosting->seed},
                   {"seed_per_iteration", 1},
                   {"max_depth", (double)boosting->depth},
                   {"eta", boosting->rate},
                   {"min_child_weight", boosting->least_leaf},
                   {"lambda", boosting->least_leaf},
                   {"colsample_bynode", 0.4}};
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_dtostr(text, sizeof text, numbers[k].value);
        if (!succeeds(XGBoosterSetParam(growth->booster, numbers[k].name, text), error))
            return false;
    }
    return succeeds(XGBoosterSetParam(growth->booster, "tree_method", "hist"), error) &&
           succeeds(XGBoosterSetParam(growth->booster, "max_bin", BINS), error);
}

static float typical_target(const Examples *examples)
{
    double sizes[501];
    for (size_t k = 0; k < G_N_ELEMENTS(sizes); k++)
        sizes[k] = fabsf(examples->targets[k * examples->count / G_N_ELEMENTS(sizes)]);
    sort_doubles(sizes, G_N_ELEMENTS(sizes));
    return (float)fmax(sorted_quantile(sizes, G_N_ELEMENTS(sizes), 0.5), 0.01);
}

static bool growth_start(Growth *growth, GError **error)
{
    const Examples *fitted = growth->fitted, *held_out = growth->held_out;
    growth->gradients = TRY_NEW(float, fitted->count, error);
    growth->curvatures = TRY_NEW(float, fitted->count, error);
    growth->bend = growth->boosting->squared ? INFINITY : (float)BEND * typical_target(fitted);
    omp_set_num_threads(1);
    return growth->gradients && growth->curvatures &&
           bin_rows(fitted, fitted->count / SKETCHED_ROWS | 1, NULL, &growth->sketch, error) &&
           bin_rows(fitted, 1, growth->sketch, &growth->matrices[0], error) &&
           (!held_out->count ||
            succeeds(XGDMatrixCreateFromMat_omp(held_out->features, held_out->count, held_out->width, NAN,
                                                &growth->matrices[1], 1),
                     error)) &&
           succeeds(XGBoosterCreate(growth->matrices, held_out->count ? 2 : 1, &growth->booster), error) &&
           configure(growth, error);
}

/* XGBoost keeps each matrix's sums, and adds only the new trees. Valid until the next call. */
static const float *outputs_of(const Growth *growth, DMatrixHandle matrix, GError **error)
{
    static const char config[] = "{\"type\": 1, \"training\": false, \"iteration_begin\": 0, "
                                 "\"iteration_end\": 0, \"strict_shape\": false}";
    const bst_ulong *shape;
    bst_ulong dimensions;
    const float *outputs;
    int status = XGBoosterPredictFromDMatrix(growth->booster, matrix, config, &shape, &dimensions, &outputs);
    return succeeds(status, error) ? outputs : NULL;
}

/* The pseudo-Huber loss by reweighted least squares. Its true curvature vanishes for large errors, with which
 * XGBoost's own version diverges. */
static bool add_tree(Growth *growth, GError **error)
{
    const Examples *fitted = growth->fitted;
    const float *outputs = outputs_of(growth, growth->matrices[0], error);
    if (!outputs)
        return false;
    float inverse = 1 / growth->bend;
    for (size_t r = 0; r < fitted->count; r++) {
        float miss = outputs[r] - fitted->targets[r], bends = miss * inverse;
        float weight = fitted->weights[r] / sqrtf(1 + bends * bends);
        growth->curvatures[r] = weight;
        growth->gradients[r] = weight * miss;
    }
    return succeeds(XGBoosterBoostOneIter(growth->booster, growth->matrices[0], growth->gradients,
                                          growth->curvatures, fitted->count),
                    error);
}

static bool held_out_loss(const Growth *growth, double *loss, GError **error)
{
    const Examples *held_out = growth->held_out;
    const float *outputs = outputs_of(growth, growth->matrices[1], error);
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
        (count && !succeeds(XGBoosterDumpModelEx(growth->booster, "", 0, "json", &grown, &dumps), error)))
        return false;
    for (size_t tree = 0; tree < count; tree++)
        if (!forest_read_tree(forest, tree, dumps[tree], error))
            return false;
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
    const float *own = outputs_of(&growth, growth.matrices[0], error);
    return own && memcpy(outputs, own, fitted->count * sizeof *outputs);
}
