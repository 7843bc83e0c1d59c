#include <cblas.h>

#include "core/base/crew_try.h"
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/models/outcome/params.h"
#include "core/models/outcome/rank_ridge_parts.h"
#include "core/models/outcome/table_loss.h"

/* An attribute has one column where a field has many that agree, and so share the penalty. */
#define ATTRIBUTE_SCALE 3
/* The kernel's height, relative to the mean sum of squares of a row's other terms. */
#define KERNEL_WEIGHT 2.5
#define MOST_PENALTIES 20
#define PENALTY_RATIO 2
/* The first penalty, for each row and unit of curvature, leaves little but the constant. */
#define FIRST_PENALTY 2
#define LEAST_STEPS 4
#define MOST_STEPS 40
#define LEAST_GAIN 1e-4

/* One member on its way from strong penalties to weak ones. */
typedef struct {
    RankRidge *ridge;
    const FoldTables *tables;
    float *terms;                                     /* [fitted, then held out][rank_terms] */
    float *scales;                                    /* [rank_terms] by which those were multiplied */
    float *factor;                                    /* by which the likenesses were divided */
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
        g_free(solver->scales);
        g_free(solver->factor);
        g_free(solver->weights);
        g_free(solver->margins);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solvers, solvers_clear)

static void lay_terms(Solver *solver)
{
    RankRidge *ridge = solver->ridge;
    const Examples *fitted = &solver->tables->fitted, *held_out = &solver->tables->held_out;
    size_t size = rank_terms(ridge), width = ridge->width;
    for (size_t c = 0; c < width; c++)
        ranks_learn(fitted->features + c, fitted->count, width, ridge->knots + c * RANK_KNOTS);
    for (size_t r = 0; r < fitted->count; r++)
        rank_ridge_expand(ridge, fitted->features + r * width, solver->terms + r * size);
    for (size_t r = 0; r < fitted->count; r++)
        cblas_saxpy((int)ridge->landmarks.inputs, 1 / (float)fitted->count, solver->terms + r * size, 1,
                    ridge->centres, 1);
    for (size_t r = 0; r < fitted->count; r++)
        cblas_saxpy((int)ridge->landmarks.inputs, -1, ridge->centres, 1, solver->terms + r * size, 1);
    for (size_t r = 0; r < held_out->count; r++)
        rank_ridge_expand(ridge, held_out->features + r * width, solver->terms + (fitted->count + r) * size);
}

/* Lightens the penalty on a term by the fourth root of its own evidence, the square of a z score. */
static bool scale_terms(Solver *solver, GError **error)
{
    const Examples *fitted = &solver->tables->fitted;
    size_t size = rank_terms(solver->ridge), outputs = solver->ridge->outputs;
    g_autofree float *squares = TRY_NEW(float, 2 * size, error);
    if (!squares)
        return false;
    float *products = squares + size, *scales = solver->scales;
    for (const float *row = solver->terms; row < solver->terms + fitted->count * size; row += size)
        for (size_t t = 0; t < size; t++)
            squares[t] += row[t] * row[t];
    for (size_t o = 0; o < outputs; o++) {
        double sum = 0, sum_of_squares = 0, count = (double)fitted->count;
        for (size_t r = 0; r < fitted->count; r++) {
            solver->slopes[r] = table_target(fitted->targets[r], o, outputs);
            sum += solver->slopes[r];
            sum_of_squares += solver->slopes[r] * solver->slopes[r];
        }
        float variance = (float)fmax(sum_of_squares / count - pow(sum / count, 2), 0);
        cblas_sgemv(CblasRowMajor, CblasTrans, (int)fitted->count, (int)size, 1, solver->terms, (int)size,
                    solver->slopes, 1, 0, products, 1);
        for (size_t t = 0; t < size; t++)
            scales[t] += products[t] * products[t] / (squares[t] * variance + 1e-6F) / (float)outputs;
    }
    for (size_t t = 0; t < size; t++)
        scales[t] = powf(scales[t] + 2, 0.25F) / 2 *
                    (t / solver->ridge->each < solver->tables->from_source ? 1 : ATTRIBUTE_SCALE);
    scales[size - 1] = 1;
    for (size_t r = 0; r < fitted->count + solver->tables->held_out.count; r++)
        for (size_t t = 0; t < size; t++)
            solver->terms[r * size + t] *= scales[t];
    return true;
}

/* They are learnt on the scaled terms, and then made to take the terms as they come. */
static bool add_landmarks(Solver *solver, uint64_t seed, GError **error)
{
    Landmarks *landmarks = &solver->ridge->landmarks;
    size_t size = rank_terms(solver->ridge), fitted = solver->tables->fitted.count,
           inputs = landmarks->inputs;
    size_t rows = fitted + solver->tables->held_out.count;
    if (!landmarks_learn(landmarks, solver->terms, fitted, size, seed, error))
        return false;
    solver->factor = landmarks_factor(landmarks, error);
    if (!solver->factor || landmarks->count == 0)
        return solver->factor != NULL;
    landmarks_fill(landmarks, solver->terms, rows, size);
    double squares = 0;
    for (size_t r = 0; r < fitted; r++)
        squares += cblas_sdot((int)inputs, solver->terms + r * size, 1, solver->terms + r * size, 1);
    float height = (float)sqrt(KERNEL_WEIGHT * squares / (double)fitted);
    cblas_strsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)rows,
                (int)landmarks->count, height, solver->factor, (int)landmarks->count, solver->terms + inputs,
                (int)size);
    for (size_t t = inputs; t + 1 < size; t++)
        solver->scales[t] = height;
    for (size_t k = 0; k < landmark_axes(landmarks) * inputs; k++)
        landmarks->axes[k] *= solver->scales[k % inputs];
    return true;
}

static void judge(Solver *solver, size_t classes)
{
    const Examples *held_out = &solver->tables->held_out;
    rank_ridge_multiply(solver->ridge,
                        solver->terms + solver->tables->fitted.count * rank_terms(solver->ridge),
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
    *ridge = rank_ridge_sized(fitted->width, outputs, all->task->shape.classes ? TERM_VALUE : TERM_KINDS,
                              MIN(MIN(2 * fitted->width, fitted->count), LANDMARKS_MOST));
    ridge->knots = TRY_NEW(float, fitted->width *RANK_KNOTS, error);
    ridge->centres = TRY_NEW(float, ridge->landmarks.inputs, error);
    size_t size = rank_terms(ridge) * outputs;
    ridge->weights = TRY_NEW(float, size, error);
    solver->terms = TRY_NEW(float, rows *rank_terms(ridge), error);
    solver->scales = TRY_NEW(float, rank_terms(ridge), error);
    solver->weights = TRY_NEW(float, 4 * size, error);
    solver->margins = TRY_NEW(float, 4 * rows * outputs, error);
    if (!ridge->knots || !ridge->centres || !ridge->weights || !solver->terms || !solver->scales ||
        !solver->weights || !solver->margins)
        return false;
    solver->gradient = solver->weights + size;
    solver->previous = solver->gradient + size;
    solver->direction = solver->previous + size;
    solver->slopes = solver->margins + rows * outputs;
    solver->curvatures = solver->slopes + rows * outputs;
    solver->moves = solver->curvatures + rows * outputs;
    lay_terms(solver);
    if (!scale_terms(solver, error) ||
        !add_landmarks(solver, random_stream(all->task->seed, member).state, error))
        return false;
    table_prior(all->task->shape.classes, fitted, solver->margins);
    for (size_t o = 0; o < outputs; o++)
        solver->weights[(o + 1) * rank_terms(ridge) - 1] = solver->margins[o];
    rank_ridge_multiply(ridge, solver->terms, fitted->count, solver->weights, solver->margins);
    judge(solver, all->task->shape.classes);
    return true;
}

static void find_gradient(Solver *solver, size_t classes, double penalty)
{
    const Examples *fitted = &solver->tables->fitted;
    size_t outputs = solver->ridge->outputs, size = rank_terms(solver->ridge);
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
    int size = (int)(rank_terms(solver->ridge) * outputs);
    rank_ridge_multiply(solver->ridge, solver->terms, count, solver->direction, solver->moves);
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
    int size = (int)(rank_terms(solver->ridge) * solver->ridge->outputs);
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
        if (gain <= 1e-3 * gained && step >= LEAST_STEPS)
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
        for (size_t k = 0; k < rank_terms(ridge) * ridge->outputs; k++)
            ridge->weights[k] = solver->weights[k] * solver->scales[k % rank_terms(ridge)];
        int count = (int)ridge->landmarks.count;
        for (size_t o = 0; count && o < ridge->outputs; o++)
            cblas_strsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, count, solver->factor, count,
                        ridge->weights + o * rank_terms(ridge) + ridge->landmarks.inputs, 1);
        ridge->penalty = all->penalty;
    }
    return true;
}

bool rank_ridge_fit(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error)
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
