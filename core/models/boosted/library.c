#include "core/models/boosted/library.h"

#include <string.h>

/* Finding the bins' edges costs as much as many rounds, so it is done on about this many rows. */
#define SKETCHED_ROWS 8000

/* From libgomp, whose header only GCC has. */
void omp_set_num_threads(int count);

/* A stack trace follows the first line of XGBoost's messages. */
bool xgb_succeeds(int status, GError **error)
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
static bool bin_rows(const Examples *examples, size_t stride, unsigned bins, DMatrixHandle like,
                     DMatrixHandle *matrix, GError **error)
{
    g_autofree char *array = g_strdup_printf("{\"data\": [%zu, true], \"shape\": [%zu, %zu], \"strides\": "
                                             "[%zu, 4], \"typestr\": \"<f4\", \"version\": 3}",
                                             (size_t)examples->features, examples->count / stride,
                                             examples->width, 4 * stride * examples->width);
    g_autofree char *config = g_strdup_printf("{\"missing\": NaN, \"nthread\": 1, \"max_bin\": %u}", bins);
    Feed feed = {.array = array};
    if (!xgb_succeeds(XGProxyDMatrixCreate(&feed.proxy), error))
        return false;
    bool binned = xgb_succeeds(
        XGQuantileDMatrixCreateFromCallback(&feed, feed.proxy, like, feed_rewind, feed_next, config, matrix),
        error);
    XGDMatrixFree(feed.proxy);
    return binned;
}

bool xgb_bin(const Examples *examples, unsigned bins, DMatrixHandle *matrix, GError **error)
{
    omp_set_num_threads(1);
    size_t stride = examples->count / SKETCHED_ROWS | 1;
    if (stride == 1)
        return bin_rows(examples, 1, bins, NULL, matrix, error);
    DMatrixHandle sketch = NULL;
    bool binned = bin_rows(examples, stride, bins, NULL, &sketch, error) &&
                  bin_rows(examples, 1, bins, sketch, matrix, error);
    if (sketch)
        XGDMatrixFree(sketch);
    return binned;
}

static bool set_numbers(BoosterHandle booster, const XgbSetting *settings, GError **error)
{
    for (; settings->name; settings++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_dtostr(text, sizeof text, settings->value);
        if (!xgb_succeeds(XGBoosterSetParam(booster, settings->name, text), error))
            return false;
    }
    return true;
}

bool xgb_configure(BoosterHandle booster, const Boosting *boosting, unsigned bins, const XgbSetting *more,
                   GError **error)
{
    omp_set_num_threads(1);
    const XgbSetting common[] = {{"nthread", 1},
                                 {"verbosity", 0},
                                 {"base_score", 0},
                                 {"seed", boosting->seed},
                                 {"seed_per_iteration", 1},
                                 {"max_bin", bins},
                                 {"max_depth", (double)boosting->depth},
                                 {"eta", boosting->rate},
                                 {"min_child_weight", boosting->least_leaf},
                                 {0}};
    return set_numbers(booster, common, error) && set_numbers(booster, more, error) &&
           xgb_succeeds(XGBoosterSetParam(booster, "tree_method", "hist"), error);
}

const float *xgb_predict(BoosterHandle booster, DMatrixHandle matrix, XgbOutput type, GError **error)
{
    g_autofree char *config = g_strdup_printf("{\"type\": %d, \"training\": false, \"iteration_begin\": 0, "
                                              "\"iteration_end\": 0, \"strict_shape\": false}",
                                              type);
    const bst_ulong *shape;
    bst_ulong dimensions;
    const float *outputs;
    int status = XGBoosterPredictFromDMatrix(booster, matrix, config, &shape, &dimensions, &outputs);
    return xgb_succeeds(status, error) ? outputs : NULL;
}
