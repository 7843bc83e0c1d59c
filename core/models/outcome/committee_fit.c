/* Sizing and training a committee. A member's first copy stops early on a part of the member's own cases,
 * never on its fold. That tells the other copies, which are fitted to all of those cases, how long to train.
 */
#include <string.h>

#include "core/models/outcome/committee.h"
#include "core/models/outcome/table_loss.h"
#include "core/tensor/training.h"

enum {
    SHARD_CASES = 8,
    BATCH_CASES = SHARD_CASES * ADAM_SHARDS,
    CENTRED_CASES = 256,
    MOST_STOPPING_SHARDS = 128,
    UNITS = 48,
    COARSEST_STEPS = 12,
    FEW_STEPS = 600,  /* for which few cases get more epochs */
    LEAST_STEPS = 40, /* whatever the budget */
};
#define STOPPING_SHARE 0.125
#define EPOCHS 12
#define MOST_EPOCHS 100
#define RATE 4e-3
/* The later copies' steps over the first one's best. They have more cases, and their rate falls at the end.
 */
#define LONGER 1.5
#define HIDDEN_FIELDS 0.1F
#define HIDDEN_POINTS 0.2F
#define MOST_VALUES 5e7 /* of the cases that one member is shown */
#define POINT_SECONDS 3e-8
/* training_cost allows for a slower processor and for wider, less cached tensors than these. */
#define COST_SHARE 0.5

/* One member's cases in a seeded order: the first are for stopping, the rest are fitted. */
typedef struct {
    const CaseSteps *plan;
    const CaseNetwork *network;
    size_t count, stopping;
    size_t *positions; /* [count] in the task */
    StepValue *values; /* [count][case_steps_size] */
    float *traits;     /* [count][traits.count] */
    float *labels;     /* [count] */
} Primer;

static void primer_clear(Primer *primer)
{
    g_free(primer->positions);
    g_free(primer->values);
    g_free(primer->traits);
    g_free(primer->labels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Primer, primer_clear)

static Tensor *primer_loss(const void *context, Tape *tape, Shard shard)
{
    const Primer *primer = context;
    CaseBatch batch = case_network_batch(tape, primer->network, SHARD_CASES);
    size_t inputs = batch.steps->shape.inner, traits = batch.traits->shape.inner;
    Hiding hiding = {0};
    if (!shard.held_out && primer->network->design.role != CASE_AUTOENCODER)
        hiding = (Hiding){HIDDEN_FIELDS, HIDDEN_POINTS, &shard.random};
    for (size_t s = 0; !tape_is_measuring(tape) && s < SHARD_CASES; s++) {
        size_t k = shard.held_out
                       ? shard.number * SHARD_CASES + s
                       : primer->stopping + random_below(&shard.random, primer->count - primer->stopping);
        case_steps_expand(primer->plan, primer->values + k * case_steps_size(primer->plan), hiding,
                          batch.steps->value + s * inputs, SHARD_CASES * inputs);
        memcpy(batch.traits->value + s * traits, primer->traits + k * traits, traits * sizeof(float));
        batch.labels->value[s] = primer->labels[k];
    }
    return case_network_loss(tape, primer->network, batch);
}

typedef struct {
    CaseDesign design;
    size_t most_steps; /* that are read of a case */
    size_t most_cases; /* of a member */
    size_t steps;      /* the most that a copy trains */
    size_t copies;
    bool hurried; /* the budget cuts the training short */
    FitCost cost;
} Sizes;

static size_t stopping_shards(size_t cases)
{
    return MIN((size_t)round((double)cases * STOPPING_SHARE / SHARD_CASES), MOST_STOPPING_SHARDS);
}

static TrainingCost member_cost(const Sizes *sizes, size_t fields, size_t attributes)
{
    /* An attribute costs a step about what a field does, and a pooled network next to nothing. */
    CaseNetwork network = {.design = sizes->design};
    case_network_declare(&network, fields + (sizes->design.role == CASE_STEPWISE ? attributes : 0),
                         sizes->most_steps);
    TrainingCost cost = training_cost(&(Training){
        .weights = network.weights, .loss = primer_loss, .context = &(Primer){.network = &network}});
    case_network_clear(&network);
    return cost;
}

static Sizes sizes_for(CaseDesign design, const OutcomeShape *shape, size_t most_steps)
{
    size_t fields = CLAMP(shape->fields, 1, CASE_MOST_FIELDS),
           shown = shape->cases - shape->cases / shape->folds;
    design.regresses = shape->classes == 0;
    design.outputs = design.role == CASE_AUTOENCODER ? CASE_CODE_WIDTH : outcome_width(shape->classes);
    design.units = UNITS;
    Sizes sizes = {design, .most_steps = most_steps};
    sizes.most_cases = (size_t)(MOST_VALUES / (double)(sizes.most_steps * fields));
    shown = MIN(shown, sizes.most_cases);
    TrainingCost each = member_cost(&sizes, fields, MIN(shape->attributes, TRAITS_MOST));
    double step = COST_SHARE * each.step_seconds, folds = (double)shape->folds;
    double fixed = COST_SHARE * each.shard_seconds * (double)stopping_shards(shown) +
                   POINT_SECONDS * (double)shape->points;
    double epoch = (double)shown / BATCH_CASES,
           wanted = CLAMP(FEW_STEPS, EPOCHS * epoch, MOST_EPOCHS * epoch);
    double afforded = (shape->seconds / folds - fixed) / step;
    sizes.steps = (size_t)fmax(fmin(wanted, afforded), LEAST_STEPS);
    sizes.hurried = afforded < wanted;
    sizes.copies =
        design.role == CASE_AUTOENCODER ? 1 : (size_t)CLAMP(afforded / wanted, 1, CASE_MOST_COPIES);
    double case_bytes = (double)(sizes.most_steps * fields * sizeof(StepValue) +
                                 MIN(shape->attributes, TRAITS_MOST) * sizeof(float));
    sizes.cost = (FitCost){each.bytes + (double)shown * case_bytes,
                           folds * (fixed + (double)(sizes.copies * sizes.steps) * step)};
    return sizes;
}

/* Reading a case in fewer steps does less harm than too little training. */
static Sizes choose_sizes(CaseDesign design, const OutcomeShape *shape)
{
    Sizes sizes =
        sizes_for(design, shape, CLAMP(2 * shape->points / MAX(shape->cases, 1), 2, CASE_MOST_STEPS));
    while (sizes.hurried && sizes.most_steps > COARSEST_STEPS)
        sizes = sizes_for(design, shape, MAX(sizes.most_steps / 2, COARSEST_STEPS));
    return sizes;
}

FitCost committee_cost(CaseDesign design, const OutcomeShape *shape)
{
    return choose_sizes(design, shape).cost;
}

static bool choose_cases(Primer *primer, const OutcomeTask *task, size_t fold, size_t most, GError **error)
{
    primer->positions = TRY_NEW(size_t, task->cases->count, error);
    if (!primer->positions)
        return false;
    Random random = random_stream(task->seed, fold);
    for (size_t k = 0; k < task->cases->count; k++) {
        if (task->folds[k] == fold)
            continue;
        size_t place = random_below(&random, primer->count + 1);
        primer->positions[primer->count++] = primer->positions[place];
        primer->positions[place] = k;
    }
    primer->count = MIN(primer->count, most);
    primer->stopping = SHARD_CASES * stopping_shards(primer->count);
    return true;
}

static bool learn_statistics(CaseNetwork *network, const Primer *primer, const Cases *cases, GError **error)
{
    case_steps_learn(primer->plan, cases, primer->positions, primer->count, network->scales);
    if (network->design.role == CASE_AUTOENCODER)
        return true;
    g_autofree AttributeRow *rows = TRY_NEW(AttributeRow, primer->count, error);
    if (!rows)
        return false;
    for (size_t k = 0; k < primer->count; k++)
        rows[k] = cases->cases[primer->positions[k]].attributes;
    traits_learn(&network->traits, rows, primer->count, NULL);
    return true;
}

static bool lay_cases(Primer *primer, const OutcomeTask *task, GError **error)
{
    const CaseNetwork *network = primer->network;
    size_t size = case_steps_size(primer->plan), traits = network->traits.count;
    primer->values = TRY_NEW(StepValue, primer->count * size, error);
    primer->traits = TRY_NEW(float, primer->count *traits, error);
    primer->labels = TRY_NEW(float, primer->count, error);
    if (!primer->values || !primer->traits || !primer->labels)
        return false;
    for (size_t k = 0; k < primer->count; k++) {
        const Case *of = &task->cases->cases[primer->positions[k]];
        case_steps_lay(primer->plan, network->scales, of, primer->values + k * size);
        traits_encode(&network->traits, of->attributes, primer->traits + k * traits);
        primer->labels[k] = (float)task->labels[primer->positions[k]];
    }
    return true;
}

static bool learn_centres(CaseNetwork *network, const Primer *primer, GError **error)
{
    const CaseSteps *plan = primer->plan;
    size_t inputs = case_steps_inputs(plan->choice.count), count = MIN(primer->count, CENTRED_CASES);
    g_autofree float *steps = TRY_NEW(float, plan->steps *inputs, error);
    for (size_t k = 0; steps && k < count; k++) {
        case_steps_expand(plan, primer->values + k * case_steps_size(plan), (Hiding){0}, steps, inputs);
        for (size_t t = 0; t < plan->steps; t++)
            kernel_add_scaled(network->centres, steps + t * inputs, 1 / (float)(count * plan->steps), inputs);
    }
    return steps != NULL;
}

/* The untrained network gives the constant that fits best, which stays unless training does better. */
static void start_from_prior(const Weights *weights, const Primer *primer, size_t classes)
{
    const CaseNetwork *network = primer->network;
    Examples examples = {.count = primer->count, .targets = primer->labels};
    if (network->design.role != CASE_AUTOENCODER)
        table_prior(classes, &examples, weights_values(weights, network->each_step.bias));
    if (network->design.role == CASE_ENCODER)
        table_prior(classes, &examples, weights_values(weights, network->output.bias));
}

/* `task` has the seed and the work of this copy. */
static bool fit_copy(CaseNetwork *network, const Primer *primer, const OutcomeTask *task, size_t steps,
                     TrainingResult *result, GError **error)
{
    Weights *weights = case_network_declare(network, primer->plan->choice.count, primer->plan->steps);
    if (!weights_draw(weights, ~task->seed, error))
        return false;
    start_from_prior(weights, primer, task->shape.classes);
    Training training = {.weights = weights,
                         .loss = primer_loss,
                         .context = primer,
                         .held_out_shards = primer->stopping / SHARD_CASES,
                         .steps = steps,
                         .least_steps = steps / 3,
                         .rate = RATE,
                         .clip = 2,
                         .seed = task->seed,
                         .work = task->work};
    return training_run(&training, result, error);
}

static bool fit_member(Committee *committee, const Sizes *sizes, const OutcomeTask *task, size_t fold,
                       GError **error)
{
    CaseNetwork *network = &committee->members[committee->count++];
    network->design = committee->design;
    g_auto(Primer) primer = {.plan = &committee->plan, .network = network};
    if (!choose_cases(&primer, task, fold, sizes->most_cases, error) ||
        !learn_statistics(network, &primer, task->cases, error) || !lay_cases(&primer, task, error) ||
        !learn_centres(network, &primer, error))
        return false;
    Random random = random_stream(~task->seed, fold);
    double parts = (double)(task->shape.folds * sizes->copies);
    for (size_t copy = 0, steps = sizes->steps; copy < sizes->copies && steps > 0; copy++) {
        OutcomeTask own = *task;
        double part = (double)(fold * sizes->copies + copy);
        own.work = work_part(&task->work, part / parts, (part + 1) / parts);
        own.seed = random_next(&random);
        TrainingResult result;
        if (!fit_copy(network, &primer, &own, steps, &result, error))
            return false;
        committee->steps_taken += result.steps;
        if (copy == 0)
            steps = MIN(steps, (size_t)(LONGER * (double)result.best_step));
        primer.stopping = 0;
        if (work_signal(&task->work) == WORK_OUT_OF_TIME) {
            /* One that was cut short would only dilute the others. */
            if (copy > 0)
                weights_clear(&network->weights[--network->copies]);
            else if (fold > 0)
                case_network_clear(&committee->members[--committee->count]);
            break;
        }
    }
    return true;
}

bool committee_fit(Committee *committee, CaseDesign design, const OutcomeTask *task, GError **error)
{
    if (task->cases->field_count == 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "a network needs series, and the labelled items have none");
    Sizes sizes = choose_sizes(design, &task->shape);
    *committee = (Committee){sizes.design, .members = g_new0(CaseNetwork, task->shape.folds)};
    if (!case_steps_choose(&committee->plan, task->cases, sizes.most_steps, error))
        return false;
    for (size_t fold = 0;
         fold < task->shape.folds && (fold == 0 || work_signal(&task->work) != WORK_OUT_OF_TIME); fold++)
        if (!fit_member(committee, &sizes, task, fold, error))
            return false;
    return true;
}
