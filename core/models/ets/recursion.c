#include "core/models/ets/recursion.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/simd.h"

/* Errors below this, in a series of a size near 1, are rounding: forms that fit exactly then tie. */
#define LEAST_VARIANCE 1e-20

#define MANTISSA_BITS 52
#define MANTISSA_MASK ((UINT64_C(1) << MANTISSA_BITS) - 1)
#define EXPONENT_BIAS UINT64_C(1023)

typedef struct {
    double alpha, beta, gamma;
} Gains;

G_ALWAYS_INLINE static inline double with_season(SeasonForm form, double level, double season)
{
    if (form == SEASON_NONE)
        return level;
    return form == SEASON_ADDED ? level + season : level * season;
}

/* `level` and `slope` have been moved on already, and `miss` is the value minus its forecast. A multiplied
 * season is corrected against the new level, as Winters did. */
G_ALWAYS_INLINE static inline void correct_states(SeasonForm form, Gains gains, double miss, double *level,
                                                  double *slope, double *season)
{
    double change = form == SEASON_MULTIPLIED ? miss * (1 / *season) : miss;
    *level += gains.alpha * change;
    *slope += gains.beta * change;
    if (form != SEASON_NONE)
        *season += gains.gamma * (form == SEASON_MULTIPLIED ? miss / *level : miss);
}

/* Products of any length, which give a sum of logarithms for the price of one. */
typedef struct {
    Lanes mantissa;
    uint64_t exponent[LANES], signs[LANES];
} Product;

G_ALWAYS_INLINE static inline void product_multiply(Product *product, size_t lane, double factor)
{
    double whole = product->mantissa[lane] * factor;
    uint64_t bits;
    memcpy(&bits, &whole, sizeof bits);
    product->signs[lane] |= bits;
    product->exponent[lane] += (bits >> MANTISSA_BITS) - EXPONENT_BIAS;
    bits = (bits & MANTISSA_MASK) | EXPONENT_BIAS << MANTISSA_BITS;
    memcpy(&whole, &bits, sizeof bits);
    product->mantissa[lane] = whole;
}

static double product_log(const Product *product, size_t lane)
{
    return product->signs[lane] >> 63
               ? INFINITY
               : log(product->mantissa[lane]) + M_LN2 * (double)(int64_t)product->exponent[lane];
}

G_ALWAYS_INLINE static inline void errors_add(Errors *errors, const Lanes misses)
{
    static const Lanes others = {0, 1, 1, 1, 1, 1, 1, 1};
    Lanes apart;
    double own = misses[0];
    errors->count++;
    FOR_LANES
    {
        apart[lane] = misses[lane] - own * others[lane];
        errors->squares[lane] += misses[lane] * misses[lane];
    }
    UNROLL (8)
        for (size_t row = 0; row <= ETS_PARAMS; row++) {
            double factor = apart[row];
            FOR_LANES
            errors->products[row][lane] += factor * apart[lane];
        }
}

/* Inlined once for each error and season, to keep those choices out of the loop. */
G_ALWAYS_INLINE static inline void measure(ErrorForm error, SeasonForm season, size_t period,
                                           const Lanes *params, Stretch series, Lanes *seasons, Errors *out)
{
    Lanes now[ETS_PARAMS], misses;
    memcpy(now, params, sizeof now);
    Errors errors = {0};
    Product sizes = {0};
    lanes_fill(sizes.mantissa, 1);
    for (size_t t = 0, p = season_phase(series.first, period); t < series.count;
         t++, p = p + 1 < period ? p + 1 : 0) {
        double value = series.values[t];
        FOR_LANES
        {
            now[ETS_SLOPE][lane] *= now[ETS_PHI][lane];
            now[ETS_LEVEL][lane] += now[ETS_SLOPE][lane];
        }
        if (isnan(value))
            continue;
        FOR_LANES
        {
            double expected = with_season(season, now[ETS_LEVEL][lane], seasons[p][lane]),
                   miss = value - expected;
            correct_states(season, (Gains){now[ETS_ALPHA][lane], now[ETS_BETA][lane], now[ETS_GAMMA][lane]},
                           miss, &now[ETS_LEVEL][lane], &now[ETS_SLOPE][lane], &seasons[p][lane]);
            misses[lane] = error == ERROR_MULTIPLIED ? miss / expected : miss;
            if (error == ERROR_MULTIPLIED)
                product_multiply(&sizes, lane, expected);
        }
        errors_add(&errors, misses);
    }
    *out = errors;
    Product total = sizes;
    for (size_t lane = 0; error == ERROR_MULTIPLIED && lane < LANES; lane++)
        out->log_sizes[lane] = product_log(&total, lane);
}

G_ALWAYS_INLINE static inline void measure_season(SeasonForm season, const Form *form, const Lanes *params,
                                                  Stretch series, Lanes *seasons, Errors *errors)
{
    if (form->error == ERROR_ADDED)
        measure(ERROR_ADDED, season, form->period, params, series, seasons, errors);
    else
        measure(ERROR_MULTIPLIED, season, form->period, params, series, seasons, errors);
}

VECTORISED void recursion_measure(const Form *form, const Lanes params[ETS_PARAMS], Stretch series,
                                  Lanes *seasons, Errors *errors)
{
    for (size_t p = 0; p < form->period; p++)
        lanes_fill(seasons[p], form->season == SEASON_NONE ? 0 : form->indices[p]);
    if (form->season == SEASON_NONE)
        measure_season(SEASON_NONE, form, params, series, seasons, errors);
    else if (form->season == SEASON_ADDED)
        measure_season(SEASON_ADDED, form, params, series, seasons, errors);
    else
        measure_season(SEASON_MULTIPLIED, form, params, series, seasons, errors);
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
    size_t period = form->period, p = season_phase(series.first, period);
    g_autofree double *seasons =
        season == SEASON_NONE ? g_new0(double, 1) : g_memdup2(form->indices, period * sizeof(double));
    Gains gains = {params[ETS_ALPHA], params[ETS_BETA], params[ETS_GAMMA]};
    double phi = params[ETS_PHI];
    double level = params[ETS_LEVEL], slope = is_from_start || phi == 1 ? params[ETS_SLOPE] : 0;
    /* An unknown level is the mean of the values so far, until that would learn more slowly than alpha does.
     */
    double seen = is_from_start ? INFINITY : 0;
    for (size_t t = 0; t < series.count + steps; t++, p = p + 1 < period ? p + 1 : 0) {
        level += phi * slope;
        slope *= phi;
        double expected = with_season(season, level, seasons[p]);
        if (t >= series.count) {
            mean[t - series.count] += weight * expected;
        } else if (!isnan(series.values[t])) {
            bool is_settling = seen < 1 || (seen + 1) * gains.alpha < 1;
            correct_states(season, is_settling ? (Gains){.alpha = 1 / ++seen} : gains,
                           series.values[t] - expected, &level, &slope, &seasons[p]);
        }
    }
}
