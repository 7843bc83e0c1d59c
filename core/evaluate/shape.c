#include "core/evaluate/shape.h"

#include <glib.h>
#include <math.h>

#include "core/base/statistics.h"

#define LAST (MARGINAL_KNOTS - 1)
/* The errors beyond a quantile at which they count as much as the default does. */
#define TAIL_ERRORS 5
/* The errors at which their skew counts half. */
#define SKEW_ERRORS 200

/* Student's t with 6 degrees of freedom (a Cornish-Fisher series), scaled to a mean absolute value of 1. */
static double default_quantile(double z)
{
    double freedom = 6, mean_absolute = 0.9186;
    double t = z + (pow(z, 3) + z) / (4 * freedom) +
               (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * freedom * freedom);
    return t / mean_absolute;
}

/* A bias seen on held-out steps rarely lasts, while a skew does. So the errors are moved just enough for the
 * forecast to lie between their median and their mean. Where shared shocks could have moved it that whole
 * way, its place there is chance, and it is taken for the mean, which most kinds are fitted to. */
static double lasting_offset(const Marginal *errors, double drift)
{
    double median = errors->knots[MARGINAL_MEDIAN], mean = marginal_mean(errors);
    double offset = CLAMP(0, fmin(median, mean), fmax(median, mean));
    return drift > 0 ? offset + fmin(drift / pow(mean - median, 2), 1) * (mean - offset) : offset;
}

Marginal shape_fit(double *errors, size_t count, double independent, double drift)
{
    Marginal seen = {0}, shape = {0};
    sort_doubles(errors, count);
    for (size_t k = 0; k <= LAST && count > 0; k++)
        seen.knots[k] = sorted_quantile(errors, count, marginal_levels[k]);
    double offset = lasting_offset(&seen, drift), skew_weight = independent / (independent + SKEW_ERRORS);
    for (size_t k = 0; k <= LAST; k++) {
        double symmetric = (seen.knots[k] - seen.knots[LAST - k]) / 2;
        double quantile = symmetric + skew_weight * (seen.knots[k] - offset - symmetric);
        double beyond = count ? independent * fmin(marginal_levels[k], 1 - marginal_levels[k]) : 0;
        double usual = default_quantile(marginal_scores()[k]);
        shape.knots[k] = usual + beyond / (beyond + TAIL_ERRORS) * (quantile - usual);
    }
    sort_doubles(shape.knots, MARGINAL_KNOTS);
    return shape;
}
