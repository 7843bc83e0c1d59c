/* The exact likelihood is a sum of squares, once each innovation is multiplied by a root of the determinant
 * (Ansley 1979), so Levenberg-Marquardt serves every filter. */
#include "core/models/arima/estimate.h"

#include <math.h>
#include <string.h>

#include "core/base/simd.h"
#include "core/base/statistics.h"

#define MOST_PARAMETERS (2 * ARIMA_MAX_ORDER + 2 * ARIMA_MAX_SEASONAL_ORDER + 1)
#define NUDGES_PER_PASS (LANES - 1)
#define MOST_PASSES 3
G_STATIC_ASSERT(MOST_PARAMETERS <= MOST_PASSES * NUDGES_PER_PASS);
#define NUDGE 1e-5
#define LARGEST_PARTIAL 0.99
#define LONGEST_STEP 0.5
#define MOST_STEPS 25
/* Series are scaled to about 1, so a smaller variance than this is rounding. */
#define LEAST_VARIANCE 1e-20

ArimaSample arima_sample(const ArimaForm *form, const double *values, size_t count)
{
    bool gapped = has_gaps(values, count);
    ArimaSample sample = {gapped ? FILTER_GAPPED : FILTER_EXACT, g_memdup2(values, count * sizeof *values),
                          g_new0(double, count), count, lanes_new(MOST_PASSES * count)};
    if (!gapped)
        sample.count = form_difference(form, sample.values, count);
    form_add_ramp(gapped ? form : &(ArimaForm){0}, 1, 0, sample.count, sample.ramp);
    return sample;
}

void arima_sample_clear(ArimaSample *sample)
{
    g_free(sample->values);
    g_free(sample->ramp);
    lanes_release(&sample->work);
}

/* A form with the quadratic model of its deviance. The parameters are the partials, then the constant. */
typedef struct {
    ArimaForm form;
    Likelihood likelihood;
    double slope[MOST_PARAMETERS], curvature[MOST_PARAMETERS][MOST_PARAMETERS]; /* both halved */
} Point;

/* Leaves in out[count] the residuals in lane 0, and in the other lanes what they gain from a nudge to each
 * parameter from `first` on. */
VECTORISED static void run_pass(const ArimaSample *sample, const ArimaForm *form, size_t first, size_t nudged,
                                Lanes *out, Whitened *whitened)
{
    Lanes nudges[FACTOR_COUNT][ARIMA_MAX_ORDER] = {0}, constant = (Lanes){0} + form->constant, root, others;
    size_t parameter = 0;
    for (size_t f = 0; f < FACTOR_COUNT; f++)
        for (size_t k = 0; k < form->orders[f]; k++, parameter++)
            if (parameter - first < nudged)
                nudges[f][k][parameter - first + 1] = NUDGE;
    if (parameter - first < nudged)
        constant[parameter - first + 1] += NUDGE;
    Arma arma;
    arma_expand(form, nudges, &arma);
    for (size_t t = 0; t < sample->count; t++)
        out[t] = sample->values[t] - constant * sample->ramp[t];
    filter_whiten(sample->type, form, &arma, nudged + 1, out, sample->count, whitened);
    for (size_t lane = 0; lane < LANES; lane++) {
        root[lane] =
            lane <= nudged ? exp(whitened->log_determinant[lane] / (double)(2 * whitened->count)) : 0;
        others[lane] = lane > 0 && lane <= nudged;
    }
    for (size_t t = 0; t < sample->count; t++) {
        Lanes residuals = out[t] * root;
        out[t] = residuals - others * residuals[0];
    }
}

/* out[i][j] = the sum over time of lane i of `left` times lane j of `right`. */
VECTORISED static void cross_lanes(const Lanes *left, const Lanes *right, size_t count, Lanes out[LANES])
{
    Lanes sums[LANES] = {0};
    for (size_t t = 0; t < count; t++)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += left[t][lane] * right[t];
    memcpy(out, sums, sizeof sums);
}

static void evaluate(const ArimaSample *sample, Point *point, size_t parameters)
{
    size_t count = sample->count;
    double squares = 0;
    Whitened whitened;
    for (size_t pass = 0, first = 0; pass == 0 || first < parameters; pass++, first += NUDGES_PER_PASS) {
        size_t nudged = MIN(parameters - first, NUDGES_PER_PASS);
        run_pass(sample, &point->form, first, nudged, sample->work + pass * count, &whitened);
        for (size_t other = 0; other <= pass; other++) {
            Lanes sums[LANES];
            cross_lanes(sample->work + pass * count, sample->work + other * count, count, sums);
            squares = sums[0][0] + LEAST_VARIANCE * (double)count;
            double scale = (double)whitened.count / squares / NUDGE;
            for (size_t i = 0; i < nudged; i++) {
                point->slope[first + i] = sums[i + 1][0] * scale;
                for (size_t j = 0; j < NUDGES_PER_PASS && other * NUDGES_PER_PASS + j <= first + i; j++)
                    point->curvature[first + i][other * NUDGES_PER_PASS + j] =
                        sums[i + 1][j + 1] * scale / NUDGE;
            }
        }
    }
    double innovations = (double)whitened.count,
           deviance = innovations * (log(2 * M_PI * squares / innovations) + 1);
    point->likelihood = (Likelihood){isfinite(deviance) ? deviance : INFINITY, whitened.count};
}

Likelihood arima_likelihood(const ArimaSample *sample, const ArimaForm *form)
{
    Point point = {.form = *form};
    evaluate(sample, &point, 0);
    return point.likelihood;
}

/* Fills `to` with a damped Gauss-Newton step, in which partials that press on their bound stay there.
 * Returns about how much deviance it should gain. */
static double propose(const Point *from, double damping, ArimaForm *to)
{
    *to = from->form;
    double *values[MOST_PARAMETERS], matrix[MOST_PARAMETERS * MOST_PARAMETERS], step[MOST_PARAMETERS];
    size_t partials = 0;
    for (size_t f = 0; f < FACTOR_COUNT; f++)
        for (size_t k = 0; k < to->orders[f]; k++)
            values[partials++] = &to->partials[f][k];
    values[partials] = &to->constant;
    size_t size = partials + (to->constants > 0);
    for (size_t i = 0; i < size; i++) {
        bool is_held = i < partials && fabs(*values[i]) >= LARGEST_PARTIAL && *values[i] * from->slope[i] < 0;
        memcpy(matrix + i * size, from->curvature[i], i * sizeof *matrix);
        matrix[i * size + i] = is_held ? 0 : from->curvature[i][i] * (1 + damping);
        step[i] = -from->slope[i];
    }
    solve_normal_equations(matrix, step, size);
    double longest = LONGEST_STEP, gain = 0;
    for (size_t i = 0; i < partials; i++)
        longest = MAX(longest, fabs(step[i]));
    for (size_t i = 0; i < size; i++) {
        double moved = *values[i] + step[i] * LONGEST_STEP / longest;
        *values[i] = i < partials ? CLAMP(moved, -LARGEST_PARTIAL, LARGEST_PARTIAL) : moved;
        gain -= step[i] * from->slope[i];
    }
    return gain;
}

Likelihood arima_estimate(const ArimaSample *sample, ArimaForm *form, double tolerance)
{
    size_t parameters = form_parameter_count(form);
    Point points[2], *best = points, *trial = points + 1;
    best->form = *form;
    evaluate(sample, best, parameters);
    double damping = 0.01;
    for (size_t step = 0; step < MOST_STEPS && propose(best, damping, &trial->form) > tolerance; step++) {
        evaluate(sample, trial, parameters);
        double gain = best->likelihood.deviance - trial->likelihood.deviance;
        if (!(gain > 0)) {
            damping = MAX(damping * 8, 0.1);
            continue;
        }
        Point *worse = best;
        best = trial;
        trial = worse;
        damping /= 3;
    }
    *form = best->form;
    return best->likelihood;
}
