#include "core/models/mixer/fit.h"

#include <string.h>

#include "core/features/panel_traits.h"
#include "core/models/mixer/pass.h"
#include "core/series/calendar.h"

enum { UNCHECKED_EPOCHS = 40, FEWEST_REFIT_STEPS = 10, MOST_JUDGED_COVARIATES = 16 };
#define SLOW_CYCLES_DAYS 700 /* that the average series must span */
#define HIGH_DROPOUT 0.9
/* Windows in their series' units fail once the level leaves the range that was seen, and documents can only
 * add noise unless they tell something. Each must cut the held-out loss to this share to be kept. */
#define CLEARLY_BETTER 0.98
#define NO_WORSE 1.002

typedef struct {
    const FitTask *task;
    Mixer *mixer; /* holds the best network so far */
    double loss;  /* its held-out loss */
    MixerPlan plan;
    OriginPool fitted, held_out;
    size_t runs; /* so far */
} Search;

static void search_clear(Search *search)
{
    origin_pool_clear(&search->fitted);
    origin_pool_clear(&search->held_out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* From zeros, a head takes many steps to single out the newest of hundreds of like inputs, and learns noise
 * on the way. So it starts from that value where the held-out steps prefer it, as they do for a random walk.
 * With a decoder it may start from a season too, lest the covariates be made to explain that. */
static bool start_head(Network *network, Training training, GError **error)
{
    const size_t *seasons = network->design.seasons;
    const struct {
        size_t season, cycles;
    } starts[] = {{1, 0}, {1, 1}, {seasons[0], 1}, {seasons[0], SIZE_MAX}, {seasons[1], SIZE_MAX}};
    size_t count = design_decodes(&network->design) && seasons[0] > 1 ? G_N_ELEMENTS(starts) : 2, best = 0;
    double least = INFINITY;
    training.steps = 0;
    for (size_t s = 0; s < count; s++) {
        TrainingResult result;
        network_repeat_cycles(network, starts[s].season, starts[s].cycles);
        if (!training_run(&training, &result, error))
            return false;
        best = result.loss < least ? s : best;
        least = fmin(least, result.loss);
    }
    network_repeat_cycles(network, starts[best].season, starts[best].cycles);
    return true;
}

static Lessons lessons_of(const Search *search, const Network *network)
{
    const MixerPlan *plan = &search->plan;
    size_t samples = design_samples(&network->design);
    return (Lessons){.network = network,
                     .basis = &search->mixer->basis,
                     .scales = search->mixer->scales,
                     .splits = search->task->splits,
                     .fitted = &search->fitted,
                     .held_out = &search->held_out,
                     .held_out_shards =
                         MIN(plan->held_out_shards, (search->held_out.size + samples - 1) / samples),
                     .favours_arrivals = plan->design.components > 0};
}

/* One that takes no steps, and so only scores. */
static Training scoring_of(const Search *search, Network *network, const Lessons *lessons)
{
    return (Training){.weights = &network->weights,
                      .loss = lessons_loss,
                      .context = lessons,
                      .held_out_shards = lessons->held_out_shards,
                      .seed = search->task->seed,
                      .work = search->task->work};
}

static bool train(Search *search, Network *network, TrainingResult *result, GError **error)
{
    const MixerPlan *plan = &search->plan;
    double runs = (double)mixer_plan_runs(plan), run = (double)search->runs++;
    Lessons lessons = lessons_of(search, network);
    Training training = scoring_of(search, network, &lessons);
    training.steps = plan->steps;
    /* Routing starts on a plateau, at the loss of a network without documents. */
    training.least_steps = network->design.components ? plan->steps / 3 : 0;
    training.rate = plan->rate;
    training.work = work_part(&search->task->work, run / runs, (run + 1) / runs);
    return (search->task->previous || start_head(network, training, error)) &&
           training_run(&training, result, error);
}

/* Stops reading each known covariate without which the best network does as well, so that no forecast demands
 * it. */
static bool drop_idle_covariates(Search *search, GError **error)
{
    Mixer *mixer = search->mixer;
    const Design *design = &mixer->network.design;
    Lessons lessons = lessons_of(search, &mixer->network);
    Training scoring = scoring_of(search, &mixer->network, &lessons);
    for (size_t k = 0, judged = 0; k < design->known && judged < MOST_JUDGED_COVARIATES; k++) {
        KnownScale scale = mixer->scales[k];
        if (!isfinite(scale.scale) || work_signal(&scoring.work) == WORK_OUT_OF_TIME ||
            !known_can_be_judged(search->task->panel, search->task->splits,
                                 design->channels - design->known + k))
            continue;
        judged++;
        mixer->scales[k].scale = INFINITY;
        TrainingResult without;
        if (!training_run(&scoring, &without, error))
            return false;
        if (without.loss <= NO_WORSE * search->loss)
            search->loss = fmin(search->loss, without.loss);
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
    bool trained =
        network_draw(&network, search->task->seed, error) && train(search, &network, &result, error);
    if (trained && (first || result.loss < bar * search->loss)) {
        Network beaten = search->mixer->network;
        search->mixer->network = network;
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
    const Design *best = &search->mixer->network.design;
    if (!try_design(search, plan->design, 1, error))
        return false;
    Design design = *best;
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
    design.components = 0;
    if (plan->tries_no_documents && !try_design(search, design, 1 / CLEARLY_BETTER, error))
        return false;
    design = *best;
    design.calendar = true;
    return !plan->tries_calendar || try_design(search, design, CLEARLY_BETTER, error);
}

/* With nothing to tell when the network starts to learn noise, it gets one short, cautious run. */
static void plan_unchecked(Search *search)
{
    MixerPlan *plan = &search->plan;
    if (plan->tries_more_dropout)
        plan->design.dropout = HIGH_DROPOUT;
    plan->tries_raw_windows = plan->tries_more_dropout = plan->tries_no_documents = false;
    plan->tries_no_tables = plan->tries_calendar = false;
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
    Design design = previous->network.design;
    mixer->scales = g_memdup2(previous->scales, design.known * sizeof(KnownScale));
    traits_copy(&mixer->traits, &previous->traits);
    design.traits = design.traits ? &mixer->traits : NULL;
    network_declare(&mixer->network, design);
    Weights *weights = &mixer->network.weights;
    if (!floats_take(&weights->block, weights->size, error) ||
        !embedding_basis_copy(&mixer->basis, &previous->basis, error))
        return false;
    memcpy(weights->block.data, previous->network.weights.block.data, weights->size * sizeof(float));
    g_auto(Search) search = {.task = task,
                             .mixer = mixer,
                             .plan = {.design = mixer->network.design,
                                      .steps = MAX(previous->best_step / 4, FEWEST_REFIT_STEPS),
                                      .rate = previous->rate / 3}};
    TrainingResult result;
    return find_origins(&search, error) && train(&search, &mixer->network, &result, error);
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
    double span = period_length(period) * (double)task->shape.steps / (double)MAX(task->shape.series, 1);
    design->slow_cycles = span >= (double)SLOW_CYCLES_DAYS * DAY;
    plan->tries_calendar &= period.unit != PERIOD_STEPS;
}

bool mixer_fit(const FitTask *task, MixerPlan planned, Mixer *mixer, GError **error)
{
    if (task->previous)
        return refit(task, task->previous, mixer, error);
    g_auto(Search) search = {.task = task, .mixer = mixer, .plan = planned};
    MixerPlan *plan = &search.plan;
    if (!find_origins(&search, error) ||
        !embedding_basis_fit(&mixer->basis, task->panel, plan->design.components, task->seed, error))
        return false;
    /* The shape also counts documents that belong to no item here. */
    plan->design.components = mixer->basis.components;
    plan->tries_no_documents &= plan->design.components > 0;
    read_tables(&search);
    if (search.held_out.size == 0)
        plan_unchecked(&search);
    mixer->rate = plan->rate;
    mixer->steps = plan->steps;
    if (!try_designs(&search, error) || !drop_idle_covariates(&search, error))
        return false;
    if (mixer->network.design.components == 0)
        embedding_basis_clear(&mixer->basis);
    if (!mixer->network.design.traits)
        traits_clear(&mixer->traits);
    return true;
}
