#include "core/models/waveform/plan.h"

#include "core/base/integers.h"
#include "core/models/linear/linear.h"
#include "core/models/linear/map.h"
#include "core/models/waveform/pass.h"

static const char *const wavelets[] = {"haar", "db2", "db3", "db4", "db5", "db6", NULL};
static const char *const graphs[] = {
    [WAVE_GRAPH_NONE] = "none", [WAVE_GRAPH_EMBEDDED] = "embedded", [WAVE_GRAPH_SEEDED] = "seeded", NULL};
G_STATIC_ASSERT(G_N_ELEMENTS(wavelets) == WAVELET_MOST_ORDER + 1);

const Param wave_params[WAVE_PARAM_COUNT] = {
    [WAVE_WAVELET] = {"wavelet", PARAM_CHOICE, 0, 0, wavelets,
                      "Haar's, or one of Daubechies'. Default: haar."},
    [WAVE_LEVELS] = {"levels", PARAM_INTEGER, 0, WAVE_MOST_BANDS - 1, NULL,
                     "How many bands of detail are split off; 0 for no transform. Default: by the lookback."},
    [WAVE_LAYERS] = {"layers", PARAM_INTEGER, 1, WAVE_MOST_LAYERS, NULL,
                     "Gated convolutions in each band, each with a step over the graph. Default: 2."},
    [WAVE_CHANNELS] = {"channels", PARAM_INTEGER, WAVE_MOST_BRANCHES, WAVE_MOST_CHANNELS, NULL,
                       "Of those layers, rounded down to a multiple of 4. Default: 8."},
    [WAVE_SKIP_CHANNELS] = {"skip_channels", PARAM_INTEGER, 1, WAVE_MOST_WIDTH, NULL,
                            "Of the sum that each layer adds to. Default: 32."},
    [WAVE_HEAD_CHANNELS] = {"head_channels", PARAM_INTEGER, 1, WAVE_MOST_WIDTH, NULL,
                            "Of the hidden layer that turns that sum into a forecast. Default: 64."},
    [WAVE_GRAPH] = {"graph", PARAM_CHOICE, 0, 0, graphs,
                    "How series are linked: not at all, by learnt embeddings, or by learnt weights on the "
                    "series that are seen to lead each. Default: seeded."},
    [WAVE_NEIGHBOURS] = {"neighbours", PARAM_INTEGER, 1, WAVE_MOST_NEIGHBOURS, NULL,
                         "The most series that inform one series. Default: 6."},
    [WAVE_HOPS] = {"hops", PARAM_INTEGER, 1, WAVE_MOST_HOPS, NULL,
                   "How many links a layer follows. Default: 2."},
    [WAVE_NODE_WIDTH] = {"node_width", PARAM_INTEGER, 1, WAVE_MOST_WIDTH, NULL,
                         "Of each series' embeddings in an embedded graph. Default: 40."},
    [WAVE_CONTEXT] = {"context", PARAM_INTEGER, 0, WAVE_MOST_WIDTH, NULL,
                      "Units of the layer that sees a whole window and its place in the season; 0 for none. "
                      "Default: 128."},
    [WAVE_DROPOUT] = {"dropout", PARAM_NUMBER, 0, 0.95, NULL,
                      "The share of units dropped while training. Default: 0.1."},
    [WAVE_NORMALISE] = {"normalise", PARAM_BOOLEAN, 0, 1, NULL,
                        "Whether each window is scaled by its own mean and deviation, rather than its "
                        "series'. Default: true."},
    [WAVE_BATCH] = {"batch", PARAM_INTEGER, ADAM_SHARDS, (ADAM_SHARDS * COHORT_MOST_SAMPLES), NULL,
                    "Windows of all series in a batch, rounded down to a multiple of 4. Default: 4 to 64, by "
                    "the number of series."},
    [WAVE_RATE] = {"learning_rate", PARAM_NUMBER, 1e-6, 1, NULL, "Adam's highest rate. Default: 0.002."},
    [WAVE_STEPS] = {"steps", PARAM_INTEGER, 1, 1e7, NULL,
                    "The most batches in a training run. Default: by the size of the data and the budget."},
    [WAVE_RELEASED] =
        {"released", PARAM_BOOLEAN, 0, 1, NULL,
         "Trains the authors' network alone, and makes their settings the defaults of the other "
         "parameters. Default: false."},
};

enum {
    RELEASED_LOOKBACK = 96,
    LEAST_LOOKBACK = 96,
    LONG_LOOKBACK = 288,
    SMOOTH_BAND = 12, /* the fewest coefficients that the levels leave in it */
    SHARD_ROWS = 64,
    MOST_DEFAULT_SAMPLES = 16,
    EPOCHS = 4,
    LEAST_STEPS = 1000,
    MOST_STEPS = 12000,
    FEWEST_USEFUL_STEPS = 20,
    STEPS_PER_HELD_OUT_SHARD = 24,
    MOST_HELD_OUT_SHARDS = 256,
};
#define RUNS 1.25 /* with the refit */
/* Seeding a graph multiplies every pair of series at every lag, up to a limit. */
#define MOST_SEEDING_PRODUCTS 1e11
#define SEEDING_PRODUCTS_PER_SECOND 4e10

/* The cycles carry the seasons, so a window need not hold several, and a longer one learns more noise. */
static size_t choose_lookback(const FitShape *shape)
{
    size_t wanted = MAX(shape->horizon, shape->season_count ? shape->seasons[0] : 0);
    return MIN(CLAMP(wanted, LEAST_LOOKBACK, LONG_LOOKBACK), MAX(shape_steps_per_series(shape) / 4, 2));
}

static WaveDesign usual_design(const FitShape *shape, size_t nodes)
{
    size_t lookback = shape->lookback ? shape->lookback : choose_lookback(shape), levels = 1;
    while (levels + 1 < WAVE_MOST_BANDS && lookback >> (levels + 1) >= SMOOTH_BAND)
        levels++;
    return (WaveDesign){.window = {lookback, shape->horizon, true},
                        .levels = levels,
                        .layers = 2,
                        .channels = 8,
                        .skip_channels = 32,
                        .head_channels = 64,
                        .graph = nodes > 1 ? WAVE_GRAPH_SEEDED : WAVE_GRAPH_NONE,
                        .hops = 2,
                        .neighbours = 6,
                        .node_width = 40,
                        .dropout = 0.1,
                        .context = 128,
                        .samples = CLAMP(SHARD_ROWS / nodes, 1, MOST_DEFAULT_SAMPLES)};
}

static WaveDesign released_design(const FitShape *shape, size_t nodes)
{
    WaveShape released = wave_shape_released(nodes);
    return (WaveDesign){
        .window = {shape->lookback ? shape->lookback : RELEASED_LOOKBACK, shape->horizon, false},
        .levels = released.bands - 1,
        .layers = released.layers,
        .channels = released.channels,
        .skip_channels = released.skip_channels,
        .head_channels = released.head_channels,
        .graph = released.graph,
        .hops = released.hops,
        .neighbours = released.neighbours,
        .node_width = released.node_width,
        .dropout = released.dropout,
        .samples = 32 / ADAM_SHARDS,
        .released = true};
}

static WaveDesign choose_design(const FitShape *shape, size_t nodes)
{
    WaveDesign design = param_size_or(shape, WAVE_RELEASED, false) ? released_design(shape, nodes)
                                                                   : usual_design(shape, nodes);
    design.window.normalised = param_size_or(shape, WAVE_NORMALISE, design.window.normalised);
    design.order = 1 + param_size_or(shape, WAVE_WAVELET, 0);
    design.levels = param_size_or(shape, WAVE_LEVELS, design.levels);
    design.layers = param_size_or(shape, WAVE_LAYERS, design.layers);
    design.channels =
        param_size_or(shape, WAVE_CHANNELS, design.channels) / WAVE_MOST_BRANCHES * WAVE_MOST_BRANCHES;
    design.skip_channels = param_size_or(shape, WAVE_SKIP_CHANNELS, design.skip_channels);
    design.head_channels = param_size_or(shape, WAVE_HEAD_CHANNELS, design.head_channels);
    design.graph = param_size_or(shape, WAVE_GRAPH, design.graph);
    design.hops = param_size_or(shape, WAVE_HOPS, design.hops);
    design.neighbours = param_size_or(shape, WAVE_NEIGHBOURS, design.neighbours);
    design.node_width = param_size_or(shape, WAVE_NODE_WIDTH, design.node_width);
    design.dropout = param_or(shape, WAVE_DROPOUT, design.dropout);
    design.context = param_size_or(shape, WAVE_CONTEXT, design.context);
    design.samples = param_size_or(shape, WAVE_BATCH, ADAM_SHARDS * design.samples) / ADAM_SHARDS;
    return design;
}

json_t *wave_params_describe(const WaveDesign *design, double rate, size_t steps)
{
    json_t *values[WAVE_PARAM_COUNT] = {
        [WAVE_WAVELET] = json_string(wavelets[design->order - 1]),
        [WAVE_LEVELS] = json_integer((json_int_t)design->levels),
        [WAVE_LAYERS] = json_integer((json_int_t)design->layers),
        [WAVE_CHANNELS] = json_integer((json_int_t)design->channels),
        [WAVE_SKIP_CHANNELS] = json_integer((json_int_t)design->skip_channels),
        [WAVE_HEAD_CHANNELS] = json_integer((json_int_t)design->head_channels),
        [WAVE_GRAPH] = json_string(graphs[design->graph]),
        [WAVE_NEIGHBOURS] = json_integer((json_int_t)design->neighbours),
        [WAVE_HOPS] = json_integer((json_int_t)design->hops),
        [WAVE_NODE_WIDTH] = json_integer((json_int_t)design->node_width),
        [WAVE_CONTEXT] = json_integer((json_int_t)design->context),
        [WAVE_DROPOUT] = json_real(design->dropout),
        [WAVE_NORMALISE] = json_boolean(design->window.normalised),
        [WAVE_BATCH] = json_integer(ADAM_SHARDS * (json_int_t)design->samples),
        [WAVE_RATE] = json_real(rate),
        [WAVE_STEPS] = json_integer((json_int_t)steps),
        [WAVE_RELEASED] = json_boolean(design->released),
    };
    return params_object(wave_params, values, WAVE_PARAM_COUNT);
}

FitShape wave_linear_shape(const FitShape *shape, size_t lookback, double params[MODEL_MAX_PARAMS])
{
    FitShape linear = *shape;
    linear.params = params_unset(params);
    params[LINEAR_LOG] = false;
    linear.lookback = lookback;
    return linear;
}

static TrainingCost cohort_cost(const WavePlan *plan, size_t nodes)
{
    Cohort cohort = {.design = plan->design, .count = nodes, .cycles = plan->cycles};
    cohort_declare(&cohort);
    WaveLessons lessons = {.cohort = &cohort};
    TrainingCost cost = training_cost(
        &(Training){.weights = &cohort.network.weights, .loss = wave_lessons_loss, .context = &lessons});
    /* The refit holds the first fit's model, its saved bytes and its own. */
    cost.bytes += 3 * (double)(plan->cohorts * (cohort.network.weights.size + cycles_size(&cohort.cycles))) *
                  sizeof(float);
    cohort_clear(&cohort);
    return cost;
}

/* Of the linear map and the graphs' seeds. */
static FitCost starting_cost(const WavePlan *plan, const FitShape *shape, size_t nodes)
{
    double params[MODEL_MAX_PARAMS];
    FitShape linear = wave_linear_shape(shape, plan->design.window.lookback, params);
    FitCost cost = plain_linear_kind.cost(&linear);
    double cells = (double)(nodes * MIN(shape_steps_per_series(shape), WAVE_MOST_SEEDING_STEPS));
    double products = fmin(cells * (double)(nodes * linear.lookback), MOST_SEEDING_PRODUCTS);
    cost.bytes += 3 * cells * sizeof(float);
    if (plan->design.graph == WAVE_GRAPH_SEEDED)
        cost.seconds += (double)plan->cohorts * products / SEEDING_PRODUCTS_PER_SECOND;
    return cost;
}

static void fit_into_budget(WavePlan *plan, const FitShape *shape, size_t nodes)
{
    double runs = RUNS * (double)plan->cohorts;
    FitCost start = starting_cost(plan, shape, nodes);
    TrainingCost cost = cohort_cost(plan, nodes);
    double epoch = (double)shape_steps_per_series(shape) / (double)(ADAM_SHARDS * plan->design.samples);
    double step_seconds = cost.step_seconds + cost.shard_seconds / STEPS_PER_HELD_OUT_SHARD;
    double affordable = (shape->seconds - start.seconds) / runs - ADAM_SHARDS * cost.shard_seconds;
    double wanted = CLAMP(EPOCHS * epoch, LEAST_STEPS, MOST_STEPS);
    plan->steps =
        (size_t)param_or(shape, WAVE_STEPS, CLAMP(affordable / step_seconds, FEWEST_USEFUL_STEPS, wanted));
    /* The deadline cuts no check short, so stated steps that will never be taken must not enlarge them. */
    size_t taken = (size_t)fmin((double)plan->steps, fmax(affordable / step_seconds, FEWEST_USEFUL_STEPS));
    plan->held_out_shards = CLAMP(taken / STEPS_PER_HELD_OUT_SHARD, ADAM_SHARDS, MOST_HELD_OUT_SHARDS);
    double seconds =
        (double)plan->steps * cost.step_seconds + (double)plan->held_out_shards * cost.shard_seconds;
    plan->cost = (FitCost){cost.bytes + start.bytes, runs * seconds + start.seconds};
}

WavePlan wave_plan(const FitShape *shape, size_t nodes)
{
    WavePlan plan = {.cohorts = ceil_divide(nodes, COHORT_MOST_SERIES)};
    nodes = ceil_divide(nodes, plan.cohorts);
    plan.design = choose_design(shape, nodes);
    plan.cycles = plan.design.released ? (Cycles){0} : cycles_choose(shape, nodes);
    plan.rate = param_or(shape, WAVE_RATE, plan.design.released ? 0.001 : 0.002);
    fit_into_budget(&plan, shape, nodes);
    return plan;
}
