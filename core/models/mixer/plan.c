#include "core/models/mixer/plan.h"

#include "core/models/mixer/pass.h"

const Param mixer_params[AIR_PARAM_COUNT] = {
    [MIXER_BLOCKS] = {"blocks", PARAM_INTEGER, 1, NETWORK_MOST_BLOCKS, NULL,
                      "How many times the network mixes along time and then across fields. Default: 2."},
    [MIXER_HIDDEN] = {"hidden", PARAM_INTEGER, 1, NETWORK_MOST_HIDDEN, NULL,
                      "Units in each layer that mixes fields. Default: 32 to 256, by the number of fields."},
    [MIXER_DROPOUT] = {"dropout", PARAM_NUMBER, 0, 0.95, NULL,
                       "The share of units dropped while training. Default: chosen on the held-out steps."},
    MIXER_SHARED_PARAMS,
    [MIXER_CALENDAR] =
        {"calendar", PARAM_BOOLEAN, 0, 1, NULL,
         "Whether each step's place in the day, week, month and year is an input. Default: true "
         "with known covariates or attributes, and otherwise chosen on the held-out steps."},
    [AIR_CODES] = {"codes", PARAM_INTEGER, 0, NETWORK_MOST_CODES, NULL,
                   "Rounds what the documents say to one of this many learnt codes before it routes the "
                   "layers (vector quantisation). Default: 0, for no rounding."},
    [AIR_MEMBERS] = {"members", PARAM_INTEGER, 1, MIXER_MOST_MEMBERS, NULL,
                     "Networks from different seeds whose forecasts are averaged. Default: up to 4 for "
                     "little data, as the budget allows."},
};

enum {
    LEAST_LOOKBACK = 32,
    LONG_LOOKBACK = 512,
    MOST_WINDOW_CELLS = 32768,
    MOST_ROUTED_LATENTS = 64,
    /* A whole time-mixing layer has lookback^2 weights, so longer ones are split. */
    LONGEST_WHOLE_LAYER = 1024,
    LONG_LAYER_LATENTS = 256,
    MOST_CALENDAR_TARGETS = 256, /* more would need much memory for a decoder too narrow to serve them */
    EPOCHS = 8,
    LEAST_STEPS = 1000,
    MOST_STEPS = 12000,
    FEWEST_USEFUL_STEPS = 50,
    STEPS_PER_HELD_OUT_SHARD = 16, /* so that checking takes about a fifth of a run */
    MOST_HELD_OUT_SHARDS = 128,
    USUAL_MEMBERS = 4,
    WINDOWS_FOR_ONE_MEMBER = 16000,
    AMPLE_DOCUMENTS = 2000, /* from which no cautious router is tried */
    FEW_DOCUMENTS = 1000,   /* below which a cautious router is tried first */
};
#define USUAL_DROPOUT 0.1
#define REFIT_RUNS 0.25 /* the most that a refit costs, in runs */

static size_t choose_lookback(const FitShape *shape)
{
    const size_t *seasons = shape->seasons;
    size_t longest = MAX(MIN(LONG_LOOKBACK, MOST_WINDOW_CELLS / shape->channels), LEAST_LOOKBACK);
    longest = MIN(longest, MAX(shape_steps_per_series(shape) / 3, 2));
    size_t wanted = MAX(4 * shape->horizon, LEAST_LOOKBACK);
    for (size_t s = 0; s < shape->season_count; s++)
        if (seasons[s] <= longest && (s == 0 || 8 * seasons[s] <= shape_steps_per_series(shape)))
            wanted = MAX(wanted, MIN(2 * seasons[s], seasons[s] + 7 * LEAST_LOOKBACK));
    return MIN(wanted, longest);
}

MixerPlan mixer_plan_start(const FitShape *shape)
{
    static Trait number;
    static const Traits stand_in = {1, &number};
    size_t lookback = shape->lookback ? shape->lookback : choose_lookback(shape);
    Design design = {.channels = shape->channels,
                     .targets = shape->targets,
                     .window = {lookback, shape->horizon, param_or(shape, MIXER_NORMALISE, true) != 0},
                     .known = shape->known,
                     .traits = shape->attributes && shape->items > 1 ? &stand_in : NULL,
                     .seasons = {1, 1}};
    for (size_t s = 0; s < shape->season_count && shape->seasons[s] <= lookback; s++) {
        design.seasons[0] = shape->seasons[0];
        design.seasons[1] = shape->seasons[s];
    }
    return (MixerPlan){.design = design,
                       .tries_raw_windows = isnan(shape->params[MIXER_NORMALISE]),
                       .tries_no_tables = design.known || design.traits,
                       .rate = param_or(shape, MIXER_RATE, 0.003)};
}

static void design_blocks(Design *design, const FitShape *shape, bool routed)
{
    size_t lookback = design->window.lookback;
    design->components = routed ? embedding_basis_size(shape->documents, shape->embedding_width) : 0;
    /* Routing chooses among hidden units, and needs some for each channel. */
    size_t units = floats_in_whole_lines((design->components ? 4 : 2) * shape->channels);
    size_t unrouted_latents = lookback > LONGEST_WHOLE_LAYER ? LONG_LAYER_LATENTS : 0;
    design->blocks = (size_t)param_or(shape, MIXER_BLOCKS, 2);
    design->hidden = (size_t)param_or(shape, MIXER_HIDDEN, CLAMP(units, 32, 256));
    design->latents = routed ? MIN(lookback, MOST_ROUTED_LATENTS) : unrouted_latents;
    design->dropout = param_or(shape, MIXER_DROPOUT, USUAL_DROPOUT);
    design->calendar = param_or(shape, MIXER_CALENDAR, design->known || design->traits) != 0;
}

static TrainingCost design_cost(Design design)
{
    Network network;
    network_declare(&network, design);
    Lessons lessons = {.network = &network};
    TrainingCost cost =
        training_cost(&(Training){.weights = &network.weights, .loss = lessons_loss, .context = &lessons});
    /* The best network so far is kept while another trains. */
    cost.bytes += (double)network.weights.size * sizeof(float);
    weights_clear(&network.weights);
    return cost;
}

static double run_seconds(const MixerPlan *plan, TrainingCost cost, double steps)
{
    double checks = (double)plan->held_out_shards * cost.shard_seconds;
    return (plan->design.codes ? 1 + CODE_RUNS : 1) * (steps * cost.step_seconds + checks);
}

static double runs_with_refit(const MixerPlan *plan)
{
    return (double)mixer_plan_runs(plan) + REFIT_RUNS * (double)MAX(plan->members, 1);
}

/* Gives up the trials before it lets runs become very short. */
void mixer_plan_fit_into_budget(MixerPlan *plan, const FitShape *shape)
{
    TrainingCost cost = design_cost(plan->design);
    double windows = (double)(shape_steps_per_series(shape) * shape->items);
    double batch = (double)(ADAM_SHARDS * design_samples(&plan->design));
    double wanted = param_or(shape, MIXER_STEPS, CLAMP(EPOCHS * windows / batch, LEAST_STEPS, MOST_STEPS));
    double step_seconds = cost.step_seconds + cost.shard_seconds / STEPS_PER_HELD_OUT_SHARD;
    double length = plan->design.codes ? 1 + CODE_RUNS : 1;
    double affordable = shape->seconds / step_seconds / length; /* steps, in all runs */
    bool *trials[] = {&plan->tries_more_dropout, &plan->tries_other_caution, &plan->tries_no_tables,
                      &plan->tries_raw_windows, &plan->tries_no_documents};
    double least = param_or(shape, MIXER_STEPS, MIN(wanted / 2, LEAST_STEPS));
    for (size_t t = 0; t < G_N_ELEMENTS(trials); t++)
        if (affordable < least * runs_with_refit(plan))
            *trials[t] = false;
    double runs = runs_with_refit(plan);
    double steps = param_or(shape, MIXER_STEPS, CLAMP(affordable / runs, FEWEST_USEFUL_STEPS, wanted));
    plan->steps = (size_t)steps;
    /* The deadline cuts no check short, so stated steps that will never be taken must not enlarge them. */
    size_t taken = (size_t)fmin(steps, fmax(affordable, FEWEST_USEFUL_STEPS));
    plan->held_out_shards = CLAMP(taken / STEPS_PER_HELD_OUT_SHARD, ADAM_SHARDS, MOST_HELD_OUT_SHARDS);
    plan->cost = (FitCost){cost.bytes, runs * run_seconds(plan, cost, steps)};
    if (plan->design.components)
        plan->cost.bytes += embedding_basis_bytes(shape->documents, shape->embedding_width) +
                            (double)(shape->documents * plan->design.components * sizeof(float));
}

/* Only in time that the other runs leave over. */
static void offer_calendar(MixerPlan *plan, const FitShape *shape)
{
    Design design = plan->design;
    design.calendar = true;
    TrainingCost cost = design_cost(design);
    /* If it wins, the refit is its too. */
    double seconds = plan->cost.seconds + (1 + REFIT_RUNS) * run_seconds(plan, cost, (double)plan->steps);
    plan->tries_calendar = seconds <= shape->seconds;
    if (plan->tries_calendar)
        plan->cost = (FitCost){fmax(plan->cost.bytes, cost.bytes), seconds};
}

Design mixer_design_cautious(Design design, const FitShape *shape, bool cautious)
{
    design.cautious = cautious;
    design.dropout = param_or(shape, MIXER_DROPOUT, cautious ? USUAL_DROPOUT : 0);
    return design;
}

/* Many documents about one step teach no more than one does. */
static size_t document_lessons(const FitShape *shape)
{
    return MIN(shape->documents, shape_steps_per_series(shape) * shape->items);
}

static void design_router(Design *design, const FitShape *shape)
{
    design->by_step = true;
    design->codes = (size_t)param_or(shape, AIR_CODES, 0);
    *design = mixer_design_cautious(*design, shape, document_lessons(shape) < FEW_DOCUMENTS);
}

/* Likewise, and only where the windows are few. */
static void offer_members(MixerPlan *plan, const FitShape *shape)
{
    size_t windows = MAX(shape_steps_per_series(shape) * shape->items, 1);
    double each = (1 + REFIT_RUNS) * plan->cost.seconds / runs_with_refit(plan);
    double affordable = fmax(shape->seconds - plan->cost.seconds, 0) / each;
    size_t more = (size_t)fmin(affordable, (double)MIN(WINDOWS_FOR_ONE_MEMBER / windows, USUAL_MEMBERS - 1));
    plan->members = 1 + more;
    plan->prefers_calendar = more > 0;
    plan->cost.seconds += (double)more * each;
}

MixerPlan mixer_plan(const FitShape *shape, bool routed)
{
    MixerPlan plan = mixer_plan_start(shape);
    design_blocks(&plan.design, shape, routed);
    if (plan.design.components)
        design_router(&plan.design, shape);
    plan.members = routed ? (size_t)param_or(shape, AIR_MEMBERS, 1) : 1;
    plan.tries_more_dropout = isnan(shape->params[MIXER_DROPOUT]);
    plan.tries_no_documents = plan.design.components > 0;
    plan.tries_other_caution = plan.tries_no_documents && document_lessons(shape) < AMPLE_DOCUMENTS;
    mixer_plan_fit_into_budget(&plan, shape);
    if (!plan.design.calendar && isnan(shape->params[MIXER_CALENDAR]) &&
        shape->targets <= MOST_CALENDAR_TARGETS)
        offer_calendar(&plan, shape);
    if (routed && isnan(shape->params[AIR_MEMBERS]))
        offer_members(&plan, shape);
    /* A member's weights, and their copy in the refit, are a small part of what a run takes. */
    plan.cost.bytes *= 1 + (double)(plan.members - 1) / ADAM_BLOCKS;
    return plan;
}

FitShape mixer_shape_unread(const FitShape *shape)
{
    FitShape hourly = *shape;
    hourly.seasons[0] = 24;
    hourly.seasons[1] = 168;
    hourly.season_count = 2;
    return hourly;
}
