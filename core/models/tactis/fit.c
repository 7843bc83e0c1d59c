#include "core/models/tactis/fit.h"

#include <string.h>

#include "core/features/panel_traits.h"
#include "core/models/tactis/course.h"
#include "core/models/tactis/frames_fit.h"
#include "core/models/tactis/plan.h"
#include "core/models/wild_values.h"

enum { FEWEST_SPANS = 4, UNCHECKED_STEPS = 200, FEWEST_REFIT_STEPS = 10 };
#define CLIP 5.0
#define LEAST_PROGRESS 0.001 /* nats per value */

typedef struct {
    const FitTask *task;
    const Tactis *previous;
    Tactis *tactis;
    TactisPlan plan;
    Lessons lessons;
} Fit;

static void fit_clear(Fit *fit)
{
    lessons_clear(&fit->lessons);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fit, fit_clear)

static size_t steps_of(const Fit *fit, size_t stage)
{
    size_t planned = fit->tactis->stages[stage].planned;
    if (fit->previous)
        return MIN(
            MAX((size_t)(TACTIS_REFIT_SHARE * (double)fit->previous->stages[stage].kept), FEWEST_REFIT_STEPS),
            planned);
    /* With nothing to tell when the network starts to learn noise, it gets a short run. */
    bool unchecked = lessons_size(&fit->lessons, true) == 0 && isnan(fit->task->shape.params[TACTIS_STEPS]);
    return unchecked ? MIN(planned, UNCHECKED_STEPS) : planned;
}

static bool train_stage(Fit *fit, size_t stage, GError **error)
{
    Tactis *tactis = fit->tactis;
    Course course = {tactis, &fit->lessons, tactis_stage(tactis, stage), fit->plan.windows};
    double stages = tactis->network.shape.joint ? 1 : TACTIS_STAGES;
    size_t steps = steps_of(fit, stage);
    Training training = {
        .weights = &tactis->network.weights,
        .loss = course_loss,
        .context = &course,
        .held_out_shards = lessons_size(&fit->lessons, true) ? fit->plan.held_out_shards : 0,
        .steps = steps,
        /* Both parts start on a plateau, and the papers' copula on a long one. */
        .least_steps = stage == 0 || tactis->network.shape.copula.guided ? steps / 4 : steps,
        .rate = fit->previous ? tactis->rate / 3 : tactis->rate,
        .clip = CLIP,
        .least_progress = LEAST_PROGRESS,
        .seed = fit->task->seed + stage,
        .work = work_part(&fit->task->work, (double)stage / stages, (double)(stage + 1) / stages)};
    TrainingResult result;
    tactis_network_enter(&tactis->network, course.stage);
    if (!training_run(&training, &result, error))
        return false;
    tactis->stages[stage] =
        fit->previous ? fit->previous->stages[stage] : (StageRecord){steps, result.best_step, result.loss};
    return true;
}

static bool start_weights(const Fit *fit, GError **error)
{
    Weights *weights = &fit->tactis->network.weights;
    if (!weights_draw(weights, fit->task->seed, error))
        return false;
    if (fit->previous)
        memcpy(weights->block.data, fit->previous->network.weights.block.data, weights->size * sizeof(float));
    return true;
}

static bool widen(const Fit *fit, GError **error)
{
    Tactis *tactis = fit->tactis;
    if (fit->previous) {
        tactis->widening = fit->previous->widening;
        return true;
    }
    Scene scene = course_scene(&(Course){tactis, &fit->lessons, .windows = fit->plan.windows});
    return tactis_widening_fit(&tactis->widening, &tactis->network, &fit->lessons, scene,
                               2 * fit->plan.held_out_shards, fit->task->seed, error);
}

bool tactis_fit(const FitTask *task, Tactis *tactis, GError **error)
{
    if (!wild_values_refuse(task->panel, error))
        return false;
    traits_learn_of_panel(&tactis->traits, task->panel);
    /* A refit has the same shape, and so comes to the same plan. */
    g_auto(Fit) fit = {task, task->previous, tactis,
                       .plan = tactis_plan(&task->shape, task->panel->track_count, tactis)};
    if (!lessons_start(&fit.lessons, &tactis->design, task, tactis->cohort, error))
        return false;
    if (lessons_size(&fit.lessons, false) < FEWEST_SPANS)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "tactis needs at least %d windows to learn from, and the data gives %zu; post more history",
            FEWEST_SPANS, lessons_size(&fit.lessons, false));
    double prior = fit.previous ? fit.previous->frames.prior : NAN;
    if (!frames_fit(&tactis->frames, &fit.lessons, fit.plan.frame_samples, prior, task->seed, task->work.crew,
                    error) ||
        !start_weights(&fit, error))
        return false;
    for (size_t stage = 0; stage < TACTIS_STAGES && tactis_stage(tactis, stage); stage++)
        if (!train_stage(&fit, stage, error))
            return false;
    return widen(&fit, error);
}
