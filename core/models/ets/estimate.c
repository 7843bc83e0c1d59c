/* Levenberg-Marquardt inside a box. Lane 0 runs the point itself and each other lane nudges one coordinate,
 * so a single pass gives the deviance, its gradient and its Gauss-Newton curvature. */
#include "core/models/ets/estimate.h"

#include <string.h>

#include "core/base/integers.h"

#define NUDGE 1e-7
#define MOST_PASSES 30
/* A gain in deviance that is not worth another pass. */
#define TOLERANCE 0.05
#define START_VALUES 10
/* What a seasonal index counts for. It is shrunk, not fitted freely, and it helps more far ahead than one
 * step ahead: at full price, a long season that was seen only three times would never be chosen. */
#define INDEX_FREEDOM 0.25
/* A prior on beta's share of alpha. A slope that chases noise costs little one step ahead, where the
 * likelihood looks, and much further on. The tail is heavy, so a series whose slope clearly moves still gets
 * its beta. */
#define PRIOR_STRENGTH 16
#define PRIOR_WIDTH 0.15

/* The search's coordinates are the parameters, but with beta as a share of alpha and gamma as a share of 1 -
 * alpha, which makes the usual region a box. */
typedef struct {
    double at[ETS_PARAMS];
} Point;

static const Point lowest = {{0.01, 1e-4, 1e-4, 0.8, -INFINITY, -INFINITY}};
static const Point highest = {{0.9999, 1, 1, 0.98, INFINITY, INFINITY}};

typedef struct {
    const Form *form;
    Stretch series;
    Lanes *seasons;
    bool is_free[ETS_PARAMS];
} Search;

/* The cost is the deviance plus the prior's penalty. Gradient and curvature are those of half of it. */
typedef struct {
    Point point;
    double deviance, cost;
    double gradient[ETS_PARAMS], curvature[ETS_PARAMS][ETS_PARAMS];
} Probe;

double form_freedom(const Form *form)
{
    static const double of_trend[] = {[TREND_NONE] = 0, [TREND_STRAIGHT] = 2, [TREND_DAMPED] = 3};
    return 3 + of_trend[form->trend] +
           (form->season == SEASON_NONE ? 0 : 1 + INDEX_FREEDOM * (double)(form->period - 1));
}

static Point params_at(Point point)
{
    point.at[ETS_BETA] *= point.at[ETS_ALPHA];
    point.at[ETS_GAMMA] *= 1 - point.at[ETS_ALPHA];
    return point;
}

static Point point_of(const Estimate *estimate)
{
    Point point;
    memcpy(point.at, estimate->params, sizeof point.at);
    point.at[ETS_BETA] /= point.at[ETS_ALPHA];
    point.at[ETS_GAMMA] /= 1 - point.at[ETS_ALPHA];
    return point;
}

static void measure_points(const Search *search, const Point points[LANES], Errors *errors)
{
    Lanes params[ETS_PARAMS];
    for (size_t lane = 0; lane < LANES; lane++) {
        Point values = params_at(points[lane]);
        for (size_t j = 0; j < ETS_PARAMS; j++)
            params[j][lane] = values.at[j];
    }
    recursion_measure(search->form, params, search->series, search->seasons, errors);
}

static double penalty_at(const Point *point)
{
    double widths = point->at[ETS_BETA] / PRIOR_WIDTH;
    return PRIOR_STRENGTH * log(1 + widths * widths);
}

/* The deviance is count * log of a sum of squares: that of the errors times the geometric mean of their
 * sizes. `growth` is the relative change of that mean in each lane. */
static void find_derivatives(const Errors *errors, Probe *probe)
{
    const Lanes *products = errors->products;
    double squares = products[0][0], precision = errors->count / squares, growth[ETS_PARAMS];
    for (size_t j = 0; j < ETS_PARAMS; j++)
        growth[j] = (errors->log_sizes[j + 1] - errors->log_sizes[0]) / errors->count;
    for (size_t j = 0; j < ETS_PARAMS; j++) {
        double along = products[0][j + 1] + growth[j] * squares;
        probe->gradient[j] = along * precision * (1 / NUDGE);
        for (size_t k = 0; k <= j; k++)
            probe->curvature[j][k] =
                (products[j + 1][k + 1] + growth[j] * products[0][k + 1] + growth[k] * along) * precision *
                (1 / (NUDGE * NUDGE));
    }
    double share = probe->point.at[ETS_BETA],
           firmness = PRIOR_STRENGTH / (PRIOR_WIDTH * PRIOR_WIDTH + share * share);
    probe->gradient[ETS_BETA] += firmness * share;
    probe->curvature[ETS_BETA][ETS_BETA] += firmness;
}

static void probe_point(const Search *search, Point point, Probe *probe)
{
    Point points[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        points[lane] = point;
    for (size_t j = 0; j < ETS_PARAMS; j++)
        points[j + 1].at[j] += search->is_free[j] ? NUDGE : 0;
    Errors errors;
    measure_points(search, points, &errors);
    probe->point = point;
    probe->deviance = errors_deviance(&errors, 0);
    probe->cost = probe->deviance + penalty_at(&point);
    find_derivatives(&errors, probe);
}

/* Solves in place by elimination, from the lower triangle of a positive definite matrix. */
static void solve(double matrix[ETS_PARAMS][ETS_PARAMS], double *vector, size_t size)
{
    for (size_t j = 0; j < size; j++) {
        matrix[j][j] = 1 / matrix[j][j];
        for (size_t row = j + 1; row < size; row++) {
            double factor = matrix[row][j] * matrix[j][j];
            for (size_t k = j + 1; k <= row; k++)
                matrix[row][k] -= factor * matrix[k][j];
            vector[row] -= factor * vector[j];
        }
    }
    for (size_t j = size; j-- > 0;) {
        for (size_t row = j + 1; row < size; row++)
            vector[j] -= matrix[row][j] * vector[row];
        vector[j] *= matrix[j][j];
    }
}

static double curvature_of(const Probe *probe, size_t j, size_t k)
{
    return probe->curvature[MAX(j, k)][MIN(j, k)];
}

/* Newton's step in the coordinates that `moves`, given the steps of the others. */
static void solve_step(const Probe *probe, double caution, const bool *moves, double *step)
{
    size_t moving[ETS_PARAMS], size = 0;
    double matrix[ETS_PARAMS][ETS_PARAMS], vector[ETS_PARAMS];
    for (size_t j = 0; j < ETS_PARAMS; j++) {
        if (!moves[j])
            continue;
        moving[size] = j;
        vector[size] = -probe->gradient[j];
        for (size_t k = 0; k < ETS_PARAMS; k++)
            vector[size] -= moves[k] || step[k] == 0 ? 0 : curvature_of(probe, j, k) * step[k];
        for (size_t k = 0; k <= size; k++)
            matrix[size][k] = probe->curvature[j][moving[k]];
        matrix[size][size] += caution * (matrix[size][size] + 1);
        size++;
    }
    solve(matrix, vector, size);
    for (size_t k = 0; k < size; k++)
        step[moving[k]] = vector[k];
}

/* Stops the coordinate that the step takes out of the box soonest at its wall. False if there is none. */
static bool stop_at_wall(const Point *from, bool *moves, double *step)
{
    size_t first = ETS_PARAMS;
    double soonest = 1;
    for (size_t j = 0; j < ETS_PARAMS; j++) {
        double room = (step[j] < 0 ? lowest.at[j] : highest.at[j]) - from->at[j];
        if (moves[j] && fabs(room) < soonest * fabs(step[j])) {
            soonest = fabs(room / step[j]);
            first = j;
        }
    }
    if (first == ETS_PARAMS)
        return false;
    moves[first] = false;
    step[first] *= soonest;
    return true;
}

/* Returns the fall in cost that the step promises. */
static double propose(const Search *search, const Probe *probe, double caution, Point *next)
{
    bool moves[ETS_PARAMS];
    double step[ETS_PARAMS] = {0}, promise = 0;
    for (size_t j = 0; j < ETS_PARAMS; j++) {
        double wall = probe->gradient[j] > 0 ? lowest.at[j] : highest.at[j];
        moves[j] = search->is_free[j] && fabs(probe->point.at[j] - wall) > NUDGE;
    }
    do
        solve_step(probe, caution, moves, step);
    while (stop_at_wall(&probe->point, moves, step));
    for (size_t j = 0; j < ETS_PARAMS; j++) {
        next->at[j] = probe->point.at[j] + step[j];
        promise -= step[j] == 0 ? 0 : probe->gradient[j] * step[j];
    }
    return promise;
}

static void descend(const Search *search, Probe *best)
{
    double caution = 0.01;
    for (size_t pass = 0; pass < MOST_PASSES && isfinite(best->cost); pass++) {
        Point next;
        if (!(fabs(propose(search, best, caution, &next)) > TOLERANCE))
            return;
        Probe probe;
        probe_point(search, next, &probe);
        if (probe.cost < best->cost) {
            *best = probe;
            caution /= 4;
        } else {
            caution = fmax(8 * caution, 0.2);
        }
    }
}

/* The line through the first `most` values that are present, without their season. */
static void start_states(const Search *search, size_t most, Point *point)
{
    const Form *form = search->form;
    double count = 0, times = 0, values = 0, squares = 0, products = 0;
    size_t p = season_phase(search->series.first, form->period);
    for (size_t t = 0; t < search->series.count && count < (double)most;
         t++, p = p + 1 < form->period ? p + 1 : 0) {
        double value = search->series.values[t], time = (double)t + 1;
        if (isnan(value))
            continue;
        if (form->season != SEASON_NONE)
            value = form->season == SEASON_ADDED ? value - form->indices[p] : value / form->indices[p];
        count++;
        times += time;
        values += value;
        squares += time * time;
        products += time * value;
    }
    bool has_slope = form->trend != TREND_NONE && count > 1;
    point->at[ETS_SLOPE] =
        has_slope ? (count * products - times * values) / (count * squares - times * times) : 0;
    point->at[ETS_LEVEL] = (values - point->at[ETS_SLOPE] * times) / count;
}

/* The best of a few far-flung points, for the likelihood often has several peaks. Where all fit exactly, as
 * on a constant, the first wins, and it is quick to follow a later change. */
static Point choose_start(const Search *search)
{
    static const double alphas[LANES] = {0.85, 0.4, 0.15, 0.02, 0.08, 0.25, 0.55, 0.95};
    static const double beta_shares[LANES] = {0.001, 0.001, 0.001, 0.001, 0.15, 0.15, 0.15, 0.3};
    Point early = {{[ETS_GAMMA] = search->is_free[ETS_GAMMA] ? 0.1 : 0,
                    [ETS_PHI] = search->is_free[ETS_PHI] ? 0.95 : 1}};
    Point overall = early, points[LANES];
    start_states(search, START_VALUES, &early);
    if (search->is_free[ETS_SLOPE])
        start_states(search, search->is_free[ETS_PHI] ? 4 * START_VALUES : SIZE_MAX, &overall);
    for (size_t lane = 0; lane < LANES; lane++) {
        points[lane] = early;
        points[lane].at[ETS_ALPHA] = alphas[lane];
        points[lane].at[ETS_BETA] = search->is_free[ETS_BETA] ? beta_shares[lane] : 0;
        /* A slope that hardly learns must suit more than the first values. */
        if (lane < LANES / 2)
            points[lane].at[ETS_SLOPE] = overall.at[ETS_SLOPE];
    }
    Errors errors;
    measure_points(search, points, &errors);
    size_t best = 0;
    double least = INFINITY;
    for (size_t lane = 0; lane < LANES; lane++) {
        double cost = errors_deviance(&errors, lane) + penalty_at(&points[lane]);
        if (cost < least) {
            least = cost;
            best = lane;
        }
    }
    return points[best];
}

Estimate estimate_form(const Form *form, Stretch series, const Estimate *near)
{
    g_autofree Lanes *seasons = g_new(Lanes, form->period);
    bool has_trend = form->trend != TREND_NONE;
    Search search = {form,
                     series,
                     seasons,
                     {[ETS_ALPHA] = true,
                      [ETS_BETA] = has_trend,
                      [ETS_GAMMA] = form->season != SEASON_NONE,
                      [ETS_PHI] = form->trend == TREND_DAMPED,
                      [ETS_LEVEL] = true,
                      [ETS_SLOPE] = has_trend}};
    Probe best = {.cost = INFINITY};
    if (near)
        probe_point(&search, point_of(near), &best);
    if (!isfinite(best.cost))
        probe_point(&search, choose_start(&search), &best);
    descend(&search, &best);
    Estimate estimate = {.deviance = best.deviance};
    memcpy(estimate.params, params_at(best.point).at, sizeof estimate.params);
    return estimate;
}
