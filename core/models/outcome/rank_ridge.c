#include "core/models/outcome/rank_ridge.h"

#include <cblas.h>
#include <string.h>

#include "core/base/crew_try.h"
#include "core/base/memory.h"
#include "core/models/outcome/params.h"
#include "core/models/outcome/screen.h"
#include "core/models/outcome/table_loss.h"

enum { TERMS = 3 }; /* of a column */
#define BEND_SCALE 2.0F
#define MISSING_SCALE 0.2F
#define MOST_PENALTIES 20
#define PENALTY_RATIO 2
/* The first penalty, for each row and unit of curvature, leaves little but the constant. */
#define FIRST_PENALTY 2
#define MOST_STEPS 40
#define LEAST_GAIN 1e-4

typedef struct {
    size_t width, outputs;
    float *knots;   /* [width][RANK_KNOTS] */
    float *centres; /* [width][TERMS] */
    float *weights; /* [outputs][width * TERMS + 1], the constant last */
    double penalty;
} RankRidge;

static size_t term_count(const RankRidge *ridge)
{
    return ridge->width * TERMS + 1;
}

/* Fills terms[term_count]. */
static void expand(const RankRidge *ridge, const float *row, float *terms)
{
    for (size_t c = 0; c < ridge->width; c++, terms += TERMS) {
        bool missing = isnan(row[c]);
        float rank = missing ? 0 : rank_among(ridge->knots + c * RANK_KNOTS, row[c]);
        const float own[TERMS] = {rank, missing ? 0 : BEND_SCALE * (rank * rank - 1.0F / 12),
                                  missing ? MISSING_SCALE : 0};
        for (size_t t = 0; t < TERMS; t++)
            terms[t] = own[t] - ridge->centres[c * TERMS + t];
    }
    *terms = 1;
}

/* out[count][outputs] = terms[count][term_count] x weights. */
static void multiply(const RankRidge *ridge, const float *terms, size_t count, const float *weights,
                     float *out)
{
    int size = (int)term_count(ridge);
    for (size_t o = 0; o < ridge->outputs; o++)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, (int)count, size, 1, terms, size,
                    weights + o * term_count(ridge), 1, 0, out + o, (int)ridge->outputs);
}

static void predict(const void *member, const float *rows, size_t count, size_t width, float *out)
{
    const RankRidge *ridge = member;
    g_autofree float *terms = g_new(float, term_count(ridge));
    for (size_t r = 0; r < count; r++) {
        expand(ridge, rows + r * width, terms);
        multiply(ridge, terms, 1, ridge->weights, out + r * ridge->outputs);
    }
}

/* One member on its way from strong penalties to weak ones. */
typedef struct {
    RankRidge *ridge;
    const FoldTables *tables;
    float *terms;                                     /* [fitted, then held out][term_count] */
    float *weights, *gradient, *previous, *direction; /* shaped like the ridge's weights */
    float *margins, *slopes, *curvatures, *moves;     /* [rows][outputs] */
    double loss;                                      /* held out */
} Solver;

typedef struct {
    const OutcomeTask *task;
    double penalty;
    Solver solvers[OUTCOME_MOST_FOLDS];
} Solvers;

static void solvers_clear(Solvers *all)
{
    for (Solver *solver = all->solvers; solver < all->solvers + OUTCOME_MOST_FOLDS; solver++) {
        g_free(solver->terms);
        g_free(solver->weights);
        g_free(solver->margins);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solvers, solvers_clear)

static void lay_terms(Solver *solver)
{
    RankRidge *ridge = solver->ridge;
    const Examples *fitted = &solver->tables->fitted, *held_out = &solver->tables->held_out;
    size_t size = term_count(ridge), width = ridge->width;
    for (size_t c = 0; c < width; c++)
        ranks_learn(fitted->features + c, fitted->count, width, ridge->knots + c * RANK_KNOTS);
    for (size_t r = 0; r < fitted->count; r++)
        expand(ridge, fitted->features + r * width, solver->terms + r * size);
    for (size_t r = 0; r < fitted->count; r++)
        cblas_saxpy((int)size - 1, 1 / (float)fitted->count, solver->terms + r * size, 1, ridge->centres, 1);
    for (size_t r = 0; r < fitted->count; r++)
        cblas_saxpy((int)size - 1, -1, ridge->centres, 1, solver->terms + r * size, 1);
    for (size_t r = 0; r < held_out->count; r++)
        expand(ridge, held_out->features + r * width, solver->terms + (fitted->count + r) * size);
}

static void judge(Solver *solver, size_t classes)
{
    const Examples *held_out = &solver->tables->held_out;
    multiply(solver->ridge, solver->terms + solver->tables->fitted.count * term_count(solver->ridge),
             held_out->count, solver->weights, solver->moves);
    solver->loss = table_loss(classes, held_out, solver->moves);
}

static bool start_member(void *context, size_t member, GError **error)
{
    Solvers *all = context;
    Solver *solver = &all->solvers[member];
    const Examples *fitted = &solver->tables->fitted;
    RankRidge *ridge = solver->ridge;
    size_t outputs = outcome_width(all->task->shape.classes),
           rows = fitted->count + solver->tables->held_out.count;
    *ridge = (RankRidge){fitted->width, outputs, TRY_NEW(float, fitted->width *RANK_KNOTS, error),
                         .centres = TRY_NEW(float, fitted->width *TERMS, error)};
    size_t size = term_count(ridge) * outputs;
    ridge->weights = TRY_NEW(float, size, error);
    solver->terms = TRY_NEW(float, rows *term_count(ridge), error);
    solver->weights = TRY_NEW(float, 4 * size, error);
    solver->margins = TRY_NEW(float, 4 * rows * outputs, error);
    if (!ridge->knots || !ridge->centres || !ridge->weights || !solver->terms || !solver->weights ||
        !solver->margins)
        return false;
    solver->gradient = solver->weights + size;
    solver->previous = solver->gradient + size;
    solver->direction = solver->previous + size;
    solver->slopes = solver->margins + rows * outputs;
    solver->curvatures = solver->slopes + rows * outputs;
    solver->moves = solver->curvatures + rows * outputs;
    lay_terms(solver);
    table_prior(all->task->shape.classes, fitted, solver->margins);
    for (size_t o = 0; o < outputs; o++)
        solver->weights[(o + 1) * term_count(ridge) - 1] = solver->margins[o];
    multiply(ridge, solver->terms, fitted->count, solver->weights, solver->margins);
    judge(solver, all->task->shape.classes);
    return true;
}

static void find_gradient(Solver *solver, size_t classes, double penalty)
{
    const Examples *fitted = &solver->tables->fitted;
    size_t outputs = solver->ridge->outputs, size = term_count(solver->ridge);
    TableSlopes slopes = table_slopes(classes);
    for (size_t r = 0; r < fitted->count; r++)
        slopes(solver->margins + r * outputs, outputs, fitted->targets[r], solver->slopes + r * outputs,
               solver->curvatures + r * outputs);
    for (size_t o = 0; o < outputs; o++) {
        cblas_sgemv(CblasRowMajor, CblasTrans, (int)fitted->count, (int)size, 1, solver->terms, (int)size,
                    solver->slopes + o, (int)outputs, 0, solver->gradient + o * size, 1);
        cblas_saxpy((int)size - 1, (float)penalty, solver->weights + o * size, 1, solver->gradient + o * size,
                    1);
    }
}

/* Newton's step along the direction, but none so long that the curvatures no longer hold. Returns the gain
 * that it expects. */
static double take_step(Solver *solver, size_t classes, double penalty)
{
    size_t count = solver->tables->fitted.count, outputs = solver->ridge->outputs;
    int size = (int)(term_count(solver->ridge) * outputs);
    multiply(solver->ridge, solver->terms, count, solver->direction, solver->moves);
    double slope = cblas_sdot(size, solver->gradient, 1, solver->direction, 1), furthest = 0;
    double curvature = penalty * cblas_sdot(size, solver->direction, 1, solver->direction, 1);
    for (size_t k = 0; k < count * outputs; k++) {
        curvature += (double)solver->curvatures[k] * solver->moves[k] * solver->moves[k];
        furthest = MAX(furthest, fabsf(solver->moves[k]));
    }
    double step = curvature > 0 ? -slope / curvature : 0;
    step /= classes ? fmax(fabs(step) * furthest / 2, 1) : 1;
    cblas_saxpy(size, (float)step, solver->direction, 1, solver->weights, 1);
    cblas_saxpy((int)(count * outputs), (float)step, solver->moves, 1, solver->margins, 1);
    return -step * slope / 2;
}

/* Conjugate gradients (Polak and Ribière), from the weights of the last penalty. */
static void solve_member(void *context, size_t member)
{
    Solvers *all = context;
    Solver *solver = &all->solvers[member];
    size_t classes = all->task->shape.classes;
    int size = (int)(term_count(solver->ridge) * solver->ridge->outputs);
    double before = 0, gained = 0;
    for (size_t step = 0; step < MOST_STEPS && work_signal(&all->task->work) == WORK_GO_ON; step++) {
        find_gradient(solver, classes, all->penalty);
        double squares = cblas_sdot(size, solver->gradient, 1, solver->gradient, 1);
        double carried =
            before > 0 ? (squares - cblas_sdot(size, solver->gradient, 1, solver->previous, 1)) / before : 0;
        cblas_sscal(size, (float)fmax(carried, 0), solver->direction, 1);
        cblas_saxpy(size, -1, solver->gradient, 1, solver->direction, 1);
        cblas_scopy(size, solver->gradient, 1, solver->previous, 1);
        before = squares;
        double gain = take_step(solver, classes, all->penalty);
        gained += gain;
        if (gain <= 1e-3 * gained)
            break;
    }
    judge(solver, classes);
}

/* Returns whether the held-out loss is the least so far, and if so keeps the weights. */
static bool keep_if_better(Solvers *all, double *least)
{
    const Solver *end = all->solvers + all->task->shape.folds;
    double loss = 0;
    for (const Solver *solver = all->solvers; solver < end; solver++)
        loss += solver->loss;
    if (!(loss < *least * (1 - LEAST_GAIN)))
        return false;
    *least = loss;
    for (const Solver *solver = all->solvers; solver < end; solver++) {
        RankRidge *ridge = solver->ridge;
        memcpy(ridge->weights, solver->weights, term_count(ridge) * ridge->outputs * sizeof(float));
        ridge->penalty = all->penalty;
    }
    return true;
}

static bool fit(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error)
{
    double first = FIRST_PENALTY * (double)tables->fitted.count * (task->shape.classes ? 0.2 : 1),
           least = INFINITY;
    g_auto(Solvers) all = {task, .penalty = first * PENALTY_RATIO};
    for (size_t m = 0; m < task->shape.folds; m++)
        all.solvers[m] = (Solver){(RankRidge *)members + m, .tables = &tables[m]};
    if (!crew_try(task->work.crew, task->shape.folds, start_member, &all, error))
        return false;
    keep_if_better(&all, &least);
    for (size_t tried = 0, worse = 0; tried < MOST_PENALTIES && worse < 2; tried++) {
        all.penalty /= PENALTY_RATIO;
        crew_run(task->work.crew, task->shape.folds, solve_member, &all);
        worse = keep_if_better(&all, &least) ? 0 : worse + 1;
        work_progress(&task->work, (double)(tried + 1) / MOST_PENALTIES, NAN);
    }
    return true;
}

static double contribute(const void *member, const float *row, size_t output, double *parts)
{
    const RankRidge *ridge = member;
    size_t size = term_count(ridge);
    const float *weights = ridge->weights + output * size;
    g_autofree float *terms = g_new(float, size);
    expand(ridge, row, terms);
    for (size_t t = 0; t + 1 < size; t++)
        parts[t / TERMS] += weights[t] * terms[t];
    return weights[size - 1];
}

static void report(const void *member, json_t *object)
{
    json_object_set_new(object, "penalty", json_real(((const RankRidge *)member)->penalty));
}

static void transfer(Archive *archive, void *member, size_t width, size_t outputs)
{
    RankRidge *ridge = member;
    if (archive->loading)
        *ridge = (RankRidge){width, .outputs = outputs};
    ARCHIVE_ARRAY(archive, ridge->knots, width * RANK_KNOTS);
    ARCHIVE_ARRAY(archive, ridge->centres, width * TERMS);
    ARCHIVE_ARRAY(archive, ridge->weights, term_count(ridge) * outputs);
    ARCHIVE_VALUE(archive, ridge->penalty);
}

static void clear(void *member)
{
    RankRidge *ridge = member;
    g_free(ridge->knots);
    g_free(ridge->centres);
    g_free(ridge->weights);
}

const TableMethod rank_ridge_method = {.member_size = sizeof(RankRidge),
                                       .most_columns = 400,
                                       .cell_seconds = 2e-7,
                                       .most_effort = 1,
                                       .fit = fit,
                                       .predict = predict,
                                       .contribute = contribute,
                                       .report = report,
                                       .transfer = transfer,
                                       .clear = clear};
