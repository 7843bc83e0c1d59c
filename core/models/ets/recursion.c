#include "core/models/ets/recursion.h"

#include "core/base/simd.h"
#include "core/models/ets/frame.h"

/* Errors below this, in a series of a size near 1, are rounding: forms that fit exactly then tie. */
#define LEAST_VARIANCE 1e-20

#define MANTISSA_BITS 52
#define MANTISSA_MASK ((UINT64_C(1) << MANTISSA_BITS) - 1)
#define EXPONENT_BIAS UINT64_C(1023)

/* One step, on doubles or Lanes: `level` and `slope` have been moved on already, and `miss` is the value
 * minus its forecast. A multiplied season is corrected against the new level, as Winters did. */
#define CORRECT_STATES(form, alpha, beta, gamma, miss, level, slope, season) \
    do { \
        __auto_type change_ = (form) == SEASON_MULTIPLIED ? (miss) * (1 / (season)) : (miss); \
        (level) += (alpha)*change_; \
        (slope) += (beta)*change_; \
        if ((form) != SEASON_NONE) \
            (season) += (gamma) * ((form) == SEASON_MULTIPLIED ? (miss) / (level) : (miss)); \
    } while (0)

#define WITH_SEASON(form, level, season) \
    ((form) == SEASON_NONE ? (level) : (form) == SEASON_ADDED ? (level) + (season) : (level) * (season))

/* A product of any length, which gives a sum of logarithms for the price of one. */
typedef struct {
    Lanes mantissa;
    LaneBits exponent, signs;
} Product;

G_ALWAYS_INLINE static inline void product_multiply(Product *product, const Lanes *factor)
{
    LaneBits bits = (LaneBits)(product->mantissa * *factor);
    product->signs |= bits;
    product->exponent += (bits >> MANTISSA_BITS) - EXPONENT_BIAS;
    product->mantissa = (Lanes)((bits & MANTISSA_MASK) | EXPONENT_BIAS << MANTISSA_BITS);
}

static double product_log(const Product *product, size_t lane)
{
    return product->signs[lane] >> 63
               ? INFINITY
               : log(product->mantissa[lane]) + M_LN2 * (double)(int64_t)product->exponent[lane];
}

G_ALWAYS_INLINE static inline void errors_add(Errors *errors, const Lanes *miss)
{
    static const Lanes others = {0, 1, 1, 1, 1, 1, 1, 1};
    Lanes apart = *miss - (*miss)[0] * others;
    errors->count++;
    errors->squares += *miss * *miss;
#pragma GCC unroll 8
    for (size_t row = 0; row <= ETS_PARAMS; row++)
        errors->products[row] += apart[row] * apart;
}

/* Inlined once for each season, to keep that choice out of the loop. */
G_ALWAYS_INLINE static inline void measure(SeasonForm season, const Form *form, const Lanes *params,
                                           Stretch series, Lanes *seasons, Errors *out)
{
    Lanes alpha = params[ETS_ALPHA], beta = params[ETS_BETA], gamma = params[ETS_GAMMA],
          phi = params[ETS_PHI];
    Lanes level = params[ETS_LEVEL], slope = params[ETS_SLOPE];
    Errors errors = {0};
    Product sizes = {.mantissa = LANES_OF(1.0)};
    bool is_relative = form->error == ERROR_MULTIPLIED;
    size_t period = form->period;
    for (size_t t = 0, p = stretch_phase(series, period); t < series.count;
         t++, p = p + 1 < period ? p + 1 : 0) {
        level += phi * slope;
        slope *= phi;
        if (isnan(series.values[t]))
            continue;
        Lanes expected = WITH_SEASON(season, level, seasons[p]), miss = series.values[t] - expected;
        CORRECT_STATES(season, alpha, beta, gamma, miss, level, slope, seasons[p]);
        if (is_relative) {
            miss /= expected;
            product_multiply(&sizes, &expected);
        }
        errors_add(&errors, &miss);
    }
    *out = errors;
    Product total = sizes;
    for (size_t lane = 0; is_relative && lane < LANES; lane++)
        out->log_sizes[lane] = product_log(&total, lane);
}

VECTORISED void recursion_measure(const Form *form, const Lanes params[ETS_PARAMS], Stretch series,
                                  Lanes *seasons, Errors *errors)
{
    for (size_t p = 0; form->season != SEASON_NONE && p < form->period; p++)
        seasons[p] = LANES_OF(form->indices[p]);
    if (form->season == SEASON_NONE)
        measure(SEASON_NONE, form, params, series, seasons, errors);
    else if (form->season == SEASON_ADDED)
        measure(SEASON_ADDED, form, params, series, seasons, errors);
    else
        measure(SEASON_MULTIPLIED, form, params, series, seasons, errors);
}

double errors_deviance(const Errors *errors, size_t lane)
{
    double deviance = errors->count * log(errors->squares[lane] / errors->count + LEAST_VARIANCE) +
                      2 * errors->log_sizes[lane];
    return isfinite(deviance) ? deviance : INFINITY;
}

VECTORISED void recursion_forecast(const Form *form, const double params[ETS_PARAMS], Stretch series,
                                   bool is_from_start, double weight, size_t steps, double *mean)
{
    SeasonForm season = form->season;
    size_t period = form->period, p = stretch_phase(series, period);
    g_autofree double *seasons =
        season == SEASON_NONE ? g_new0(double, 1) : g_memdup2(form->indices, period * sizeof(double));
    double alpha = params[ETS_ALPHA], beta = params[ETS_BETA], gamma = params[ETS_GAMMA],
           phi = params[ETS_PHI];
    double level = params[ETS_LEVEL], slope = is_from_start || phi == 1 ? params[ETS_SLOPE] : 0;
    /* An unknown level is the mean of the values so far, until that would learn more slowly than alpha does.
     */
    double seen = is_from_start ? INFINITY : 0;
    for (size_t t = 0; t < series.count + steps; t++, p = p + 1 < period ? p + 1 : 0) {
        level += phi * slope;
        slope *= phi;
        double expected = WITH_SEASON(season, level, seasons[p]);
        if (t >= series.count) {
            mean[t - series.count] += weight * expected;
        } else if (!isnan(series.values[t])) {
            double miss = series.values[t] - expected;
            if (seen < 1 || seen * alpha < 1 - alpha)
                CORRECT_STATES(season, 1 / ++seen, 0, 0, miss, level, slope, seasons[p]);
            else
                CORRECT_STATES(season, alpha, beta, gamma, miss, level, slope, seasons[p]);
        }
    }
}
