#include "core/models/mixer/plan.h"

#include "core/models/mixer/pass.h"

const Param mixer_params[MIXER_PARAM_COUNT] = {
    [MIXER_BLOCKS] = {"blocks", PARAM_INTEGER, 1, NETWORK_MOST_BLOCKS, NULL,
                      "How many times the network mixes along time and then across fields. Default: 2."},
    [MIXER_HIDDEN] = {"hidden", PARAM_INTEGER, 1, NETWORK_MOST_HIDDEN, NULL,
                      "Units in each layer that mixes fields. Default: 32 to 256, by the number of fields."},
    [MIXER_DROPOUT] = {"dropout", PARAM_NUMBER, 0, 0.95, NULL,
                       "The share of units dropped while training. Default: chosen on the held-out steps."},
    [MIXER_NORMALISE] = {"normalise", PARAM_BOOLEAN, 0, 1, NULL,
                         "Whether each window is scaled by its own mean and deviation, rather than its "
                         "series'. Default: chosen on the held-out steps."},
    [MIXER_RATE] = {"learning_rate", PARAM_NUMBER, 1e-6, 1, NULL,
                    "Adam's highest rate; layers of over 64 inputs take less. Default: 0.003."},
    [MIXER_STEPS] = {"steps", PARAM_INTEGER, 1, 1e7, NULL,
                     "The most batches in a training run. Default: by the size of the data and the budget."},
};

enum {
    LEAST_LOOKBACK = 32,
    LONG_LOOKBACK = 512,
    MOST_WINDOW_CELLS = 32768,
    MOST_ROUTED_LATENTS = 64,
    /* A whole time-mixing layer has lookback^2 weights, so longer ones are split. */
    LONGEST_WHOLE_LAYER = 1024,
    LONG_LAYER_LATENTS = 256,
    EPOCHS = 8,
    LEAST_STEPS = 1000,
    MOST_STEPS = 12000,
    FEWEST_USEFUL_STEPS = 50,
    STEPS_PER_HELD_OUT_SHARD = 16, /* so that checking takes about a fifth of a run */
    MOST_HELD_OUT_SHARDS = 128,
};
#define REFIT_RUNS 0.25 /* the most that a refit costs, in runs */

static size_t steps_per_series(const FitShape *shape)
{
    return shape->steps / MAX(shape->series, 1);
}

static size_t choose_lookback(const FitShape *shape, const size_t *seasons, size_t season_count)
{
    size_t longest = MAX(MIN(LONG_LOOKBACK, MOST_WINDOW_CELLS / shape->channels), LEAST_LOOKBACK);
    longest = MIN(longest, MAX(steps_per_series(shape) / 3, 2));
    size_t wanted = MAX(4 * shape->horizon, LEAST_LOOKBACK);
    for (size_t s = 0; s < season_count; s++)
        if (seasons[s] <= longest && (s == 0 || 8 * seasons[s] <= steps_per_series(shape)))
            wanted = MAX(wanted, MIN(2 * seasons[s], seasons[s] + 7 * LEAST_LOOKBACK));
    return MIN(wanted, longest);
}

static Design first_design(const FitShape *shape, bool routed, size_t lookback)
{
    size_t components = routed ? embedding_basis_size(shape->documents, shape->embedding_width) : 0;
    /* Routing chooses among hidden units, and needs some for each channel. */
    size_t units = floats_in_whole_lines((components ? 4 : 2) * shape->channels);
    size_t unrouted_latents = lookback > LONGEST_WHOLE_LAYER ? LONG_LAYER_LATENTS : 0;
    return (Design){.channels = shape->channels,
                    .targets = shape->targets,
                    .window = {lookback, shape->horizon, param_or(shape, MIXER_NORMALISE, true) != 0},
                    .blocks = (size_t)param_or(shape, MIXER_BLOCKS, 2),
                    .hidden = (size_t)param_or(shape, MIXER_HIDDEN, CLAMP(units, 32, 256)),
                    .latents = routed ? MIN(lookback, MOST_ROUTED_LATENTS) : unrouted_latents,
                    .components = components,
                    .dropout = param_or(shape, MIXER_DROPOUT, components ? 0 : 0.1)};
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

static double run_seconds(MixerPlan *plan, TrainingCost cost, double steps)
{
    plan->steps = (size_t)steps;
    plan->held_out_shards = CLAMP(plan->steps / STEPS_PER_HELD_OUT_SHARD, ADAM_SHARDS, MOST_HELD_OUT_SHARDS);
    return steps * cost.step_seconds + (double)plan->held_out_shards * cost.shard_seconds;
}

/* Gives up the trials before it lets runs become very short. */
static void fit_into_budget(MixerPlan *plan, const FitShape *shape)
{
    TrainingCost cost = design_cost(plan->design);
    double windows = (double)(steps_per_series(shape) * shape->items);
    double batch = (double)(ADAM_SHARDS * design_samples(&plan->design));
    double wanted = param_or(shape, MIXER_STEPS, CLAMP(EPOCHS * windows / batch, LEAST_STEPS, MOST_STEPS));
    double step_seconds = cost.step_seconds + cost.shard_seconds / STEPS_PER_HELD_OUT_SHARD;
    double affordable = shape->seconds / step_seconds; /* steps, in all runs */
    bool *trials[] = {&plan->tries_more_dropout, &plan->tries_raw_windows, &plan->tries_no_documents};
    double least = param_or(shape, MIXER_STEPS, MIN(wanted / 2, LEAST_STEPS));
    for (size_t t = 0; t < G_N_ELEMENTS(trials); t++)
        if (affordable < least * ((double)mixer_plan_runs(plan) + REFIT_RUNS))
            *trials[t] = false;
    double runs = (double)mixer_plan_runs(plan) + REFIT_RUNS;
    double steps = param_or(shape, MIXER_STEPS, CLAMP(affordable / runs, FEWEST_USEFUL_STEPS, wanted));
    plan->cost = (FitCost){cost.bytes, runs * run_seconds(plan, cost, steps)};
    if (plan->design.components)
        plan->cost.bytes += embedding_basis_bytes(shape->documents, shape->embedding_width);
}

MixerPlan mixer_plan(const FitShape *shape, bool routed, const size_t *seasons, size_t season_count)
{
    size_t lookback = shape->lookback ? shape->lookback : choose_lookback(shape, seasons, season_count);
    MixerPlan plan = {.design = first_design(shape, routed, lookback),
                      .tries_raw_windows = isnan(shape->params[MIXER_NORMALISE]),
                      .tries_more_dropout = isnan(shape->params[MIXER_DROPOUT]),
                      .rate = param_or(shape, MIXER_RATE, 0.003)};
    plan.tries_no_documents = plan.design.components > 0;
    fit_into_budget(&plan, shape);
    return plan;
}
