#include "core/models/additive/curve.h"

#include <cblas.h>
#include <string.h>

#include "core/base/simd.h"
#include "core/base/statistics.h"
#include "core/models/additive/lasso.h"

#define BLOCK 256
/* Rounds of estimating the noise and the priors, and then of linearising the product. */
#define ROUNDS 3
#define PRODUCT_ROUNDS 2
/* Relative to a column's squares: what keeps coinciding waves apart, and what silences a wave. */
#define FAINT_RIDGE 1e-4
#define SILENCING_RIDGE 1e6
#define LEAST_VARIANCE 1e-10
/* Of the standardised values: the noise that is assumed before any fit, and the prior of the first slope. */
#define FIRST_NOISE 0.1
#define SLOPE_VARIANCE 0.5
/* Of many waves some are strong by chance, so each must outdo this multiple of the noise. */
#define WAVE_DOUBT 2
#define LEAST_PROMISE 0.03

typedef struct {
    const Design *design;
    double flexibility;
    size_t count, present;
    double offset;               /* what the standardised values lack to be proportional to the values */
    double *values;              /* [count] standardised, NaN where missing */
    double *columns;             /* [design->columns][count] */
    double *gram, *right;        /* of the linearised problem; see Lasso */
    double *trend, *effect;      /* [count] of the current weights */
    double *residuals;           /* [count] 0 where missing */
    double variance, dependence; /* of the residuals; their correlation from step to step */
    double ridge[DESIGN_MAX_COLUMNS], penalty;
} Fit;

/* Fills trend[count] and effect[count] from columns[design->columns][count]. */
static void sum_columns(const Design *design, const Curve *curve, const double *columns, size_t count,
                        double *trend, double *effect)
{
    size_t effects = design->effects;
    memset(effect, 0, count * sizeof *effect);
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, effects, 1, columns, count, curve->weights, 1, 1, effect,
                1);
    memset(trend, 0, count * sizeof *trend);
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, design->columns - effects, 1, columns + effects * count,
                count, curve->weights + effects, 1, 1, trend, 1);
}

/* What multiplies the effects: 1 where the trend is at the centre. */
static inline double effect_gain(const Curve *curve, double trend)
{
    return curve->is_multiplicative ? MAX(1 + trend * (curve->scale / curve->centre), 0) : 1;
}

VECTORISED static void multiply(const double *a, const double *b, size_t count, double *out)
{
    for (size_t t = 0; t < count; t++)
        out[t] = a[t] * b[t];
}

/* The normal equations of the curve, linearised around the current trend and effect (Gauss-Newton). */
static void form_equations(Fit *fit, const Curve *curve)
{
    size_t columns = fit->design->columns;
    g_autofree double *block = g_new(double, columns *BLOCK);
    double by_effect[BLOCK], by_trend[BLOCK], target[BLOCK];
    memset(fit->gram, 0, columns * columns * sizeof *fit->gram);
    memset(fit->right, 0, columns * sizeof *fit->right);
    for (size_t from = 0; from < fit->count; from += BLOCK) {
        size_t rows = MIN(BLOCK, fit->count - from);
        for (size_t k = 0, t = from; k < rows; k++, t++) {
            bool is_present = !isnan(fit->values[t]);
            double share = curve->is_multiplicative ? fit->effect[t] / fit->offset : 0;
            by_effect[k] = is_present ? effect_gain(curve, fit->trend[t]) : 0;
            by_trend[k] = is_present ? 1 + share : 0;
            target[k] = is_present ? fit->values[t] + share * fit->trend[t] : 0;
        }
        for (size_t j = 0; j < columns; j++) {
            multiply(fit->columns + j * fit->count + from, j < fit->design->effects ? by_effect : by_trend,
                     rows, block + j * rows);
            fit->right[j] += dot_product(block + j * rows, target, rows);
        }
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, columns, rows, 1, block, rows, 1, fit->gram,
                    columns);
    }
}

static bool solve(Fit *fit, Curve *curve)
{
    const Design *design = fit->design;
    Lasso lasso = {design->columns, design->effects + DESIGN_LINE_COLUMNS, fit->gram, fit->right, fit->ridge,
                   fit->penalty};
    if (!lasso_solve(&lasso, curve->weights))
        return false;
    sum_columns(design, curve, fit->columns, fit->count, fit->trend, fit->effect);
    for (size_t t = 0; t < fit->count; t++) {
        double residual = fit->values[t] - fit->trend[t] - effect_gain(curve, fit->trend[t]) * fit->effect[t];
        fit->residuals[t] = isnan(fit->values[t]) ? 0 : residual;
    }
    double squares = dot_product(fit->residuals, fit->residuals, fit->count) + LEAST_VARIANCE;
    fit->variance = squares / (double)fit->present;
    fit->dependence = fmax(dot_product(fit->residuals, fit->residuals + 1, fit->count - 1) / squares, 0);
    return isfinite(squares);
}

/* The noise that blurs a wave of this many turns a step: residuals that follow each other hide slow
 * movements, and leave fast ones clear. It is the spectrum of an autoregression of order 1. */
static double noise_at(const Fit *fit, double frequency)
{
    double rho = fit->dependence;
    return fit->variance * (1 - rho * rho) / (1 - 2 * rho * cos(2 * M_PI * frequency) + rho * rho);
}

/* Shrinks each wave by the share of its power that noise explains. The weights must be hardly shrunk yet. */
static void set_wave_priors(Fit *fit, const Curve *curve)
{
    const Design *design = fit->design;
    double squares = (double)fit->present / 2,
           spare = fmax(1 - (double)design->effects / (double)fit->present, 0.1);
    for (size_t w = 0; w < design->wave_count; w++) {
        const double *pair = curve->weights + 2 * w;
        Wave wave = design->waves[w];
        double noise =
            WAVE_DOUBT * noise_at(fit, (double)wave.turns / design->cycles[wave.cycle].steps) / spare;
        double signal = (pair[0] * pair[0] + pair[1] * pair[1]) * squares / 2 - noise;
        fit->ridge[2 * w] = fit->ridge[2 * w + 1] =
            squares * (signal > 0 ? fmin(noise / signal + FAINT_RIDGE, SILENCING_RIDGE) : SILENCING_RIDGE);
    }
}

static bool fit_sum(Fit *fit, Curve *curve)
{
    size_t effects = fit->design->effects;
    for (size_t j = 0; j < effects; j++)
        fit->ridge[j] = FAINT_RIDGE * (double)fit->present / 2;
    fit->ridge[effects + 1] = LEAST_VARIANCE;
    fit->penalty = FIRST_NOISE / fit->flexibility;
    form_equations(fit, curve);
    for (int round = 0; round < ROUNDS; round++) {
        if (!solve(fit, curve))
            return false;
        if (round + 1 == ROUNDS)
            break;
        if (round == 0)
            set_wave_priors(fit, curve);
        fit->penalty = noise_at(fit, 0) / fit->flexibility;
        fit->ridge[effects + 1] = noise_at(fit, 0) / SLOPE_VARIANCE + LEAST_VARIANCE;
    }
    return true;
}

static bool has_positive_trend(const Fit *fit)
{
    for (size_t t = 0; t < fit->count; t++)
        if (!(fit->offset + fit->trend[t] > 0))
            return false;
    return fit->offset > 0;
}

/* Continues from the fitted sum, under its priors. */
static bool fit_product(Fit *fit, Curve *curve)
{
    curve->is_multiplicative = true;
    for (int round = 0; round < PRODUCT_ROUNDS; round++) {
        form_equations(fit, curve);
        if (!solve(fit, curve))
            return false;
    }
    return has_positive_trend(fit);
}

/* The share of the sum's squared residuals that goes if its effects grow with its trend. It is cheap to tell,
 * and spares most series the fit of a product. */
static double promise_of_product(const Fit *fit)
{
    double crossed = 0, squares = 0;
    for (size_t t = 0; t < fit->count; t++) {
        double change = isnan(fit->values[t]) ? 0 : fit->effect[t] * fit->trend[t] / fit->offset;
        crossed += change * fit->residuals[t];
        squares += change * change;
    }
    return (2 * crossed - squares) / (fit->variance * (double)fit->present);
}

static void standardise(Fit *fit, const double *values, Curve *curve)
{
    double sum = 0, squares = 0;
    for (size_t t = 0; t < fit->count; t++) {
        fit->present += !isnan(values[t]);
        sum += isnan(values[t]) ? 0 : values[t] - values[0];
    }
    curve->centre = values[0] + sum / (double)fit->present;
    for (size_t t = 0; t < fit->count; t++)
        squares += isnan(values[t]) ? 0 : (values[t] - curve->centre) * (values[t] - curve->centre);
    curve->scale = squares > 0 ? sqrt(squares / (double)fit->present) : 1;
    fit->offset = curve->centre / curve->scale;
    for (size_t t = 0; t < fit->count; t++)
        fit->values[t] = (values[t] - curve->centre) / curve->scale;
}

static void copy_residuals(const Fit *fit, double scale, double *residuals)
{
    for (size_t t = 0; t < fit->count; t++)
        residuals[t] = isnan(fit->values[t]) ? NAN : scale * fit->residuals[t];
}

bool curve_fit(const Design *design, const double *values, CurveOptions options, Curve *curve,
               double *residuals)
{
    size_t count = design->span, width = design->columns;
    g_autofree double *rows = g_new0(double, 4 * count), *columns = g_new(double, width *count);
    g_autofree double *gram = g_new(double, (width + 1) * width);
    Fit fit = {design,
               options.flexibility,
               count,
               .values = rows,
               .columns = columns,
               .gram = gram,
               .right = gram + width * width,
               .trend = rows + count,
               .effect = rows + 2 * count,
               .residuals = rows + 3 * count};
    *curve = (Curve){0};
    standardise(&fit, values, curve);
    design_fill(design, design->first, count, columns);
    if (!fit_sum(&fit, curve))
        return false;
    copy_residuals(&fit, curve->scale, residuals);
    if (options.mode == CURVE_ADDITIVE || design->effects == 0 || !has_positive_trend(&fit))
        return true;
    bool is_asked = options.mode == CURVE_MULTIPLICATIVE;
    Curve product = *curve;
    if ((is_asked || promise_of_product(&fit) > LEAST_PROMISE) && fit_product(&fit, &product)) {
        *curve = product;
        copy_residuals(&fit, curve->scale, residuals);
    }
    return true;
}

void curve_evaluate(const Design *design, const Curve *curve, int64_t from, size_t count, double *out)
{
    g_autofree double *columns = g_new(double, design->columns *MIN(count, BLOCK));
    double trend[BLOCK], effect[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t rows = MIN(BLOCK, count - done);
        design_fill(design, from + (int64_t)done, rows, columns);
        sum_columns(design, curve, columns, rows, trend, effect);
        for (size_t k = 0; k < rows; k++)
            out[done + k] =
                curve->centre + curve->scale * (trend[k] + effect_gain(curve, trend[k]) * effect[k]);
    }
}
