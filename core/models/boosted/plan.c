#include "core/models/boosted/plan.h"

#include "core/models/linear/linear.h"

/* Of one member. */
#define MOST_CELLS 20e6
#define BYTES_PER_CELL 6.5
#define BYTES_PER_ROW 80
#define FIXED_BYTES 25e6
#define LEAST_ROWS 2000
#define MOST_HELD_OUT_ROWS 30000
/* The steps of one origin tell much the same, and so do the rows that forecast one value. */
#define LEAST_STEPS 4
#define MOST_STEPS 12
/* The trees decline a window with under 8 values, so a shorter one would leave no room for gaps. */
#define LEAST_LOOKBACK 16
#define RATE 0.1
#define LEAST_LEAF 20
#define LEAST_ROUNDS 40
#define MOST_ROUNDS 500

/* Seconds on one modest core. */
#define PER_WINDOW_STEP 3e-8
#define PER_CELL 4e-8
#define PER_CELL_AND_LEVEL 3e-10
#define PER_NODE_AND_COLUMN 3e-7

typedef struct {
    double origins, horizon, width, window;
    const FitShape *shape;
} Sizes;

static SampleSize size_sample(const Sizes *sizes, double rows)
{
    /* Reading an origin should cost no more than growing trees on its rows does. */
    double least = fmax(LEAST_STEPS, sizes->window / 200);
    double steps = fmin(fmax(round(rows / sizes->origins), least), sizes->horizon);
    return (SampleSize){(size_t)ceil(rows / steps), (size_t)steps};
}

/* More rows bear more and deeper trees. */
static void plan_for_rows(BoostedPlan *plan, const Sizes *sizes, double rows)
{
    const FitShape *shape = sizes->shape;
    double rounds = param_or(shape, BOOSTED_ROUNDS, round(CLAMP(sqrt(rows), LEAST_ROUNDS, MOST_ROUNDS)));
    double depth = param_or(shape, BOOSTED_DEPTH, CLAMP(round(log2(rows / 1000)), 3, 8));
    plan->fitted = size_sample(sizes, rows);
    plan->held_out = size_sample(sizes, fmin(rows / 2, MOST_HELD_OUT_ROWS));
    plan->boosting = (Boosting){.rounds = (size_t)rounds,
                                .depth = (size_t)depth,
                                .rate = param_or(shape, BOOSTED_RATE, RATE),
                                .least_leaf = LEAST_LEAF,
                                .squared = shape_is_sparse(shape)};
    double cells = rows * sizes->width;
    double table = (double)plan->fitted.origins * sizes->window * PER_WINDOW_STEP + cells * PER_CELL;
    double tree = cells * depth * PER_CELL_AND_LEVEL + exp2(depth) * sizes->width * PER_NODE_AND_COLUMN;
    double growths = shape->documents ? 3 : 2; /* the fit, a rival that sees documents, and the refit */
    plan->cost =
        (FitCost){.seconds = growths * (table + rounds * tree),
                  .bytes = BOOSTED_MEMBERS * (FIXED_BYTES + cells * BYTES_PER_CELL + rows * BYTES_PER_ROW)};
}

static FitCost cost_of_linear(const FitShape *shape)
{
    double params[MODEL_MAX_PARAMS];
    FitShape own = *shape;
    own.params = params_unset(params);
    return param_or(shape, BOOSTED_LINEAR, 1) != 0 ? plain_linear_kind.cost(&own) : (FitCost){0};
}

/* At most; which known covariates, attributes and documents get columns depends on the data. */
static size_t table_width(const FitShape *shape)
{
    return MIN(shape->known * DESIGN_AHEAD_WIDTH, DESIGN_MOST_AHEAD) +
           MIN(shape->attributes, PEERS_MOST_TRAITS) * (1 + PEERS_WIDTH) +
           (shape->documents ? DESIGN_DOCUMENT_WIDTH : 0);
}

BoostedPlan boosted_plan(const FitShape *shape)
{
    size_t stated = shape->lookback ? MAX(shape->lookback, LEAST_LOOKBACK) : 0;
    BoostedPlan plan = {
        .design = {.lags = lags_shape(shape->seasons, shape->season_count, shape->horizon, stated),
                   .horizon = shape->horizon,
                   .covariates = MIN(shape->channels - shape->targets, DESIGN_MOST_COVARIATES)}};
    double steps = fmax((double)shape->steps, 1), length = steps / (double)MAX(shape->series, 1);
    double lookback = (double)plan.design.lags.lookback;
    Sizes sizes = {.origins = 0.7 * steps,
                   .horizon = (double)shape->horizon,
                   .width = (double)(design_width(&plan.design) + table_width(shape)),
                   .window = fmin(lookback, length) + 0.1 * lookback * (double)plan.design.covariates,
                   .shape = shape};
    FitCost linear = cost_of_linear(shape);
    double seconds = fmax(shape->seconds - linear.seconds, shape->seconds / 3);
    double rows = fmin(sizes.origins * fmin(sizes.horizon, MOST_STEPS), MOST_CELLS / sizes.width);
    plan_for_rows(&plan, &sizes, rows);
    while (plan.cost.seconds > seconds && rows > LEAST_ROWS) {
        rows *= 0.95;
        plan_for_rows(&plan, &sizes, rows);
    }
    plan.cost = (FitCost){fmax(plan.cost.bytes, linear.bytes), plan.cost.seconds + linear.seconds};
    return plan;
}
