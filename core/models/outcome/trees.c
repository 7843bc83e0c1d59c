#include "core/models/outcome/trees.h"

#include <string.h>

#include "core/base/crew_try.h"
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/models/boosted/grower.h"
#include "core/models/outcome/params.h"
#include "core/models/outcome/table_loss.h"

#define LEAST_ROUNDS 100
#define MOST_ROUNDS 1500
#define STAGE_ROUNDS 25
#define LEAST_PATIENCE 50
/* A smaller share of the held-out loss is not worth more trees. */
#define LEAST_GAIN 3e-4
/* CPU seconds of one tree for each row and column, and the rows and columns that its other work is worth. */
#define CELL_SECONDS 2.5e-9
#define OVERHEAD_ROWS 500
#define OVERHEAD_COLUMNS 40

typedef struct {
    Grove grove;
    float *start; /* [outputs] */
    double rate;
} Trees;

typedef struct {
    const OutcomeTask *task;
    const FoldTables *tables;
    Trees *members;
    GrowerPlan plan;
    size_t outputs, stage; /* the rounds to add now */
    Grower *growers[OUTCOME_MOST_FOLDS];
    float *margins[OUTCOME_MOST_FOLDS];              /* of the held-out rows */
    double losses[OUTCOME_MOST_FOLDS][STAGE_ROUNDS]; /* theirs after each round of the stage */
} Race;

static void race_clear(Race *race)
{
    for (size_t m = 0; m < OUTCOME_MOST_FOLDS; m++) {
        grower_free(race->growers[m]);
        g_free(race->margins[m]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Race, race_clear)

/* Deeper trees for more rows, and larger steps where the budget allows few. */
static GrowerPlan plan_trees(const OutcomeShape *shape, const Examples *fitted)
{
    double rows = (double)fitted->count, columns = (double)MAX(fitted->width, 1);
    double round_seconds = (double)(shape->folds * outcome_width(shape->classes)) * (rows + OVERHEAD_ROWS) *
                           (columns + OVERHEAD_COLUMNS) * CELL_SECONDS / TABLE_CORES;
    double rounds = CLAMP(shape->seconds / round_seconds, LEAST_ROUNDS, MOST_ROUNDS);
    double curvature = shape->classes ? 0.2 : 1; /* of a usual row, over all outputs */
    double depth = CLAMP(round(log2(rows) / 2 - 1.5), 2, 7);
    return (GrowerPlan){.boosting = {.rounds = (size_t)rounds,
                                     .depth = (size_t)depth,
                                     .rate = CLAMP(15 / rounds, 0.03, 0.15),
                                     .least_leaf = curvature * CLAMP(rows / 200, 1, 20) /
                                                   (double)outcome_width(shape->classes)},
                        .penalty = curvature * CLAMP(rows / 50, 2, 100),
                        .row_share = 0.6,
                        .column_share = fmin(2 / sqrt(columns), 1),
                        .slopes = table_slopes(shape->classes)};
}

static void predict(const void *member, const float *rows, size_t count, size_t width, float *out)
{
    const Trees *trees = member;
    for (size_t k = 0; k < count * trees->grove.outputs; k++)
        out[k] = trees->start[k % trees->grove.outputs];
    grove_add(&trees->grove, 0, trees->grove.forest.count, rows, count, width, out);
}

static bool start_member(void *context, size_t member, GError **error)
{
    Race *race = context;
    const Examples *fitted = &race->tables[member].fitted, *held_out = &race->tables[member].held_out;
    Trees *trees = &race->members[member];
    GrowerPlan plan = race->plan;
    plan.boosting.seed = (uint32_t)random_stream(race->task->seed, member).state;
    *trees = (Trees){{.forest.depth = plan.boosting.depth, .outputs = race->outputs},
                     g_new(float, race->outputs),
                     plan.boosting.rate};
    table_prior(race->task->shape.classes, fitted, trees->start);
    race->margins[member] = TRY_NEW(float, held_out->count * race->outputs, error);
    if (!race->margins[member])
        return false;
    predict(trees, held_out->features, held_out->count, held_out->width, race->margins[member]);
    race->losses[member][0] = table_loss(race->task->shape.classes, held_out, race->margins[member]);
    if (fitted->width == 0)
        return true;
    race->growers[member] = grower_new(&plan, fitted, trees->start, race->outputs, error);
    return race->growers[member] != NULL;
}

static bool run_stage(void *context, size_t member, GError **error)
{
    Race *race = context;
    const Examples *held_out = &race->tables[member].held_out;
    Grove *grove = &race->members[member].grove;
    size_t tree = grove->forest.count;
    if (race->growers[member] &&
        !grower_extend(race->growers[member], race->stage, &race->task->work, grove, NULL, error))
        return false;
    for (size_t round = 0; round < race->stage; round++, tree += race->outputs) {
        grove_add(grove, tree, MIN(tree + race->outputs, grove->forest.count), held_out->features,
                  held_out->count, held_out->width, race->margins[member]);
        race->losses[member][round] = table_loss(race->task->shape.classes, held_out, race->margins[member]);
    }
    return true;
}

static double mean_loss(const Race *race, size_t round)
{
    double sum = 0;
    for (size_t m = 0; m < race->task->shape.folds; m++)
        sum += race->losses[m][round];
    return sum / (double)(race->tables->fitted.count + race->tables->held_out.count);
}

static bool fit(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error)
{
    g_auto(Race) race = {task, tables, members, plan_trees(&task->shape, &tables->fitted),
                         .outputs = outcome_width(task->shape.classes)};
    size_t rounds = race.plan.boosting.rounds, done = 0, kept = 0;
    if (!crew_try(task->work.crew, task->shape.folds, start_member, &race, error))
        return false;
    double least = mean_loss(&race, 0);
    while (done < MIN(rounds, kept + MAX(LEAST_PATIENCE, kept / 5)) &&
           work_signal(&task->work) == WORK_GO_ON) {
        race.stage = MIN(STAGE_ROUNDS, rounds - done);
        if (!crew_try(task->work.crew, task->shape.folds, run_stage, &race, error))
            return false;
        for (size_t round = 0; round < race.stage; round++)
            if (mean_loss(&race, round) < least * (1 - LEAST_GAIN)) {
                least = mean_loss(&race, round);
                kept = done + round + 1;
            }
        done += race.stage;
        work_progress(&task->work, (double)done / (double)rounds, least);
    }
    for (Trees *trees = race.members; trees < race.members + task->shape.folds; trees++)
        trees->grove.forest.count = MIN(trees->grove.forest.count, kept * race.outputs);
    return true;
}

static double contribute(const void *member, const float *row, size_t output, double *parts)
{
    const Trees *trees = member;
    return trees->start[output] + grove_contribute(&trees->grove, row, output, parts);
}

static void report(const void *member, json_t *object)
{
    const Trees *trees = member;
    const Forest *forest = &trees->grove.forest;
    json_object_update_new(object, json_pack("{sI sI sf}", "rounds",
                                             (json_int_t)(forest->count / trees->grove.outputs), "depth",
                                             (json_int_t)forest->depth, "learning_rate", trees->rate));
}

static void transfer(Archive *archive, void *member, size_t width, size_t outputs)
{
    Trees *trees = member;
    grove_transfer(archive, &trees->grove, width, outputs);
    ARCHIVE_ARRAY(archive, trees->start, outputs);
    ARCHIVE_VALUE(archive, trees->rate);
}

static void clear(void *member)
{
    Trees *trees = member;
    grove_clear(&trees->grove);
    g_free(trees->start);
}

const TableMethod tree_method = {.member_size = sizeof(Trees),
                                 .alike = 0.9,
                                 .cell_bytes = 6,
                                 .cell_seconds = CELL_SECONDS * LEAST_ROUNDS,
                                 .most_effort = (double)MOST_ROUNDS / LEAST_ROUNDS,
                                 .fit = fit,
                                 .predict = predict,
                                 .contribute = contribute,
                                 .report = report,
                                 .transfer = transfer,
                                 .clear = clear};
