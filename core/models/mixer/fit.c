#include "core/models/mixer/fit.h"

#include <string.h>

#include "core/features/panel_traits.h"
#include "core/models/mixer/search.h"
#include "core/models/wild_values.h"
#include "core/series/calendar.h"

enum { UNCHECKED_EPOCHS = 40, FEWEST_REFIT_STEPS = 10, MOST_JUDGED_COVARIATES = 16 };
#define SLOW_CYCLES_DAYS 700 /* that the average series must span */
#define HIGH_DROPOUT 0.9
/* Windows in their series' units fail once the level leaves the range that was seen, and documents can only
 * add noise unless they tell something. Each must cut the held-out loss to this share to be kept. */
#define CLEARLY_BETTER 0.98
#define NO_WORSE 1.002
#define FAR_WORSE 1.5

static void search_clear(Search *search)
{
    origin_pool_clear(&search->fitted);
    origin_pool_clear(&search->held_out);
    news_clear(&search->news);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static uint64_t member_seed(const FitTask *task, size_t member)
{
    Random random = random_stream(task->seed, member);
    return member ? random_next(&random) : task->seed;
}

/* Stops reading each known covariate without which the best network does as well, so that no forecast demands
 * it. */
static bool drop_idle_covariates(Search *search, GError **error)
{
    Mixer *mixer = search->mixer;
    const Design *design = &mixer->networks->design;
    for (size_t k = 0, judged = 0; k < design->known && judged < MOST_JUDGED_COVARIATES; k++) {
        KnownScale scale = mixer->scales[k];
        if (!isfinite(scale.scale) || work_signal(&search->task->work) == WORK_OUT_OF_TIME ||
            !known_can_be_judged(search->task->panel, search->task->splits,
                                 design->channels - design->known + k))
            continue;
        judged++;
        mixer->scales[k].scale = INFINITY;
        double without;
        if (!search_score(search, &without, error))
            return false;
        if (without <= NO_WORSE * search->loss)
            search->loss = fmin(search->loss, without);
        else
            mixer->scales[k] = scale;
    }
    return true;
}

/* Trains a design, and keeps it if it is the first, or its loss is below `bar` times the best so far. */
static bool try_design(Search *search, Design design, double bar, GError **error)
{
    bool first = search->runs == 0;
    if (!first && work_signal(&search->task->work) == WORK_OUT_OF_TIME)
        return true;
    Network network;
    network_declare(&network, design);
    TrainingResult result;
    bool trained = network_draw(&network, search->task->seed, error) &&
                   search_train(search, &network, search->task->seed, &result, error);
    if (trained && (first || result.loss < bar * search->loss)) {
        Network beaten = search->mixer->networks[0];
        search->mixer->networks[0] = network;
        search->mixer->best_step = result.best_step;
        search->loss = result.loss;
        network = beaten;
    }
    weights_clear(&network.weights);
    return trained;
}

static Design without_tables(const Search *search, Design design)
{
    design.known = 0;
    design.traits = NULL;
    design.calendar = param_or(&search->task->shape, MIXER_CALENDAR, design.recurrent) != 0;
    return design;
}

static bool try_designs(Search *search, GError **error)
{
    const MixerPlan *plan = &search->plan;
    const Design *best = &search->mixer->networks->design;
    if (!try_design(search, plan->design, 1, error))
        return false;
    Design design = mixer_design_cautious(*best, &search->task->shape, !best->cautious);
    if (plan->tries_other_caution && !try_design(search, design, design.cautious ? 1 : CLEARLY_BETTER, error))
        return false;
    design = *best;
    design.window.normalised = false;
    if (plan->tries_raw_windows && !try_design(search, design, CLEARLY_BETTER, error))
        return false;
    design = *best;
    design.dropout = HIGH_DROPOUT;
    if (plan->tries_more_dropout && !try_design(search, design, 1, error))
        return false;
    if (plan->tries_no_tables && !try_design(search, without_tables(search, *best), 1, error))
        return false;
    design = *best;
    design.components = design.codes = 0;
    if (plan->tries_no_documents &&
        !try_design(search, design, plan->documents_tell ? CLEARLY_BETTER : 1 / CLEARLY_BETTER, error))
        return false;
    design = *best;
    design.calendar = true;
    return !plan->tries_calendar ||
           try_design(search, design, plan->prefers_calendar ? 1 / CLEARLY_BETTER : CLEARLY_BETTER, error);
}

/* Where windows are few, much of what a network learns is the luck of its seed, which an average cancels. */
static bool add_members(Search *search, GError **error)
{
    Mixer *mixer = search->mixer;
    while (mixer->members < search->plan.members && work_signal(&search->task->work) == WORK_GO_ON) {
        uint64_t seed = member_seed(search->task, mixer->members);
        Network *network = &mixer->networks[mixer->members++];
        network_declare(network, mixer->networks->design);
        TrainingResult result;
        if (!network_draw(network, seed, error) || !search_train(search, network, seed, &result, error))
            return false;
        /* One that was cut short, or never left the routing's plateau, would only dilute the first. */
        if (work_signal(&search->task->work) != WORK_GO_ON || result.loss > FAR_WORSE * search->loss) {
            weights_clear(&network->weights);
            mixer->members--;
            break;
        }
    }
    return true;
}

/* With nothing to tell when the network starts to learn noise, it gets one short, cautious run. */
static void plan_unchecked(Search *search)
{
    MixerPlan *plan = &search->plan;
    if (plan->tries_more_dropout)
        plan->design.dropout = HIGH_DROPOUT;
    plan->tries_raw_windows = plan->tries_more_dropout = plan->tries_no_documents = false;
    plan->tries_no_tables = plan->tries_calendar = plan->tries_other_caution = false;
    size_t batch = ADAM_SHARDS * design_samples(&plan->design);
    if (isnan(search->task->shape.params[MIXER_STEPS]))
        plan->steps = MIN(plan->steps, 100 + UNCHECKED_EPOCHS * search->fitted.size / batch);
}

static bool find_origins(Search *search, GError **error)
{
    const FitTask *task = search->task;
    return origin_pool_of_fitted(&search->fitted, task->panel, task->splits,
                                 search->plan.design.window.lookback, error) &&
           origin_pool_of_held_out(&search->held_out, task->panel, task->splits, error) &&
           origin_pool_suffices(&search->fitted, error);
}

/* A short run at a low rate, to take in the steps that were held out. */
static bool refit(const FitTask *task, const Mixer *previous, Mixer *mixer, GError **error)
{
    *mixer = (Mixer){.rate = previous->rate, .steps = previous->steps, .best_step = previous->best_step};
    Design design = previous->networks->design;
    mixer->scales = g_memdup2(previous->scales, design.known * sizeof(KnownScale));
    traits_copy(&mixer->traits, &previous->traits);
    design.traits = design.traits ? &mixer->traits : NULL;
    g_auto(Search) search = {.task = task,
                             .mixer = mixer,
                             .plan = {.design = design,
                                      .members = previous->members,
                                      .steps = MAX(previous->best_step / 4, FEWEST_REFIT_STEPS),
                                      .rate = previous->rate / 3}};
    if (!embedding_basis_copy(&mixer->basis, &previous->basis, error) || !find_origins(&search, error) ||
        !news_start(&search.news, &design, &mixer->basis, task->panel, NULL, 0, error))
        return false;
    for (size_t m = 0; m < previous->members; m++) {
        Network *network = &mixer->networks[mixer->members++];
        network_declare(network, design);
        Weights *weights = &network->weights;
        if (!floats_take(&weights->block, weights->size, error))
            return false;
        memcpy(weights->block.data, previous->networks[m].weights.block.data, weights->size * sizeof(float));
        TrainingResult result;
        if (!search_train(&search, network, member_seed(task, m), &result, error))
            return false;
    }
    return true;
}

/* The plan knew only how many covariates and attributes there are, and not whether any tells anything. */
static void read_tables(Search *search)
{
    const FitTask *task = search->task;
    Mixer *mixer = search->mixer;
    MixerPlan *plan = &search->plan;
    Design *design = &plan->design;
    if (design->traits)
        traits_learn_of_panel(&mixer->traits, task->panel);
    design->traits = mixer->traits.count ? &mixer->traits : NULL;
    mixer->scales = known_scales_measure(task->panel, task->splits);
    bool varies = false;
    for (size_t k = 0; k < design->known; k++)
        varies |= isfinite(mixer->scales[k].scale);
    design->known = varies ? design->known : 0;
    if (!design->known && !design->traits) {
        *design = without_tables(search, *design);
        plan->tries_no_tables = false;
    }
    Period period = task->panel->layout->grid.period;
    double span = grid_step_length(&task->panel->layout->grid) * (double)task->shape.steps /
                  (double)MAX(task->shape.series, 1);
    design->slow_cycles = span >= (double)SLOW_CYCLES_DAYS * DAY;
    plan->tries_calendar &= period.unit != PERIOD_STEPS;
}

bool mixer_fit(const FitTask *task, MixerPlan planned, Mixer *mixer, GError **error)
{
    if (!wild_values_refuse(task->panel, error))
        return false;
    if (task->previous)
        return refit(task, task->previous, mixer, error);
    g_auto(Search) search = {.task = task, .mixer = mixer, .plan = planned};
    MixerPlan *plan = &search.plan;
    if (!find_origins(&search, error) ||
        !embedding_basis_fit(&mixer->basis, task->panel, plan->design.components, task->seed, error))
        return false;
    /* The shape also counts documents that belong to no item here. */
    plan->design.components = mixer->basis.components;
    if (plan->design.components == 0) {
        plan->tries_no_documents = plan->tries_other_caution = false;
        plan->design.codes = 0;
    }
    read_tables(&search);
    if (search.held_out.size == 0)
        plan_unchecked(&search);
    mixer->rate = plan->rate;
    mixer->steps = plan->steps;
    mixer->members = 1;
    if (!news_start(&search.news, &plan->design, &mixer->basis, task->panel, NULL, 0, error) ||
        !try_designs(&search, error) || !drop_idle_covariates(&search, error) || !add_members(&search, error))
        return false;
    if (mixer->networks->design.components == 0)
        embedding_basis_clear(&mixer->basis);
    if (!mixer->networks->design.traits)
        traits_clear(&mixer->traits);
    return true;
}
