#include "core/models/tactis/plan.h"

#include "core/models/tactis/course.h"
#include "core/models/tactis/frames_fit.h"

static const char *const trainings[] = {"staged", "joint", NULL};
static const char *const encoders[] = {"temporal", "full", NULL};

const Param tactis_params[TACTIS_PARAM_COUNT] = {
    [TACTIS_TRAINING] =
        {"training", PARAM_CHOICE, 0, 0, trainings,
         "staged: two encoders, with the marginals trained before the copula (TACTiS-2). joint: one encoder, "
         "and both trained at once over random orders (TACTiS). Default: staged."},
    [TACTIS_ENCODER] = {"encoder", PARAM_CHOICE, 0, 0, encoders,
                        "temporal: attention along time, then across series. full: over all tokens, which "
                        "irregular times always use. Default: temporal."},
    [TACTIS_CONTEXT] =
        {"context", PARAM_INTEGER, 1, TACTIS_MOST_CONTEXT, NULL,
         "Points of the lookback that become tokens. Default: twice the horizon, within 20 to 96."},
    [TACTIS_BAG] = {"bag", PARAM_INTEGER, 1, LESSONS_MOST_BAG, NULL,
                    "Series in each window of training. Default: up to 16, or 4 with the full encoder."},
    [TACTIS_LAYERS] =
        {"layers", PARAM_INTEGER, 1, ENCODER_MOST_LAYERS, NULL,
         "Layers of each encoder; pairs of them if it is temporal. Default: 1 pair, or 2 full layers."},
    [TACTIS_HEADS] = {"heads", PARAM_INTEGER, 1, 8, NULL, "Attention heads of each encoder. Default: 2."},
    [TACTIS_HEAD_WIDTH] = {"head_width", PARAM_INTEGER, 2, 64, NULL,
                           "The width of each, rounded up to an even number. Default: 16."},
    [TACTIS_FLOW_LAYERS] = {"flow_layers", PARAM_INTEGER, 1, FLOW_MOST_LAYERS, NULL,
                            "Layers of each marginal's flow. Default: 2."},
    [TACTIS_FLOW_UNITS] = {"flow_units", PARAM_INTEGER, 1, FLOW_MOST_UNITS, NULL,
                           "Sigmoids in each of those. Default: 8."},
    [TACTIS_COPULA_LAYERS] =
        {"copula_layers", PARAM_INTEGER, 1, ATTENTIONAL_MOST_LAYERS, NULL,
         "Attention layers of the copula. More than 1 makes sampling much slower. Default: 1."},
    [TACTIS_BINS] = {"bins", PARAM_INTEGER, 2, 128, NULL, "Bins of the copula's histograms. Default: 20."},
    [TACTIS_MLP_LAYERS] =
        {"mlp_layers", PARAM_INTEGER, 1, MLP_MOST_HIDDEN, NULL,
         "Hidden layers of the networks that set the flows and the histograms. Default: 1."},
    [TACTIS_MLP_WIDTH] = {"mlp_width", PARAM_INTEGER, 4, 256, NULL, "Their width. Default: 32."},
    [TACTIS_DROPOUT] = {"dropout", PARAM_NUMBER, 0, 0.9, NULL,
                        "The share of units dropped while training. Default: 0."},
    [TACTIS_ANCHORED] = {"anchored", PARAM_BOOLEAN, 0, 1, NULL,
                         "Whether each value is modelled about a regression on its seen neighbours, rather "
                         "than about its window's mean as in the papers. Default: true."},
    [TACTIS_GUIDED] = {"guided", PARAM_BOOLEAN, 0, 1, NULL,
                       "Whether the attentional copula refines a Gaussian one, rather than starting from "
                       "independence as in the papers. Default: true, unless training is joint."},
    [TACTIS_RATE] = {"learning_rate", PARAM_NUMBER, 1e-6, 1, NULL, "Adam's highest rate. Default: 0.003."},
    [TACTIS_STEPS] = {"steps", PARAM_INTEGER, 1, 1e7, NULL,
                      "The most batches in each stage. Default: by the size of the data and the budget."},
};

enum {
    LEAST_CONTEXT = 20,
    LONG_CONTEXT = 96,
    LEAST_LOOKBACK = 120,
    LONG_LOOKBACK = 2048,
    CYCLES = 5, /* of a season, in a lookback that is chosen */
    SHARD_TOKENS = 1200,
    EPOCHS = 6,
    LEAST_STEPS = 1000,
    MOST_STEPS = 4000,
    FEWEST_USEFUL_STEPS = 150,
    STEPS_PER_HELD_OUT_SHARD = 16,
    MOST_HELD_OUT_SHARDS = 96,
    LEAST_FRAME_SAMPLES = 3000,
    MOST_FRAME_SAMPLES = 200000,
};
/* Seconds on one modest core: to outline a point, and to draw and regress a sample for the frames. */
#define PER_POINT 1.5e-8
#define PER_FRAME_SAMPLE 3e-6
/* Narrow layers have kernels of their own, and take this share of what the engine estimates. */
#define NARROW_SPEED 0.7
/* Of the time; the backtest encodes every series again at each of its origins. */
#define TRAINING_SHARE 0.85

static size_t choose_lookback(const FitShape *shape, size_t context)
{
    size_t wanted = MAX(LEAST_LOOKBACK, 4 * context);
    for (size_t s = 0; s < MIN(shape->season_count, WINDOW_MOST_SEASONS); s++)
        if (2 * shape->seasons[s] <= LONG_LOOKBACK)
            wanted = MAX(wanted, MIN(CYCLES * shape->seasons[s], LONG_LOOKBACK));
    return wanted;
}

static WindowDesign design_windows(const FitShape *shape)
{
    size_t context = MIN(CLAMP(2 * shape->horizon, LEAST_CONTEXT, LONG_CONTEXT),
                         MAX(shape_steps_per_series(shape) / 2, 2));
    context = (size_t)param_or(shape, TACTIS_CONTEXT, (double)context);
    WindowDesign design = {.lookback = shape->lookback ? shape->lookback : choose_lookback(shape, context),
                           .horizon = shape->horizon,
                           .covariates = shape->channels - shape->targets,
                           .known = shape->known,
                           .irregular = shape->irregular,
                           .anchored = param_or(shape, TACTIS_ANCHORED, true) != 0};
    design.context = MIN(context, design.lookback);
    for (size_t s = 0; s < MIN(shape->season_count, WINDOW_MOST_SEASONS); s++)
        if (shape->seasons[s] <= MODEL_MAX_LOOKBACK)
            design.seasons[design.season_count++] = shape->seasons[s];
    return design;
}

static TactisShape design_network(const FitShape *shape, const WindowDesign *design, size_t rows)
{
    bool joint = param_or(shape, TACTIS_TRAINING, false) != 0;
    bool full = shape->irregular || param_or(shape, TACTIS_ENCODER, false) != 0;
    size_t head_width = (param_size_or(shape, TACTIS_HEAD_WIDTH, 16) + 1) / 2 * 2,
           heads = param_size_or(shape, TACTIS_HEADS, 2);
    size_t mlp_layers = param_size_or(shape, TACTIS_MLP_LAYERS, 1),
           mlp_width = param_size_or(shape, TACTIS_MLP_WIDTH, 32);
    double dropout = param_or(shape, TACTIS_DROPOUT, 0);
    return (TactisShape){.joint = joint,
                         .encoder = {.rows = rows + 1,
                                     .embedding = 5,
                                     .features = scene_features(design),
                                     .input_layers = 2,
                                     .full = full,
                                     .layers = param_size_or(shape, TACTIS_LAYERS, full ? 2 : 1),
                                     .heads = heads,
                                     .head_width = head_width,
                                     .feed_width = heads * head_width,
                                     .dropout = dropout,
                                     .traits = design->traits},
                         .flow = {param_size_or(shape, TACTIS_FLOW_LAYERS, 2),
                                  param_size_or(shape, TACTIS_FLOW_UNITS, 8), mlp_layers, mlp_width},
                         .copula = {.layers = param_size_or(shape, TACTIS_COPULA_LAYERS, 1),
                                    .heads = 3,
                                    .head_width = 8,
                                    .bins = param_size_or(shape, TACTIS_BINS, 20),
                                    .mlp_layers = mlp_layers,
                                    .mlp_width = mlp_width,
                                    .dropout = dropout,
                                    .guided = param_or(shape, TACTIS_GUIDED, !joint) != 0}};
}

TactisStage tactis_stage(const Tactis *tactis, size_t number)
{
    if (tactis->network.shape.joint)
        return number == 0 ? TACTIS_BOTH : 0;
    return number == 0 ? TACTIS_MARGINALS : TACTIS_COPULA;
}

/* Of one step of every stage, with its part of the checks and of the refit. */
static FitCost step_cost(Tactis *tactis, size_t windows)
{
    FitCost total = {0};
    double outlines =
        (double)(windows * tactis->bag * tactis->design.lookback * (1 + tactis->design.season_count));
    for (size_t s = 0; s < TACTIS_STAGES && tactis_stage(tactis, s); s++) {
        Course course = {tactis, NULL, tactis_stage(tactis, s), windows};
        tactis_network_enter(&tactis->network, course.stage);
        TrainingCost cost = training_cost(
            &(Training){.weights = &tactis->network.weights, .loss = course_loss, .context = &course});
        total.bytes = fmax(total.bytes, cost.bytes);
        total.seconds += (NARROW_SPEED * cost.step_seconds + ADAM_SHARDS * outlines * PER_POINT) *
                             (1 + TACTIS_REFIT_SHARE) +
                         NARROW_SPEED * cost.shard_seconds / STEPS_PER_HELD_OUT_SHARD;
    }
    return total;
}

static void fit_into_budget(TactisPlan *plan, const FitShape *shape, Tactis *tactis)
{
    double sample_seconds = 2 * PER_FRAME_SAMPLE + PER_POINT * (double)tactis->design.lookback;
    double samples = fmin(0.1 * shape->seconds / sample_seconds, 4 * (double)shape->steps);
    plan->frame_samples = (size_t)CLAMP(samples, LEAST_FRAME_SAMPLES, MOST_FRAME_SAMPLES);
    double frames = (double)plan->frame_samples * sample_seconds,
           seconds = TRAINING_SHARE * shape->seconds - frames;

    size_t tokens = tactis->bag * (tactis->design.context + window_span_tokens(&tactis->design));
    plan->windows = MAX(SHARD_TOKENS / tokens, 1);
    FitCost step = step_cost(tactis, plan->windows);
    while (plan->windows > 1 && FEWEST_USEFUL_STEPS * step.seconds > seconds &&
           isnan(shape->params[TACTIS_STEPS]))
        step = step_cost(tactis, plan->windows /= 2);
    double batch = (double)(ADAM_SHARDS * plan->windows * tactis->bag);
    double wanted = CLAMP(EPOCHS * (double)shape->steps / batch, LEAST_STEPS, MOST_STEPS);
    size_t steps = param_size_or(shape, TACTIS_STEPS, (size_t)CLAMP(seconds / step.seconds, 1, wanted));
    tactis->stages[0].planned = steps;
    /* A guided copula settles soon, unless it has many series' loadings to learn. */
    bool settles = tactis->network.shape.copula.guided && isnan(shape->params[TACTIS_STEPS]);
    tactis->stages[1].planned = settles ? MIN(steps, LEAST_STEPS + 2 * shape->series) : steps;
    /* The deadline cuts no check short, so stated steps that will never be taken must not enlarge them. */
    size_t taken = (size_t)CLAMP(seconds / step.seconds, 1, (double)steps);
    plan->held_out_shards = CLAMP(taken / STEPS_PER_HELD_OUT_SHARD, ADAM_SHARDS, MOST_HELD_OUT_SHARDS);
    plan->cost = (FitCost){step.bytes + frames_fit_bytes(&tactis->design, shape->series, plan->frame_samples),
                           frames + (double)steps * step.seconds};
}

TactisPlan tactis_plan(const FitShape *shape, size_t rows, Tactis *tactis)
{
    tactis->design = design_windows(shape);
    tactis->design.traits = tactis_traits(tactis);
    tactis->rate = param_or(shape, TACTIS_RATE, 0.003);
    tactis_network_declare(&tactis->network, design_network(shape, &tactis->design, rows));
    bool full = tactis->network.shape.encoder.full;
    tactis->bag = CLAMP(shape->series, 1, param_size_or(shape, TACTIS_BAG, full ? 4 : 16));
    /* Full attention costs the square of the series, and does not carry over to many more than it has seen.
     */
    tactis->cohort = full ? 2 * tactis->bag : TACTIS_MOST_COHORT;
    TactisPlan plan = {0};
    fit_into_budget(&plan, shape, tactis);
    return plan;
}

static json_t *json_size(size_t size)
{
    return json_integer((json_int_t)size);
}

json_t *tactis_describe(const Tactis *tactis)
{
    const TactisShape *shape = &tactis->network.shape;
    json_t *values[TACTIS_PARAM_COUNT] = {
        [TACTIS_TRAINING] = json_string(trainings[shape->joint]),
        [TACTIS_ENCODER] = json_string(encoders[shape->encoder.full]),
        [TACTIS_CONTEXT] = json_size(tactis->design.context),
        [TACTIS_BAG] = json_size(tactis->bag),
        [TACTIS_LAYERS] = json_size(shape->encoder.layers),
        [TACTIS_HEADS] = json_size(shape->encoder.heads),
        [TACTIS_HEAD_WIDTH] = json_size(shape->encoder.head_width),
        [TACTIS_FLOW_LAYERS] = json_size(shape->flow.layers),
        [TACTIS_FLOW_UNITS] = json_size(shape->flow.units),
        [TACTIS_COPULA_LAYERS] = json_size(shape->copula.layers),
        [TACTIS_BINS] = json_size(shape->copula.bins),
        [TACTIS_MLP_LAYERS] = json_size(shape->flow.mlp_layers),
        [TACTIS_MLP_WIDTH] = json_size(shape->flow.mlp_width),
        [TACTIS_DROPOUT] = json_real(shape->encoder.dropout),
        [TACTIS_ANCHORED] = json_boolean(tactis->design.anchored),
        [TACTIS_GUIDED] = json_boolean(shape->copula.guided),
        [TACTIS_RATE] = json_real(tactis->rate),
        [TACTIS_STEPS] = json_size(tactis->stages[0].planned),
    };
    return params_object(tactis_params, values, TACTIS_PARAM_COUNT);
}
