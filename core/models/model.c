#include "core/models/model.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"

/* Forecast steps in one call of a kind: enough for efficient matrix products, few enough to share out. */
#define BLOCK_STEPS 16384

#define MOST_STEPS 400000
#define MOST_ORIGINS 20000
#define LEAST_ORIGINS 24
#define ORIGINS_PER_SERIES 1000
/* Each origin makes every member of a blend read its lookback a few times, which should take a fraction of
 * the time. */
#define STEPS_READ_PER_SECOND 4e5

bool model_fit(Fitted *model, const ModelKind *kind, const FitTask *task, GError **error)
{
    *model = (Fitted){kind, g_malloc0(kind->model_size)};
    bool fitted = kind->fit(task, model->state, error) && work_is_wanted(&task->work, error);
    if (!fitted)
        model_clear(model);
    return fitted;
}

typedef struct {
    const Fitted *model;
    const Panel *panel;
    const Origin *origins;
    size_t count;
    Points points;
    size_t *starts;  /* [blocks + 1] */
    GError **errors; /* [blocks] */
} Prediction;

static void void_unless_finite(double *mean, size_t horizon)
{
    bool finite = true;
    for (size_t step = 0; step < horizon; step++)
        finite &= isfinite(mean[step]);
    for (size_t step = 0; step < horizon && !finite; step++)
        mean[step] = NAN;
}

static void predict_block(void *context, size_t index)
{
    const Prediction *job = context;
    size_t first = job->starts[index], count = job->starts[index + 1] - first;
    size_t horizon = job->points.horizon;
    double *mean = job->points.mean + first * horizon;
    const ModelKind *kind = job->model->kind;
    const void *state = job->model->state;
    const Origin *origins = job->origins + first;
    GError **error = &job->errors[index];
    bool predicted = kind->predict_doubting && job->points.doubt
                         ? kind->predict_doubting(state, job->panel, origins, count, mean,
                                                  job->points.doubt + first * horizon, error)
                         : kind->predict(state, job->panel, origins, count, mean, error);
    for (size_t o = 0; o < count && predicted; o++)
        void_unless_finite(mean + o * horizon, horizon);
}

/* A block goes on while the index stays the same, if the kind reads all series. */
static size_t cut_blocks(const Prediction *job, size_t size)
{
    bool by_index = model_reads(job->model) & USES_ALL_SERIES;
    size_t blocks = 0;
    for (size_t end = 0; end < job->count; job->starts[++blocks] = end) {
        end = MIN(end + size, job->count);
        while (by_index && end < job->count && job->origins[end].index == job->origins[end - 1].index)
            end++;
    }
    return blocks;
}

static bool predict_in_blocks(Prediction job, Crew *crew, GError **error)
{
    /* A kind that reads whole items computes all of an item's targets at once, so a block holds that many. */
    size_t size = CLAMP(BLOCK_STEPS / job.points.horizon, 16, 256);
    if (model_reads(job.model) & USES_PAST_COVARIATES)
        size = MAX(size, job.panel->layout->target_count);
    g_autofree size_t *starts = job.starts = TRY_NEW(size_t, job.count / size + 2, error);
    g_autofree GError **errors = job.errors = TRY_NEW(GError *, job.count / size + 1, error);
    if (!starts || !errors)
        return false;
    size_t blocks = cut_blocks(&job, size);
    crew_run(crew, blocks, predict_block, &job);
    bool succeeded = true;
    for (size_t b = 0; b < blocks; b++) {
        if (errors[b])
            g_propagate_error(succeeded ? error : NULL, errors[b]);
        succeeded &= !errors[b];
    }
    return succeeded;
}

static int64_t index_of(const void *origins, size_t position)
{
    return ((const Origin *)origins)[position].index;
}

static bool predict_by_index(Prediction job, Crew *crew, GError **error)
{
    Points asked = job.points;
    size_t horizon = asked.horizon, cells = job.count * horizon, row = horizon * sizeof(double);
    g_autofree Ranked *order = order_by_key(job.count, index_of, job.origins, error);
    g_autofree Origin *origins = TRY_NEW(Origin, job.count, error);
    g_autofree double *values = TRY_NEW(double, asked.doubt ? 2 * cells : cells, error);
    if (!order || !origins || !values)
        return false;
    job.points = (Points){horizon, values, asked.doubt ? values + cells : NULL};
    for (size_t o = 0; o < job.count; o++) {
        origins[o] = job.origins[order[o].position];
        if (asked.doubt)
            memcpy(job.points.doubt + o * horizon, asked.doubt + order[o].position * horizon, row);
    }
    job.origins = origins;
    if (!predict_in_blocks(job, crew, error))
        return false;
    for (size_t o = 0; o < job.count; o++) {
        memcpy(asked.mean + order[o].position * horizon, job.points.mean + o * horizon, row);
        if (asked.doubt)
            memcpy(asked.doubt + order[o].position * horizon, job.points.doubt + o * horizon, row);
    }
    return true;
}

bool model_predict(const Fitted *model, const Panel *panel, const Origin *origins, size_t count, Crew *crew,
                   Points points, GError **error)
{
    Prediction job = {model, panel, origins, count, .points = points};
    return model_reads(model) & USES_ALL_SERIES ? predict_by_index(job, crew, error)
                                                : predict_in_blocks(job, crew, error);
}

json_t *model_describe(const Fitted *model)
{
    return model->kind->describe ? model->kind->describe(model->state) : json_object();
}

unsigned model_reads(const Fitted *model)
{
    return model->kind->reads ? model->kind->reads(model->state) : model->kind->uses;
}

bool model_reads_known(const Fitted *model, size_t channel)
{
    return (model_reads(model) & USES_KNOWN_COVARIATES) &&
           (!model->kind->reads_known || model->kind->reads_known(model->state, channel));
}

size_t model_lookback(const Fitted *model)
{
    return model->kind->lookback(model->state);
}

void model_clear(Fitted *model)
{
    if (model->state && model->kind->clear)
        model->kind->clear(model->state);
    g_free(model->state);
    *model = (Fitted){0};
}

json_t *params_object(const Param *params, json_t *const *values, size_t count)
{
    json_t *object = json_object();
    for (size_t p = 0; p < count; p++)
        json_object_set_new(object, params[p].name, values[p]);
    return object;
}

const double *params_unset(double params[MODEL_MAX_PARAMS])
{
    for (size_t p = 0; p < MODEL_MAX_PARAMS; p++)
        params[p] = NAN;
    return params;
}

size_t shape_origins(const FitShape *shape)
{
    size_t worth =
        MIN(CLAMP(MOST_STEPS / shape->horizon, 100, MOST_ORIGINS), ORIGINS_PER_SERIES * shape->series);
    size_t season = shape->season_count ? shape->seasons[shape->season_count - 1] : 1;
    double read = (double)MIN(shape_steps_per_series(shape), MAX(6 * season, 1000)) + (double)shape->horizon;
    double affordable = shape->seconds * STEPS_READ_PER_SECOND / (read * shape_gap_cost(shape));
    return MAX((size_t)fmin((double)worth, fmax(affordable, LEAST_ORIGINS)), 1);
}
