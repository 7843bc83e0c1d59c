#include "core/models/boosted/fit.h"

#include "core/features/calendar_features.h"
#include "core/models/boosted/explain.h"
#include "core/models/effects/effects.h"
#include "core/models/linear/linear.h"

/* Where the linear model's part of the progress ends. */
#define LINEAR_DONE 0.1
/* Fewer cannot fill two leaves. */
#define LEAST_ROWS 100
/* Trees that see documents fit more noise, so they must win by this much. */
#define DOCUMENTS_MARGIN 0.95

typedef struct {
    const FitTask *task;
    const Design *design;
    BoostedPlan plan;
    Forest forests[BOOSTED_MEMBERS];
    double losses[BOOSTED_MEMBERS]; /* on the held-out rows, which are the same for any design */
    GError *errors[BOOSTED_MEMBERS];
} Members;

static void members_clear(Members *members)
{
    for (size_t m = 0; m < BOOSTED_MEMBERS; m++) {
        forest_clear(&members->forests[m]);
        g_clear_error(&members->errors[m]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Members, members_clear)

/* Leaves `linear` empty if it is not wanted, or declines the data. */
static bool fit_linear(const FitTask *task, Fitted *linear, GError **error)
{
    const Boosted *previous = task->previous;
    if (previous ? !previous->design.linear.kind : param_or(&task->shape, BOOSTED_LINEAR, 1) == 0)
        return true;
    double params[MODEL_MAX_PARAMS];
    FitTask own = *task;
    own.shape.params = params_unset(params);
    own.previous = previous ? previous->design.linear.state : NULL;
    own.work = work_part(&task->work, 0, LINEAR_DONE);
    g_autoptr(GError) failure = NULL;
    if (model_fit(linear, &plain_linear_kind, &own, &failure) || failure->code == ERROR_UNPROCESSABLE)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Trees would split on any noise, so they see ahead only the covariates in which the regression found
 * effects. */
static void look_ahead(Design *design, const FitTask *task)
{
    const Effects *effects = task->effects;
    design->rhythm = rhythm_of(task);
    for (size_t c = task->shape.channels - task->shape.known; c < task->shape.channels; c++) {
        const EffectSource *source = effects_source(effects, c);
        if (!source || design->ahead_count == DESIGN_MOST_AHEAD)
            continue;
        EffectTerm *terms = design->ahead + design->ahead_count;
        terms[0] = (EffectTerm){*source, .span = 1};
        terms[1] = (EffectTerm){*source, .lag = 1, .span = 1};
        terms[2] = (EffectTerm){*source, .lag = -1, .span = 1};
        terms[3] = (EffectTerm){*source, .span = MAX(design->rhythm.seasons[0], 3)};
        design->ahead_count += DESIGN_AHEAD_WIDTH;
    }
}

static double held_out_loss(const Forest *forest, const Examples *held_out, bool is_squared)
{
    double loss = 0;
    for (size_t r = 0; r < held_out->count; r++) {
        float output = 0;
        if (forest->count > 0)
            forest_predict(forest, held_out->features + r * held_out->width, 1, held_out->width, &output);
        double miss = fabsf(output - held_out->targets[r]);
        loss += held_out->weights[r] * (is_squared ? miss * miss : miss);
    }
    return loss;
}

static void grow_member(void *context, size_t member)
{
    Members *members = context;
    const FitTask *task = members->task;
    GError **error = &members->errors[member];
    Random random = random_stream(task->seed, member);
    Boosting boosting = members->plan.boosting;
    boosting.seed = (uint32_t)(random_next(&random) >> 33);
    Work work = work_part(&task->work, LINEAR_DONE, 1);
    work.on_progress = member == 0 ? work.on_progress : NULL;
    members->forests[member].depth = boosting.depth;
    g_auto(Examples) fitted = {0}, held_out = {0};
    if (boosting.rounds == 0 ||
        !sample_fitted(members->design, task, members->plan.fitted, &random, &fitted, error) ||
        !sample_held_out(members->design, task, members->plan.held_out, &random, &held_out, error))
        return;
    if (fitted.count >= LEAST_ROWS && work_signal(&work) == WORK_GO_ON)
        booster_grow(&boosting, &fitted, &held_out, &work, &members->forests[member], NULL, error);
    members->losses[member] = held_out_loss(&members->forests[member], &held_out, boosting.squared);
}

static bool grow_members(Members *members, GError **error)
{
    crew_run(members->task->work.crew, BOOSTED_MEMBERS, grow_member, members);
    for (size_t m = 0; m < BOOSTED_MEMBERS; m++)
        if (members->errors[m]) {
            g_propagate_error(error, g_steal_pointer(&members->errors[m]));
            return false;
        }
    return true;
}

static void see_documents(Design *design, const FitTask *task)
{
    design->sees_documents = true;
    document_effects_copy(&design->documents, task->effects->documents);
}

/* Grows the members again with the documents' columns, and keeps those if they win. */
static bool try_documents(Members *members, Design *design, GError **error)
{
    FitTask quiet = *members->task;
    quiet.work.on_progress = NULL;
    if (quiet.effects->documents->count == 0 || work_signal(&quiet.work) != WORK_GO_ON)
        return true;
    g_auto(Members) rivals = {&quiet, design, .plan = members->plan};
    see_documents(design, &quiet);
    if (!grow_members(&rivals, error))
        return false;
    double lead = 0;
    for (size_t m = 0; m < BOOSTED_MEMBERS; m++)
        lead += DOCUMENTS_MARGIN * members->losses[m] - rivals.losses[m];
    /* A sample that was cut short has a smaller loss. */
    design->sees_documents = lead > 0 && work_signal(&quiet.work) == WORK_GO_ON;
    if (!design->sees_documents)
        document_effects_clear(&design->documents);
    for (size_t m = 0; m < BOOSTED_MEMBERS && design->sees_documents; m++) {
        Forest loser = members->forests[m];
        members->forests[m] = rivals.forests[m];
        rivals.forests[m] = loser;
    }
    return true;
}

bool boosted_fit(const FitTask *task, Boosted *model, GError **error)
{
    const Boosted *previous = task->previous;
    g_auto(Members) members = {task, &model->design, .plan = boosted_plan(&task->shape)};
    Boosting *boosting = &members.plan.boosting;
    model->design = members.plan.design;
    model->design.calendar = calendar_width(&task->panel->layout->grid);
    if (previous) {
        model->design.lags = previous->design.lags;
        boosting->rounds = previous->rounds;
        boosting->depth = previous->forest.depth;
        boosting->rate = previous->rate;
    }
    look_ahead(&model->design, task);
    if (previous && previous->design.sees_documents)
        see_documents(&model->design, task);
    if (!peers_learn(&model->design.peers, task, model->design.lags.seasons[0], error) ||
        !fit_linear(task, &model->design.linear, error))
        return false;
    if (!grow_members(&members, error) || (!previous && !try_documents(&members, &model->design, error)))
        return false;
    /* The first fit's trees are better than a part of the new ones. */
    bool unfinished = previous && work_signal(&task->work) != WORK_GO_ON;
    if (!forest_average(&model->forest, unfinished ? &previous->forest : members.forests,
                        unfinished ? 1 : BOOSTED_MEMBERS, error))
        return false;
    model->rounds = model->forest.count / BOOSTED_MEMBERS;
    model->rate = boosting->rate;
    return boosted_measure_shares(model, task, error);
}
