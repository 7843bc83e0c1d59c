/* The one interface of a forecasting kind. A kind gives point forecasts; backtests, quantiles, bounds and
 * sample paths are made from them outside it. A new kind is one ModelKind and a row in core/compose/kinds.c.
 *
 * A fitted model is immutable: `predict` runs on many threads at once. The same task gives the same model
 * whatever the number of threads, unless time runs out. */
#pragma once

#include <jansson.h>
#include <math.h>

#include "core/base/parts.h"
#include "core/models/explanation.h"
#include "core/models/question.h"

#define MODEL_MAX_PARAMS 24
#define MODEL_MAX_HORIZON 10000
#define MODEL_MAX_LOOKBACK 20000

typedef enum { PARAM_INTEGER, PARAM_NUMBER, PARAM_BOOLEAN, PARAM_CHOICE } ParamType;

/* A key of a spec's `params`. Its value reaches the kind as a double: a boolean as 0 or 1, a choice as its
 * position, and NaN where the user left it for the kind to choose. */
typedef struct {
    const char *name;
    ParamType type;
    double low, high;           /* inclusive, for integers and numbers */
    const char *const *choices; /* NULL-terminated */
    const char *help;           /* what it does, and how it is chosen by default */
} Param;

/* What a kind reads besides its targets' own history. */
enum {
    USES_PAST_COVARIATES = 1 << 0, /* the other channels of the item, up to the origin */
    USES_DOCUMENTS = 1 << 1,
    USES_KNOWN_COVARIATES = 1 << 2, /* those channels over the horizon too */
    USES_ALL_SERIES = 1 << 3,       /* the series of every item, whichever are forecast */
    USES_ATTRIBUTES = 1 << 4,       /* PanelItem.attributes */
};

/* The sizes of a task, which can be told before any data is read. */
typedef struct {
    size_t items, channels, targets; /* `targets` of the `channels` are forecast */
    size_t known;                    /* the last `known` channels are known ahead */
    bool irregular;
    size_t series; /* target tracks */
    size_t steps;  /* grid steps, summed over the target tracks */
    double gaps;   /* the share of the targets' steps that are missing; 0 until the data is read */
    double zeros;  /* the share of the targets' values that are 0; 0 until the data is read */
    double ended;  /* the share of the targets that end over a horizon before the newest; likewise */
    size_t documents, embedding_width;
    size_t attributes;                /* of an item, on average */
    size_t seasons[GRID_MAX_SEASONS]; /* confirmed by the data, ascending; none until it is read */
    size_t season_count;
    size_t horizon;
    size_t lookback;      /* 0 for the kind to choose */
    const double *params; /* [param_count] */
    double seconds;       /* plan work that takes at most this long on two modest cores */
} FitShape;

typedef struct {
    double bytes;   /* peak memory beyond the panel */
    double seconds; /* on two modest cores; an estimate from sizes alone */
} FitCost;

typedef struct {
    FitShape shape;
    const Panel *panel;
    /* [panel->track_count] the first held-out index of each track, or its end. Parameters are fitted to
     * target values before it. Those from it on serve only to stop early and to choose settings. */
    const int64_t *splits;
    uint64_t seed;
    /* NULL at first. In the refit, where nothing is held out, the model of the first fit on the same panel:
     * keep its settings, and start from its weights. */
    const void *previous;
    Work work;
    /* NULL, or the regression on covariates (effects/effects.h), where its terms have been chosen already. */
    const struct Effects *effects;
    const void *source; /* whatever made the task, for `auto` to have it made again on another machine */
} FitTask;

/* The series whose Track.id lies in [first, end). */
typedef struct {
    size_t first, end;
} TrackIds;

typedef struct {
    const char *name;
    const char *summary;
    const Param *params;
    size_t param_count;
    unsigned uses;
    bool memorises; /* it learns single dates, so its errors on the fitted steps hide the shocks that series
                       share */
    size_t model_size; /* the caller allocates this many zeroed bytes for `fit` or `transfer` to fill */

    const PartType *parts; /* NULL, or what its fit is cut into */

    FitCost (*cost)(const FitShape *shape);
    /* ERROR_UNPROCESSABLE, saying what is lacking, if the data is too little for this kind. */
    bool (*fit)(const FitTask *task, void *model, GError **error);
    /* How many steps up to an origin `predict` reads. */
    size_t (*lookback)(const void *model);
    /* Optional: the USES_ flags of this model, where they can be fewer than the kind's. */
    unsigned (*reads)(const void *model);
    /* Optional, for a model that reads known covariates: whether it needs this one over the horizon. */
    bool (*reads_known)(const void *model, size_t channel);
    /* With USES_ALL_SERIES, either may tell that a forecast reads only a cohort of them. The first gives that
     * of a series that training saw; any other then stands alone and informs none. With the second, cohorts
     * are runs of so many of the panel's targets, and bound what marginals read, but not draws. A member
     * of a blend must have the first. */
    TrackIds (*trained_cohort)(const void *model, size_t id);
    size_t (*cohort_size)(const void *model);
    /* Fills mean[count][horizon], with NaN at the first step for an origin that has too little history.
     * Origins with the same item and index come together; with USES_ALL_SERIES, all with the same index do.
     * The panel has the layout of training, but any items. */
    bool (*predict)(const void *model, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error);
    /* Optional: `predict`, which also fills doubt[count][horizon] with how far apart the model's own parts
     * lie. */
    bool (*predict_doubting)(const void *model, const Panel *panel, const Origin *origins, size_t count,
                             double *mean, double *doubt, GError **error);
    /* Optional, for values that are counts or mostly zero, which errors added to a point forecast describe
     * badly. Fills out[horizon], or returns false to leave this origin to the calibrated point forecast. */
    bool (*distribute)(const void *model, const Panel *panel, const Origin *origin, Marginal *out);
    /* In place of `predict`, for a kind that models all series together. Only such a kind imputes, takes
     * irregular times and draws its own paths. It reads `lookback` points on either side of what is asked.
     * ERROR_UNPROCESSABLE, with the limit, for a question that would take too long. */
    bool (*infer)(const void *model, const Panel *panel, const Question *question, Answer *answer,
                  GError **error);
    /* Optional. A new object: the value that each parameter took, under its own name. */
    json_t *(*describe)(const void *model);
    /* Optional: a new object of more keys for the version's report. */
    json_t *(*report)(const void *model);
    /* Optional: says why it forecasts what it does. The origins, of which there may be none, are those that
     * `predict` answered, in the order that it takes them. */
    bool (*explain)(const void *model, const Explanation *explanation, GError **error);
    /* Saves or loads. Loading must leave `predict` safe, or fail the archive. */
    void (*transfer)(Archive *archive, void *model);
    /* Frees what the model points to, also after a failed `fit` or load. NULL if it points to nothing. */
    void (*clear)(void *model);
} ModelKind;

static inline double param_or(const FitShape *shape, size_t param, double chosen)
{
    return isnan(shape->params[param]) ? chosen : shape->params[param];
}

static inline size_t param_size_or(const FitShape *shape, size_t param, size_t chosen)
{
    return (size_t)param_or(shape, param, (double)chosen);
}

static inline size_t shape_steps_per_series(const FitShape *shape)
{
    return shape->steps / MAX(shape->series, 1);
}

/* Recursions that skip missing values cannot be vectorised, and take this many times as long. */
static inline double shape_gap_cost(const FitShape *shape)
{
    return 1 + 3 * fmin(10 * shape->gaps, 1);
}

/* The most origins that a backtest is worth, and that the time allows. */
size_t shape_origins(const FitShape *shape);

/* In sparse data the least absolute error comes from forecasting nothing, so squared errors must judge. */
static inline bool shape_is_sparse(const FitShape *shape)
{
    return shape->zeros > 0.3;
}

/* The shortest season, or 1 if there is none. */
static inline size_t task_season(const FitTask *task)
{
    return task->shape.season_count ? task->shape.seasons[0] : 1;
}

/* A kind together with what it learned. A zeroed one is empty. */
typedef struct {
    const ModelKind *kind;
    void *state;
} Fitted;

/* Leaves `model` empty on failure. Fails with ERROR_CANCELLED if the work was cancelled meanwhile. */
bool model_fit(Fitted *model, const ModelKind *kind, const FitTask *task, GError **error);
/* Point forecasts, each [origins][horizon]. */
typedef struct {
    size_t horizon;
    double *mean;
    double *doubt; /* may be NULL; left as it is by a kind that has none */
} Points;

/* The kind's `predict`, in blocks spread over the crew. An origin with any value that is not finite gets NaN
 * at every step. */
bool model_predict(const Fitted *model, const Panel *panel, const Origin *origins, size_t count, Crew *crew,
                   Points points, GError **error);
/* Says what any model reads and which parameters it took, and lets its kind add to that. The origins may come
 * in any order. Those whose point forecast is NULL or NaN are passed over. */
bool model_explain(const Fitted *model, const Explanation *explanation, GError **error);
/* A new object. */
json_t *model_describe(const Fitted *model);
unsigned model_reads(const Fitted *model);
/* Of a known covariate. */
bool model_reads_known(const Fitted *model, size_t channel);
size_t model_lookback(const Fitted *model);
void model_clear(Fitted *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitted, model_clear)

/* For `describe`: a new object of values[count], which it takes, under the parameters' names. */
json_t *params_object(const Param *params, json_t *const *values, size_t count);
/* Sets every parameter to NaN, for the kind to choose. Returns `params`. */
const double *params_unset(double params[MODEL_MAX_PARAMS]);
